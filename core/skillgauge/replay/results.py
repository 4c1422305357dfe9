"""Graded trials. Their traces stay in the store, so memory does not grow with the outputs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import astuple

from skillgauge.kernel.cases import Case
from skillgauge.kernel.trials import TRIGGER, Score, Trace, Ungraded, Usage
from skillgauge.stats.graded import Graded, weighted_share
from skillgauge.stats.rates import PassCount
from skillgauge.store.trials import StoredTrial
from skillgauge.suites.grading import Grading
from skillgauge.suites.prose import ends_in_question
from skillgauge.suites.trace_grades import CheckResult, TraceGrade
from skillgauge.suites.transcript import all_replies


class Result(NamedTuple):
    """One trial with its grade."""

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
    checks: tuple[CheckResult, ...] = ()
    graded: Graded | None = None
    """The trial as the rule sees it. None if not one of its checks is graded."""
    fails_anyway: bool = False
    """Whether it fails even if `passed` is None. Rates leave it out: it could never pass."""

    @property
    def is_ungradable(self) -> bool:
        """Whether it has no grade at all, and another trial of its case would have none either."""
        return self.graded is None and self.ungraded is not None and not self.ungraded.crashed

    def detail(self, check: str) -> str:
        """What was said of this check, or of the whole trial if it failed every check at once."""
        fails_all = self.graded is not None and self.graded.fails_all
        return next((each.detail for each in self.checks if each.check == check or fails_all), "")

    @classmethod
    def of(
        cls,
        grade: TraceGrade,
        trace: Trace,
        trial: int = 0,
        ended_at: float = 0,
        seconds: float = 0,
        *,
        is_near_miss: bool = False,
        labels: Mapping[str, str] | None = None,
    ) -> "Result":
        """`labels` has the words in which some of the checks are shown."""
        passed = grade.passed if grade.complete or grade.fails_unjudged else None
        checks: dict[str, bool] = {}
        weights: dict[str, float] = {}
        for check, met, weight, *_ in () if grade.fails_all else grade.checks:
            # The answer to a near miss is made without the skill, so only the choice is compared.
            if met is not None and (check == TRIGGER or not is_near_miss):
                checks[check] = checks.get(check, True) and met
                weights[check] = weights.get(check, 0) + weight
        graded = Graded(
            passed=checks.get(TRIGGER, passed) if is_near_miss else passed,
            checks=checks,
            weights=weights,
            share=weighted_share(checks, weights) if checks else 0.0,
            fails_all=grade.fails_all,
            is_near_miss=is_near_miss,
            tokens=sum(astuple(trace.usage, recurse=False)) if trace.usage else None,
            length=len(all_replies(trace)),
            cost_usd=trace.cost_usd,
            seconds=seconds,
            is_task=grade.is_task,
        )
        failures = (
            ((labels or {}).get(s.dimension, s.dimension), s.detail) for s in grade.failures
        )
        return cls(
            trial=trial,
            ended_at=ended_at,
            seconds=seconds,
            passed=passed,
            checks=grade.checks,
            graded=graded if grade.scores else None,
            fails_anyway=grade.fails_anyway,
            score=grade.score,
            scores=grade.scores,
            failed_checks=tuple(f"{name}: {why}" if why else name for name, why in failures),
            ungraded=max(grade.ungraded, key=lambda each: each.crashed, default=None),
            usage=trace.usage,
            cost_usd=trace.cost_usd,
            truncated=trace.truncated,
            host_version=trace.host_version,
            assets_used=trace.assets_used,
            refused=trace.refusal is not None,
            answer=(len(trace.output), hash(trace.output)),
            # Whether a task's agent was right to ask is for its instructions to say.
            asked=grade.passed is False and not grade.is_task and ends_in_question(trace),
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
    return Result.of(
        grade,
        trace,
        trial.id,
        trial.ended_at,
        trial.seconds,
        is_near_miss=not case.should_trigger,
        labels={each.check: each.label for each in case.instructions},
    )


def tally(results: Sequence[Result]) -> PassCount:
    """The counts of some results."""
    graded = [result.passed for result in results if result.passed is not None]
    return PassCount(sum(graded), len(graded))


def depth(results: Sequence[Result]) -> int:
    """The trials that have at least one graded check."""
    return sum(result.graded is not None for result in results)


def check_rate(results: Iterable[Result]) -> float | None:
    """The weighted share of checks that pass, as the mean over the trials."""
    shares = [
        result.graded.share for result in results if result.graded and not result.graded.is_unchosen
    ]
    return sum(shares) / len(shares) if shares else None
