"""The one function that says how a skill stands. docs/findings.md gives its rules."""

from collections.abc import Sequence

from attrs import evolve

from skillgauge.files.times import timestamp
from skillgauge.findings.instructions import instruction_standing
from skillgauge.findings.present import Grades, InUse, Present
from skillgauge.findings.records import (
    UNDECIDED,
    Baseline,
    Finding,
    LastCheck,
    Measured,
    Staleness,
    Standing,
)
from skillgauge.findings.steps import Conclusion, Step, steps_of
from skillgauge.findings.tracking import Tracker
from skillgauge.findings.trials import passed_and_failed, share_of
from skillgauge.findings.wording import finding_of, of_trigger_test
from skillgauge.kernel.reports import count
from skillgauge.stats.verdicts import FAILING_BELOW, Rule
from skillgauge.store.fact_records import Fact, Observation, Side

_STALE: dict[Staleness, str] = {
    "never": "it was never checked",
    "edited": "it was edited after its last check",
    "cases": "its cases were edited after its last check",
    "model": "the model changed after its last check",
}
_KINDS = ("instruction", "check", "fails_now", "choice", "rate", "preference", "tokens")


def standing(facts: Sequence[Fact], grades: Grades, present: Present, in_use: InUse) -> Standing:
    """How a skill stands, from its facts (oldest first) and from people's grades."""
    tracker = Tracker(grades)
    steps = list(steps_of(facts, grades, tracker))
    target = in_use.target or _target_in_use(steps, in_use)
    is_left = target is None and any(each.observed for each in steps)
    present = evolve(present, instructions=tracker.instructions(present))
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
        mocked=tuple(sorted({n for s in own for c in s.fact.cases.values() for n in c.mocked})),
        instructions=tuple(
            instruction_standing(each, own, findings, grades) for each in present.instructions or ()
        ),
    )


def _target_in_use(steps: Sequence[Step], in_use: InUse) -> str | None:
    """None if nothing was measured, or if the host's model has changed since."""

    def rank(step: Step) -> tuple[bool, ...]:
        fact = step.fact
        has_trials = any(
            each.candidate.passed or each.candidate.failed for each in fact.observations
        )
        return has_trials, bool(step.on_answers or step.on_choice)

    def models(fact: Fact) -> set[str]:
        return {name.partition(":")[2] for name in (fact.target, fact.asked)}

    def has_alias_moved(fact: Fact) -> bool:
        runner, _, served = fact.target.partition(":")
        meant = {each for each in in_use.meant if each.startswith(f"{runner}:")}
        is_by_alias = served not in in_use.models and bool(models(fact) & in_use.models)
        return is_by_alias and bool(meant - {fact.target})

    newest_first = (step.fact for step in sorted(steps, key=rank)[::-1])
    facts = [fact for fact in newest_first if fact.observations and not has_alias_moved(fact)]
    if named := [f for f in facts if models(f) & in_use.models or f.target in in_use.meant]:
        return min(named, key=lambda fact: not fact.target.startswith(f"{in_use.host}:")).target
    since = (fact for fact in facts if fact.at >= in_use.changed_at)
    return next((fact.target for fact in since if in_use.previous not in models(fact)), None)


def _staleness(
    steps: Sequence[Step], own: Sequence[Step], target: str | None, present: Present
) -> Staleness | None:
    if measured := [step for step in own if step.observed or step.on_choice]:
        deciding = _deciding(own) or measured[-1]
        return None if _has_the_cases(deciding.fact, present) else "cases"
    targets = {step.fact.target for step in steps if step.observed}
    return "edited" if target in targets else "model" if targets else "never"


def _has_the_cases(fact: Fact, present: Present) -> bool:
    """Whether no positive case or instruction was added or edited since.

    To delete one changes no result. A draft is added only by a check, or is not yet in use.
    """
    asked = {each.id: each.question for each in fact.instructions if each.file}
    written = (each for each in present.instructions or () if each.file and not each.draft)
    if fact.lists_every_case and any(asked.get(each.id) != each.question for each in written):
        return False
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


def _deciding(own: Sequence[Step]) -> Step | None:
    """The newest step with a result. An outage, or a comparison with nothing, undoes none."""

    def rank(step: Step) -> bool:
        return step.observed is not None and not step.observed.obstacle

    return max((step for step in reversed(own) if step.on_answers), key=rank, default=None)


def _of_findings(findings: Sequence[Finding]) -> Conclusion:
    is_unproven = all(each.kind == "fails_now" for each in findings)
    more = f", and {count(len(findings) - 1, 'more finding')}" if findings[1:] else ""
    return Conclusion("failing" if is_unproven else "degraded", f"{findings[0].summary}{more}.")


def _of_results(own: Sequence[Step], stale: Staleness | None, grades: Grades) -> Conclusion:
    if stale:
        return Conclusion("unverified", _STALE[stale])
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
            return Conclusion(last.obstacle, last.note)
        return Conclusion("unverified", "it was replayed, but compared with nothing")
    found = deciding.on_answers
    is_quiet = found.verdict in ("stable", "improved", "unverified")
    if is_quiet and (doubt := _newer_and_worse(deciding, own, grades)):
        return Conclusion("watch", doubt)
    if found.verdict in ("stable", "improved") and choice and choice.on_choice:
        verdict, reason = choice.on_choice
        if verdict in ("watch", "stable") and verdict != found.verdict:
            return Conclusion(verdict, of_trigger_test(reason))
    return found


def _newest(own: Sequence[Step]) -> Observation | None:
    """The observation with the newest trials, and of those the last."""
    seen = [(each, step.fact.at) for step in reversed(own) if (each := step.observed)]
    seen = [(each, _taken_at(each.candidate) or at) for each, at in seen]
    return max(seen, key=lambda each: each[1])[0] if seen else None


def _taken_at(side: Side) -> float | None:
    return max((trial.at for case in side.cases.values() for trial in case.trials), default=None)


def _newer_and_worse(deciding: Step, own: Sequence[Step], grades: Grades) -> str | None:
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


def _measured(own: Sequence[Step], grades: Grades) -> Measured | None:
    if (newest := _newest(own)) is None:
        return None
    side = newest.candidate
    passed, failed = passed_and_failed(side, grades)
    return Measured(
        target=side.target,
        asked=side.asked,
        passed=passed,
        failed=failed,
        errors=side.errors,
        at=_taken_at(side) or next(s.fact.at for s in own if s.observed is newest),
        note=newest.note if newest.obstacle == "inconclusive" else "",
        is_of_tasks={case.is_task for case in side.cases.values() if case.is_positive} == {True},
    )


def _last_check(steps: Sequence[Step], present: Present) -> LastCheck | None:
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
                reason=fact.note,
                is_current=fact.version == present.version and _has_the_cases(fact, present),
            )
    return None


def _baselines(
    steps: Sequence[Step], grades: Grades, version: str, target: str | None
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
