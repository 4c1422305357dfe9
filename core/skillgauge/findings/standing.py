"""The one function that says how a skill stands. docs/findings.md gives its rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.files.times import timestamp
from skillgauge.findings.present import Grades, InUse, Present
from skillgauge.findings.records import (
    UNDECIDED,
    WORST_FIRST,
    Baseline,
    Finding,
    LastCheck,
    Measured,
    Staleness,
    Standing,
)
from skillgauge.findings.tracking import Tracker
from skillgauge.findings.trials import graded_side, share_of
from skillgauge.findings.wording import finding_of
from skillgauge.kernel.reports import count
from skillgauge.stats.verdicts import FAILING_BELOW, Rule, Verdict
from skillgauge.store.fact_records import Fact, Observation, Reading, Side

RECORDED = "its baseline is recorded, and the next check compares with it"
_REASONS: dict[Verdict, str] = {
    "failing": "It passes under 20% of its checks.",
    "watch": "a drop is neither proven nor ruled out",
    "stable": "No check looks broken, and a large drop is unlikely.",
    "improved": "It passes more often than before.",
}
_STALE: dict[Staleness, str] = {
    "never": "it was never checked",
    "edited": "it was edited after its last check",
    "cases": "its cases were edited after its last check",
    "model": "the model changed after its last check",
}
_KINDS = ("check", "fails_now", "choice", "rate", "tokens")


class _Conclusion(NamedTuple):
    verdict: Verdict
    reason: str


AS_ACCEPTED = _Conclusion("stable", "Nothing is worse, but for what you accepted.")
_CLOSED_SINCE = _Conclusion("unverified", "its findings have closed since its last check")


class _Step(NamedTuple):
    """A fact, with what it showed at its time."""

    fact: Fact
    on_answers: _Conclusion | None
    on_choice: _Conclusion | None
    is_good: bool
    open_ids: frozenset[str]

    @property
    def observed(self) -> Observation | None:
        """The observation that gives the skill's pass rate."""
        own = (o for o in self.fact.observations if not (o.is_follow_up or o.setting.choice_only))
        first = min(own, key=lambda each: each.obstacle is not None, default=None)
        return None if self.fact.is_partial else first


def standing(facts: Sequence[Fact], grades: Grades, present: Present, in_use: InUse) -> Standing:
    """How a skill stands, from its facts (oldest first) and from people's grades."""
    tracker = Tracker(grades)
    steps = list(_steps(facts, grades, tracker))
    target = in_use.target or _target_in_use(steps, in_use)
    is_left = target is None and any(each.observed for each in steps)
    found = [(t, finding_of(t, tracker.closing(t, present), present)) for t in tracker]
    found.sort(key=lambda each: _KINDS.index(each[1].kind))
    here = [(track, finding) for track, finding in found if track.target == target]
    findings = tuple(f for track, f in here if not (f.closed or track.is_shared))
    own = [s for s in steps if s.fact.target == target and s.fact.version == present.version]
    stale = "model" if is_left else _staleness(steps, own, target, present)
    verdict, reason = _of_findings(findings) if findings else _of_results(own, stale, grades)
    reference, previous = _baselines(steps, grades, present.version, target)
    reports = [at for at, step in enumerate(steps) if step.fact.command in ("check", "audit")]
    lately = {each for step in steps[max(reports[:-1], default=0) :] for each in step.open_ids}
    return Standing(
        verdict=verdict,
        reason=reason,
        target=target,
        findings=findings,
        closed=tuple(finding for _, finding in here if finding.closed),
        newly_closed=tuple(f for _, f in here if f.closed and f.id in lately),
        elsewhere=tuple(f for track, f in found if track.target != target and not f.closed),
        model_findings=tuple(f for track, f in here if track.is_shared and not f.closed),
        measured=_measured(own, grades),
        stale=stale,
        last_check=_last_check(steps, present),
        reference=reference,
        previous=previous,
    )


def _steps(facts: Sequence[Fact], grades: Grades, tracker: Tracker) -> Iterator[_Step]:
    accepted: set[tuple[str, str]] = set()
    for fact in facts:
        readings = tracker.add(fact)
        if fact.command == "accept" and not fact.is_partial:
            accepted.add((fact.version, fact.target))
        then = Present(fact.version, fact.cases if fact.lists_every_case else None, fact.source)
        tracks = tracker.open_tracks(then)
        is_broken = any(each.target == fact.target and not each.is_shared for each in tracks)
        answers: list[_Conclusion] = []
        choices: list[_Conclusion] = []
        for observation, reading in zip(fact.observations, readings, strict=True):
            if not (found := _conclusion(fact, observation, reading, grades)):
                continue
            if found.verdict == "failing" and (fact.version, fact.target) in accepted:
                found = AS_ACCEPTED if reading else _Conclusion("unverified", RECORDED)
            if reading and reading.proofs and found.verdict in ("degraded", "failing"):
                # The findings speak for themselves while they are open.
                found = _CLOSED_SINCE if is_broken else AS_ACCEPTED
            (choices if observation.setting.choice_only else answers).append(found)
        on_answers = _worst(answers)
        is_sound = on_answers is not None and on_answers.verdict not in ("failing", "inconclusive")
        ids = frozenset(track.id for track in tracks)
        yield _Step(fact, on_answers, _worst(choices), is_sound and not is_broken, ids)


