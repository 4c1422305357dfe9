"""A tracked finding as a record, with what it says in plain words."""

from collections.abc import Sequence

from skillgauge.files.times import timestamp
from skillgauge.findings.present import Present
from skillgauge.findings.records import Counts, Finding
from skillgauge.findings.refuting import levels
from skillgauge.findings.tracks import Closed, Track
from skillgauge.findings.trials import SIZES
from skillgauge.kernel.cases import Instruction
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.store.fact_records import Change, Proof

_NAMED = 3


def finding_of(track: Track, closed: Closed | None, present: Present) -> Finding:
    proof, first = track.proof, track.proof.changes[0]
    is_one = proof.is_of_one_check
    before, now = counts_of(proof.changes)
    then = track.instruction_in(track.fact.instructions)
    today = track.instruction_in(present.instructions or ())
    check = first.check if is_one and first.check != WHOLE_CASE else None
    summary = _of_one_check(proof, before, now) if is_one else _of_the_skill(proof)
    if instruction := today or then:
        check = instruction.quote
        summary = f"{instruction.label} is no longer followed ({now}, was {before})"
    if closed and closed.how == "fixed":
        summary = f"{instruction.label} is followed again" if instruction else _mended(proof)
    note = _note_on(track, today) if today else ""
    return Finding(
        id=track.id,
        kind=proof.kind,
        since=timestamp(track.since),
        cause=track.cause,
        target=track.target,
        baseline=track.baseline.target,
        case=first.case if is_one and not (instruction or proof.changes[1:]) else None,
        check=check,
        instruction=instruction.id if instruction else None,
        cases=tuple(each.case for each in proof.changes) if is_one else (),
        summary=summary,
        reason=proof.reason,
        before=before if is_one else None,
        now=now if is_one else None,
        last_seen=timestamp(proof.last_at),
        trials=proof.trials,
        note="" if closed else note or _note(track, present),
        closed=closed.how if closed else None,
        closed_at=timestamp(closed.at) if closed and closed.at else None,
        closed_note=closed.note if closed else "",
    )


def counts_of(changes: Sequence[Change]) -> tuple[Counts, Counts]:
    """The passes and the trials of all these changes together, before and now."""

    def counts(rates: Sequence[tuple[float, int]]) -> Counts:
        return Counts(sum(round(rate * n) for rate, n in rates), sum(n for _, n in rates))

    before = counts([(each.before, each.before_trials) for each in changes])
    return before, counts([(each.now, each.now_trials) for each in changes])


def suspicion(label: str, before: Counts | None, now: Counts | None) -> str:
    return f"{label} may no longer be followed ({now}, was {before}), which is not proven"


def of_trigger_test(reason: str) -> str:
    """A reason, marked as one from the comparison of whether the skill is chosen."""
    if reason.startswith("stopped "):
        return f"The trigger test {reason}"
    return f"In the test of whether it is chosen: {reason}"


def _note_on(track: Track, instruction: Instruction) -> str:
    way_out = "If you meant that, run `skillgauge baseline accept`."
    if instruction.file is None:
        finder = "`skillgauge check` finds the new line"
        step = "update its quote in evals/instructions.yaml" if instruction.origin else finder
        return (
            f"Its words are gone from the skill. If you reworded them, {step}. If you meant to "
            "remove them, run `skillgauge baseline accept`."
        )
    if instruction.is_reworded or track.is_asked_otherwise([instruction]):
        return f"It was reworded, and is still graded by what it asked before. {way_out}"
    return ""


def _of_one_check(proof: Proof, before: Counts, now: Counts) -> str:
    case, check = proof.changes[0].case, proof.changes[0].check
    if proof.aspect == "too often":
        before, now = (Counts(each.trials - each.passed, each.trials) for each in (before, now))
        return f"It is chosen for the near miss {case} ({now}, was {before})"
    if proof.aspect == "too seldom":
        cases = f"cases {', '.join(c.case for c in proof.changes)}" if proof.changes[1:] else ""
        cases = f"{len(proof.changes)} of its cases" if proof.changes[_NAMED:] else cases
        return f"It is no longer chosen for {cases or f'case {case}'} ({now}, was {before})"
    what = f"Case {case} fails" if check == WHOLE_CASE else f'"{check}" fails in case {case}'
    return f"{what} (passes {now}, was {before})"


def _mended(proof: Proof) -> str:
    case, check = proof.changes[0].case, proof.changes[0].check
    if proof.kind == "preference":
        return "The judge no longer prefers the baseline's result"
    if proof.aspect in SIZES:
        return (
            "A task takes fewer tokens" if proof.aspect == "tokens" else "Its answers are shorter"
        )
    if proof.aspect == "too often":
        prompts = f"the near miss {case}" if proof.is_of_one_check else "its near misses"
        return f"It is no longer chosen for {prompts}"
    if proof.aspect == "too seldom":
        is_one = proof.is_of_one_check and not proof.changes[1:]
        return f"It is chosen for {f'case {case}' if is_one else 'its own prompts'} again"
    if not proof.is_of_one_check:
        return "Its pass rate is back"
    return f"Case {case} passes again" if check == WHOLE_CASE else f'"{check}" holds in case {case}'


def _of_the_skill(proof: Proof) -> str:
    if proof.kind == "preference":
        old, new = counts_of(proof.changes)
        lost = f"in {new.trials - new.passed} of {new.trials} pairs"
        won = old.trials - old.passed
        return f"The judge prefers the baseline's result {lost} (the new one in {won})"
    before, now = levels(proof.changes)
    if proof.aspect in SIZES:
        ratio = f"{now / before:.1f} times" if before else "more"
        if proof.aspect == "tokens":
            return f"A task takes {ratio} the tokens ({now:,.0f}, was {before:,.0f})"
        return f"Its answers are {ratio} as long ({now:,.0f} characters, was {before:,.0f})"
    if proof.aspect == "too often":
        return f"It is chosen for {1 - now:.0%} of its near misses (was {1 - before:.0%})"
    if proof.aspect == "too seldom":
        return f"It is chosen for {now:.0%} of its own prompts (was {before:.0%})"
    what = "trials" if all(change.check == WHOLE_CASE for change in proof.changes) else "checks"
    return f"It passes {now:.0%} of its {what} (was {before:.0%})"


def _note(track: Track, present: Present) -> str:
    first = track.proof.changes[0]
    then, now = track.fact.cases.get(first.case), (present.cases or {}).get(first.case)
    if track.proof.is_of_one_check and then and now and present.source == track.fact.source:
        if then.input != now.input:
            return "The case was edited since, so it is still asked in its earlier wording."
        if first.check in then.checks and first.check not in now.checks:
            return "The check was reworded since, and the new wording is not yet compared."
    if present.version != track.fact.version:
        return "The skill was edited since, and no trial shows it mended."
    return ""
