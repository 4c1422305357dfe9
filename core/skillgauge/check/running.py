"""The sessions of a `check`."""

import copy
from typing import TYPE_CHECKING

from attrs import evolve

from skillgauge.check.defaults import choose
from skillgauge.check.report import CheckReport
from skillgauge.check.study import check, report_of_changes
from skillgauge.kernel import UnknownModelError
from skillgauge.replay.options import ReplayOptions
from skillgauge.study.workbench import Workbench

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest


async def run_check(bench: Workbench, request: "CheckRequest") -> CheckReport:
    options = evolve(request.options or ReplayOptions(), case_ids=())
    quiet = copy.copy(bench)
    quiet.on_event = lambda event: None  # The real session will say what matters.
    async with quiet.session(evolve(options, dry_run=True)) as looking:
        choices = choose(looking, request, options)
        if request.if_changed and not choices.changes:
            return report_of_changes(looking, choices)
    async with bench.session(choices.options) as session:
        try:
            return await check(session, request, choices)
        except UnknownModelError:
            if options.judges or session.judges == (choices.model,):
                raise
            rest = session.budget.remainder(choices.options)
    # The judge of earlier checks may have retired with its model.
    async with bench.session(evolve(rest, judges=str(choices.model))) as session:
        return await check(session, request, choices)
