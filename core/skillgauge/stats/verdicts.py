"""The verdicts, and the terms on which they are given. docs/verdicts.md explains them."""

from collections.abc import Sequence
from fractions import Fraction
from math import sqrt
from typing import Literal, NamedTuple

from attrs import frozen

from skillgauge.stats.graded import PairedCase
from skillgauge.stats.rates import PassCount

Verdict = Literal[
    "degraded", "failing", "inconclusive", "watch", "drift", "unverified", "stable", "improved"
]
"""How a skill stands, in one word."""
FINDINGS: tuple[Verdict, ...] = ("degraded", "failing")

Design = Literal["adaptive", "fixed", "closed"]
"""`fixed`: the number of trials was set beforehand. `closed`: only the candidate can take more."""

CheckState = Literal["broken", "fails_now", "suspect"]
RateName = Literal["checks", "cases", "chosen", "near_misses"]
"""The share of checks that pass, and of whole trials. Where a comparison has both kinds of case,
also the share of right choices in each kind."""
Measure = Literal["tokens", "length", "cost_usd", "seconds"]

ALPHA, RATE_ALPHA, SIZE_ALPHA = 0.025, 0.024, 0.0005
"""A study's chance of a false alarm: about checks, about rates, and about each of the two sizes.
They add up to 5%."""
SCREENING_RATE_ALPHA, SCREENING_SIZE_ALPHA = 0.015, 0.005
"""A screening has few trials to show a size, so the sizes get more of the same 5%."""
REPEAT_DIVISOR = 16
CLOSED_LOOKS = 2
"""A closed baseline is tested exactly, at this many points that are set beforehand."""
FAILING_BELOW = Fraction(1, 5)
MIN_REPEATS = 3
MIN_JUDGED_REPEATS = 5
MAX_CASE_TRIALS = 20
MAX_ERROR_SHARE = Fraction(1, 5)
_MIN_ROUNDS_ALLOWED = 5


@frozen
class Rule:
    """The terms on which two arms are compared."""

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
    """The drop that `stable` makes unlikely, in the share of checks and in that of whole trials.
    By default it is 1.5 times the threshold, and only for the share of checks."""
    most_pairs: int = 240
    names_every_case: bool = True
    """If false, no case is followed up once the verdict is known."""
    tests_size: bool = False
    """Whether twice the tokens, or an answer twice as long, is a finding."""
    cost_limit: float | None = None
    """A factor by which the cost of a trial is also tested. It changes no verdict."""
    screens: bool = False
    """Whether one trial of each case is enough for `stable`, if nothing in it looks worse."""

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

    @property
    def rate_alpha(self) -> float:
        return self.alpha * (SCREENING_RATE_ALPHA if self.screens else RATE_ALPHA) / ALPHA

    @property
    def size_alpha(self) -> float:
        return self.alpha * (SCREENING_SIZE_ALPHA if self.screens else SIZE_ALPHA) / ALPHA

    def max_rounds(self, cases: int) -> int:
        return max(_MIN_ROUNDS_ALLOWED, self.most_pairs // cases)

    def closed_looks(self, cases: int, baseline_depth: int) -> tuple[int, int]:
        """The candidate's rounds after which it is tested against a closed baseline."""
        return MIN_REPEATS, max(2 * MIN_REPEATS, min(2 * baseline_depth, self.max_rounds(cases)))


class Depths(NamedTuple):
    """For each case, how many graded trials each arm should have."""

    old: Sequence[int]
    new: Sequence[int]

    def exceed(self, cases: Sequence[PairedCase]) -> bool:
        """Whether any of these trials is still to be taken."""
        return any(
            old > len(case.old) or new > len(case.new)
            for old, new, case in zip(self.old, self.new, cases, strict=True)
        )


class CheckEvidence(NamedTuple):
    """A check that looks worse than before."""

    case: int
    """The place of its case."""
    check: str
    state: CheckState
    """`broken` is proven worse. `fails_now` nearly always fails, but its closed baseline is too
    shallow for a proof."""
    old: PassCount
    new: PassCount
    p_value: float = 1.0


class Growth(NamedTuple):
    """The mean of a measure for one trial, on each arm."""

    measure: Measure
    before: float
    after: float
    state: Literal["proven", "suspect", "quiet"] = "quiet"
    """`quiet` is under its limit. The others are not, with and without proof that it rose."""
    p_value: float = 1.0

    @property
    def ratio(self) -> float:
        return self.after / self.before


class Decision(NamedTuple):
    verdict: Verdict
    """The verdict so far. It is final once nothing is `wanted`."""
    wanted: Depths | None
    checks: tuple[CheckEvidence, ...]
    dropped: tuple[RateName, ...]
    """The rates that are proven lower."""
    growth: tuple[Growth, ...]
    p_value: float
    """One-sided: for a drop of a rate, or for a broken check if that is smaller."""
    on_checks: Verdict
    """The verdict if tokens and length are left out."""
    on_rates: Verdict
    """The verdict if single checks are left out too."""

    @property
    def broken_checks(self) -> tuple[CheckEvidence, ...]:
        return tuple(each for each in self.checks if each.state == "broken")

    @property
    def suspect_checks(self) -> tuple[CheckEvidence, ...]:
        return tuple(each for each in self.checks if each.state == "suspect")

    @property
    def fails_now(self) -> tuple[CheckEvidence, ...]:
        return tuple(each for each in self.checks if each.state == "fails_now")

    @property
    def broken(self) -> tuple[int, ...]:
        """The places of the cases that have a broken check."""
        return tuple(dict.fromkeys(each.case for each in self.broken_checks))

    @property
    def suspects(self) -> tuple[int, ...]:
        """The places of the other cases in which a check looks broken, without proof."""
        broken = self.broken
        return tuple(dict.fromkeys(each.case for each in self.checks if each.case not in broken))

    @property
    def mean_dropped(self) -> bool:
        return bool(self.dropped)

    @property
    def grown(self) -> tuple[Growth, ...]:
        """The sizes that are findings."""
        return tuple(g for g in self.growth if g.state == "proven" and g.measure != "cost_usd")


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
