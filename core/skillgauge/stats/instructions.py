"""Whether an instruction is no longer followed, in all the cases to which it applies.

The choice of the skill for its tasks is tested in the same way, as one more instruction.

A case is suspect if the instruction looks broken in it, or if the candidate never followed it there
and the baseline did in a third of its trials. Only those cases get more trials. The evidence is
that for a check, over the suspect cases or over all.

Against a retired baseline, an instruction fails now if the baseline followed it at least three
times and in 70% of its trials, and the candidate never in 20. If the candidate follows it once, or
the baseline missed it once, that takes 40 trials, or 20 where only one case is suspect. Otherwise
it is named as a suspect after about eight trials, unless the baseline followed it only half the
time.

In a skill that has only tasks, sizes are compared among the trials that followed most instructions,
and need a tenth of the usual evidence. Its rates need 1.6 times as much, which keeps the chance of
a false alarm at 5%.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil, comb
from typing import NamedTuple

from skillgauge.kernel.cases import instruction_id
from skillgauge.kernel.trials import TRIGGER
from skillgauge.stats import betting
from skillgauge.stats.checks import TestedChecks, looks_broken, tally
from skillgauge.stats.graded import Graded, PairedCase, Series
from skillgauge.stats.rates import PassCount
from skillgauge.stats.verdicts import (
    MAX_CASE_TRIALS,
    MIN_REPEATS,
    CheckEvidence,
    CheckState,
    Depths,
    Rule,
)

FIRST_TRIALS = 2
"""The most trials that a task gets for a baseline: a miss is tried once more."""
LIKELY_FIRST_TRIALS = 1.4
_LEAST_RATE = 1 / 3
"""If the baseline follows an instruction less often, a run of misses is no sign of a loss."""
_RELIABLE = 0.7
"""An instruction "fails now" only if the baseline followed it this often, in all its cases."""
_TRIALS_TO_NAME = 8
"""The trials after which a suspect is named, where the baseline is too shallow for more."""
_IN_VAIN = 3
"""A case gets no more trials once this many more did not show the instruction than did."""


class _Step(NamedTuple):
    state: CheckState
    places: Sequence[int]
    p_value: float = 1.0
    wanted: Mapping[int, tuple[int, int]] = {}
    """By case, how many results of the instruction each arm should have."""


def is_pooled(check: str, *, of_task: bool) -> bool:
    """Whether a check is tested over all its cases together."""
    return instruction_id(check) is not None or (of_task and check == TRIGGER)


def is_missed(trials: Sequence[Graded]) -> bool:
    """Whether a task has an instruction, or a choice, that none of these trials got right."""
    checks = {check for trial in trials for check in trial.checks}
    return not checks or any(not any(trial.result(check) for trial in trials) for check in checks)


def tested_instructions(cases: Sequence[PairedCase], rule: Rule) -> TestedChecks:
    every: dict[str, dict[int, Series]] = {}
    for place, case in enumerate(cases):
        for check, series in _series(case):
            every.setdefault(check, {})[place] = series
    found = []
    old, new = ([0] * len(cases) for _ in range(2))
    for check, own in every.items():
        step = _step(own, rule.alpha / len(every), is_closed=rule.design == "closed")
        wanted = dict(_second_looks(own)) | dict(step.wanted if step else {})
        for place, depths in wanted.items():
            trials = (cases[place].old, cases[place].new)
            for arm, taken, shown, depth in zip(
                (old, new), trials, own[place], depths, strict=True
            ):
                if depth > len(shown) and len(taken) < 2 * len(shown) + _IN_VAIN:
                    lacking = depth - len(shown)
                    arm[place] = max(arm[place], min(len(taken) + lacking, MAX_CASE_TRIALS))
        for place in step.places if step else ():
            assert step is not None
            p_value = min(1.0, len(every) * step.p_value)
            before, after = map(tally, own[place])
            found.append(CheckEvidence(place, check, step.state, before, after, p_value))
    nothing = [0] * len(cases)
    if rule.design == "closed":
        old = nothing
    return TestedChecks(tuple(found), Depths(old, new), Depths(nothing, nothing))


def _series(case: PairedCase) -> Iterator[tuple[str, Series]]:
    yield from ((check, own) for check, own in case.checks.items() if instruction_id(check))
    # A trial with no answer fails every instruction, but says nothing of the choice.
    old, new = ([t.checks[TRIGGER] for t in arm if TRIGGER in t.checks] for arm in case[:2])
    if case.new[0].is_task and old and new:
        yield TRIGGER, (old, new)


def _second_looks(own: Mapping[int, Series]) -> Iterator[tuple[int, tuple[int, int]]]:
    """The cases in which one slip of the baseline may hide a loss."""
    return ((place, (FIRST_TRIALS, 0)) for place, both in own.items() if not any(map(any, both)))


def _step(own: Mapping[int, Series], alpha: float, *, is_closed: bool) -> _Step | None:
    counts = {place: (tally(old), tally(new)) for place, (old, new) in own.items()}
    lost = [place for place, each in counts.items() if _looks_lost(*each, is_closed=is_closed)]
    if not lost:
        return None
    for places in (lost, list(counts)):
        evidence = betting.against_no_worse_in([(*counts[p][0], *counts[p][1]) for p in places])
        if (evidence := evidence * _part(len(places), len(counts))) >= 1 / alpha:
            return _Step("broken", places, 1 / evidence)
    if not is_closed:
        return _Step("suspect", lost, wanted={place: _next(*counts[place]) for place in lost})
    before, now = (_sum(counts[place][side] for place in lost) for side in (0, 1))
    whole = _sum(old for old, _ in counts.values())
    if 2 * whole.passed <= whole.trials and before.passed < MIN_REPEATS:
        return None  # The baseline's few passes may well have been luck.
    can_fail = before.passed >= MIN_REPEATS and whole.passed >= _RELIABLE * whole.trials
    trials = MAX_CASE_TRIALS if can_fail else _TRIALS_TO_NAME
    if can_fail and now.passed <= 1:
        # One that is seldom followed can have a lucky baseline, so any exception needs more trials.
        if now.passed or before.passed < before.trials:
            trials *= min(2, len(lost))
        if now.trials >= trials:
            return _Step("fails_now", lost)
    depth = ceil(trials / len(lost))
    wanted = {place: (0, min(counts[place][1].trials + 1, depth)) for place in lost}
    return _Step("suspect", lost, wanted=wanted)


def _looks_lost(old: PassCount, new: PassCount, *, is_closed: bool) -> bool:
    if not new.passed:
        return old.passed >= _LEAST_RATE * old.trials
    is_beyond_proof = is_closed and old.passed < MIN_REPEATS and new.passed > 1
    return not is_beyond_proof and looks_broken(old, new)


def _part(chosen: int, cases: int) -> float:
    """The part of an instruction's significance level that one set of its cases gets.

    The set is chosen by its results, so the parts of all sets must add up to 1.
    """
    if cases == 1:
        return 1.0
    return 0.5 if chosen == cases else 0.5 / (cases - 1) / comb(cases, chosen)


def _next(old: PassCount, new: PassCount) -> tuple[int, int]:
    # The candidate first, since most misses are only slips.
    if new.trials < MIN_REPEATS or new.trials <= old.trials:
        return 0, new.trials + 1
    return old.trials + 1, 0


def _sum(counts: Iterable[PassCount]) -> PassCount:
    passed, trials = map(sum, zip(*counts, strict=True))
    return PassCount(passed, trials)
