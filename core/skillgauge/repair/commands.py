"""The commands of `repair`, and their options."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from attrs import field

from skillgauge.cli.flags import DossierRoot
from skillgauge.kernel import Command, InputError, hookimpl
from skillgauge.replay.options import ReplayOptions
from skillgauge.settings.flags import Flag
from skillgauge.study.flags import (
    Cases,
    Inherit,
    LastModel,
    Options,
    PathArgument,
    SkillPaths,
    read_response,
    replay_flags_except,
)
from skillgauge.study.requests import command, commands_in
from skillgauge.study.workbench import PathLike, Workbench, as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.repair.diagnose_report import DiagnoseReport
    from skillgauge.repair.evolve_report import EvolveReport
    from skillgauge.repair.generate import GenerateReport
    from skillgauge.repair.slimming.report import SlimReport
    from skillgauge.study.inheriting import Choice


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return commands_in(__name__)


@command("cases generate")
class GenerateCasesRequest:
    """Draft a skill's instructions, and write draft cases to a new file in its evals folder.

    The tasks are those of --prompt, or else the suite's cases that have no assertions, or else
    new ones that the model proposes, with near misses as negative cases.
    """

    path: PathArgument = field(kw_only=False)
    model: Annotated[
        str | None,
        Flag(metavar="TARGET", help="The model that writes them.  [default: the last check's]"),
    ] = None
    prompts: Annotated[
        Iterable[str], Flag("--prompt", metavar="TEXT", help="A task to write checks for.")
    ] = ()
    count: Annotated[
        int | None,
        Flag(metavar="N", help="Tasks to propose.  [default: 6, if there are none to work on]"),
    ] = None
    sections: Annotated[
        Iterable[str], Flag("--section", metavar="HEADING", help="Draft for this section only.")
    ] = ()
    shell: Annotated[bool, Flag("--no-sandbox", help="Write no case that needs a shell.")] = True
    inherit: Inherit = True
    options: Annotated[
        ReplayOptions | None,
        replay_flags_except("repeats", "mode", "judges", "allowed_tools", "allow_draft"),
    ] = None

    async def run(self, bench: Workbench) -> "GenerateReport":
        """Have `model` write draft cases: for `prompts`, and for `count` tasks that it proposes.

        Without `shell`, none of them needs a sandbox.
        """
        from skillgauge.repair.generate import generate

        choices: tuple[Choice, ...] = () if self.model else ("model", "generator")
        async with bench.study(
            self.options, self.path, choices, model=self.model, inherits=self.inherit
        ) as (session, chosen):
            return await generate(session, self, chosen.generator or chosen.model)


@command("diagnose")
class DiagnoseRequest:
    """Say which instructions and checks failed in stored trials, with their lines and reasons.

    No model is called without --verifier or --experiment.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    model: Annotated[
        str | None,
        Flag(
            metavar="TARGET", help="The model whose trials to read.  [default: the last measured]"
        ),
    ] = None
    verifier: Annotated[
        str | None, Flag(metavar="TARGET", help="A model that adds root causes and wording.")
    ] = None
    experiment: Annotated[
        bool,
        Flag(
            help="Rerun failing cases to see if the description or the instructions are at fault."
        ),
    ] = False
    response: Annotated[
        str | None,
        Flag(
            reads=PathLike,
            convert=read_response,
            help="A saved output to diagnose, or - for stdin.",
        ),
    ] = None
    prompt: Annotated[
        str | None, Flag(metavar="TEXT", help="The task of --response, if it is no --case.")
    ] = None
    cases: Cases = None
    dossier_root: DossierRoot = None
    inherit: Inherit = True
    options: Annotated[ReplayOptions | None, replay_flags_except("mode")] = None

    async def run(self, bench: Workbench) -> "DiagnoseReport":
        """Classify the stored failures on `model`, by default the one measured last.

        No model is called, unless a `verifier` is to explain them or an `experiment` to prove one.
        With `response`, it is that output which is classified: for one case, or for `prompt`.
        """
        from skillgauge.repair.diagnose import diagnose
        from skillgauge.repair.saved_output import diagnose_saved

        if (self.model or self.experiment) if self.response is not None else self.prompt:
            raise InputError("--response goes with --prompt, and not with --model or --experiment.")
        explainer = None if self.verifier is None else bench.target(self.verifier)
        judges = self.options.judges if self.options else ()
        # Stored trials are read with the judges that graded them.
        choices: tuple[Choice, ...] = ("judge", "sandbox") if self.response is None else ()
        async with bench.study(
            self.options, self.paths, choices, model=self.model, inherits=self.inherit
        ) as (session, _):
            if self.response is not None:
                where, suite = as_paths(self.paths), as_path(self.cases)
                return await diagnose_saved(
                    session,
                    where,
                    self.response,
                    prompt=self.prompt,
                    verifier=explainer,
                    suite=suite,
                )
            return await diagnose(
                session,
                as_paths(self.paths),
                model=None if self.model is None else bench.target(self.model),
                verifier=explainer,
                judges=judges,
                suite=as_path(self.cases),
                experiments=self.experiment,
                repository=as_path(self.dossier_root),
            )


