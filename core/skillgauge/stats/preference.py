"""Whether a judge prefers the baseline's results. docs/statistics.md explains the rule.

Each pair of trials counts 1 if the baseline's is preferred, -1 if the candidate's is, and else 0.
"""

from collections.abc import Sequence
from math import prod
from statistics import fmean
from typing import Literal

from skillgauge.stats.verdicts import ALPHA, Rule

MOST_PAIRS = 80
LIKELY_PAIRS = 12
CLEAR_LEAD = 0.5
"""The lead of the baseline that a quiet result makes unlikely."""
QUIET_EVIDENCE = 10
_FALSE_ALARMS = 0.05
_STAKES = (0.5, 0.9)
_STAKE_ON_QUIET = 0.7

State = Literal["proven", "quiet", "suspect", "open"]


def state_of(pairs: Sequence[int], rule: Rule) -> State:
    """`suspect` and `open` are undecided, with and without a lead that would count."""
    if not pairs:
        return "open"
    leads = sum(pairs) >= rule.threshold * len(pairs)
    # It is one more comparison of the family, and has a whole comparison's share.
    if leads and evidence_of_lead(pairs) * rule.alpha * _FALSE_ALARMS / ALPHA >= 1:
        return "proven"
    if evidence_against(CLEAR_LEAD, pairs) >= QUIET_EVIDENCE:
        return "quiet"
    return "suspect" if leads else "open"


def evidence_of_lead(pairs: Sequence[int]) -> float:
    """What bets on the baseline have won. They are fair if neither arm is the better."""
    return fmean(prod(1 + stake * each for each in pairs) for stake in _STAKES)


def evidence_against(lead: float, pairs: Sequence[int]) -> float:
    """What a bet against a lead of this size has won."""
    return prod(1 + _STAKE_ON_QUIET * (lead - each) for each in pairs)
