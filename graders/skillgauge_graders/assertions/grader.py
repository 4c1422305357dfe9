"""One score for each of a case's assertions."""

from collections.abc import Iterable

from attrs import evolve

from skillgauge.kernel import (
    Assertion,
    Case,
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
    if assertion.options.get("created") and trace.files is not None:
        given = {file.path for file in case.files}
        return evolve(trace, files=tuple(file for file in trace.files if file.path not in given))
    if assertion.options.keys() & {"file", "anywhere"} and trace.files is not None:
        return evolve(trace, files=(*case.files, *trace.files))
    return trace


async def _score(assertion: Assertion, trace: Trace, context: GradingContext) -> Score | Ungraded:
    assertion_type = context.assertion_types.get(assertion.type)
    if assertion_type is None:
        return Ungraded(str(assertion), "no plugin provides this assertion type")
    try:
        if isinstance(assertion_type, RunsCommand) and context.run_command:
            check = await context.run_command(assertion.target)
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
    return Score(str(assertion), float(check.passed), assertion.weight, check.detail)
