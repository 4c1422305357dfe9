"""What a repair is for: a skill's open findings, or else the instructions that are not followed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgauge.findings.present import Present
from skillgauge.findings.refuting import MENDED_RATIO
from skillgauge.findings.tracks import Track
from skillgauge.findings.trials import SIZES, values
from skillgauge.findings.wording import finding_of
from skillgauge.kernel import InputError, Instruction, Mode, Target
from skillgauge.measure.follow_up import open_tracks
from skillgauge.store.fact_records import Aspect, Proof
from skillgauge.study import Result, Session, Subject
from skillgauge.study.examination import Examination


class Aim(NamedTuple):
    summary: str
    checks: Mapping[str, Sequence[str]]
    """By case, the checks that are to pass again."""
    instruction: Instruction | None = None
    size: Aspect = ""
    limits: Mapping[str, float] = {}
    """By case, what that size is to stay under."""

    def is_met(self, case: str, result: Result) -> bool | None:
        """None if the trial cannot show it. An instruction that did not apply was not followed."""
        if case not in self.checks or result.graded is None:
            return None
        if self.size:
            sizes = values([result.graded], "", self.size)
            return sizes[0] < self.limits[case] if sizes else None
        if any(c.passed is None and c.check in self.checks[case] for c in result.checks):
            return None
        return all(values([result.graded], check) == [1] for check in self.checks[case])


class Aims(NamedTuple):
    in_the_work: Sequence[Aim] = ()
    mode: Mode | None = None
    """The mode in which they were found."""
    is_passed_over: bool = False
    """Whether the skill is no longer chosen for its own prompts."""
    findings: Sequence[str] = ()
    """The summary of each open finding that a repair can be tested for."""


def aims_of(session: Session, subject: Subject, model: Target) -> Aims:
    """Raises `InputError` if every open finding is of a kind that `evolve` cannot prove mended."""
    examination = Examination(session, subject, "audit", model)
    present = Present(
        subject.snapshot.fingerprint, subject.shapes, subject.source, subject.instructions
    )
    tracks = [
        (finding_of(track, None, present).summary, track, proof)
        for track, proof in open_tracks(session, examination)
        if track.target == examination.target and not track.is_shared
    ]
    for shared in examination.standing().model_findings:
        session.warn(
            f"{subject.name}: {shared.summary}. Most skills rose alike on this model, so `evolve` "
            "does not repair that in one skill."
        )
    if not tracks:
        return Aims(_not_followed(subject, examination) if subject.has_only_tasks else ())
    in_the_work = [each for each in tracks if _is_in_the_work(each[2])]
    is_passed_over = any(proof.aspect == "too seldom" for *_, proof in tracks)
    if not (in_the_work or is_passed_over):
        raise InputError(
            f"{subject.name}: {tracks[0][0]}. `evolve` cannot prove a repair of that. Edit the "
            "skill, and `skillgauge check` shows whether it is mended."
        )
    tested = [each[0] for each in tracks if each in in_the_work or each[2].aspect == "too seldom"]
    for summary in (each[0] for each in tracks if each[0] not in tested):
        session.warn(f"{subject.name}: the repair is not tested for this finding: {summary}.")
    aims = (_aim(subject, *each) for each in in_the_work)
    return Aims(
        [aim for aim in aims if aim.checks],
        next((track.observation.setting.mode for _, track, _ in in_the_work), None),
        is_passed_over,
        tested,
    )


def _is_in_the_work(proof: Proof) -> bool:
    return proof.kind != "preference" and proof.aspect in ("", *SIZES)


def _aim(subject: Subject, summary: str, track: Track, proof: Proof) -> Aim:
    instruction = track.instruction_in(subject.instructions or ())
    if instruction and instruction.file is None:
        raise InputError(
            f"{subject.name}: {instruction.label} was lost, and its words are gone from the skill. "
            "`skillgauge check` shows how the edited skill stands."
        )
    runnable = {case.id for case in subject.positives}
    changes = [change for change in proof.changes if change.case in runnable]
    if proof.aspect in SIZES:
        limits = {each.case: MENDED_RATIO * each.before for each in changes}
        return Aim(summary, dict.fromkeys(limits, ()), size=proof.aspect, limits=limits)
    checks: dict[str, list[str]] = {}
    for change in (each for each in changes if track.is_drop(each.before, each.now)):
        checks.setdefault(change.case, []).append(change.check)
    return Aim(summary, checks, instruction)


def _not_followed(subject: Subject, examination: Examination) -> list[Aim]:
    standing = examination.standing()
    if standing.stale:
        raise InputError(
            f"{subject.name} has no check of this version on {examination.model}, so it is not "
            f"known what to repair. Run `skillgauge check --model {examination.model}` first."
        )
    by_id = {each.id: each for each in subject.instructions or ()}
    runnable = {case.id for case in subject.positives}
    return [
        Aim(f"{own.label} is not followed ({each.now})", dict.fromkeys(cases, (own.check,)), own)
        for each in standing.instructions
        if each.state == "not_followed" and (own := by_id.get(each.id))
        if (cases := [case for case in each.cases if case in runnable])
    ]


def check_name(check: str, instructions: Sequence[Instruction]) -> str:
    return next((each.label for each in instructions if each.check == check), f'"{check}"')
