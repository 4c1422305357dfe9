"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge import InputError, ReplayOptions
from skillgauge.study.base import GaugeBase, PathLike, Paths, as_path, as_paths, blocking

if TYPE_CHECKING:
    from skillgauge.repair.diagnose_report import DiagnoseReport
    from skillgauge.repair.evolve_report import EvolveReport
    from skillgauge.repair.generate import GenerateReport
    from skillgauge.repair.slimming.report import SlimReport


class RepairApi(GaugeBase):
    async def generate_cases_async(
        self,
        path: PathLike,
        *,
        model: str,
        prompts: Iterable[str] = (),
        count: int | None = None,
        shell: bool = True,
        sections: Iterable[str] = (),
        options: ReplayOptions | None = None,
    ) -> "GenerateReport":
        """Have `model` write draft cases: for `prompts`, and for `count` tasks that it proposes.

        Without `shell`, none of them needs a sandbox.
        """
        from skillgauge.repair.generate import generate

        given = [prompts] if isinstance(prompts, str) else [*prompts]
        async with self.session(options) as session:
            return await generate(
                session,
                Path(path),
                model=self._target(model),
                prompts=given,
                proposals=count,
                shell=shell,
                sections=[sections] if isinstance(sections, str) else [*sections],
            )

    async def diagnose_async(
        self,
        paths: Paths = (),
        *,
        model: str | None = None,
        verifier: str | None = None,
        experiment: bool = False,
        response: str | None = None,
        prompt: str | None = None,
        cases: PathLike | None = None,
        dossier_root: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "DiagnoseReport":
        """Classify the stored failures on `model`, by default the one measured last.

        No model is called, unless a `verifier` is to explain them or an `experiment` to prove one.
        With `response`, it is that output which is classified: for one case, or for `prompt`.
        """
        from skillgauge.repair.diagnose import diagnose
        from skillgauge.repair.saved_output import diagnose_saved

        if (model or experiment) if response is not None else prompt:
            raise InputError("--response goes with --prompt, and not with --model or --experiment.")
        explainer = None if verifier is None else self._target(verifier)
        async with self.session(options) as session:
            if response is not None:
                where, suite = as_paths(paths), as_path(cases)
                return await diagnose_saved(
                    session, where, response, prompt=prompt, verifier=explainer, suite=suite
                )
            return await diagnose(
                session,
                as_paths(paths),
                model=None if model is None else self._target(model),
                verifier=explainer,
                suite=as_path(cases),
                experiments=experiment,
                repository=as_path(dossier_root),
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
        from skillgauge.repair.evolve import Models, evolve
        from skillgauge.repair.search import Limits

        models = Models(*map(self._target, (model, generator or model, verifier or model)))
        async with self.session(options) as session:
            limits = Limits(rounds, retries)
            return await evolve(
                session, Path(path), models, limits, suite=as_path(cases), apply=apply
            )

    async def slim_async(
        self,
        path: PathLike,
        *,
        model: str,
        assume_covered: bool = False,
        frequency: float | None = None,
        apply: bool = False,
        cases: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "SlimReport":
        """Find the sections that `model` no longer needs. Only `apply` changes the file."""
        from skillgauge.repair.slimming.study import SlimChoices, slim

        choices = SlimChoices(assume_covered, apply, frequency)
        async with self.session(options) as session:
            return await slim(session, Path(path), self._target(model), as_path(cases), choices)

    slim = blocking(slim_async)
    generate_cases = blocking(generate_cases_async)
    diagnose = blocking(diagnose_async)
    evolve = blocking(evolve_async)
