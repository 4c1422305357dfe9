"""The commands that measure. Each imports its own study, which keeps start-up short."""

import os
from typing import TYPE_CHECKING

from skillgauge.gauge.base import GaugeBase, PathLike, Paths, as_path, as_paths, blocking
from skillgauge.kernel.trials import Target
from skillgauge.replay.options import ReplayOptions

if TYPE_CHECKING:
    from skillgauge.studies.ablation_report import AblationReport
    from skillgauge.studies.audit_report import AuditReport
    from skillgauge.studies.pinning import PinReport
    from skillgauge.studies.regress_report import RegressReport
    from skillgauge.studies.run import RunReport
    from skillgauge.studies.show import ShowReport
    from skillgauge.studies.triggers_report import TriggersReport


class StudyCommands(GaugeBase):
    async def audit_async(
        self,
        paths: Paths = (),
        *,
        model: str | None = None,
        baseline: str | None = None,
        attribute: bool = False,
        against: str | None = None,
        cases: PathLike | None = None,
        threshold: float = 20.0,
        max_cost_rise: float | None = None,
        options: ReplayOptions | None = None,
    ) -> "AuditReport":
        """Say which skills got worse from the `baseline` target to the `model` target.

        With `attribute`, each skill's last stored version is replayed too, to tell the model's
        effect from the edit's. `against` takes that version from a git ref. With either and no
        `baseline`, the two versions are compared on `model` alone. Otherwise a target that is
        left out is the host's previous or current model.
        """
        from skillgauge.history.targets import audit_targets
        from skillgauge.studies.audit import audit

        with self._replay(options) as replay:
            is_gate = attribute or against is not None
            old, new = audit_targets(replay, baseline, model, is_gate=is_gate)
            return await audit(
                replay,
                as_paths(paths),
                baseline=old,
                model=new,
                suite=as_path(cases),
                threshold=threshold,
                attribute=attribute,
                against=against,
                max_cost_rise=max_cost_rise,
            )

    async def accept_baseline_async(
        self,
        paths: Paths = (),
        *,
        model: str,
        cases: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "PinReport":
        """Make the model's recent trials its baseline, and close the findings on it."""
        return await self._pin(paths, model, cases, options, anew=True)

    async def deepen_baseline_async(
        self,
        paths: Paths = (),
        *,
        model: str,
        cases: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "PinReport":
        """Add trials to the model's baseline, until it can outlive the model."""
        return await self._pin(paths, model, cases, options, anew=False)

    async def _pin(
        self,
        paths: Paths,
        model: str,
        cases: PathLike | None,
        options: ReplayOptions | None,
        *,
        anew: bool,
    ) -> "PinReport":
        from skillgauge.studies.pinning import pin

        with self._replay(options) as replay:
            target = Target.parse(model)
            return await pin(replay, as_paths(paths), model=target, suite=as_path(cases), anew=anew)

    async def run_async(
        self,
        paths: Paths = (),
        *,
        model: str,
        cases: PathLike | None = None,
        dossier_root: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "RunReport":
        """Run each skill's suite, or a suite that needs no skill, on one target."""
        from skillgauge.studies.run import run

        with self._replay(options) as replay:
            return await run(
                replay,
                as_paths(paths),
                model=Target.parse(model),
                suite=as_path(cases),
                repository=as_path(dossier_root),
            )

    async def triggers_async(
        self,
        paths: Paths = (),
        *,
        model: str,
        baseline: str | None = None,
        among_installed: bool = False,
        cases: PathLike | None = None,
        threshold: float = 20.0,
        options: ReplayOptions | None = None,
    ) -> "TriggersReport":
        """How well `model` chooses each skill; with a `baseline`, whether its recall dropped."""
        from skillgauge.studies.triggers import triggers

        with self._replay(options) as replay:
            return await triggers(
                replay,
                as_paths(paths),
                model=Target.parse(model),
                baseline=None if baseline is None else Target.parse(baseline),
                among_installed=among_installed,
                suite=as_path(cases),
                threshold=threshold,
            )

    async def ablate_async(
        self,
        paths: Paths = (),
        *,
        model: str,
        frequency: float | None = None,
        value: float | None = None,
        marginal_cost: float | None = None,
        cases: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "AblationReport":
        """What each skill adds on `model`, and at what cost.

        The net benefit is for `frequency` tasks a month. `value` is the dollars that a success is
        worth, and `marginal_cost` replaces the measured extra dollars of a task.
        """
        from skillgauge.studies.ablation import ablate
        from skillgauge.studies.benefit import Stakes

        stakes = Stakes(frequency=frequency, value=value, marginal_cost=marginal_cost)
        with self._replay(options) as replay:
            return await ablate(
                replay,
                as_paths(paths),
                model=Target.parse(model),
                suite=as_path(cases),
                stakes=stakes,
            )

    async def regress_async(
        self, paths: Paths = (), *, baseline: str | None = None, threshold: float | None = None
    ) -> "RegressReport":
        """The stored pass rates by fingerprint and model, with verdicts. It takes no trial."""
        from skillgauge.studies.regress import regress

        target = Target.parse(baseline) if baseline else None
        with self._context() as context:
            return await regress(context, as_paths(paths), baseline=target, threshold=threshold)

    async def show_async(
        self,
        skill: PathLike,
        case: str,
        *,
        model: str | None = None,
        trial: int | None = None,
        restore: PathLike | None = None,
    ) -> "ShowReport":
        """A case's stored trials in full. `restore` is a new folder for the last one's files."""
        from skillgauge.studies.show import show

        target = Target.parse(model) if model else None
        with self._context() as context:
            return await show(
                context, os.fspath(skill), case, model=target, trial=trial, restore=as_path(restore)
            )

    show = blocking(show_async)
    audit = blocking(audit_async)
    accept_baseline = blocking(accept_baseline_async)
    deepen_baseline = blocking(deepen_baseline_async)
    run = blocking(run_async)
    triggers = blocking(triggers_async)
    ablate = blocking(ablate_async)
    regress = blocking(regress_async)
