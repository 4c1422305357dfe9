"""The rates to show, when the results decided how many trials were taken.

A study stops when the candidate looks good and goes on when it looks bad, so all its trials
together would flatter the candidate. The first rounds are taken whatever happens, and are fair.
"""

from collections.abc import Sequence
from math import isclose

from skillgauge.stats.graded import Graded, Outcomes, as_graded, paired
from skillgauge.stats.rates import Z_95, Z_95_STOPPED, Estimate, PassCount, ShareCount, difference
from skillgauge.stats.verdicts import Decision, Design, Rule


def fair_rounds(arms: Sequence[Outcomes], rule: Rule, decision: Decision) -> list[int]:
    """For each arm, baseline first, how many whole rounds its reported rates are made of."""
    whole = [min(map(len, arm)) for arm in arms]
    firsts = [rule.min_rounds] * len(arms)
    if rule.min_rounds == 1 and decision.on_rates != "stable":
        # Many rounds were needed. Only the one that completed a proof tends to be unusual.
        is_stopped = decision.mean_dropped and rule.design == "adaptive"
        firsts = [max(1, rounds - is_stopped) for rounds in whole]
    rounds = list(map(_extended, arms, firsts, whole))
    if rule.design == "closed" or (rule.min_rounds == 1 and whole[0] > whole[-1]):
        rounds[0] = whole[0]  # They were stored before this study began.
    return rounds


def drop_between(old: Outcomes, new: Outcomes, design: Design) -> Estimate:
    """The drop in the share of trials that pass."""
    cases = [
        paired(*case) for case in zip(_counted(old, design), _counted(new, design), strict=True)
    ]
    return _difference([case.passes for case in cases], design)


def check_drop_between(old: Outcomes, new: Outcomes, design: Design) -> Estimate:
    """The drop in the weighted share of checks that pass."""
    cases = [
        paired(*case) for case in zip(_counted(old, design), _counted(new, design), strict=True)
    ]
    return _difference([case.shares for case in cases], design)


def counted(arm: Outcomes, design: Design) -> list[PassCount]:
    return [
        PassCount(sum(bool(trial.passed) for trial in case), len(case))
        for case in _counted(arm, design)
    ]


def _counted(arm: Outcomes, design: Design) -> list[list[Graded]]:
    """Whole rounds only, unless the design is fixed: follow-ups of failures would bias a rate."""
    rounds = None if design == "fixed" else min(map(len, arm))
    return [as_graded(case[:rounds]) for case in arm]


def _difference(
    cases: Sequence[tuple[Sequence[float], Sequence[float]]], design: Design
) -> Estimate:
    old, new = ([ShareCount.of(case[side]) for case in cases] for side in (0, 1))
    return difference(old, new, Z_95 if design == "fixed" else Z_95_STOPPED)


def _extended(arm: Outcomes, first: int, whole: int) -> int:
    """All the whole rounds, if they give the same rates as the first ones."""

    def rates(rounds: int) -> tuple[float, float]:
        trials = [trial for case in arm for trial in as_graded(case[:rounds])]
        passed, shares = sum(bool(t.passed) for t in trials), sum(t.share for t in trials)
        return passed / len(trials), shares / len(trials)

    return whole if whole <= first or all(map(isclose, rates(first), rates(whole))) else first