@command("evolve")
class EvolveRequest:
    """Repair a copy of a skill, and prove the repair on held-out cases.

    After a `check`, it needs no flag: it starts from the open findings, and drafts the tasks that a
    proof needs. Without one, half of the skill's cases choose the repair, and the others test it.
    The result is a diff and a log. The same command resumes, or shows the same result again.
    """

    path: PathArgument = field(kw_only=False)
    model: Annotated[
        str | None,
        Flag(metavar="TARGET", help="RUNNER:MODEL it must work on.  [default: the last check's]"),
    ] = None
    generator: Annotated[
        str | None,
        Flag(
            metavar="TARGET",
            help="The model that revises the skill.  [default: check's, or --model]",
        ),
    ] = None
    verifier: Annotated[
        str | None,
        Flag(metavar="TARGET", help="The model that checks revisions.  [default: --model]"),
    ] = None
    rounds: Annotated[
        int, Flag(metavar="N", show_default=True, help="The most rounds of the search.")
    ] = 5
    retries: Annotated[
        int, Flag(metavar="N", show_default=True, help="The most revisions in one round.")
    ] = 15
    apply: Annotated[
        bool, Flag(help="Write the repair to SKILL.md, if its status is proven or unproven.")
    ] = False
    cases: Cases = None
    inherit: Inherit = True
    options: Options = None

    async def run(self, bench: Workbench) -> "EvolveReport":
        """Repair a copy of a skill for `model`. Only `apply` changes the skill itself."""
        from skillgauge.repair.evolve import Models, evolve
        from skillgauge.repair.search import Limits

        choices: tuple[Choice, ...] = ("model", "judge", "sandbox", "generator")
        async with bench.study(
            self.options,
            self.path,
            choices,
            model=self.model,
            generator=self.generator,
            inherits=self.inherit,
        ) as (session, chosen):
            verifier = bench.target(self.verifier) if self.verifier else chosen.model
            models = Models(chosen.model, chosen.generator or chosen.model, verifier)
            limits = Limits(self.rounds, self.retries)
            return await evolve(
                session,
                Path(self.path),
                models,
                limits,
                suite=as_path(self.cases),
                apply=self.apply,
            )


@command("slim")
class SlimRequest:
    """Find the sections of a skill, CLAUDE.md or AGENTS.md that --model no longer needs.

    A section that no case exercises is never cut. The slimmed text is proven no worse than the
    original on new trials. The result is a diff.
    """

    path: PathArgument = field(kw_only=False)
    model: LastModel = None
    assume_covered: Annotated[bool, Flag(help="Also cut sections that no case exercises.")] = False
    frequency: Annotated[
        float | None, Flag(metavar="N", help="Uses a month.  [default: real use]")
    ] = None
    apply: Annotated[bool, Flag(help="Write the slimmed text, if it is proven.")] = False
    cases: Cases = None
    inherit: Inherit = True
    options: Annotated[ReplayOptions | None, replay_flags_except("mode")] = None

    async def run(self, bench: Workbench) -> "SlimReport":
        """Find the sections that `model` no longer needs. Only `apply` changes the file."""
        from skillgauge.repair.slimming.study import SlimChoices, slim

        choices = SlimChoices(self.assume_covered, self.apply, self.frequency)
        async with bench.study(
            self.options, self.path, model=self.model, inherits=self.inherit
        ) as (session, chosen):
            return await slim(session, Path(self.path), chosen.model, as_path(self.cases), choices)
