"""Whether a trial takes more than before: tokens, characters of answer, money or time.

The tests only ask which of two values is the larger, so they assume no distribution.
"""

from collections.abc import Sequence
from math import comb, exp, log, sqrt
from statistics import fmean, median

from skillgauge.stats import betting, exact
from skillgauge.stats.graded import Graded, PairedCase
from skillgauge.stats.verdicts import (
    CLOSED_LOOKS,
    MAX_CASE_TRIALS,
    MIN_REPEATS,
    Depths,
    Growth,
    Measure,
    Rule,
)

SIZES: tuple[Measure, ...] = ("tokens", "length")
DOUBLE = 2.0
"""A size that grows by this factor is a finding."""
SHARED_AMONG = 5
"""The fewest skills among which a rise can be told to be the model's."""
_LEAST_RISE: dict[Measure, float] = {"length": 40, "seconds": 0.5}
"""Smaller rises never count. From "ok" to "ok, done" is no finding."""
_STAKE = 0.8
_NOISE = 0.4
"""How far below its limit the logarithm of one pair's ratio may be, and still get more trials."""
_MOST_PAIRS = 120


def tested_growth(
    cases: Sequence[PairedCase], measure: Measure, limit: float, alpha: float, rule: Rule
) -> tuple[Growth | None, Depths | None]:
    """Whether the measure rose, and by a factor of `limit`; and the trials that could prove it.

    It is proven to have risen. The factor is as observed.
    """
    strata = _strata(cases, measure)
    weights = [min(map(len, stratum)) for stratum in strata]
    if not strata:
        return None, None
    before, after = (fmean([fmean(each[side]) for each in strata], weights) for side in (0, 1))
    if not before:
        return None, None
    growth = Growth(measure, before, after)
    near = limit / exp(_NOISE / sqrt(sum(weights)))
    if growth.ratio < near or after - before <= _LEAST_RISE.get(measure, 0):
        return growth, None
    p_value, wanted = _p_value(cases, measure, rule)
    growth = growth._replace(p_value=p_value)
    if growth.ratio >= limit - 1e-9:
        growth = growth._replace(state="proven" if p_value <= alpha else "suspect")
    return growth, None if p_value <= alpha else wanted


def shared_rise(growths: Sequence[Growth]) -> float | None:
    """The usual ratio, if most of these skills share a rise. It is then the model's finding."""
    if len(growths) < SHARED_AMONG or not any(each.state == "proven" for each in growths):
        return None
    ratios = [each.ratio for each in growths]
    is_shared = 2 * sum(ratio >= DOUBLE - 1e-9 for ratio in ratios) > len(ratios)
    return median(ratios) if is_shared else None


def is_own_rise(growth: Growth, shared: float | None) -> bool:
    """Whether a skill has a finding of its own, beside a rise that most skills may share."""
    return growth.state == "proven" and growth.ratio >= DOUBLE * (shared or 1) - 1e-9


def _p_value(
    cases: Sequence[PairedCase], measure: Measure, rule: Rule
) -> tuple[float, Depths | None]:
    def exactly(rounds: int | None) -> float:
        strata = _strata([case._replace(new=case.new[:rounds]) for case in cases], measure)
        return exact.p_value_of_lower(([-x for x in old], [-x for x in new]) for old, new in strata)

    if rule.design == "fixed":
        return exactly(None), None
    depth, rounds = min(len(case.old) for case in cases), min(len(case.new) for case in cases)
    if rule.design == "closed":
        looks = _closed_looks(len(cases), depth, rule)
        p_values = [CLOSED_LOOKS * exactly(look) for look in looks if look <= rounds]
        deeper = [min(rounds + 1, looks[-1])] * len(cases)
        return min([1.0, *p_values]), Depths([0] * len(cases), deeper)
    complete, grown, most = min(depth, rounds), 0.0, 0.0
    for number in range(complete):
        for case in cases:
            old, new = case.old[number], case.new[number]
            before, after = getattr(old, measure), getattr(new, measure)
            if (
                before is not None
                and after is not None
                and _group(old, measure) == _group(new, measure)
            ):
                grown += log(1 + _STAKE * ((after > before) - (after < before)))
        most = max(most, grown)
    last = min(rule.max_rounds(len(cases)), max(MIN_REPEATS, _MOST_PAIRS // len(cases)))
    deeper = [min(complete + 1, last)] * len(cases)
    return 1 / betting.evidence(most), Depths(deeper, deeper)


def _closed_looks(cases: int, depth: int, rule: Rule) -> tuple[int, int]:
    first, last = rule.closed_looks(cases, depth)
    if not rule.screens:
        return first, last
    # Its baseline has about one trial of a case, so the candidate must make up for that. The
    # proof may do without one case.
    needed = CLOSED_LOOKS / rule.size_alpha
    options = range(last, max(last, MAX_CASE_TRIALS) + 1)
    enough = (
        n for spare in (1, 0) for n in options if comb(n + depth, n) ** (cases - spare) >= needed
    )
    return first, next(enough, last)


def _strata(cases: Sequence[PairedCase], measure: Measure) -> list[tuple[list[float], list[float]]]:
    """The old and the new values of each group of trials that can be compared."""
    strata: dict[tuple[int, float], tuple[list[float], list[float]]] = {}
    for place, case in enumerate(cases):
        for side, trials in enumerate((case.old, case.new)):
            for trial in trials:
                if (value := getattr(trial, measure)) is not None:
                    key = place, _group(trial, measure)
                    strata.setdefault(key, ([], []))[side].append(value)
    return [stratum for stratum in strata.values() if all(stratum)]


def _group(trial: Graded, measure: Measure) -> float:
    """Sizes are compared among trials that did equally well: doing the task takes more than giving
    up."""
    if measure not in SIZES:
        return 0
    # Of a task's many instructions, one or two are often missed.
    return trial.share > 0.5 if trial.is_task else trial.share
