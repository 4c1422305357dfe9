"""One score for each of a case's assertions."""

import stat
from collections.abc import Iterable

from attrs import evolve

from skillgauge.kernel import (
    Assertion,
    Case,
    File,
    GradingContext,
    Score,
    StoreError,
    TargetError,
    Trace,
    TrialError,
    Ungraded,
    explain,
)
from skillgauge_graders.assertions.actions import RunsCommand


class AssertionGrader:
    name = "assertions"

    def applies(self, case: Case) -> bool:
        return case.should_trigger and bool(case.assertions)

    async def grade(
        self, case: Case, trace: Trace, context: GradingContext
    ) -> Iterable[Score | Ungraded]:
        return [
            await _score(each, _seen_by(each, case, trace), context) for each in case.assertions
        ]


def _seen_by(assertion: Assertion, case: Case, trace: Trace) -> Trace:
    """The trace, with the case's files added or taken out, as the assertion needs.

    A trace holds only the files that changed, but a check on content may name any.
    """
    options = assertion.options
    if options.get("created") or options.get("listing") == "created_files":
        return trace if trace.files is None else evolve(trace, files=_created(case, trace))
    if options.get("deleted") and trace.files is not None and trace.workspace is not None:
        left = {file.path for file in trace.workspace}
        given = {file.path: file.content for file in case.files}
        changed = (file for file in trace.files if given.get(file.path) != file.content)
        links = (file for file in trace.workspace if stat.S_ISLNK(file.mode))
        deleted = (file for file in case.files if file.path not in left)
        return evolve(trace, files=(*changed, *links, *deleted))
    if options.keys() & {"file", "anywhere"} and trace.files is not None:
        return evolve(trace, files=(*case.files, *trace.files))
    return trace


def _created(case: Case, trace: Trace) -> tuple[File, ...]:
    given = {*(file.path for file in case.files), *(trace.prepared or ())}
    # Only the whole workspace has the files in folders such as node_modules.
    knows_the_start = trace.workspace is not None and (trace.prepared is not None or not case.setup)
    return tuple(
        file
        for file in (trace.workspace if knows_the_start else trace.files) or ()
        if file.path not in given
        and not stat.S_IFMT(file.mode)
        and ".git" not in file.path.split("/")
    )


async def _score(assertion: Assertion, trace: Trace, context: GradingContext) -> Score | Ungraded:
    assertion_type = context.assertion_types.get(assertion.type)
    if assertion_type is None:
        return Ungraded(str(assertion), "no plugin provides this assertion type")
    try:
        if isinstance(assertion_type, RunsCommand) and context.run_command:
            check = assertion_type.concluded(assertion, await context.run_command(assertion.target))
        else:
            check = assertion_type.check(assertion, trace)
        if check.passed is None:
            return Ungraded(str(assertion), check.detail)
    except (StoreError, TargetError):
        raise
    except TrialError as error:
        return Ungraded(str(assertion), str(error), crashed=True)
    except (Exception, SystemExit) as error:
        reason = f"the {assertion.type} check failed: {explain(error)}"
        return Ungraded(str(assertion), reason, crashed=True)
    value = float(check.passed)
    return Score(str(assertion), value, assertion.weight, check.detail, points=check.points)
