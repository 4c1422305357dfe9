"""The commands of `measure`, and their options."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from attrs import field

from skillgauge.cli.flags import DossierRoot
from skillgauge.kernel import Command, InputError, hookimpl
from skillgauge.replay.options import ReplayOptions
from skillgauge.settings.flags import Argument, Flag
from skillgauge.study.flags import (
    THRESHOLD,
    AllCases,
    Cases,
    Inherit,
    LastModel,
    Options,
    Pairwise,
    SkillPaths,
    replay_flags_except,
)
from skillgauge.study.requests import command, commands_in
from skillgauge.study.workbench import PathLike, Paths, Workbench, as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.measure.ablation.report import AblationReport
    from skillgauge.measure.audit.report import AuditReport
    from skillgauge.measure.baselines.pinning import PinReport
    from skillgauge.measure.recorded.by_hand import BaselineReport
    from skillgauge.measure.recorded.checklist import ChecklistReport
    from skillgauge.measure.regress.report import RegressReport
    from skillgauge.measure.run import RunReport
    from skillgauge.measure.show import ShowReport
    from skillgauge.measure.show_episode import EpisodeReport
    from skillgauge.measure.triggers.report import TriggersReport


_AllowDraft = Annotated[bool, Flag(help="Take draft cases too.")]
_Replace = Annotated[bool, Flag(help="First drop all that was recorded for the assets in it.")]


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return commands_in(__name__)


@command("audit")
class AuditRequest:
    """Say which skills got worse from --baseline to --model.

    PATH is a skill, or a folder that holds skills; without one, the installed skills. Each is
    replayed until its verdict is known. Trials are stored as they end, so the same
    command resumes.

    With --against and no --baseline it is the gate for a pull request: it replays the skills that
    were edited, in both versions, on --model alone.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    baseline: Annotated[
        str | None,
        Flag(metavar="TARGET", help="RUNNER:MODEL that worked.  [default: the previous]"),
    ] = None
    model: Annotated[
        str | None, Flag(metavar="TARGET", help="RUNNER:MODEL to measure.  [default: the current]")
    ] = None
    attribute: Annotated[
        bool,
        Flag(help="Also run the last stored version, to see if the model or an edit is at fault."),
    ] = False
    against: Annotated[
        str | None, Flag(metavar="GIT_REF", help="Like --attribute, with the old version from git.")
    ] = None
    all_cases: AllCases = False
    cases: Cases = None
    dossier_root: DossierRoot = None
    threshold: Annotated[float, THRESHOLD] = 20.0
    max_cost_rise: Annotated[
        float | None,
        Flag(metavar="PERCENT", help="Exit 1 if a trial clearly costs this much more than before."),
    ] = None
    pairwise: Pairwise = False
    among: int = 1
    inherit: Inherit = True
    options: Options = None

    async def run(self, bench: Workbench) -> "AuditReport":
        """Say which skills got worse from the `baseline` target to the `model` target.

        With `attribute`, each skill's last stored version is replayed too, to tell the model's
        effect from the edit's. `against` takes that version from a git ref. With either and no
        `baseline`, the two versions are compared on `model` alone. Otherwise a target that is
        left out is the host's previous or current model.

        Where one audit is split over several calls, `among` is the number of skills in all of
        them, so that together they keep one audit's chance of a false alarm.
        """
        from skillgauge.measure.audit.study import audit

        others = [bench.target(self.baseline)] if self.baseline else []
        async with bench.study(
            self.options,
            self.paths,
            ("judge", "sandbox"),
            model=self.model,
            others=others,
            inherits=self.inherit,
        ) as (session, _):
            return await audit(session, self)


@command("run")
class RunRequest:
    """Run each skill's suite on one model, once unless --repeats says more.

    PATH may also be a suite that needs no skill, such as a Phase 1 corpus.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    model: LastModel = None
    cases: Cases = None
    dossier_root: DossierRoot = None
    inherit: Inherit = True
    options: Options = None

    async def run(self, bench: Workbench) -> "RunReport":
        """Run each skill's suite, or a suite that needs no skill, on one target."""
        from skillgauge.measure.run import run

        async with bench.study(
            self.options, self.paths, model=self.model, inherits=self.inherit
        ) as (session, chosen):
            return await run(session, self, chosen.model)


