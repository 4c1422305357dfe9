"""What every grader must do."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from typing import TypeVar

from attrs import evolve, frozen

from skillgauge.kernel import (
    AsksJudges,
    Case,
    Grader,
    GradingContext,
    NoAnswerError,
    Score,
    Trace,
    Ungraded,
)
from skillgauge.testing.conformance import traces
from skillgauge.testing.conformance.expecting import expect, only_if, raising_only

T = TypeVar("T")

_CONTEXT = GradingContext(asset="haiku", assertion_types={})


@frozen(kw_only=True)
class GraderRig:
    grader: Grader
    case: Case
    passing: Trace
    failing: Trace
    """A trace that fails. If anything but the output decides, give both traces the same output."""
    failing_case: Case | None = None
    """The case to use with `failing`, for a grader whose result depends on the case, not the
    trace."""
    context: GradingContext = _CONTEXT
    judge: Callable[[str], str] | None = None
    """For a grader that asks judges: a judge's answer to a prompt."""

    def _decide(self, trace: Trace) -> bool | None:
        judges = [self._ask] if self.judge else []
        case = self.failing_case if self.failing_case and trace is self.failing else self.case
        grading = self.grader.grade(case, trace, evolve(self.context, judges=judges))
        expect(inspect.iscoroutine(grading), True, "whether `grade` is async")
        results = list(asyncio.run(grading))
        scores = [each for each in results if isinstance(each, Score) and 0 <= each.value <= 1]
        odd = [each for each in results if each not in scores and not isinstance(each, Ungraded)]
        expect(odd, [], "what is neither a Score from 0 to 1 nor Ungraded")
        if any(not score.passed for score in scores):
            return False
        return True if scores and scores == results else None

    async def _ask(self, prompt: str, parse: Callable[[str], T], **_: object) -> T:
        assert self.judge is not None
        try:
            return parse(self.judge(prompt))
        except ValueError as error:
            raise NoAnswerError(str(error)) from error


def passes_and_fails(rig: GraderRig) -> None:
    expect(bool(rig.grader.applies(rig.case)), True, "whether it applies to the rig's case")
    traces.expect_both_results(rig._decide, rig.passing, rig.failing)


def takes_any_output(rig: GraderRig) -> None:
    traces.expect_any_output_taken(rig._decide, rig.passing)


def unobserved_is_ungraded(rig: GraderRig) -> None:
    only_if(rig.failing_case is None, "the case decides it")
    traces.expect_unobserved_ungraded(rig._decide, rig.passing, rig.failing)


def takes_any_case(rig: GraderRig) -> None:
    """Every case of every suite is put to every grader."""
    bare = Case(id="bare", prompt="Say hello.")
    for case in (bare, evolve(bare, should_trigger=False), evolve(bare, extra={"tags": None})):
        with raising_only(given="a case that has no checks"):
            if rig.grader.applies(case):
                evolve(rig, case=case)._decide(rig.passing)


def asks_no_more_than_it_planned(rig: GraderRig) -> None:
    only_if(rig.judge, "it asks no judge")
    prompts: list[str] = []

    def judge(prompt: str) -> str:
        assert rig.judge is not None
        prompts.append(prompt)
        return rig.judge(prompt)

    evolve(rig, judge=judge)._decide(rig.passing)
    planned = rig.grader.questions(rig.case) if isinstance(rig.grader, AsksJudges) else 0
    expect(prompts[planned:], [], f"the questions beyond the {planned} planned")


def a_silent_judge_is_no_score(rig: GraderRig) -> None:
    only_if(rig.judge, "it asks no judge")

    def silent(prompt: str) -> str:
        raise NoAnswerError("the judge did not answer")

    with raising_only(NoAnswerError, given="a judge that does not answer"):
        expect(evolve(rig, judge=silent)._decide(rig.passing), None, "the result with no answer")


GRADER_CHECKS: Sequence[Callable[[GraderRig], None]] = (
    passes_and_fails,
    takes_any_output,
    unobserved_is_ungraded,
    takes_any_case,
    asks_no_more_than_it_planned,
    a_silent_judge_is_no_score,
)
