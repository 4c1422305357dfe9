"""The tests for a number of trials that was set beforehand."""

from collections.abc import Sequence
from statistics import median_low

from skillgauge.stats.permutation import p_value_of_drop
from skillgauge.stats.rates import PassCount, difference, mean_rate
from skillgauge.stats.verdicts import (
    CASE_DROP,
    FAILING_BELOW,
    MAX_CASE_TRIALS,
    Decision,
    Rule,
    Verdict,
)


def looks_broken(old: PassCount, new: PassCount) -> bool:
    return old.passed / old.trials - new.passed / new.trials >= CASE_DROP - 1e-9


def on_the_mean(
    old: Sequence[PassCount], new: Sequence[PassCount], rule: Rule, alpha: float, least: int = 1
) -> Decision:
    """Decide on the mean pass rate. A finding needs at least `least` repeats."""
    drop, p_value = difference(old, new), p_value_of_drop(old, new)
    pairs = list(zip(old, new, strict=True))
    lead = sum((a.rate > b.rate) - (a.rate < b.rate) for a, b in pairs)
    # The median, so that one lost trial does not undo a round.
    repeated = median_low(min(a.trials, b.trials) for a, b in pairs) >= least
    verdict: Verdict = "watch"
    if repeated and drop.value >= rule.threshold and lead > 0 and p_value <= alpha:
        verdict = "degraded"
    elif max(mean_rate(old), mean_rate(new)) < FAILING_BELOW:
        verdict = "failing"
    elif repeated and -drop.value >= rule.threshold and p_value_of_drop(new, old) <= alpha:
        verdict = "improved"
    elif drop.value < rule.ruled_out / 1.5 - 1e-9 and drop.high < rule.ruled_out:
        verdict = "stable"
    return Decision(verdict, mean_dropped=verdict == "degraded", p_value=p_value)


def broken_cases(
    old: Sequence[PassCount], new: Sequence[PassCount], alpha: float
) -> dict[int, float]:
    """The broken cases' p-values, by index: Fisher's test of each, with Tarone's correction.

    A case whose total passes could not give a small p-value takes no share of `alpha`.
    """
    pairs = list(zip(old, new, strict=True))
    least = [_least_p_value(*pair) for pair in pairs]
    shares = next(n for n in range(1, len(pairs) + 1) if sum(p <= alpha / n for p in least) <= n)
    p_values = {
        place: shares * p_value_of_drop([a], [b])
        for place, (a, b) in enumerate(pairs)
        if looks_broken(a, b)
    }
    return {place: p_value for place, p_value in p_values.items() if p_value <= alpha}


def trials_to_prove(depth: int, alpha: float) -> int | None:
    """The failures in a row that prove a case broken, against this many stored passes."""
    for trials in range(1, MAX_CASE_TRIALS + 1):
        if p_value_of_drop([PassCount(depth, depth)], [PassCount(0, trials)]) <= alpha:
            return trials
    return None


def _least_p_value(old: PassCount, new: PassCount) -> float:
    passed = old.passed + new.passed
    most = min(passed, old.trials)
    return p_value_of_drop([PassCount(most, old.trials)], [PassCount(passed - most, new.trials)])