@command("triggers")
class TriggersRequest:
    """Measure whether a model chooses each skill when it should, and only then.

    The model is shown the skill's name and description, and a trial ends once it is chosen. Each
    case runs 3 times, unless --repeats or a --baseline's verdict takes another number.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    model: LastModel = None
    baseline: Annotated[
        str | None, Flag(metavar="TARGET", help="Compare with this model, and give a verdict.")
    ] = None
    among_installed: Annotated[bool, Flag(help="Offer your other installed skills too.")] = False
    cases: Cases = None
    threshold: Annotated[float, THRESHOLD] = 20.0
    inherit: Inherit = True
    options: Annotated[ReplayOptions | None, replay_flags_except("mode", "judges")] = None

    async def run(self, bench: Workbench) -> "TriggersReport":
        """How well `model` chooses each skill; with a `baseline`, whether its recall dropped."""
        from skillgauge.measure.triggers.study import triggers

        others = [bench.target(self.baseline)] if self.baseline else []
        async with bench.study(
            self.options,
            self.paths,
            ("model", "sandbox"),
            model=self.model,
            others=others,
            inherits=self.inherit,
        ) as (session, chosen):
            return await triggers(session, self, chosen.model)


@command("ablate")
class AblateRequest:
    """Run the same cases with and without each skill: does it earn its tokens?

    Each skill is replayed in rounds until it is known to help, to harm, or to be unneeded.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    model: LastModel = None
    frequency: Annotated[
        float | None, Flag(metavar="N", help="How many such tasks you have a month.  [default: 30]")
    ] = None
    value: Annotated[
        float | None, Flag(metavar="USD", help="What a success is worth.  [default: 1]")
    ] = None
    marginal_cost: Annotated[
        float | None,
        Flag(metavar="USD", help="What the skill adds to a task's cost.  [default: as measured]"),
    ] = None
    cases: Cases = None
    inherit: Inherit = True
    options: Options = None

    async def run(self, bench: Workbench) -> "AblationReport":
        """What each skill adds on `model`, and at what cost.

        The net benefit is for `frequency` tasks a month. `value` is the dollars that a success is
        worth, and `marginal_cost` replaces the measured extra dollars of a task.
        """
        from skillgauge.measure.ablation.benefit import Stakes
        from skillgauge.measure.ablation.study import ablate

        stakes = Stakes(
            frequency=self.frequency, value=self.value, marginal_cost=self.marginal_cost
        )
        async with bench.study(
            self.options, self.paths, model=self.model, inherits=self.inherit
        ) as (session, chosen):
            return await ablate(
                session,
                as_paths(self.paths),
                model=chosen.model,
                suite=as_path(self.cases),
                stakes=stakes,
            )


@command("regress")
class RegressRequest:
    """Show stored pass rates by fingerprint and model, with verdicts. No model is called.

    Without PATH it shows every skill in the store.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    baseline: Annotated[
        str | None,
        Flag(metavar="TARGET", help="Compare with this model.  [default: the last audit's]"),
    ] = None
    threshold: Annotated[float | None, THRESHOLD] = None

    async def run(self, bench: Workbench) -> "RegressReport":
        """The stored pass rates by fingerprint and model, with verdicts. It takes no trial."""
        from skillgauge.measure.regress.study import regress

        target = bench.target(self.baseline) if self.baseline else None
        with bench.context() as context:
            return await regress(
                context, as_paths(self.paths), baseline=target, threshold=self.threshold
            )


@command("show")
class ShowRequest:
    """Print a case's stored trials: every message, tool call, result and check.

    SKILL is a name or a path, and CASE is a case's id. With an episode's id alone, it prints
    that piece of real work. No model is called.
    """

    skill: Annotated[PathLike, Argument(reads=str)] = field(kw_only=False)
    case: Annotated[str | None, Argument()] = field(kw_only=False, default=None)
    model: Annotated[str | None, Flag(metavar="TARGET", help="Only the trials on this target.")] = (
        None
    )
    trial: Annotated[int | None, Flag(metavar="ID", help="Only this trial.")] = None
    restore: Annotated[
        PathLike | None,
        Flag(metavar="DIR", help="Write the last trial's workspace into this new folder."),
    ] = None

    async def run(self, bench: Workbench) -> "ShowReport | EpisodeReport":
        """A case's stored trials in full. `restore` is a new folder for the last one's files."""
        from skillgauge.measure.show import show
        from skillgauge.measure.show_episode import show_episode

        if self.case is None:
            if self.model or self.restore or self.trial is not None:
                raise InputError("--model, --trial and --restore need a skill and a case.")
            with bench.context() as context:
                return show_episode(context, os.fspath(self.skill))
        target = bench.target(self.model) if self.model else None
        with bench.context() as context:
            return await show(
                context,
                os.fspath(self.skill),
                self.case,
                model=target,
                trial=self.trial,
                restore=as_path(self.restore),
            )


@command("baseline accept")
class AcceptBaselineRequest:
    """Make --model, as it is now, the baseline, and close the findings on it.

    It takes the trials that the baseline lacks to outlive the model, or --repeats of each case.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    model: LastModel = None
    cases: Cases = None
    inherit: Inherit = True
    options: Options = None

    async def run(self, bench: Workbench) -> "PinReport":
        """Make the model's recent trials its baseline, and close the findings on it."""
        return await _pin(bench, self, anew=True)


