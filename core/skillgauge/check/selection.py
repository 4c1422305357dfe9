"""Which skills a check is about, under `--failed` and `--against`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from skillgauge.check.scope import Scope, of_edit, of_findings
from skillgauge.findings.records import Standing
from skillgauge.kernel import Target, count
from skillgauge.measure.audit.gate.subjects import edits_since, with_quick_pass
from skillgauge.measure.audit.gate.suite_changes import SuiteChange
from skillgauge.measure.audit.versions import is_edited
from skillgauge.study import Session, Subject
from skillgauge.study.examination import Examination
from skillgauge.study.workbench import as_paths

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest


class Selection(NamedTuple):
    skills: list[tuple[Subject, Scope]]
    passed_over: str | None = None
    """What was not checked, and why."""
    suite_changes: tuple[SuiteChange, ...] = ()


def select(
    session: Session,
    request: "CheckRequest",
    subjects: Sequence[Subject],
    model: Target,
    baseline: Target | None,
) -> Selection:
    def standing(subject: Subject) -> Standing:
        return Examination(session, subject, "check", model).standing()

    def others(skills: Sequence[object], why: str) -> str | None:
        rest = len(subjects) - len(skills)
        return f"Not checked: {count(rest, 'skill')} {why}." if rest else None

    if request.failed:
        skills = [(s, of_findings(s, own)) for s in subjects if (own := standing(s)).is_finding]
        lines = [others(skills, f"with no open finding on {model}")]
        # Or else a test that was deleted would look like a fix.
        lines += (
            f"Deleted, not fixed: {subject.name}: {each.summary}."
            for subject in subjects
            if not (own := standing(subject)).is_finding
            for each in own.newly_closed
            if each.closed == "deleted"
        )
        return Selection(skills, "\n".join(filter(None, lines)) or None)
    if request.against is None:
        return Selection([(each, Scope()) for each in subjects])
    targets, paths, skills = [model, baseline or model], as_paths(request.paths), []
    edits, changes = edits_since(session, subjects, request.against, targets, paths)
    for edit in edits:
        if is_edited(edit.subject, edit.old):
            quick = edit if request.all_cases else with_quick_pass(session, edit)
            skills.append((edit.subject, of_edit(quick)))
        elif edit.old is None or standing(edit.subject).is_finding:
            skills.append((edit.subject, Scope()))
    return Selection(skills, others(skills, f"unchanged since {request.against}"), changes)
