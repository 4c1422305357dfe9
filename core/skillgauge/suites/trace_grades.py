"""A trace's grade: the result of each check, and whether the whole passes."""

from typing import NamedTuple

from attrs import frozen

from skillgauge.kernel.trials import Score, Ungraded
from skillgauge.suites.scoring import Total


class CheckResult(NamedTuple):
    check: str
    """The check's text, which also identifies it within its case."""
    passed: bool | None
    weight: float
    detail: str
    """What the assertion found, the judge's reason, or why it is ungraded."""
    step: int | None = None
    """The index in the trace's messages of the step that shows it."""


@frozen
class TraceGrade:
    """A trace's scores by the checks of one case."""

    scores: tuple[Score, ...]
    ungraded: tuple[Ungraded, ...]
    pass_mark: float | None = None
    checks: tuple[CheckResult, ...] = ()
    """The scores and the ungraded dimensions together, in the order of the case."""
    fails_all: bool = False
    """Whether there was no answer to check. The one row of `checks` then stands for all."""
    fails_unjudged: bool = False
    """Whether it fails whatever the judges say, and only judges have anything left to grade."""
    is_task: bool = False
    """Whether the skill's instructions are all that its case checks."""
    total: Total | None = None
    """What the case's `Scoring` makes of the scores."""
    fails_anyway: bool = False
    """Whether it fails, whatever the checks that no such trial can run would say."""

    @classmethod
    def without_answer(cls, dimension: str, reason: str) -> "TraceGrade":
        check = CheckResult(dimension, False, 1.0, reason)
        return cls((Score(dimension, 0, detail=reason),), (), checks=(check,), fails_all=True)

    @property
    def complete(self) -> bool:
        """Whether there are scores, and nothing is ungraded.

        Only these enter the pass rate of whole trials: an incomplete one could fail but never pass.
        """
        return bool(self.scores) and not self.ungraded

    @property
    def failures(self) -> list[Score]:
        if self.pass_mark is not None and round(self._best_score, 9) >= self.pass_mark:
            return []
        failed = [score for score in self.scores if not score.passed]
        if self.total is None:
            return failed
        if self.total.passed is False:
            return [*failed, *filter(None, [self.total.shortfall])]
        return [score for score in failed if score.dimension not in self.total.checks]

    @property
    def _best_score(self) -> float:
        """The score, or 1 while an ungraded check, whose weight is unknown, could raise it."""
        return 1.0 if self.score is None else self.score

    @property
    def passed(self) -> bool | None:
        if self.failures:
            return False
        return True if self.complete else None

    @property
    def score(self) -> float | None:
        """The weighted mean; the plain one if every weight is 0."""
        if not self.complete:
            return None
        weight = sum(score.weight for score in self.scores)
        if not weight:
            return sum(score.value for score in self.scores) / len(self.scores)
        return sum(score.value * score.weight for score in self.scores) / weight
