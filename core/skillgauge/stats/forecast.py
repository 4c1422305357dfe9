"""How many trials the rule is likely to ask for. The factors are fitted to simulated audits."""

from collections.abc import Sequence
from functools import lru_cache
from math import exp
from statistics import fmean

from skillgauge.stats.betting import log_beta
from skillgauge.stats.rates import PassCount

_KINDS_OF_SUITE = {
    (4.0, 0.1): 0.4,  # Its cases nearly always pass.
    (0.25, 0.25): 0.25,  # Each case nearly always passes, or nearly always fails.
    (4.0, 1.0): 0.25,  # They pass more often than not.
    (10.0, 10.0): 0.1,  # They pass about half the time.
}
"""The Beta distribution of each kind's pass rates, and how common that kind is taken to be."""
_WITH_NOTHING_STORED = 1.52
_IF_STEADY, _PER_FLAKINESS = 1.25, 300
_FEWEST_PAIRS = 10


def follow_up_factor(baseline: Sequence[PassCount]) -> float:
    """The likely trials, as a multiple of those of a skill that always passes.

    `baseline` holds each case's stored trials. A case that always fails is as quickly compared as
    one that always passes, so what counts is how much the trials of one case differ.
    """
    if not any(each.trials for each in baseline):
        return _WITH_NOTHING_STORED
    return _IF_STEADY + _PER_FLAKINESS * _flakiness(baseline) / max(_FEWEST_PAIRS, len(baseline))


def _flakiness(counts: Sequence[PassCount]) -> float:
    """The expected square of a trial's variance, over the kinds of suite that fit the counts."""
    fits, squares = [], []
    for kind in _KINDS_OF_SUITE:
        likelihoods, variances = zip(*(_seen(*kind, *each) for each in counts), strict=True)
        fits.append(sum(likelihoods))
        squares.append(fmean(variances) ** 2)
    shares = zip(_KINDS_OF_SUITE.values(), fits, strict=True)
    return fmean(squares, [share * exp(fit - max(fits)) for share, fit in shares])


@lru_cache(maxsize=4096)
def _seen(a: float, b: float, passed: int, trials: int) -> tuple[float, float]:
    """The log-likelihood of one case's trials under Beta(a, b), and its expected variance then."""
    up, down = a + passed, b + trials - passed
    return log_beta(up, down) - log_beta(a, b), up * down / (up + down) / (up + down + 1)
