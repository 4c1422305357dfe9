"""Evidence that stays valid however often it is looked at. docs/statistics.md has the proof.

Evidence is what a stake of 1 has grown to, in a bet that is at best fair when the claim
that it bets against is true. Then the chance of ever reaching B is at most 1/B.
"""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from math import exp, lgamma, log

STAKE = 0.6
"""The share of its wealth that the bet loses on the worst outcome of a pair."""
_SURE, _UNSURE = 4.5, 0.5
"""A Beta prior that expects a check nearly always to have passed before, and to fail now."""
_MOST_GROWTH = 700  # A float holds no more.


@functools.lru_cache(maxsize=4096)
def against_no_worse(old_passed: int, old_trials: int, new_passed: int, new_trials: int) -> float:
    """The likelihood that one check broke, divided by that of the best single pass rate."""
    if old_passed * new_trials <= new_passed * old_trials:
        return 0.0
    broke = _log_likelihood(old_passed, old_trials - old_passed)
    broke += _log_likelihood(new_trials - new_passed, new_passed)
    return evidence(broke - _best_fit(old_passed + new_passed, old_trials + new_trials))


def against_no_worse_in(cases: Sequence[tuple[int, int, int, int]]) -> float:
    """Like `against_no_worse`, for several cases of which each may have a pass rate of its own."""
    old_passed, old_trials, new_passed, new_trials = map(sum, zip(*cases, strict=True))
    broke = _log_likelihood(old_passed, old_trials - old_passed)
    broke += _log_likelihood(new_trials - new_passed, new_passed)
    unchanged = sum(
        _best_fit(old + new, before + now)
        if old * now > new * before
        else _best_fit(old, before) + _best_fit(new, now)
        for old, before, new, now in cases
    )
    return evidence(broke - unchanged)


def growth(mean: float, values: Iterable[float]) -> float:
    """The logarithm of the evidence against a mean of at most `mean`, for values from -1 to 1."""
    size = STAKE / (1 + mean)
    return sum(times * log(1 + size * (value - mean)) for value, times in Counter(values).items())


def evidence(logarithm: float) -> float:
    return exp(min(logarithm, _MOST_GROWTH))


def _best_fit(passed: int, trials: int) -> float:
    """The log-likelihood of these results at their own pass rate."""
    return sum(number * log(number / trials) for number in (passed, trials - passed) if number)


def _log_likelihood(expected: int, unexpected: int) -> float:
    return log_beta(_SURE + expected, _UNSURE + unexpected) - log_beta(_SURE, _UNSURE)


def log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)
