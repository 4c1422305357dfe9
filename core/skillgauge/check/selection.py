"""Which skills a check is about, under `--failed` and `--against`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from skillgauge.check.scope import Scope, of_edit, of_findings
from skillgauge.findings.records import Standing
from skillgauge.kernel import InputError, Target, count
from skillgauge.measure.audit.gate.subjects import edits_since, with_quick_pass
from skillgauge.measure.audit.gate.suite_changes import SuiteChange
from skillgauge.measure.audit.versions import is_edited
from skillgauge.measure.follow_up import open_tracks
from skillgauge.store import Store
from skillgauge.study import Session, Subject
from skillgauge.study.examination import Examination
from skillgauge.study.standings import Standings
from skillgauge.study.verdicts import listed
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
    if request.failed:
        return _with_findings(session, subjects, model)
    if request.against is None:
        return Selection([(each, Scope()) for each in subjects])
    targets, paths, skills = [model, baseline or model], as_paths(request.paths), []
    edits, changes = edits_since(session, subjects, request.against, targets, paths)
    for edit in edits:
        examination = Examination(session, edit.subject, "check", model)
        if is_edited(edit.subject, edit.old):
            quick = edit if request.all_cases else with_quick_pass(session, edit)
            skills.append((edit.subject, of_edit(quick)))
        elif edit.old is None or examination.standing().is_finding:
            skills.append((edit.subject, Scope()))
    unchanged = _not_checked(len(subjects) - len(skills), f"unchanged since {request.against}")
    return Selection(skills, unchanged, changes)


def _with_findings(session: Session, subjects: Sequence[Subject], model: Target) -> Selection:
    skills: list[tuple[Subject, Scope]] = []
    notes: list[str] = []
    elsewhere: list[str] = []
    named = session.options.case_ids
    for subject in subjects:
        examination = Examination(session, subject, "check", model)
        if not has_failed(session.context.store, subject, standing := examination.standing()):
            notes += _notes_on(subject, standing)
            continue
        tracks = open_tracks(session, examination)
        own = [(track, proof) for track, proof in tracks if track.target == examination.target]
        scope = of_findings(subject, own)
        if not named or scope.narrowed(subject).suite:
            skills.append((subject, scope))
        else:
            elsewhere += (change.case for _, proof in own for change in proof.changes)
    if elsewhere and not skills:
        cases = listed([*dict.fromkeys(elsewhere)])
        raise InputError(
            f"No open finding is about {listed(named)}. Leave out --failed to run it anyway, or "
            f"leave out --case to run the cases of the findings: {cases}."
        )
    where = f"in {listed(named)}" if elsewhere else f"on {model}"
    rest = _not_checked(len(subjects) - len(skills), f"with no open finding {where}")
    return Selection(skills, "\n".join(filter(None, (*notes, rest))) or None)


def has_failed(store: Store, subject: Subject, standing: Standing) -> bool:
    """A `failing` skill has no finding that would outlast an edit, so its last check counts."""
    last = standing.last_check
    if standing.stale == "edited" and last and last.target == standing.target:
        then = Standings(store).when_left(subject.identity, last.version, last.target)
        return standing.is_finding or (then.verdict == "failing" and not then.findings)
    return standing.is_finding


def _notes_on(subject: Subject, standing: Standing) -> Iterator[str]:
    """Why a skill that had a finding is not run."""
    for target in dict.fromkeys(each.target for each in standing.elsewhere):
        yield f"{subject.name} has an open finding on {target}. To test it, name that with --model."
    for each in standing.newly_closed:
        if each.closed == "deleted":  # Or else a test that was deleted would look like a fix.
            yield f"Deleted, not fixed: {subject.name}: {each.summary}."
        elif each.closed == "fixed" and each.closed_at is None:
            yield f"Fixed, since {each.closed_note}: {subject.name}: {each.summary}."


def _not_checked(skills: int, why: str) -> str | None:
    return f"Not checked: {count(skills, 'skill')} {why}." if skills else None
