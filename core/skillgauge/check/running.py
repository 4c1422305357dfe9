"""The session of a `check`: a first look to choose what was not given, and then the study."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from skillgauge.check.defaults import Choices, choose
from skillgauge.check.report import CheckReport
from skillgauge.check.study import check, report_of_changes
from skillgauge.kernel import UnknownModelError
from skillgauge.replay.options import ReplayOptions
from skillgauge.study import Session
from skillgauge.study.setup_warnings import warn_of_setup
from skillgauge.study.workbench import Workbench

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest


async def run_check(bench: Workbench, request: "CheckRequest") -> CheckReport:
    options = evolve(request.options or ReplayOptions(), case_ids=())
    with bench.context() as context:
        async with Session(context, options) as session:
            with session.muted():
                choices = choose(session, request, options)
            if request.if_changed and not choices.changes:
                return report_of_changes(session, choices)
            try:
                return await _judged_by(choices.options.judges, session, request, choices)
            except UnknownModelError:
                if options.judges or session.judges == (choices.model,):
                    raise
            # The judge of earlier checks may have retired with its model.
            return await _judged_by([str(choices.model)], session, request, choices)


async def _judged_by(
    judges: Sequence[str], session: Session, request: "CheckRequest", choices: Choices
) -> CheckReport:
    session.start_over(judges=judges, mode=choices.options.mode, sandbox=choices.options.sandbox)
    warn_of_setup(session)
    return await check(session, request, choices)
