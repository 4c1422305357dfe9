"""The rule: from the trials so far to a verdict, or to the trials that could still change it."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import count

from attrs import evolve

from skillgauge.stats import exact
from skillgauge.stats.checks import tested_checks
from skillgauge.stats.graded import Outcomes, PairedCase, paired
from skillgauge.stats.growth import DOUBLE, SIZES, tested_growth
from skillgauge.stats.means import tested_rates
from skillgauge.stats.verdicts import (
    CLOSED_LOOKS,
    MAX_CASE_TRIALS,
    MIN_REPEATS,
    CheckState,
    Decision,
    Depths,
    Growth,
    Rule,
    Verdict,
)

_USUAL_FAILURE_RATE = 0.06


def decide(old: Outcomes, new: Outcomes, rule: Rule) -> Decision:
    """Compare two arms, where each case has a trial on both."""
    cases = [paired(before, after) for before, after in zip(old, new, strict=True)]
    checks = tested_checks(cases, rule)
    states = {each.state for each in checks.found}
    rates = tested_rates(cases, rule, has_broken="broken" in states)
    growth, to_measure = _growth(cases, rule)

    on_checks = _with_checks(rates.verdict, states)
    sizes = {each.state for each in growth if each.measure in SIZES}
    verdict = on_checks
    if "proven" in sizes:
        verdict = "degraded"
    elif "suspect" in sizes and verdict in ("stable", "improved"):
        verdict = "watch"

    least = [rule.min_rounds] * len(cases)
    options: list[Depths | None] = [
        Depths([0] * len(cases) if rule.design == "closed" else least, least)
    ]
    if rule.names_every_case or on_checks != "degraded":
        options += (checks.to_prove, rates.wanted, *to_measure)
    if on_checks != "degraded":
        options.append(checks.to_confirm)
    wanted = next((each for each in options if each and each.exceed(cases)), None)
    return Decision(
        verdict=verdict,
        wanted=None if rule.design == "fixed" else wanted,
        checks=checks.found,
        dropped=rates.dropped,
        growth=growth,
        p_value=min([rates.p_value, *(each.p_value for each in checks.found)]),
        on_checks=on_checks,
        on_rates=rates.verdict,
    )


@cache
def fewest_rounds(cases: int, rule: Rule) -> int:
    """The rounds after which a skill that always passes needs no more trials."""
    most = rule.max_rounds(cases)
    arms = ((rounds, [[True] * rounds] * cases) for rounds in range(1, most))
    return next((rounds for rounds, arm in arms if not decide(arm, arm, rule).wanted), most)


def likely_rounds(cases: int, rule: Rule, failure_rate: float | None = None) -> float:
    """The mean trials of a case on one arm, with the follow-ups that failures bring.

    `failure_rate` is the baseline's, if it has trials. The factors are fitted to simulated audits.
    """
    flakiness = min(0.2, _USUAL_FAILURE_RATE if failure_rate is None else failure_rate)
    return fewest_rounds(cases, rule) * (1.13 + 6.5 * flakiness)


def most_trials(cases: int, rule: Rule, baseline_depth: int = 0) -> int:
    """The most trials that one case can get on one arm."""
    if rule.design != "closed" or not baseline_depth:
        return max(MAX_CASE_TRIALS, rule.max_rounds(cases))
    can_prove = exact.trials_to_prove(baseline_depth, rule.alpha / cases / CLOSED_LOOKS)
    is_followed = can_prove or baseline_depth >= MIN_REPEATS
    return max(MAX_CASE_TRIALS if is_followed else 0, *rule.closed_looks(cases, baseline_depth))


@cache
def lasting_depth(parts: int, rule: Rule, *, in_a_watch: bool = True) -> int:
    """The stored passes of a check that can prove it broken once the baseline is closed.

    The check has one of `parts` equal parts of the significance level.
    """
    alpha = evolve(rule, is_repeat=in_a_watch).alpha / parts / CLOSED_LOOKS
    return next(depth for depth in count(MIN_REPEATS) if exact.trials_to_prove(depth, alpha))


def unreachable_verdicts(cases: int, rounds: int, rule: Rule) -> list[Verdict]:
    """The verdicts that even the clearest results could not earn with so few trials."""
    if rounds < 1:
        return ["degraded", "stable"]
    perfect, broken = [[True] * rounds] * cases, [[False] * rounds] * cases
    clearest: dict[Verdict, Outcomes] = {"degraded": broken, "stable": perfect}
    return [name for name, arm in clearest.items() if decide(perfect, arm, rule).verdict != name]


def _with_checks(on_rates: Verdict, states: Collection[CheckState]) -> Verdict:
    if "broken" in states or on_rates == "degraded":
        return "degraded"
    if "fails_now" in states:
        return "failing"
    return "watch" if states else on_rates


def _growth(
    cases: Sequence[PairedCase], rule: Rule
) -> tuple[tuple[Growth, ...], list[Depths | None]]:
    tested = [
        tested_growth(cases, measure, DOUBLE, rule.size_alpha, rule)
        for measure in (SIZES if rule.tests_size else ())
    ]
    if rule.cost_limit is not None:
        tested.append(tested_growth(cases, "cost_usd", rule.cost_limit, rule.alpha, rule))
    return tuple(growth for growth, _ in tested if growth), [wanted for _, wanted in tested]
