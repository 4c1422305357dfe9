"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge import ReplayOptions
from skillgauge.study.base import GaugeBase, PathLike, Paths, as_path, as_paths, blocking

if TYPE_CHECKING:
    from skillgauge.measure.ablation.report import AblationReport
    from skillgauge.measure.audit.report import AuditReport
    from skillgauge.measure.baselines.by_hand import BaselineReport
    from skillgauge.measure.baselines.checklist import ChecklistReport
    from skillgauge.measure.baselines.pinning import PinReport
    from skillgauge.measure.regress.report import RegressReport
    from skillgauge.measure.run import RunReport
    from skillgauge.measure.show import ShowReport
    from skillgauge.measure.triggers.report import TriggersReport


class MeasureApi(GaugeBase):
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
        among: int = 1,
        dossier_root: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "AuditReport":
        """Say which skills got worse from the `baseline` target to the `model` target.

        With `attribute`, each skill's last stored version is replayed too, to tell the model's
        effect from the edit's. `against` takes that version from a git ref. With either and no
        `baseline`, the two versions are compared on `model` alone. Otherwise a target that is
        left out is the host's previous or current model.

        Where one audit is split over several calls, `among` is the number of skills in all of
        them, so that together they keep one audit's chance of a false alarm.
        """
        from skillgauge.measure.audit.study import audit
        from skillgauge.measure.targets import audit_targets

        async with self.session(options) as session:
            is_gate = attribute or against is not None
            old, new = audit_targets(session, baseline, model, is_gate=is_gate)
            return await audit(
                session,
                as_paths(paths),
                baseline=old,
                model=new,
                suite=as_path(cases),
                threshold=threshold,
                attribute=attribute,
                against=against,
                max_cost_rise=max_cost_rise,
                among=among,
                repository=as_path(dossier_root),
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
        from skillgauge.measure.baselines.pinning import pin

        async with self.session(options) as session:
            target = self._target(model)
            return await pin(
                session, as_paths(paths), model=target, suite=as_path(cases), anew=anew
            )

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
        from skillgauge.measure.run import run

        async with self.session(options) as session:
            return await run(
                session,
                as_paths(paths),
                model=self._target(model),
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
        from skillgauge.measure.triggers.study import triggers

        async with self.session(options) as session:
            return await triggers(
                session,
                as_paths(paths),
                model=self._target(model),
                baseline=None if baseline is None else self._target(baseline),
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
        from skillgauge.measure.ablation.benefit import Stakes
        from skillgauge.measure.ablation.study import ablate

        stakes = Stakes(frequency=frequency, value=value, marginal_cost=marginal_cost)
        async with self.session(options) as session:
            return await ablate(
                session,
                as_paths(paths),
                model=self._target(model),
                suite=as_path(cases),
                stakes=stakes,
            )

    async def regress_async(
        self, paths: Paths = (), *, baseline: str | None = None, threshold: float | None = None
    ) -> "RegressReport":
        """The stored pass rates by fingerprint and model, with verdicts. It takes no trial."""
        from skillgauge.measure.regress.study import regress

        target = self._target(baseline) if baseline else None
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
        from skillgauge.measure.show import show

        target = self._target(model) if model else None
        with self._context() as context:
            return await show(
                context, os.fspath(skill), case, model=target, trial=trial, restore=as_path(restore)
            )

    def write_checklist(
        self,
        paths: Paths = (),
        *,
        model: str,
        to: PathLike = "checklist.json",
        repeats: int = 3,
        allow_draft: bool = False,
    ) -> "ChecklistReport":
        """Write the cases to replay by hand into a new file, with a slot for each verdict."""
        from skillgauge.measure.baselines.checklist import write_checklist

        with self._context() as context:
            return write_checklist(
                context,
                as_paths(paths),
                model=model,
                file=Path(to),
                repeats=repeats,
                allow_draft=allow_draft,
            )

    def record_baseline(
        self, files: Paths, *, replace: bool = False, allow_draft: bool = False
    ) -> "BaselineReport":
        """Merge the verdicts of filled-in checklists into the store."""
        from skillgauge.measure.baselines.by_hand import record

        with self._context() as context:
            return record(context, as_paths(files), replace=replace, allow_draft=allow_draft)

    def import_baseline(
        self, paths: Paths, *, replace: bool = False, allow_draft: bool = False
    ) -> "BaselineReport":
        """Take in a Skill Auditor's golden sets and results: the files, or their folder."""
        from skillgauge.measure.baselines.by_hand import import_baseline

        with self._context() as context:
            return import_baseline(
                context, as_paths(paths), replace=replace, allow_draft=allow_draft
            )

    show = blocking(show_async)
    audit = blocking(audit_async)
    accept_baseline = blocking(accept_baseline_async)
    deepen_baseline = blocking(deepen_baseline_async)
    run = blocking(run_async)
    triggers = blocking(triggers_async)
    ablate = blocking(ablate_async)
    regress = blocking(regress_async)
