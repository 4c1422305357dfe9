"""The verdicts, and the terms on which they are given. docs/verdicts.md explains them."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, sqrt
from typing import Literal, NamedTuple

from attrs import frozen

Verdict = Literal[
    "degraded", "failing", "inconclusive", "watch", "drift", "unverified", "stable", "improved"
]
FINDINGS: tuple[Verdict, ...] = ("degraded", "failing")

Outcomes = Sequence[Sequence[bool]]
"""One arm: for each case, whether each of its graded trials passed, oldest first."""

Design = Literal["adaptive", "fixed", "closed"]
"""`fixed`: the number of trials was set beforehand. `closed`: only the candidate can take more."""

ALPHA = 0.025
"""The significance level, spent twice in a study: on broken cases, and on drops of the mean."""
REPEAT_DIVISOR = 16
CASE_DROP = 0.6
"""A case that looks this much worse is followed up."""
FAILING_BELOW = Fraction(1, 5)
MIN_REPEATS = 3
MIN_JUDGED_REPEATS = 5
MAX_CASE_TRIALS = 20
MAX_ERROR_SHARE = Fraction(1, 5)
_MIN_ROUNDS_ALLOWED = 5


@frozen
class Rule:
    threshold_pp: float = 20.0
    family: int = 1
    """How many comparisons are made at once. They share the chance of a false alarm."""
    design: Design = "adaptive"
    is_repeat: bool = False
    """Whether the candidate was measured before. A daily watch must not take the full risk of a
    false alarm each day."""
    min_repeats: int = MIN_REPEATS
    """The repeats that a fixed design needs for a finding."""
    min_rounds: int = 1
    ruled_out_pp: float | None = None
    """The drop that `stable` makes unlikely. By default, 1.5 times the threshold."""
    most_pairs: int = 240
    names_every_case: bool = True
    """If false, no case is followed up once the verdict is known."""

    @property
    def threshold(self) -> Fraction:
        # Exact, so that a drop from 70% to 50% is 20 points and not 19.999.
        return Fraction(str(self.threshold_pp)) / 100

    @property
    def ruled_out(self) -> float:
        return min(99.0, self.ruled_out_pp or 1.5 * self.threshold_pp) / 100

    @property
    def alpha(self) -> float:
        return ALPHA / max(1, self.family) / (REPEAT_DIVISOR if self.is_repeat else 1)

    def max_rounds(self, cases: int) -> int:
        return max(_MIN_ROUNDS_ALLOWED, self.most_pairs // cases)


class Depths(NamedTuple):
    """For each case, how many graded trials each arm should have."""

    old: Sequence[int]
    new: Sequence[int]


class Decision(NamedTuple):
    verdict: Verdict
    """The verdict so far. It is final once nothing is `wanted`."""
    wanted: Depths | None = None
    broken: tuple[int, ...] = ()
    """The places of the cases that are proven to be worse."""
    suspects: tuple[int, ...] = ()
    """The cases that look broken, without proof."""
    mean_dropped: bool = False
    p_value: float = 1.0
    """One-sided: for a drop of the mean, or for a broken case if that is smaller."""


def likely_rounds(cases: int) -> int:
    """What an unchanged skill tends to need: about 15 trials an arm."""
    return ceil(15 / cases)


def too_many_errors(errors: int, graded: int) -> bool:
    """Whether the share of errors is too high.

    Errors may strike hard cases more than easy ones, so many of them bias what is left.
    """
    return errors > MAX_ERROR_SHARE * (errors + graded)


def clearly_too_many_errors(errors: int, graded: int) -> bool:
    """Whether the errors exceed the allowed share by three standard errors.

    More trials are then unlikely to bring the share down.
    """
    allowed = MAX_ERROR_SHARE * (errors + graded)
    return errors > allowed + 3 * sqrt(allowed * (1 - MAX_ERROR_SHARE))
