"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from skillgauge import ReplayOptions
from skillgauge.kernel import Target
from skillgauge.study.base import GaugeBase, PathLike, Paths, as_path, as_paths, blocking

if TYPE_CHECKING:
    from skillgauge.production.phase_replay.report import RecordedReport
    from skillgauge.sweep.report import SweepReport

DEFAULT_RUNNER = "anthropic"


class SweepApi(GaugeBase):
    async def sweep_async(
        self,
        paths: Paths = (),
        *,
        configs: PathLike,
        cases: PathLike | None = None,
        dossier_root: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "SweepReport":
        """Compare the candidates in the file `configs` with its baseline, on skills or a corpus."""
        from skillgauge.sweep.config import read_sweep_file
        from skillgauge.sweep.study import sweep

        file = read_sweep_file(self.kernel, self._swept_target, Path(configs))
        async with self.session(file.beneath(options or ReplayOptions())) as session:
            return await sweep(
                session,
                file,
                as_paths(paths),
                suite=as_path(cases),
                repository=as_path(dossier_root),
            )

    async def sweep_recorded_async(
        self,
        *,
        configs: PathLike,
        authorize_plan_sha256: str | None = None,
        corpus: PathLike | None = None,
        dossier_root: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "RecordedReport":
        """Preview a replay of recorded phases; given that preview's hash, run it."""
        from skillgauge.production.phase_replay.config import read_recorded_file
        from skillgauge.production.phase_replay.study import sweep_recorded
        from skillgauge.production.products import Products

        file = read_recorded_file(self._swept_target, Path(configs))
        products = Products(self.kernel, as_path(corpus), as_path(dossier_root))
        options = options or ReplayOptions()
        previews = options.dry_run or authorize_plan_sha256 is None
        async with self.session(evolve(options, dry_run=previews)) as session:
            return await sweep_recorded(session, file, products, authorize_plan_sha256)

    def _swept_target(self, text: str) -> Target:
        return self._target_in_file(text, DEFAULT_RUNNER)

    sweep = blocking(sweep_async)
    sweep_recorded = blocking(sweep_recorded_async)
