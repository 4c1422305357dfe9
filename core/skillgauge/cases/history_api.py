"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from skillgauge import ReplayOptions
from skillgauge.kernel import LOCAL
from skillgauge.store.episodes import Selection
from skillgauge.study.base import GaugeBase, PathLike, Paths, as_paths, blocking

if TYPE_CHECKING:
    from skillgauge.advice.preview import ShadowRunReport
    from skillgauge.cases.mining.export import ExportReport
    from skillgauge.cases.mining.report import MineReport
    from skillgauge.cases.review.cards import Kind
    from skillgauge.cases.review.session import Decide, ReviewReport
    from skillgauge.history.forget import ForgetReport
    from skillgauge.inventory.usage.report import UsageReport

DRAFTS_OF_A_SOURCE = 10
SHADOW_PROMPTS = 20


class HistoryApi(GaugeBase):
    def usage(self, *, host: str | None = None) -> "UsageReport":
        """Each asset's real use, and what that has been worth."""
        from skillgauge.inventory.usage.cards import usage

        with self._context() as context:
            return usage(context, host)

    def forget(
        self,
        episodes: str | Sequence[str] = (),
        *,
        conversation: str | None = None,
        host: str | None = None,
        asset: str | None = None,
        since: datetime | None = None,
        before: datetime | None = None,
        everything: bool = False,
        dry_run: bool = False,
    ) -> "ForgetReport":
        """Delete the episodes that meet every condition given, and all that was made from them."""
        from skillgauge.history.forget import forget, seconds

        selection = Selection(
            conversation=conversation,
            host=host,
            asset=asset,
            since=seconds(since),
            until=seconds(before),
        )
        ids = [episodes] if isinstance(episodes, str) else episodes
        with self._context() as context:
            return forget(context, ids, selection, everything=everything, dry_run=dry_run)

    def mine_cases(
        self, paths: Paths = (), *, host: str | None = None, limit: int = DRAFTS_OF_A_SOURCE
    ) -> "MineReport":
        """Draft cases from history into the store: up to `limit` of each source for a skill."""
        from skillgauge.cases.mining.mine import mine

        with self._context() as context:
            return mine(context, as_paths(paths), host=host, limit=limit)

    def export_cases(self, path: PathLike) -> "ExportReport":
        """Write the approved cases that the store keeps for a skill to its `evals` folder."""
        from skillgauge.cases.mining.export import export

        with self._context() as context:
            return export(context, self._located(path))

    def review(
        self,
        paths: Paths = (),
        *,
        decide: "Decide",
        only: "Kind | None" = None,
        environment: str = LOCAL,
    ) -> "ReviewReport":
        """Call `decide(card, left)` on each draft, shadow verdict and ungraded episode.

        It returns a key of `card.choices`, or "skip", "undo" or "quit". For an episode,
        `("no", text)` also says what was wrong.
        """
        from skillgauge.cases.review.session import review

        with self._context() as context:
            return review(context, as_paths(paths), decide, only=only, environment=environment)

    async def shadow_run_async(
        self,
        paths: Paths,
        *,
        model: str,
        host: str | None = None,
        limit: int = SHADOW_PROMPTS,
        among_installed: bool = False,
        options: ReplayOptions | None = None,
    ) -> "ShadowRunReport":
        """Record what each skill would have done with the last `limit` prompts, on `model`."""
        from skillgauge.advice.preview import shadow_run

        async with self.session(options) as session:
            return await shadow_run(
                session,
                as_paths(paths),
                model=self._target(model),
                host=host,
                limit=limit,
                among_installed=among_installed,
            )

    shadow_run = blocking(shadow_run_async)
