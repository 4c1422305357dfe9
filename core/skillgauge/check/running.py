"""The session of a `check`: a first look to choose what was not given, and then the study."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from skillgauge.check.changes import Changes, find_changes
from skillgauge.check.report import CheckReport
from skillgauge.kernel import InputError, UnknownModelError
from skillgauge.replay.options import ReplayOptions
from skillgauge.study import Session, study_fields
from skillgauge.study.setup_warnings import warn_of_setup
from skillgauge.study.workbench import Workbench

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest


async def run_check(bench: Workbench, request: "CheckRequest") -> CheckReport:
    options = request.options or ReplayOptions()
    if request.against is not None and (request.failed or request.if_changed):
        raise InputError("--against checks the edited skills. Leave out --failed and --if-changed.")
    if request.from_history:
        _require_no_trials(request)
    with bench.context() as context:
        async with Session(context, options) as session:
            if request.from_history:
                from skillgauge.check.leads.from_history import from_history

                return await from_history(session, request)
            with session.muted():
                changes = await find_changes(session, request) if request.if_changed else None
            if changes and not changes.by_folder:
                fields = study_fields(session, session.whole_plan)
                report = CheckReport(model=str(changes.model), skipped=changes.skipped, **fields)
                return evolve(report, warnings=(), served={})
            return await _check(session, request, options, changes)


def _require_no_trials(request: "CheckRequest") -> None:
    flags = {
        "--no-history": not request.history,
        "--against": request.against is not None,
        "--baseline": request.baseline,
        "--failed": request.failed,
        "--if-changed": request.if_changed,
        "--pairwise": request.pairwise,
        "--more-tasks": request.more_tasks,
        "--save-cases": request.save_cases,
    }
    if given := [flag for flag, value in flags.items() if value]:
        raise InputError(f"--from-history only reads your conversations. Leave out {given[0]}.")


async def _check(
    session: Session, request: "CheckRequest", options: ReplayOptions, changes: Changes | None
) -> CheckReport:
    # Only now, since the start-up hook mostly has nothing to check.
    from skillgauge.check.defaults import choose
    from skillgauge.check.study import check

    with session.muted():
        choices = choose(session, request, options, changes)

    async def judged_by(judges: Sequence[str]) -> CheckReport:
        chosen = choices.options
        session.start_over(judges=judges, mode=chosen.mode, sandbox=chosen.sandbox)
        warn_of_setup(session)
        return await check(session, request, choices, changes)

    try:
        return await judged_by(choices.options.judges)
    except UnknownModelError:
        if options.judges or session.judges == (choices.model,):
            raise
    # The judge of earlier checks may have retired with its model.
    return await judged_by([str(choices.model)])
