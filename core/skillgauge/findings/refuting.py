"""Whether later trials refute a proof, bear it out, or are too few to say."""

from collections.abc import Mapping, Sequence
from math import ceil, log
from statistics import fmean
from typing import Literal, NamedTuple

from skillgauge.findings.trials import SIZES, values
from skillgauge.stats.graded import Graded
from skillgauge.stats.verdicts import MAX_CASE_TRIALS, MIN_REPEATS, Rule
from skillgauge.store.fact_records import Change, Proof

EVIDENCE = 20
"""How many times likelier the trials must be at the old rate than at the broken one."""
MENDED_RATIO = 1.5
"""A size that had doubled is mended once it is under this many times what it was."""

Timed = Mapping[str, Sequence[tuple[float, Graded]]]
"""By case, the trials of the same question, each with its time, oldest first."""


class Answer(NamedTuple):
    state: Literal["refuted", "stands", "unsettled"]
    summary: str = ""
    """What refutes it."""
    wanted: Mapping[str, int] = {}
    """By case, how many more trials could settle it."""


def answer(proof: Proof, rule: Rule, trials: Timed, *, is_same_version: bool) -> Answer:
    """Trials from before the proof never count.

    The proof's own trials count only all together, since a lucky few of them would refute it. They
    do so when they are graded anew, as by a better judge.
    """
    cases = {change.case for change in proof.changes}
    newer = {c: [t for at, t in trials.get(c, ()) if at > proof.last_at] for c in cases}
    found = _weigh(proof, rule, newer)
    if found.state != "unsettled" or not is_same_version:
        return found
    since = {c: [t for at, t in trials.get(c, ()) if at >= proof.first_at] for c in cases}
    if all(len(since[c.case]) - len(newer[c.case]) >= c.now_trials for c in proof.changes):
        together = _weigh(proof, rule, since)
        if together.state == "refuted" or not any(newer.values()):
            return together._replace(wanted={})
    return found


def levels(changes: Sequence[Change]) -> tuple[float, float]:
    """The weighted means before and now."""
    weights = [change.weight for change in changes]
    given = weights if any(weights) else None
    return fmean([c.before for c in changes], given), fmean([c.now for c in changes], given)


def _weigh(proof: Proof, rule: Rule, trials: Mapping[str, Sequence[Graded]]) -> Answer:
    seen = [values(trials[c.case], c.check, proof.aspect) for c in proof.changes]
    depths: dict[str, int] = {}
    for change, own in zip(proof.changes, seen, strict=True):
        depths[change.case] = max(depths.get(change.case, 0), len(own))
    rounds = min(filter(None, depths.values()), default=0)
    count = rounds * sum(map(bool, depths.values()))
    if count >= MIN_REPEATS:
        # What was not asked again is taken to be as broken as it was.
        today = [fmean(own) if own else c.now for c, own in zip(proof.changes, seen, strict=True)]
        weights = [change.weight for change in proof.changes]
        level = fmean(today, weights if any(weights) else None)
        weigh = _of_size if proof.aspect in SIZES else _of_rate
        if (found := weigh(proof, rule, level, count)).state != "unsettled":
            return found
    most = (
        MAX_CASE_TRIALS if len(depths) == 1 else min(MAX_CASE_TRIALS, rule.max_rounds(len(depths)))
    )
    depth = min(most, max(rounds + 1, ceil(MIN_REPEATS / len(depths))))
    # A case whose trials cannot show it, as for want of a judge, gets no more of them.
    asked = (case for case in depths if depths[case] or not trials[case])
    return Answer("unsettled", wanted={c: depth - depths[c] for c in asked if depth > depths[c]})


def _of_rate(proof: Proof, rule: Rule, level: float, count: int) -> Answer:
    before, broken = levels(proof.changes)
    by_case = {change.case: change for change in proof.changes}.values()
    good = _smoothed(before, sum(change.before_trials for change in by_case))
    bad = _smoothed(broken, sum(change.now_trials for change in by_case))
    evidence = count * (level * log(good / bad) + (1 - level) * log((1 - good) / (1 - bad)))
    # Halfway back is not mended.
    allowed = rule.ruled_out if proof.is_of_one_check else float(rule.threshold)
    if evidence >= log(EVIDENCE) and before - level < allowed:
        passed = f"{round(level * count)}/{count}" if proof.is_of_one_check else f"{level:.0%}"
        return Answer("refuted", f"it now passes {passed}")
    return Answer("stands" if evidence <= -log(EVIDENCE) else "unsettled")


def _smoothed(rate: float, trials: int) -> float:
    """Laplace's estimate, which is never 0 or 1."""
    return (rate * trials + 1) / (trials + 2)


def _of_size(proof: Proof, rule: Rule, level: float, count: int) -> Answer:
    before, _ = levels(proof.changes)
    if level < MENDED_RATIO * before:
        return Answer("refuted", f"it is back to {level:,.0f}")
    return Answer("stands")
