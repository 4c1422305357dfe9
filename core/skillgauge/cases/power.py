"""How small a drop a suite can show."""

from math import ceil, log, sqrt
from statistics import NormalDist

from skillgauge.stats.rule import unreachable_verdicts
from skillgauge.study import Rule

POWER = 0.8
BASELINE_PERCENT = 90


def detectable_drop_pp(cases: int, rounds: int, rule: Rule) -> int | None:
    """The smallest drop from 90% that is called `degraded` at least four times in five.

    A normal approximation, with a continuity correction for the exact test.
    """
    if not cases or "degraded" in unreachable_verdicts(cases, rounds, rule):
        return None
    trials = cases * rounds
    critical, margin = NormalDist().inv_cdf(1 - rule.alpha), NormalDist().inv_cdf(POWER)
    if rule.design == "adaptive":
        critical = sqrt(-2 * log(rule.alpha))  # What a bet at its best stake needs.
    # An audit that looks as it goes may stop early, and call any smaller drop `stable`.
    least = ceil(1.5 * rule.threshold_pp) if rule.design == "adaptive" else 1
    for points in range(least, BASELINE_PERCENT + 1):
        before, after = BASELINE_PERCENT / 100, (BASELINE_PERCENT - points) / 100
        pooled = (before + after) / 2
        significant = critical * sqrt(2 * pooled * (1 - pooled) / trials) + 1 / trials
        spread = sqrt((before * (1 - before) + after * (1 - after)) / trials)
        if before - after - margin * spread >= max(significant, float(rule.threshold)):
            return points
    return None