def _conclusion(
    fact: Fact, observation: Observation, reading: Reading | None, grades: Grades
) -> _Conclusion | None:
    if fact.is_partial or observation.is_follow_up or observation.host_only:
        return None
    if fact.command not in ("check", "accept") and not observation.baseline:
        return None
    if observation.obstacle:
        return _Conclusion(observation.obstacle, observation.note)
    if reading:
        return _Conclusion(reading.verdict, _REASONS.get(reading.verdict, "nothing was compared"))
    if observation.setting.choice_only:
        return None
    share = share_of(side := observation.candidate, grades)
    if (
        share is not None
        and max(share + 1e-9, side.passed / max(1, side.passed + side.failed)) < FAILING_BELOW
    ):
        return _Conclusion("failing", _REASONS["failing"])
    return _Conclusion("unverified", RECORDED)


def _worst(found: Sequence[_Conclusion]) -> _Conclusion | None:
    """A baseline that could not be compared with takes nothing from one that could."""
    decided = [each for each in found if each.verdict not in UNDECIDED]
    return min(decided or found, key=lambda each: WORST_FIRST.index(each.verdict), default=None)


def _target_in_use(steps: Sequence[_Step], in_use: InUse) -> str | None:
    """None if nothing was measured, or if the host's model has changed since."""

    def rank(step: _Step) -> tuple[bool, ...]:
        fact = step.fact
        has_trials = any(
            each.candidate.passed or each.candidate.failed for each in fact.observations
        )
        return has_trials, bool(step.on_answers or step.on_choice)

    def models(fact: Fact) -> set[str]:
        return {name.partition(":")[2] for name in (fact.target, fact.asked)}

    newest_first = sorted(steps, key=rank)[::-1]
    facts = [step.fact for step in newest_first if step.fact.observations]
    if named := [fact for fact in facts if models(fact) & in_use.models]:
        return min(named, key=lambda fact: not fact.target.startswith(f"{in_use.host}:")).target
    since = (fact for fact in facts if fact.at >= in_use.changed_at)
    return next((fact.target for fact in since if in_use.previous not in models(fact)), None)


def _staleness(
    steps: Sequence[_Step], own: Sequence[_Step], target: str | None, present: Present
) -> Staleness | None:
    if measured := [step for step in own if step.observed or step.on_choice]:
        deciding = _deciding(own) or measured[-1]
        return None if _has_the_cases(deciding.fact, present) else "cases"
    targets = {step.fact.target for step in steps if step.observed}
    return "edited" if target in targets else "model" if targets else "never"


def _has_the_cases(fact: Fact, present: Present) -> bool:
    """Whether no positive case was added or edited since. To delete one changes no result."""
    if present.cases is None or present.source != fact.source:
        return True
    for name, now in present.cases.items():
        if (then := fact.cases.get(name)) is None and not fact.lists_every_case:
            continue
        if now.is_positive and not now.is_draft:
            is_same = then and evolve(then, checks=()) == evolve(now, checks=())
            if not (then and is_same and set(now.checks) <= set(then.checks)):
                return False
    return True


def _deciding(own: Sequence[_Step]) -> _Step | None:
    """The newest step with a result. An outage, or a comparison with nothing, undoes none."""

    def rank(step: _Step) -> bool:
        return step.observed is not None and not step.observed.obstacle

    return max((step for step in reversed(own) if step.on_answers), key=rank, default=None)


def _of_findings(findings: Sequence[Finding]) -> _Conclusion:
    is_unproven = all(each.kind == "fails_now" for each in findings)
    more = f", and {count(len(findings) - 1, 'more finding')}" if findings[1:] else ""
    return _Conclusion("failing" if is_unproven else "degraded", f"{findings[0].summary}{more}.")


def _of_results(own: Sequence[_Step], stale: Staleness | None, grades: Grades) -> _Conclusion:
    if stale:
        return _Conclusion("unverified", _STALE[stale])
    deciding = _deciding(own)
    accepted = max((s.fact.at for s in own if s.fact.command == "accept"), default=0)
    choices = [s for s in own if s.on_choice and s.fact.at >= accepted]
    decided = [s for s in choices if s.on_choice and s.on_choice.verdict not in UNDECIDED]
    choice = (decided or choices)[-1] if choices else None
    if deciding is None or deciding.on_answers is None:
        if choice and choice.on_choice and choice.fact.command != "triggers":
            return choice.on_choice
        last = next((step.observed for step in reversed(own) if step.observed), None)
        if last and last.obstacle:
            return _Conclusion(last.obstacle, last.note)
        return _Conclusion("unverified", "it was replayed, but compared with nothing")
    found = deciding.on_answers
    is_quiet = found.verdict in ("stable", "improved", "unverified")
    if is_quiet and (doubt := _newer_and_worse(deciding, own, grades)):
        return _Conclusion("watch", doubt)
    if found.verdict in ("stable", "improved") and choice and choice.on_choice:
        verdict, reason = choice.on_choice
        if verdict in ("watch", "stable") and verdict != found.verdict:
            return _Conclusion(verdict, f"When it is only offered: {reason}")
    return found


