"""Helpers of the tests for a number of trials that was set beforehand."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache

from skillgauge.stats.permutation import p_value_of_drop
from skillgauge.stats.rates import PassCount
from skillgauge.stats.verdicts import MAX_CASE_TRIALS


def p_value_of_lower(strata: Iterable[tuple[Sequence[float], Sequence[float]]]) -> float:
    """The median test: the chance of second samples this low, if the arm made no difference.

    For values that are 0 or 1 it is the permutation test of the pass rate.
    """
    split = [pair for first, second in strata if (pair := _split(first, second))]
    return p_value_of_drop(*zip(*split, strict=True)) if split else 1.0


def tarone_parts(pairs: Sequence[tuple[PassCount, PassCount]], alpha: float) -> int:
    """Among how many of these Fisher's tests `alpha` must be shared, by Tarone's correction.

    A test whose total passes could not give a small p-value takes no part.
    """
    least = [_least_p_value(*pair) for pair in pairs]
    return next(n for n in range(1, len(pairs) + 1) if sum(p <= alpha / n for p in least) <= n)


@lru_cache(maxsize=1024)
def trials_to_prove(depth: int, alpha: float) -> int | None:
    """The failures in a row that prove a check broken, against this many stored passes."""
    for trials in range(1, MAX_CASE_TRIALS + 1):
        if p_value_of_drop([PassCount(depth, depth)], [PassCount(0, trials)]) <= alpha:
            return trials
    return None


def _split(first: Sequence[float], second: Sequence[float]) -> tuple[PassCount, PassCount] | None:
    """Count each sample's high values. The cut does not depend on which sample holds which."""
    pooled = sorted((*first, *second))
    if not (cuts := sorted(set(pooled))[1:]):
        return None
    cut = min(cuts, key=lambda value: abs(bisect_left(pooled, value) - len(second)))
    return (
        PassCount(sum(value >= cut for value in first), len(first)),
        PassCount(sum(value >= cut for value in second), len(second)),
    )


def _least_p_value(old: PassCount, new: PassCount) -> float:
    passed = old.passed + new.passed
    most = min(passed, old.trials)
    return p_value_of_drop([PassCount(most, old.trials)], [PassCount(passed - most, new.trials)])
