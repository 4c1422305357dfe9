"""The rule: from the trials so far to a verdict, or to the trials that could still change it."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import count

from attrs import evolve

from skillgauge.stats import exact
from skillgauge.stats.checks import TestedChecks, is_as_strong, tested_checks
from skillgauge.stats.forecast import follow_up_factor
from skillgauge.stats.graded import WHOLE_CASE, Outcomes, PairedCase, paired
from skillgauge.stats.growth import DOUBLE, SIZES, tested_growth
from skillgauge.stats.instructions import is_pooled, tested_instructions
from skillgauge.stats.means import TestedRates, tested_rates
from skillgauge.stats.rates import PassCount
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

_SCREENING_ROUNDS = 1.5


def decide(old: Outcomes, new: Outcomes, rule: Rule) -> Decision:
    """Compare two arms, where each case has a trial on both."""
    cases = [paired(before, after) for before, after in zip(old, new, strict=True)]
    checks = _checks(cases, rule)
    states = {each.state for each in checks.found}
    chosen = _Chosen(cases)
    rates = TestedRates("unverified")
    if chosen.cases:
        rates = tested_rates(chosen.cases, rule, has_broken="broken" in states)
    growth, to_measure = _growth(chosen.cases, rule)
    # A screening names what broke, and pays for no proof that the rates follow.
    for_rates = None if rule.screens and states - {"suspect"} else rates.wanted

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
        options += (checks.to_prove, *map(chosen.widened, (for_rates, *to_measure)))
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


def likely_rounds(cases: int, rule: Rule, baseline: Sequence[PassCount] = ()) -> float:
    """The mean trials of a case on one arm, with the follow-ups that failures bring.

    `baseline` holds the counts of each case's stored trials.
    """
    if rule.screens:
        return _SCREENING_ROUNDS
    return fewest_rounds(cases, rule) * follow_up_factor(baseline)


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


def _checks(cases: Sequence[PairedCase], rule: Rule) -> TestedChecks:
    own = list(map(_without_instructions, cases))
    if all(case is kept for case, kept in zip(cases, own, strict=True)):
        return tested_checks(cases, rule)
    if any(case.checks for case in own):
        rule = evolve(rule, family=2 * max(1, rule.family))
    first, second = tested_instructions(cases, rule), tested_checks(own, rule)
    others = (
        each
        for each in second.found
        if each.check != WHOLE_CASE
        or not any(i.case == each.case and is_as_strong(i.state, each.state) for i in first.found)
    )
    both = (list(map(max, *each)) for each in zip(first.to_prove, second.to_prove, strict=True))
    return TestedChecks((*first.found, *others), Depths(*both), second.to_confirm)


def _without_instructions(case: PairedCase) -> PairedCase:
    if case.new[0].is_task:
        return case._replace(checks={})
    own = {
        check: each for check, each in case.checks.items() if not is_pooled(check, of_task=False)
    }
    return case if len(own) == len(case.checks) else case._replace(checks=own)


class _Chosen:
    """The cases as they give rates and sizes: less the trials that did not choose the skill."""

    def __init__(self, cases: Sequence[PairedCase]) -> None:
        self._every = cases
        self._kept: dict[int, PairedCase] = {}
        for place, case in enumerate(cases):
            old, new = ([t for t in arm if not t.is_unchosen] for arm in (case.old, case.new))
            if old and new:
                is_whole = len(old) + len(new) == len(case.old) + len(case.new)
                self._kept[place] = _without_instructions(case if is_whole else paired(old, new))
        self.cases = list(self._kept.values())

    def widened(self, wanted: Depths | None) -> Depths | None:
        """The same wish, as the depths of all the cases and trials."""
        if wanted is None:
            return None
        arms = [[0] * len(self._every) for _ in wanted]
        for side, depths in enumerate(wanted):
            for (place, case), depth in zip(self._kept.items(), depths, strict=True):
                unchosen = len(self._every[place][side]) - len(case[side])
                arms[side][place] = depth and depth + min(unchosen, depth + MIN_REPEATS)
        return Depths(*arms)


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
