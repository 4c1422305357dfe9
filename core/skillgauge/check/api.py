"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

import copy
from typing import TYPE_CHECKING

from attrs import evolve

from skillgauge import ReplayOptions
from skillgauge.kernel import UnknownModelError
from skillgauge.study.base import GaugeBase, Paths, as_paths, blocking

if TYPE_CHECKING:
    from skillgauge.check.report import CheckReport


class CheckApi(GaugeBase):
    async def check_async(
        self,
        paths: Paths = (),
        *,
        model: str | None = None,
        baseline: str | None = None,
        generator: str | None = None,
        if_changed: bool = False,
        history: bool = True,
        sandbox_if_any: bool = True,
        save_cases: bool = False,
        options: ReplayOptions | None = None,
    ) -> "CheckReport":
        """Audit each skill against its last check, with drafted cases where it has none.

        Whatever is left out is chosen: the host's model, a judge, and a sandbox that works.
        """
        from skillgauge.check.defaults import CheckRequest, choose
        from skillgauge.check.study import check, report_of_changes

        request = CheckRequest(
            paths=as_paths(paths),
            model=model,
            baseline=baseline,
            generator=generator,
            if_changed=if_changed,
            history=history,
            sandbox_if_any=sandbox_if_any,
            save_cases=save_cases,
        )
        options = evolve(options or ReplayOptions(), case_ids=())
        quiet = copy.copy(self)
        quiet._on_event = lambda event: None  # The real session will say what matters.
        async with quiet.session(evolve(options, dry_run=True)) as looking:
            choices = choose(looking, request, options)
            if if_changed and not choices.changes:
                return report_of_changes(looking, choices)
        async with self.session(choices.options) as session:
            try:
                return await check(session, request, choices)
            except UnknownModelError:
                if options.judges or session.judges == (choices.model,):
                    raise
                rest = session.budget.remainder(choices.options)
        # The judge of earlier checks may have retired with its model.
        async with self.session(evolve(rest, judges=str(choices.model))) as session:
            return await check(session, request, choices)

    check = blocking(check_async)
