"""The rule: from the trials so far to a verdict, or to the trials that could still change it."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import count
from typing import Literal, NamedTuple

from attrs import evolve

from skillgauge.stats import betting, exact
from skillgauge.stats.permutation import p_value_of_drop
from skillgauge.stats.rates import Z_95, Z_95_STOPPED, Estimate, PassCount, difference
from skillgauge.stats.verdicts import (
    FAILING_BELOW,
    MAX_CASE_TRIALS,
    MIN_REPEATS,
    Decision,
    Depths,
    Design,
    Outcomes,
    Rule,
    Verdict,
)

STABLE_EVIDENCE = 5
"""The evidence needed for `stable`. With it, a drop of the size that is ruled out is called
`stable` at most one time in five."""
_CLOSED_LOOKS = 2
"""A closed baseline is tested exactly, at this many points that are set beforehand."""


class _CaseEvidence(NamedTuple):
    state: Literal["quiet", "suspect", "broken"]
    old: int = 0
    new: int = 0
    """The depths that the evidence asks for."""
    p_value: float = 1.0


def decide(old: Outcomes, new: Outcomes, rule: Rule, watched: Collection[int] = ()) -> Decision:
    """Compare two arms, where each case has a trial on both.

    One pass does not clear a `watched` case.
    """
    if rule.design == "fixed":
        return _fixed(list(map(_tally, old)), list(map(_tally, new)), rule)
    alpha = rule.alpha / len(new)
    follow = _against_closed if rule.design == "closed" else _follow
    cases = [follow(before, after, alpha) for before, after in zip(old, new, strict=True)]
    for place in watched:
        cases[place] = cases[place]._replace(new=max(cases[place].new, MIN_REPEATS))
    broken = tuple(place for place, case in enumerate(cases) if case.state == "broken")
    suspects = tuple(place for place, case in enumerate(cases) if case.state == "suspect")
    whole = (_closed_mean if rule.design == "closed" else _mean)(old, new, rule, bool(broken))

    follow_ups = Depths([case.old for case in cases], [case.new for case in cases])
    is_known = not rule.names_every_case and (bool(broken) or whole.mean_dropped)
    least = [rule.min_rounds] * len(new)
    options = (
        Depths([0] * len(new) if rule.design == "closed" else least, least),
        *(() if is_known else (follow_ups, whole.wanted)),
    )
    wanted = next((each for each in options if each and _lacks(each, old, new)), None)
    p_value = min(whole.p_value, *(len(cases) * case.p_value for case in cases))
    return _combined(whole._replace(wanted=wanted, p_value=p_value), broken, suspects)


def most_trials(cases: int, rule: Rule, baseline_depth: int = 0) -> int:
    """The most trials that one case can get on one arm."""
    if rule.design != "closed" or not baseline_depth:
        return max(MAX_CASE_TRIALS, rule.max_rounds(cases))
    can_prove = exact.trials_to_prove(baseline_depth, rule.alpha / cases / _CLOSED_LOOKS)
    return max(MAX_CASE_TRIALS if can_prove else 0, _last_look(cases, baseline_depth, rule))


@cache
def lasting_depth(cases: int, rule: Rule, *, in_a_watch: bool = True) -> int:
    """The stored passes of a case that can prove it broken once the baseline is closed."""
    alpha = evolve(rule, is_repeat=in_a_watch).alpha / cases / _CLOSED_LOOKS
    return next(depth for depth in count(MIN_REPEATS) if exact.trials_to_prove(depth, alpha))


def unreachable_verdicts(cases: int, rounds: int, rule: Rule) -> list[Verdict]:
    """The verdicts that even the clearest results could not earn with so few trials."""
    if rounds < 1:
        return ["degraded", "stable"]
    perfect, broken = [[True] * rounds] * cases, [[False] * rounds] * cases
    clearest: dict[Verdict, Outcomes] = {"degraded": broken, "stable": perfect}
    return [name for name, arm in clearest.items() if decide(perfect, arm, rule).verdict != name]


def _fixed(old: Sequence[PassCount], new: Sequence[PassCount], rule: Rule) -> Decision:
    broken = exact.broken_cases(old, new, rule.alpha)
    looking = (
        place for place, pair in enumerate(zip(old, new, strict=True)) if exact.looks_broken(*pair)
    )
    suspects = tuple(place for place in looking if place not in broken)
    whole = exact.on_the_mean(old, new, rule, rule.alpha, rule.min_repeats)
    p_value = min([whole.p_value, *broken.values()])
    return _combined(whole._replace(p_value=p_value), tuple(broken), suspects)


def _combined(whole: Decision, broken: tuple[int, ...], suspects: tuple[int, ...]) -> Decision:
    verdict = whole.verdict
    if broken:
        verdict = "degraded"
    elif suspects and verdict != "degraded":
        verdict = "watch"
    return whole._replace(verdict=verdict, broken=broken, suspects=suspects)


def _follow(old: Sequence[bool], new: Sequence[bool], alpha: float) -> _CaseEvidence:
    before, after = _tally(old), _tally(new)
    if not exact.looks_broken(before, after):
        return _CaseEvidence("quiet")
    if (evidence := betting.against_no_worse(*before, *after)) >= 1 / alpha:
        return _CaseEvidence("broken", p_value=1 / evidence)
    depth = min(len(old), len(new)) + 1
    if depth > MAX_CASE_TRIALS:
        return _CaseEvidence("suspect")
    # At first one arm at a time, since most such cases are only flaky.
    is_early = len(old) == len(new) < MIN_REPEATS
    return _CaseEvidence("suspect", 0 if is_early else depth, depth)


def _against_closed(old: Sequence[bool], new: Sequence[bool], alpha: float) -> _CaseEvidence:
    before, alpha = _tally(old), alpha / _CLOSED_LOOKS
    if not exact.looks_broken(before, _tally(new)):
        return _CaseEvidence("quiet")
    first = exact.trials_to_prove(before.trials, alpha)
    looks = (first, MAX_CASE_TRIALS) if first else ()
    for trials in (look for look in looks if look <= len(new)):
        if (p_value := p_value_of_drop([before], [_tally(new[:trials])])) <= alpha:
            return _CaseEvidence("broken", p_value=_CLOSED_LOOKS * p_value)
    return _CaseEvidence("suspect", 0, min(len(new) + 1, max(looks, default=MIN_REPEATS)))


def _mean(old: Outcomes, new: Outcomes, rule: Rule, has_broken: bool) -> Decision:
    """Decide on the mean pass rate, from whole rounds.

    A baseline trial that was not taken counts as a pass.
    """
    cases, rounds = len(new), min(map(len, new))
    complete = min(rounds, *map(len, old))
    worse = better = 0
    for_drop = for_gain = 1.0
    for number in range(rounds):
        for before, after in zip(old, new, strict=True):
            passed = number >= len(before) or before[number]
            worse += passed > after[number]
            better += passed < after[number]
        if number < complete:
            so_far = cases * (number + 1)
            for_drop = max(for_drop, betting.against_mean_at_most(0, worse, better, so_far))
            for_gain = max(for_gain, betting.against_mean_at_most(0, better, worse, so_far))
    pairs, bar, p_value = cases * rounds, 1 / rule.alpha, 1 / for_drop
    drop_pp = 100 * (worse - better) / pairs
    both = [rounds] * cases

    if complete == rounds and drop_pp >= rule.threshold_pp and for_drop >= bar:
        return Decision("degraded", mean_dropped=True, p_value=p_value)
    if _is_low(old) and _is_low(new) and not has_broken:
        enough = [MIN_REPEATS] * cases
        return Decision("failing", Depths(enough, enough), p_value=p_value)
    if drop_pp < 100 * rule.ruled_out / 1.5 - 1e-9:
        evidence = betting.against_mean_at_most(-rule.ruled_out, better, worse, pairs)
        if has_broken or evidence >= STABLE_EVIDENCE:
            has_gained = -drop_pp >= rule.threshold_pp and for_gain >= bar
            return Decision("improved" if has_gained else "stable", p_value=p_value)
    # Where the candidate failed, a baseline that fails too would clear it soonest.
    under_failures = [_last_failure(after[:rounds]) for after in new]
    another = [rounds + (rounds < rule.max_rounds(cases))] * cases
    options = (Depths(under_failures, both), Depths(both, both), Depths(both, another))
    wanted = next((each for each in options if _lacks(each, old, new)), None)
    return Decision("watch", wanted, p_value=p_value)


def _closed_mean(old: Outcomes, new: Outcomes, rule: Rule, has_broken: bool) -> Decision:
    cases, rounds = len(new), min(map(len, new))
    last = _last_look(cases, min(map(len, old)), rule)
    decision = Decision("watch")
    for look in (look for look in (MIN_REPEATS, last) if look <= rounds):
        arms = list(map(_tally, old)), [_tally(after[:look]) for after in new]
        decision = exact.on_the_mean(*arms, rule, rule.alpha / _CLOSED_LOOKS)
        if decision.mean_dropped:
            return decision
    if decision.verdict != "watch":
        return decision
    if (cleared := _mean(old, new, rule, has_broken)).verdict in ("stable", "improved"):
        return cleared
    return decision._replace(wanted=Depths([0] * cases, [min(rounds + 1, last)] * cases))


def _last_look(cases: int, baseline_depth: int, rule: Rule) -> int:
    return max(2 * MIN_REPEATS, min(2 * baseline_depth, rule.max_rounds(cases)))


def _lacks(wanted: Depths, old: Outcomes, new: Outcomes) -> bool:
    depths, trials = (*wanted.old, *wanted.new), (*old, *new)
    return any(depth > len(each) for depth, each in zip(depths, trials, strict=True))


def _is_low(arm: Outcomes) -> bool:
    return sum(sum(trials) / len(trials) for trials in arm) < float(FAILING_BELOW) * len(arm) - 1e-9


def _last_failure(trials: Sequence[bool]) -> int:
    return max((number for number, passed in enumerate(trials, 1) if not passed), default=0)


def _tally(trials: Sequence[bool]) -> PassCount:
    return PassCount(sum(trials), len(trials))


def drop_between(old: Outcomes, new: Outcomes, design: Design) -> Estimate:
    """Estimate the drop, from whole rounds only unless the design is fixed.

    Follow-up trials of failures would bias it.
    """
    z = Z_95 if design == "fixed" else Z_95_STOPPED
    return difference(counted(old, design), counted(new, design), z)


def counted(arm: Outcomes, design: Design) -> list[PassCount]:
    rounds = None if design == "fixed" else min(map(len, arm))
    return [PassCount(sum(case[:rounds]), len(case[:rounds])) for case in arm]
