"""A tracked finding as a record, with what it says in plain words."""

from skillgauge.files.times import timestamp
from skillgauge.findings.present import Present
from skillgauge.findings.records import Counts, Finding
from skillgauge.findings.refuting import levels
from skillgauge.findings.tracking import Closed, Track
from skillgauge.findings.trials import SIZES
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.store.fact_records import Proof


def finding_of(track: Track, closed: Closed | None, present: Present) -> Finding:
    proof, first = track.proof, track.proof.changes[0]
    is_one = proof.is_of_one_check
    before = Counts(round(first.before * first.before_trials), first.before_trials)
    now = Counts(round(first.now * first.now_trials), first.now_trials)
    return Finding(
        id=track.id,
        kind=proof.kind,
        since=timestamp(track.since),
        cause=track.cause,
        target=track.target,
        baseline=track.baseline.target,
        case=first.case if is_one else None,
        check=first.check if is_one and first.check != WHOLE_CASE else None,
        summary=_of_one_check(proof, before, now) if is_one else _of_the_skill(proof),
        reason=proof.reason,
        before=before if is_one else None,
        now=now if is_one else None,
        last_seen=timestamp(proof.last_at),
        trials=proof.trials,
        note="" if closed else _note(track, present),
        closed=closed.how if closed else None,
        closed_at=timestamp(closed.at) if closed and closed.at else None,
        closed_note=closed.note if closed else "",
    )


def _of_one_check(proof: Proof, before: Counts, now: Counts) -> str:
    case, check = proof.changes[0].case, proof.changes[0].check
    if proof.aspect == "too often":
        before, now = (Counts(each.trials - each.passed, each.trials) for each in (before, now))
        return f"It is chosen for the near miss {case} ({now}, was {before})"
    if proof.aspect == "too seldom":
        return f"It is no longer chosen for case {case} ({now}, was {before})"
    what = f"Case {case} fails" if check == WHOLE_CASE else f'"{check}" fails in case {case}'
    return f"{what} (passes {now}, was {before})"


def _of_the_skill(proof: Proof) -> str:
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