def _newest(own: Sequence[_Step]) -> Observation | None:
    """The observation with the newest trials, and of those the last."""
    seen = [(each, step.fact.at) for step in reversed(own) if (each := step.observed)]
    seen = [(each, _taken_at(each.candidate) or at) for each, at in seen]
    return max(seen, key=lambda each: each[1])[0] if seen else None


def _taken_at(side: Side) -> float | None:
    return max((trial.at for case in side.cases.values() for trial in case.trials), default=None)


def _newer_and_worse(deciding: _Step, own: Sequence[_Step], grades: Grades) -> str | None:
    then = deciding.observed
    if then is None:
        return None
    alike = [s for s in own if s.observed and then.setting.covers(s.observed.setting)]
    if (newest := _newest(alike)) is None or newest.obstacle:
        return None
    at = _taken_at(newest.candidate)
    before, now = (share_of(each.candidate, grades) for each in (then, newest))
    if at is None or before is None or now is None:
        return None
    if before - now < (then.rule or Rule()).threshold - 1e-9:
        return None
    return f"its newest trials, of {timestamp(at)[:10]}, pass only {now:.0%} of its checks"


def _measured(own: Sequence[_Step], grades: Grades) -> Measured | None:
    if (newest := _newest(own)) is None:
        return None
    side = newest.candidate
    passed, failed = side.passed, side.failed
    if any(trial.id in grades for case in side.cases.values() for trial in case.trials):
        cases = [trials for trials in graded_side(side, grades).values() if trials]
        rounds = max(1, (passed + failed) // len(cases))
        results = [trial.passed for trials in cases for trial in trials[:rounds]]
        passed, failed = results.count(True), results.count(False)
    return Measured(
        target=side.target,
        asked=side.asked,
        passed=passed,
        failed=failed,
        errors=side.errors,
        at=_taken_at(side) or next(s.fact.at for s in own if s.observed is newest),
        note=newest.note if newest.obstacle == "inconclusive" else "",
    )


def _last_check(steps: Sequence[_Step], present: Present) -> LastCheck | None:
    """The last check that was not cut short."""
    for step in reversed(steps):
        fact = step.fact
        is_cut_short = any(
            c and c.verdict == "inconclusive" for c in (step.on_answers, step.on_choice)
        )
        if fact.command == "check" and not (fact.is_partial or is_cut_short):
            seen = step.observed
            return LastCheck(
                at=fact.at,
                asked=fact.asked,
                target=fact.target,
                version=fact.version,
                judges=fact.judges,
                hosts=seen.candidate.hosts if seen else (),
                baseline=seen.baseline.target if seen and seen.baseline else None,
                in_vain=fact.in_vain,
                reason=fact.note,
                is_current=fact.version == present.version and _has_the_cases(fact, present),
            )
    return None


def _baselines(
    steps: Sequence[_Step], grades: Grades, version: str, target: str | None
) -> tuple[Baseline | None, Baseline | None]:
    """The reference, and the check before. With no good one to compare with, a bad one serves."""
    reference: Baseline | None = None
    good: list[Baseline] = []
    every: list[Baseline] = []
    for step in steps:
        fact, seen = step.fact, step.observed
        if seen is None or fact.command not in ("check", "accept"):
            continue
        if seen.obstacle == "inconclusive" or share_of(seen.candidate, grades) is None:
            continue
        own = _baseline(seen.candidate, fact)
        if fact.command == "accept":
            reference, good, every = own, [], []
            continue
        first = None if reference or every else seen.baseline
        if first and (share_of(first, grades) or 0) >= FAILING_BELOW:
            reference = _baseline(first, fact)
        every.append(own)
        if step.is_good:
            good.append(own)
            reference = reference or own

    def is_other(each: Baseline | None) -> bool:
        return each is not None and (each.version, each.target) != (version, target)

    earlier = [*filter(is_other, good)] or (
        [] if is_other(reference) else [*filter(is_other, every)]
    )
    return reference, earlier[-1] if earlier else None


def _baseline(side: Side, fact: Fact) -> Baseline:
    return Baseline(
        name=side.name,
        version=side.version,
        asked=side.asked,
        target=side.target,
        at=fact.at,
        hosts=side.hosts,
    )
