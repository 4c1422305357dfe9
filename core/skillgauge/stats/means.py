"""Whether a skill's rates have dropped."""

from collections.abc import Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from skillgauge.stats import betting, exact
from skillgauge.stats.graded import PairedCase
from skillgauge.stats.rates import ShareCount, difference
from skillgauge.stats.verdicts import (
    CLOSED_LOOKS,
    FAILING_BELOW,
    MIN_REPEATS,
    Depths,
    RateName,
    Rule,
    Verdict,
)

STABLE_EVIDENCE = 5
"""The evidence needed for `stable`. With it, a drop of the size that is ruled out is called
`stable` at most one time in five."""

_Values = Sequence[tuple[Sequence[float], Sequence[float]]]
"""For each case, its trials' values from 0 to 1, on the old arm and on the new."""
_Rates = Mapping[RateName, _Values]


class TestedRates(NamedTuple):
    verdict: Verdict
    wanted: Depths | None = None
    dropped: tuple[RateName, ...] = ()
    p_value: float = 1.0


class _Bets(NamedTuple):
    drop: float
    for_drop: float
    for_gain: float
    for_stable: float


def tested_rates(cases: Sequence[PairedCase], rule: Rule, *, has_broken: bool) -> TestedRates:
    rates = _rates(cases)
    if rule.design == "fixed":
        return _exact(rates, rule, looks=1, least=rule.min_repeats)
    return (_closed if rule.design == "closed" else _sequential)(cases, rates, rule, has_broken)


def _rates(cases: Sequence[PairedCase]) -> _Rates:
    """The share of checks that pass, and each rate whose drop that share would dilute."""
    rates: dict[RateName, _Values] = {"checks": [case.shares for case in cases]}
    if any(len(case.checks) > 1 for case in cases):
        rates["cases"] = [case.passes for case in cases]
    near_misses = [case.shares for case in cases if case.new[0].is_near_miss]
    if 0 < len(near_misses) < len(cases):
        rates["chosen"] = [case.shares for case in cases if not case.new[0].is_near_miss]
        rates["near_misses"] = near_misses
    return rates


def _to_clear(rates: _Rates, rule: Rule) -> list[RateName]:
    """The rates in which `stable` makes a large drop unlikely. The others must only look sound."""
    return ["checks", "cases"] if "cases" in rates and rule.ruled_out_pp else ["checks"]


def _sequential(
    cases: Sequence[PairedCase], rates: _Rates, rule: Rule, has_broken: bool
) -> TestedRates:
    """Decide from whole rounds. A baseline trial that was not taken counts as a pass."""
    rounds = min(len(case.new) for case in cases)
    complete = min(rounds, *(len(case.old) for case in cases))
    bets = {name: _bets(values, rounds, complete, rule) for name, values in rates.items()}
    bar, threshold = len(rates) / rule.rate_alpha, rule.threshold_pp / 100 - 1e-9
    p_value = min(1.0, len(rates) / max(each.for_drop for each in bets.values()))
    both = [rounds] * len(cases)

    dropped = tuple(
        name for name, each in bets.items() if each.drop >= threshold and each.for_drop >= bar
    )
    if complete == rounds and dropped:
        return TestedRates("degraded", None, dropped, p_value)
    if _is_low(rates) and not has_broken:
        enough = [MIN_REPEATS] * len(cases)
        return TestedRates("failing", Depths(enough, enough), p_value=p_value)
    if all(each.drop < rule.ruled_out / 1.5 - 1e-9 for each in bets.values()) and (
        has_broken
        or rule.screens
        or all(bets[name].for_stable >= STABLE_EVIDENCE for name in _to_clear(rates, rule))
    ):
        has_gained = any(-each.drop >= threshold and each.for_gain >= bar for each in bets.values())
        return TestedRates("improved" if has_gained else "stable", p_value=p_value)
    # Where the candidate failed, a baseline that fails too would clear it soonest.
    under_failures = [_last_failure(case, rounds) for case in cases]
    another = [rounds + (rounds < rule.max_rounds(len(cases)))] * len(cases)
    options = (Depths(under_failures, both), Depths(both, both), Depths(both, another))
    wanted = next((each for each in options if each.exceed(cases)), None)
    return TestedRates("watch", wanted, p_value=p_value)


