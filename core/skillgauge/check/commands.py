"""The commands of `check`, and their options."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from attrs import field

from skillgauge.check.notice import NoticeSink
from skillgauge.kernel import Command, ReportSink, hookimpl
from skillgauge.replay.options import ReplayOptions
from skillgauge.settings.flags import Flag
from skillgauge.study.flags import AllCases, Pairwise, SkillPaths, replay_flags_except
from skillgauge.study.requests import command, commands_in
from skillgauge.study.workbench import Workbench, as_paths

if TYPE_CHECKING:
    from skillgauge.check.report import CheckReport


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return commands_in(__name__)


@command("check")
class CheckRequest:
    """Say which skills broke, even those with no cases. It needs no flag.

    PATH is a skill, a folder of skills, or an installed skill's name; without one, all that are
    installed. A model reads each skill that has no cases, and drafts its instructions and a few
    tasks. The first check records today's model. Each later one compares a new model or an edit
    with that.

    With --against it is the gate for a pull request.
    """

    paths: SkillPaths = field(kw_only=False, default=(), converter=as_paths)
    model: Annotated[
        str | None, Flag(metavar="TARGET", help="RUNNER:MODEL to check.  [default: your host's]")
    ] = None
    baseline: Annotated[
        str | None,
        Flag(
            metavar="TARGET",
            help="RUNNER:MODEL that worked.  [default: the first or accepted check, and the last]",
        ),
    ] = None
    generator: Annotated[
        str | None, Flag(metavar="TARGET", help="The model that drafts cases.  [default: --model]")
    ] = None
    pairwise: Pairwise = False
    failed: Annotated[bool, Flag(help="Run only the cases of the open findings.")] = False
    from_history: Annotated[
        bool,
        Flag(help="Run no trial: compare your own conversations before and after each change."),
    ] = False
    against: Annotated[
        str | None,
        Flag(metavar="GIT_REF", help="Compare each edited skill with its version in this commit."),
    ] = None
    all_cases: AllCases = False
    if_changed: Annotated[
        bool, Flag(help="Skip the skills already checked in this version on this model.")
    ] = False
    history: Annotated[
        bool, Flag("--no-history", help="Make no case or trial from your conversations.")
    ] = True
    sandbox_if_any: Annotated[
        bool, Flag("--no-sandbox", help="Run trials with no sandbox, and so with no shell.")
    ] = True
    more_tasks: Annotated[bool, Flag(help="Draft tasks for the untested instructions.")] = False
    save_cases: Annotated[
        bool, Flag(help="Also write the drafted tasks and instructions to each skill's evals/.")
    ] = False
    options: Annotated[ReplayOptions | None, replay_flags_except("allow_draft")] = None

    async def run(self, bench: Workbench) -> "CheckReport":
        """Audit each skill against its last check, with drafted cases where it has none.

        Whatever is left out is chosen: the host's model, a judge, and a sandbox that works.
        """
        from skillgauge.check.running import run_check

        return await run_check(bench, self)


@hookimpl
def skillgauge_report_sinks() -> Iterable[ReportSink]:
    return [NoticeSink()]
