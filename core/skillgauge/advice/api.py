"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from skillgauge import ReplayOptions
from skillgauge.study.base import GaugeBase, PathLike, Paths, as_path, as_paths, blocking

if TYPE_CHECKING:
    from skillgauge.advice.fit_report import FitReport
    from skillgauge.advice.suggest import SuggestReport
    from skillgauge.advice.vet import VetReport


class AdviceApi(GaugeBase):
    async def fit_async(
        self,
        paths: Paths = (),
        *,
        host: str | None = None,
        model: str | None = None,
        waive: Iterable[str] = (),
        unwaive: Iterable[str] = (),
        verbose: bool = False,
        options: ReplayOptions | None = None,
    ) -> "FitReport":
        """Check that this machine has what each asset needs. Only `model` makes it call one.

        With it, triggering is measured, and the judges in `options` score the match of style.
        `waive` names needs that are not to block these assets, from now on.
        """
        from skillgauge.advice.fit import fit

        target = None if model is None else self._target(model)
        waivers = {
            name: is_waived
            for names, is_waived in ((waive, True), (unwaive, False))
            for name in ([names] if isinstance(names, str) else names)
        }
        async with self.session(options) as session:
            located = [*map(self._located, as_paths(paths))]
            return await fit(
                session, located, host=host, model=target, waivers=waivers, verbose=verbose
            )

    async def vet_async(
        self,
        path: PathLike,
        *,
        model: str,
        host: str | None = None,
        cases: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "VetReport":
        """Decide on one new skill by its environment, triggering and lift. A pass is recorded."""
        from skillgauge.advice.vet import vet

        async with self.session(options) as session:
            return await vet(
                session,
                self._located(path),
                model=self._target(model),
                host=host,
                suite=as_path(cases),
            )

    def suggest(
        self, need: str, *, host: str | None = None, catalogs: Paths = ()
    ) -> "SuggestReport":
        """The installed assets that cover a need, or else candidates from catalogues on disk."""
        from skillgauge.advice.suggest import suggest

        with self._context() as context:
            return suggest(context, need, host, as_paths(catalogs))

    fit = blocking(fit_async)
    vet = blocking(vet_async)
