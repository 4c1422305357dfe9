"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge import ReplayOptions
from skillgauge.study.base import GaugeBase, PathLike, Paths, as_path, as_paths, blocking

if TYPE_CHECKING:
    from skillgauge_features.repair.diagnose_report import DiagnoseReport
    from skillgauge_features.repair.evolve_report import EvolveReport
    from skillgauge_features.repair.generate import GenerateReport


class RepairApi(GaugeBase):
    async def generate_cases_async(
        self,
        path: PathLike,
        *,
        model: str,
        prompts: Iterable[str] = (),
        count: int | None = None,
        shell: bool = True,
        options: ReplayOptions | None = None,
    ) -> "GenerateReport":
        """Have `model` write draft cases: for `prompts`, and for `count` tasks that it proposes.

        Without `shell`, none of them needs a sandbox.
        """
        from skillgauge_features.repair.generate import generate

        given = [prompts] if isinstance(prompts, str) else [*prompts]
        async with self.session(options) as session:
            return await generate(
                session,
                Path(path),
                model=self._target(model),
                prompts=given,
                proposals=count,
                shell=shell,
            )

    async def diagnose_async(
        self,
        paths: Paths = (),
        *,
        model: str | None = None,
        verifier: str | None = None,
        experiment: bool = False,
        cases: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "DiagnoseReport":
        """Classify the stored failures on `model`, by default the one measured last.

        No model is called, unless a `verifier` is to explain them or an `experiment` to prove one.
        """
        from skillgauge_features.repair.diagnose import diagnose

        async with self.session(options) as session:
            return await diagnose(
                session,
                as_paths(paths),
                model=None if model is None else self._target(model),
                verifier=None if verifier is None else self._target(verifier),
                suite=as_path(cases),
                experiments=experiment,
            )

    async def evolve_async(
        self,
        path: PathLike,
        *,
        model: str,
        generator: str | None = None,
        verifier: str | None = None,
        rounds: int = 5,
        retries: int = 15,
        apply: bool = False,
        cases: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "EvolveReport":
        """Repair a copy of a skill for `model`. Only `apply` changes the skill itself."""
        from skillgauge_features.repair.evolve import Models, evolve
        from skillgauge_features.repair.search import Limits

        models = Models(*map(self._target, (model, generator or model, verifier or model)))
        async with self.session(options) as session:
            limits = Limits(rounds, retries)
            return await evolve(
                session, Path(path), models, limits, suite=as_path(cases), apply=apply
            )

    generate_cases = blocking(generate_cases_async)
    diagnose = blocking(diagnose_async)
    evolve = blocking(evolve_async)