def _bets(values: _Values, rounds: int, complete: int, rule: Rule) -> _Bets:
    drops: list[float] = []
    down = up = most_down = most_up = 0.0
    for number in range(rounds):
        latest = [(old[number] if number < len(old) else 1) - new[number] for old, new in values]
        drops += latest
        if number < complete:
            down += betting.growth(0, latest)
            up += betting.growth(0, [-drop for drop in latest])
            most_down, most_up = max(most_down, down), max(most_up, up)
    stable = betting.growth(-rule.ruled_out, [-drop for drop in drops])
    return _Bets(sum(drops) / len(drops), *map(betting.evidence, (most_down, most_up, stable)))


def _closed(
    cases: Sequence[PairedCase], rates: _Rates, rule: Rule, has_broken: bool
) -> TestedRates:
    rounds = min(len(case.new) for case in cases)
    looks = rule.closed_looks(len(cases), min(len(case.old) for case in cases))
    tested = TestedRates("watch")
    for look in (look for look in looks if look <= rounds):
        so_far = {name: [(old, new[:look]) for old, new in each] for name, each in rates.items()}
        if (tested := _exact(so_far, rule, CLOSED_LOOKS)).dropped:
            return tested
    if tested.verdict != "watch":
        return tested
    if (cleared := _sequential(cases, rates, rule, has_broken)).verdict in ("stable", "improved"):
        return cleared
    depth = min(rounds + 1, looks[-1])
    return tested._replace(wanted=Depths([0] * len(cases), [depth] * len(cases)))


def _exact(rates: _Rates, rule: Rule, looks: int, least: int = 1) -> TestedRates:
    """Decide by exact tests. A finding needs at least `least` repeats."""
    alpha = rule.rate_alpha / looks / len(rates)
    counts = {
        name: [(ShareCount.of(old), ShareCount.of(new)) for old, new in values]
        for name, values in rates.items()
    }
    drops = {
        name: difference([old for old, _ in pairs], [new for _, new in pairs])
        for name, pairs in counts.items()
    }
    p_values = {name: exact.p_value_of_lower(values) for name, values in rates.items()}
    # The median, so that one lost trial does not undo a round.
    is_repeated = median_low(min(map(len, case)) for case in rates["checks"]) >= least
    dropped = tuple(
        name
        for name, pairs in counts.items()
        if is_repeated and drops[name].value >= rule.threshold and p_values[name] <= alpha
        if sum((old.rate > new.rate) - (old.rate < new.rate) for old, new in pairs) > 0
    )
    verdict: Verdict = "watch"
    if dropped:
        verdict = "degraded"
    elif _is_low(rates):
        verdict = "failing"
    elif is_repeated and any(
        -drops[name].value >= rule.threshold
        and exact.p_value_of_lower((new, old) for old, new in values) <= alpha
        for name, values in rates.items()
    ):
        verdict = "improved"
    elif all(drop.value < rule.ruled_out / 1.5 - 1e-9 for drop in drops.values()) and all(
        drops[name].high < rule.ruled_out for name in _to_clear(rates, rule)
    ):
        verdict = "stable"
    return TestedRates(verdict, None, dropped, min(1.0, len(rates) * min(p_values.values())))


def _is_low(rates: _Rates) -> bool:
    limit = float(FAILING_BELOW) * len(rates["checks"]) - 1e-9
    return all(
        sum(sum(case[side]) / len(case[side]) for case in values) < limit
        for values in (rates["checks"], rates.get("cases", ()))
        for side in (0, 1)
    )


def _last_failure(case: PairedCase, rounds: int) -> int:
    shares = case.shares[1][:rounds]
    return max((number for number, share in enumerate(shares, 1) if share < 1), default=0)
