"""What a check asks of one skill: everything, its open findings, or what a pull request edits."""

from attrs import evolve, frozen

from skillgauge.findings.records import Standing
from skillgauge.kernel import Snapshot, Target
from skillgauge.measure.audit.gate.subjects import Edit, placed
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

    def to_read(self, subject: Subject) -> Subject:
        return evolve(subject, snapshot=self.old) if self.old else subject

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
    return Scope(frozenset(edit.left_out), old=edit.old)


def of_findings(subject: Subject, standing: Standing) -> Scope:
    """A finding of the whole skill, such as a rise in tokens, is asked on every case."""
    findings = (*standing.findings, *standing.model_findings)
    if not all(each.case or each.instruction for each in findings):
        return Scope()
    asked = {case for each in findings for case in (each.case, *each.cases)}
    others = frozenset(case.id for case in subject.suite if case.id not in asked)
    return Scope(others, is_partial=bool(others))
