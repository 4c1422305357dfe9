"""Graded trials. Their traces stay in the store, so memory does not grow with the outputs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgauge.kernel.cases import Case
from skillgauge.kernel.trials import Score, Trace, Ungraded, Usage
from skillgauge.stats.rates import PassCount
from skillgauge.store.trials import StoredTrial
from skillgauge.suites.grading import Grading, TraceGrade
from skillgauge.suites.prose import ends_in_question


class Result(NamedTuple):
    trial: int
    ended_at: float
    seconds: float
    passed: bool | None
    score: float | None
    scores: tuple[Score, ...]
    failed_checks: tuple[str, ...]
    ungraded: Ungraded | None
    usage: Usage | None
    cost_usd: float | None
    truncated: bool
    host_version: str | None
    assets_used: tuple[str, ...] | None
    votes: tuple[tuple[bool, ...], ...]
    """The judges' votes on each criterion."""
    asked: bool = False
    """Whether the model only asked the user a question, which nobody answered."""
    refused: bool = False
    answer: tuple[int, int] = (0, 0)
    """The output's length and hash."""

    @classmethod
    def of(
        cls,
        grade: TraceGrade,
        trace: Trace,
        trial: int = 0,
        ended_at: float = 0,
        seconds: float = 0,
    ) -> "Result":
        return cls(
            trial=trial,
            ended_at=ended_at,
            seconds=seconds,
            passed=grade.passed if grade.complete else None,
            score=grade.score,
            scores=grade.scores,
            failed_checks=tuple(
                f"{score.dimension}: {score.detail}" if score.detail else score.dimension
                for score in grade.failures
            ),
            ungraded=max(grade.ungraded, key=lambda each: each.crashed, default=None),
            usage=trace.usage,
            cost_usd=trace.cost_usd,
            truncated=trace.truncated,
            host_version=trace.host_version,
            assets_used=trace.assets_used,
            refused=trace.refusal is not None,
            answer=(len(trace.output), hash(trace.output)),
            asked=grade.passed is False and ends_in_question(trace),
            votes=(
                *(score.votes for score in grade.scores if score.votes),
                *(ungraded.votes for ungraded in grade.ungraded if ungraded.votes),
            ),
        )


Results = Mapping[str, Sequence[Result]]
"""Results by case id, oldest first."""


async def grade_trial(grading: Grading, case: Case, trial: StoredTrial) -> Result:
    trace = trial.trace
    grade = await grading.grade(case, trace, trial.id)
    return Result.of(grade, trace, trial.id, trial.ended_at, trial.seconds)


def tally(results: Sequence[Result]) -> PassCount:
    graded = [result.passed for result in results if result.passed is not None]
    return PassCount(sum(graded), len(graded))