@command("baseline deepen")
class DeepenBaselineRequest:
    """Add trials to the baseline of --model, so that it can outlive that model."""

    paths: SkillPaths = field(kw_only=False, default=())
    model: LastModel = None
    cases: Cases = None
    inherit: Inherit = True
    options: Annotated[ReplayOptions | None, replay_flags_except("fresh")] = None

    async def run(self, bench: Workbench) -> "PinReport":
        """Add trials to the model's baseline, until it can outlive the model."""
        return await _pin(bench, self, anew=False)


@command("baseline checklist")
class WriteChecklistRequest:
    """Write the cases to replay by hand, with a slot for each verdict."""

    paths: SkillPaths = field(kw_only=False, default=())
    model: Annotated[str, Flag(metavar="NAME", help="The model that will answer.")]
    to: Annotated[PathLike, Flag(show_default=True, help="The file to create.")] = "checklist.json"
    repeats: Annotated[int, Flag(metavar="K", show_default=True, help="Replays of each case.")] = 3
    allow_draft: _AllowDraft = False

    def run(self, bench: Workbench) -> "ChecklistReport":
        """Write the cases to replay by hand into a new file, with a slot for each verdict."""
        from skillgauge.measure.recorded.checklist import write_checklist

        with bench.context() as context:
            return write_checklist(context, self)


@command("baseline record")
class RecordBaselineRequest:
    """Merge the verdicts of filled-in checklists. Other models' rows stay."""

    files: Annotated[Paths, Argument(metavar="FILE...")] = field(kw_only=False)
    replace: _Replace = False
    allow_draft: _AllowDraft = False

    def run(self, bench: Workbench) -> "BaselineReport":
        """Merge the verdicts of filled-in checklists into the store."""
        from skillgauge.measure.recorded.by_hand import record

        with bench.context() as context:
            return record(
                context, as_paths(self.files), replace=self.replace, allow_draft=self.allow_draft
            )


@command("baseline import")
class ImportBaselineRequest:
    """Take in a Skill Auditor's golden/*.json and baseline-results.json, or their folder."""

    paths: Annotated[Paths, Argument(metavar="PATH...")] = field(kw_only=False)
    replace: _Replace = False
    allow_draft: _AllowDraft = False

    def run(self, bench: Workbench) -> "BaselineReport":
        """Take in a Skill Auditor's golden sets and results: the files, or their folder."""
        from skillgauge.measure.recorded.by_hand import import_baseline

        with bench.context() as context:
            return import_baseline(
                context, as_paths(self.paths), replace=self.replace, allow_draft=self.allow_draft
            )


async def _pin(
    bench: Workbench, given: AcceptBaselineRequest | DeepenBaselineRequest, *, anew: bool
) -> "PinReport":
    from skillgauge.measure.baselines.pinning import pin

    async with bench.study(
        given.options, given.paths, model=given.model, inherits=given.inherit
    ) as (session, chosen):
        target, suite = chosen.model, as_path(given.cases)
        return await pin(session, as_paths(given.paths), model=target, suite=suite, anew=anew)
