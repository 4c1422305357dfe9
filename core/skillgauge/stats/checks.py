"""Whether one check of one case broke.

Each check is tested on its own results alone, and gets its own part of the significance level.
So nothing here assumes that the checks of a trial are independent.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillgauge.stats import betting, exact
from skillgauge.stats.graded import WHOLE_CASE, PairedCase
from skillgauge.stats.permutation import p_value_of_drop
from skillgauge.stats.rates import PassCount
from skillgauge.stats.verdicts import (
    CLOSED_LOOKS,
    MAX_CASE_TRIALS,
    MIN_REPEATS,
    CheckEvidence,
    CheckState,
    Depths,
    Rule,
)

LARGE_DROP = 0.6
"""A check that looks this much worse is a suspect, however few its trials."""
CLEAR_DROP, CLEAR_EVIDENCE = 0.4, 20
"""So is one that looks this much worse, with this much evidence."""
_RELIABLE = 0.8
"""If a baseline passes this share of its checks, a single failure may well be a slip."""
_PASSES_WHILE_FAILING = 1
"""A check "fails now" if it passes at most this many of its `MAX_CASE_TRIALS`."""
_STRENGTH: dict[CheckState, int] = {"suspect": 0, "fails_now": 1, "broken": 2}


class TestedChecks(NamedTuple):
    found: tuple[CheckEvidence, ...]
    to_prove: Depths
    """The trials that could prove or clear a suspect."""
    to_confirm: Depths
    """The trials that could show that a suspect fails now, where no proof is possible."""


class _Step(NamedTuple):
    state: CheckState
    p_value: float = 1.0
    old: int = 0
    new: int = 0
    """The results of the check that a proof asks for, on each arm."""
    confirming: int = 0


def tested_checks(cases: Sequence[PairedCase], rule: Rule) -> TestedChecks:
    steps = _fixed(cases, rule.alpha) if rule.design == "fixed" else _sequential(cases, rule)
    by_case: dict[int, dict[str, _Step]] = {}
    for place, check, step in steps:
        by_case.setdefault(place, {})[check] = step
    found = []
    old, new, confirming = ([0] * len(cases) for _ in range(3))
    for place, own in by_case.items():
        case = cases[place]
        for check, step in _without_repetition(own).items():
            before, after = case.checks[check]
            counts = tally(before), tally(after)
            found.append(CheckEvidence(place, check, step.state, *counts, step.p_value))
            for depths, wanted, ungraded in (
                (old, step.old, len(case.old) - len(before)),
                (new, step.new, len(case.new) - len(after)),
                (confirming, step.confirming, len(case.new) - len(after)),
            ):
                depth = wanted and min(wanted + ungraded, MAX_CASE_TRIALS)
                depths[place] = max(depths[place], depth)
    if rule.design == "adaptive":
        for place, old_depth, new_depth in _second_looks(cases):
            old[place], new[place] = max(old[place], old_depth), max(new[place], new_depth)
    return TestedChecks(tuple(found), Depths(old, new), Depths([0] * len(cases), confirming))


def is_as_strong(state: CheckState, other: CheckState) -> bool:
    return _STRENGTH[state] >= _STRENGTH[other]


def tally(results: Sequence[bool]) -> PassCount:
    return PassCount(sum(results), len(results))


def looks_broken(old: PassCount, new: PassCount) -> bool:
    drop = old.passed / old.trials - new.passed / new.trials + 1e-9
    if drop < CLEAR_DROP:
        return False
    return drop >= LARGE_DROP or betting.against_no_worse(*old, *new) >= CLEAR_EVIDENCE


def _second_looks(cases: Sequence[PairedCase]) -> Iterator[tuple[int, int, int]]:
    """The cases in which one slip of the baseline may hide a broken check, with their depths."""
    is_reliable = sum(case.shares[0][0] for case in cases) >= _RELIABLE * len(cases) - 1e-9
    for place, case in enumerate(cases):
        if len(case.old) >= MIN_REPEATS or all(case.passes[1]):
            continue
        for check, (old, new) in case.checks.items():
            if any(new) or old.count(False) != 1 or (check == WHOLE_CASE and len(case.checks) > 1):
                continue
            if any(old):
                yield place, MIN_REPEATS, MIN_REPEATS - 1
            elif is_reliable:
                yield place, 2, 0


def _without_repetition(steps: dict[str, _Step]) -> dict[str, _Step]:
    """Leave out the whole case, if one of its checks says as much."""
    singles = {check: step for check, step in steps.items() if check != WHOLE_CASE}
    if (whole := steps.get(WHOLE_CASE)) is None:
        return steps
    is_said = any(is_as_strong(step.state, whole.state) for step in singles.values())
    return singles if is_said else steps


def _sequential(cases: Sequence[PairedCase], rule: Rule) -> Iterator[tuple[int, str, _Step]]:
    follow = _against_closed if rule.design == "closed" else _follow
    for place, case in enumerate(cases):
        parts = len(cases) * len(case.checks)
        for check, (old, new) in case.checks.items():
            if not all(new) and looks_broken(tally(old), tally(new)):
                step = follow(old, new, rule.alpha / parts)
                yield place, check, step._replace(p_value=min(1.0, parts * step.p_value))


def _follow(old: Sequence[bool], new: Sequence[bool], alpha: float) -> _Step:
    if (evidence := betting.against_no_worse(*tally(old), *tally(new))) >= 1 / alpha:
        return _Step("broken", 1 / evidence)
    depth = min(len(old), len(new)) + 1
    # At first one arm at a time, since most such checks are only flaky.
    is_early = len(old) == len(new) < MIN_REPEATS
    return _Step("suspect", old=0 if is_early else depth, new=depth)


def _against_closed(old: Sequence[bool], new: Sequence[bool], alpha: float) -> _Step:
    before, alpha = tally(old), alpha / CLOSED_LOOKS
    first = exact.trials_to_prove(before.trials, alpha)
    looks = (first, MAX_CASE_TRIALS) if first else ()
    for trials in (look for look in looks if look <= len(new)):
        if (p_value := p_value_of_drop([before], [tally(new[:trials])])) <= alpha:
            return _Step("broken", CLOSED_LOOKS * p_value)
    step = _Step("suspect", new=min(len(new) + 1, max(looks, default=MIN_REPEATS)))
    if before.passed < MIN_REPEATS or sum(new[:MAX_CASE_TRIALS]) > _PASSES_WHILE_FAILING:
        return step
    if len(new) >= MAX_CASE_TRIALS:
        return _Step("fails_now")
    return step._replace(confirming=len(new) + 1)


def _fixed(cases: Sequence[PairedCase], alpha: float) -> Iterator[tuple[int, str, _Step]]:
    counts = {
        (place, check): (tally(old), tally(new))
        for place, case in enumerate(cases)
        for check, (old, new) in case.checks.items()
    }
    suspects = {key: pair for key, pair in counts.items() if looks_broken(*pair)}
    parts = exact.tarone_parts(list(counts.values()), alpha) if suspects else 1
    for (place, check), (old, new) in suspects.items():
        p_value = parts * p_value_of_drop([old], [new])
        yield place, check, _Step("broken", p_value) if p_value <= alpha else _Step("suspect")
