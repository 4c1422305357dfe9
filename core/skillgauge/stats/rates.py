"""Rates and differences of rates, with their 95% intervals.

A suite's cases are fixed, and only the model's answers are random. So each case is a stratum:
the spread between an easy case and a hard one is no noise, and does not widen an interval.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import sqrt
from typing import NamedTuple

Z_95 = 1.959964
Z_95_STOPPED = 2.4
"""The z for a 95% interval when the results decided when to stop. Set by simulation: see
docs/benchmarks.md."""


class PassCount(NamedTuple):
    """The graded trials of one case on one arm."""

    passed: int
    trials: int

    @property
    def rate(self) -> Fraction:
        return Fraction(self.passed, self.trials)

    @property
    def squares(self) -> int:
        return self.passed


class ShareCount(NamedTuple):
    """Like `PassCount`, for trials that can pass in part."""

    passed: float
    trials: int
    squares: float
    """The sum of the squares of the trials' shares."""

    @classmethod
    def of(cls, shares: Sequence[float]) -> "ShareCount":
        return cls(sum(shares), len(shares), sum(share**2 for share in shares))

    @property
    def rate(self) -> Fraction:
        return Fraction(self.passed).limit_denominator(10_000) / self.trials


Counts = Sequence[PassCount | ShareCount]


class Estimate(NamedTuple):
    value: Fraction
    low: float
    high: float


def mean_rate(arm: Counts) -> Fraction:
    """The mean pass rate. Each case weighs the same, however many of its trials were graded."""
    return sum((tally.rate for tally in arm), Fraction(0)) / len(arm)


def wilson(passed: int, trials: int) -> tuple[float, float]:
    """The Wilson score interval of a proportion."""
    low, high = _score_bounds(passed / trials, trials)
    return max(0.0, low), min(1.0, high)


def rate_variance(arm: Counts) -> float:
    """The sampling variance of `mean_rate`.

    A few trials say little about a case's variance, and one says nothing, so each case borrows
    one degree of freedom from the whole arm.
    """
    # As if the arm had one more pass and one more failure.
    trials = sum(t.trials for t in arm) + 2
    smoothed = (sum(t.passed for t in arm) + 1) / trials
    borrowed = (sum(t.squares for t in arm) + 1) / trials - smoothed**2
    total = sum((t.squares - t.passed**2 / t.trials + borrowed) / t.trials**2 for t in arm)
    return total / len(arm) ** 2


def difference(first: Counts, second: Counts, z: float = Z_95) -> Estimate:
    """`first` minus `second`, over the same cases in the same order."""
    value = mean_rate(first) - mean_rate(second)
    observed = float(value)
    margin = z * sqrt(rate_variance(first) + rate_variance(second))
    # Arms that never wavered have almost no observed variance. But a true difference d, spread
    # over the cases, brings at least d(1 - d)/n of its own: keep every d that this would allow.
    trials = min(sum(t.trials for t in first), sum(t.trials for t in second))
    above, below = _score_bounds(observed, trials), _score_bounds(-observed, trials)
    bounds = (observed - margin, observed + margin, *above, -below[0], -below[1])
    return Estimate(value, max(-1.0, min(bounds)), min(1.0, max(bounds)))


def _score_bounds(observed: float, trials: int) -> tuple[float, float]:
    """The roots in d of (d - observed)² = z² d(1 - d)/trials, or `observed` if there are none."""
    spread = Z_95**2 / trials
    discriminant = spread * observed * (1 - observed) + spread**2 / 4
    if discriminant < 0:
        return observed, observed
    centre = observed + spread / 2
    return (centre - sqrt(discriminant)) / (1 + spread), (centre + sqrt(discriminant)) / (
        1 + spread
    )
