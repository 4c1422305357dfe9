"""What a skill adds: to the pass rate, and to what a task takes. docs/studies.md has the rule."""

from collections.abc import Sequence
from fractions import Fraction
from math import sqrt
from statistics import fmean, variance

from attrs import evolve

from skillgauge.stats.rates import Z_95
from skillgauge.stats.verdicts import MIN_REPEATS, Decision
from skillgauge.store.conclusions import Worth
from skillgauge.study import Rule

SMALL_LIFT = Fraction(15, 100)
"""A skill is unneeded once a lift this large is unlikely."""
_MIN_FREEDOM = 5


def rule_for_lift(rule: Rule) -> Rule:
    """The rule for measuring a lift, where any size counts.

    Its whole rounds also measure tokens, so it takes a few of them.
    """
    return evolve(
        rule,
        threshold_pp=1,
        ruled_out_pp=float(100 * SMALL_LIFT),
        min_rounds=MIN_REPEATS,
        most_pairs=120,
        names_every_case=False,
    )


def worth(removing: Decision, adding: Decision, lift: float) -> Worth:
    """The skill's worth, from the verdicts on removing it and on adding it."""
    helps, harms = removing.verdict == "degraded", adding.verdict == "degraded"
    if helps and (lift > 0 or not harms):
        return "helps"
    if harms and (lift < 0 or not helps):
        return "harmful"
    if removing.verdict == "failing":
        return "failing"
    return "unneeded" if removing.verdict in ("stable", "improved") else "unclear"


def margin_of_means(
    first: Sequence[Sequence[float]], second: Sequence[Sequence[float]]
) -> float | None:
    """Half the 95% interval of the difference between two arms' means of their cases' means."""
    samples = [*first, *second]
    freedom = sum(len(sample) - 1 for sample in samples)
    if freedom < _MIN_FREEDOM:
        return None
    # A case with one trial borrows the others' variance.
    usual = fmean(variance(sample) for sample in samples if len(sample) > 1)
    total = sum((variance(s) if len(s) > 1 else usual) / len(s) for s in samples)
    student = Z_95 + (Z_95**3 + Z_95) / (4 * (freedom - 1))  # The first term of its series.
    return student * sqrt(total) / len(first)
