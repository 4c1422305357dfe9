"""The exact permutation test, stratified by case."""

from collections.abc import Sequence
from math import comb

from skillgauge.stats.rates import PassCount

_Pairs = Sequence[tuple[PassCount, PassCount]]


def p_value_of_drop(before: Sequence[PassCount], after: Sequence[PassCount]) -> float:
    """The chance of `after` passing this few trials, if the arm made no difference.

    Given a case's total passes, the number that fall to `after` is hypergeometric. The sum over
    cases is the convolution of those distributions, which also takes unequal counts.
    """
    pairs = list(zip(before, after, strict=True))
    mirror = [(new, old) for old, new in pairs]
    # The work grows with the tail that is summed, so a clear gain is reckoned from the other end.
    if 2 * _surplus(mirror) < _surplus(pairs):
        return max(0.0, 1 - sum(_lower_tail(mirror)[:-1]))
    return min(1.0, sum(_lower_tail(pairs)))


def _surplus(pairs: _Pairs) -> int:
    """How far the second arm's passes lie above the fewest that it could have been dealt."""
    return sum(min(new.passed, old.trials - old.passed) for old, new in pairs)


def _lower_tail(pairs: _Pairs) -> list[float]:
    """The chance of each surplus, up to the observed one."""
    surplus = _surplus(pairs)
    distribution = [1.0]
    for old, new in pairs:
        passes = old.passed + new.passed
        least = max(0, passes - old.trials)
        most = min(passes, new.trials, least + surplus)
        ways = comb(old.trials + new.trials, passes)
        chances = [
            comb(new.trials, k) * comb(old.trials, passes - k) / ways
            for k in range(least, most + 1)
        ]
        distribution = _convolve(distribution, chances)[: surplus + 1]
    return distribution


def _convolve(left: list[float], right: list[float]) -> list[float]:
    result = [0.0] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            result[i + j] += a * b
    return result
