"""The skills of a pull request, each with its old version and the tests that judge the edit."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.lineage import note_place, stored_cases
from skillgauge.kernel import Case, InputError, Instruction, Snapshot, Target
from skillgauge.measure.audit.gate.base_branch import BaseBranch
from skillgauge.measure.audit.gate.quick_pass import left_out
from skillgauge.measure.audit.gate.suite_changes import (
    SuiteChange,
    changes_to_cases,
    changes_to_instructions,
)
from skillgauge.measure.audit.versions import committed_version, is_edited
from skillgauge.study import Session, Subject
from skillgauge.study.standings import Standings
from skillgauge.study.subjects import with_cases
from skillgauge.suites.instructions import drafted_for, has_instruction_file, located

_BASE_UNREAD = (
    "the base branch's tests cannot be read, and an edit's own tests cannot clear it: repair the "
    "tests first, in a pull request that does not edit the skill"
)


@frozen
class Edit:
    subject: Subject
    old: Snapshot | None
    """None if the skill is new."""
    changes: tuple[SuiteChange, ...] = ()
    left_out: tuple[str, ...] = ()
    """The cases that a quick pass does without."""
    doubt: str | None = None
    """Why a result that finds nothing does not clear the edit."""


def edits_since(
    session: Session,
    subjects: Sequence[Subject],
    ref: str,
    targets: Sequence[Target],
    paths: Sequence[Path],
) -> tuple[list[Edit], tuple[SuiteChange, ...]]:
    """The edits, and the changes that no verdict covers, such as a skill gone from `paths`."""
    with tempfile.TemporaryDirectory(prefix="skillgauge-") as scratch:
        base = BaseBranch(session.context, ref, Path(scratch).resolve())
        edits = []
        for subject in subjects:
            old = committed_version(session.context, subject, ref, base.place_of(subject))
            edit = Edit(subject, old)
            if old:
                # What is drafted from the old version belongs to this skill.
                then = subject.identity._replace(
                    version=old.fingerprint, description=old.description
                )
                note_place(session.context.store, then, old.folder)
            if old and subject.source is None:  # The user trusts a suite that they name.
                edit = _with_base_suite(session, edit, old, base, targets)
            edits.append(edit)
        removed = (
            SuiteChange(skill=name, kind="skill", id=name, change="removed")
            for name in base.removed_from(paths)
        )
        return edits, (*removed, *(change for each in edits for change in each.changes))


def _with_base_suite(
    session: Session, edit: Edit, old: Snapshot, base: BaseBranch, targets: Sequence[Target]
) -> Edit:
    subject, context = edit.subject, session.context
    try:
        suite = base.suite_of(subject)
    except InputError as error:
        is_run = is_edited(subject, old)
        so = "the edit is judged by its own" if is_run else "changes to them are not listed"
        session.warn(f"{subject.name}: the base branch's tests cannot be used, so {so}. {error}")
        return evolve(edit, doubt=_BASE_UNREAD if is_run else None)
    if suite is None:
        return edit
    own = context.suites.of(subject.path, subject.name).cases
    in_file = subject.instructions or () if has_instruction_file(subject.path) else ()
    changes = (
        *changes_to_cases(subject.name, suite.cases, own),
        *changes_to_instructions(subject.name, suite.instructions or (), in_file),
    )
    instructions = suite.instructions or drafted_for(context.store, subject.identity) or in_file
    cases = _first_of_each_id([*suite.cases, *stored_cases(context.store, subject.identity)])
    subject = evolve(subject, instructions=placed(instructions, old, subject), fault=None)
    # With no test on the base branch, the pull request's own are better than none.
    return Edit(with_cases(session, subject, cases or own, targets), old, changes)


def placed(
    instructions: Sequence[Instruction], old: Snapshot, subject: Subject
) -> tuple[Instruction, ...]:
    """An instruction whose line the edit has removed keeps its old place, and is still graded."""
    now, before = located(instructions, subject.path), located(instructions, old.folder)
    return tuple(new if new.file else was for new, was in zip(now, before, strict=True))


def _first_of_each_id(cases: Sequence[Case]) -> list[Case]:
    return list({case.id: case for case in reversed(cases)}.values())[::-1]


def with_quick_pass(session: Session, edit: Edit) -> Edit:
    """A large suite keeps the cases nearest to the edit, and those of its open findings."""
    subject = edit.subject
    if edit.old is None or subject.is_partial or not is_edited(subject, edit.old):
        return edit
    standing = Standings(session.context.store).of_subject(subject)
    found = (*standing.findings, *standing.elsewhere)
    broken = {case for each in found for case in (each.case, *each.cases) if case}
    runnable = [c for c in subject.suite if c in subject.gradable or not c.should_trigger]
    out = left_out(runnable, edit.old, subject.snapshot, broken)
    names = tuple(case.id for case in subject.suite if case.id in out)
    return evolve(edit, subject=subject.without(out), left_out=names)
