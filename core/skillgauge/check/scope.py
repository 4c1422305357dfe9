"""What a check asks of one skill: everything, its open findings, or what a pull request edits."""

from collections.abc import Sequence

from attrs import evolve, frozen

from skillgauge.findings.tracks import Track
from skillgauge.kernel import Snapshot, Target
from skillgauge.measure.audit.gate.subjects import Edit, placed
from skillgauge.store.fact_records import Proof
from skillgauge.study import Session, Subject, with_cases


@frozen
class Scope:
    """It outlasts the drafting, which reads the skill's cases and instructions again."""

    without: frozenset[str] = frozenset()
    """The ids of the cases that are not run."""
    is_partial: bool = False
    """Whether the result says nothing of the skill as a whole."""
    old: Snapshot | None = None
    """The base branch's version, from which any draft is made."""
    doubt: str | None = None
    """Why a result that finds nothing does not clear the edit."""
    only_findings: bool = False

    def to_read(self, subject: Subject) -> Subject:
        """Under its present name, which is where its drafts are looked for."""
        return (
            evolve(subject, snapshot=evolve(self.old, name=subject.name)) if self.old else subject
        )

    def after_drafting(
        self, session: Session, subject: Subject, drafted: Subject, targets: list[Target]
    ) -> Subject:
        if self.old:
            # The base branch's tests stand, and the drafts are added to them.
            own = {each.id: each for each in drafted.instructions or ()}
            own |= {each.id: each for each in subject.instructions or ()}
            cases = {c.id: c for c in (*(drafted.written or ()), *(subject.written or ()))}
            subject = evolve(subject, instructions=placed([*own.values()], self.old, subject))
            drafted = with_cases(session, subject, [*cases.values()], targets)
        return self.narrowed(drafted)

    def narrowed(self, subject: Subject) -> Subject:
        rest = subject.without(self.without)
        return evolve(rest, is_partial=True) if self.is_partial else rest


def of_edit(edit: Edit) -> Scope:
    return Scope(frozenset(edit.left_out), old=edit.old, doubt=edit.doubt)


def of_findings(subject: Subject, findings: Sequence[tuple[Track, Proof]]) -> Scope:
    """A `failing` skill, or a finding of the whole skill such as more tokens, takes every case."""
    are_of_cases = all(proof.is_of_one_check or proof.kind == "choice" for _, proof in findings)
    if not (findings and are_of_cases):
        return Scope(only_findings=True)
    asked = {change.case for _, proof in findings for change in proof.changes}
    others = frozenset(case.id for case in subject.suite if case.id not in asked)
    is_of_choice = all(track.observation.setting.choice_only for track, _ in findings)
    return Scope(others, is_partial=bool(others) or is_of_choice, only_findings=True)
