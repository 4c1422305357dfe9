"""`cases list` and `grade`: looking at a suite without calling a model."""

from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from skillgauge.cases.suites import Suite, suites_under
from skillgauge.kernel import (
    Block,
    Case,
    InputError,
    Kernel,
    Outcome,
    Report,
    Score,
    Table,
    Text,
    Trace,
    Ungraded,
    count,
)
from skillgauge.store import Store
from skillgauge.suites.grading import Grading
from skillgauge.suites.loading import (
    faults,
    require_sound,
    unrunnable_checks,
    unrunnable_warnings,
)
from skillgauge.suites.search import Suites


@frozen(kw_only=True)
class ListedCase:
    id: str
    prompt: str
    should_trigger: bool
    asset: str | None
    assertions: int
    rubric: int
    unrunnable: tuple[str, ...]
    gradable: bool
    """Whether the case can be graded without a judge."""
    draft: bool
    skipped: str | None


@frozen(kw_only=True)
class CaseListReport(Report):
    command = "cases list"
    cases: tuple[ListedCase, ...]

    def blocks(self) -> Iterator[Block]:
        negatives = sum(not case.should_trigger for case in self.cases)
        yield Text(f"{count(len(self.cases), 'case')}, {negatives} of them negative.")
        several = len({case.asset for case in self.cases}) > 1
        rows = [
            (
                f"{case.asset}/{case.id}" if several and case.asset else case.id,
                ("positive" if case.should_trigger else "negative")
                + (", draft" if case.draft else "")
                + (", skipped" if case.skipped else ""),
                _checks(case),
                _opening(case.prompt),
            )
            for case in self.cases
        ]
        yield Table(("case", "kind", "checks", "prompt"), rows)


def _opening(prompt: str, width: int = 60) -> str:
    line = " ".join(prompt.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def _checks(case: ListedCase) -> Text:
    parts = [count(case.assertions, "assertion")] if case.assertions else []
    parts += [f"{case.rubric} for a judge"] if case.rubric else []
    if not case.should_trigger:
        parts = ["not triggered"]
    elif not parts:
        parts = ["by a plugin" if case.gradable else "triggered"]
    parts += [f"{len(case.unrunnable)} ungraded"] if case.unrunnable else []
    return Text(", ".join(parts), "warning" if case.unrunnable else "plain")


def list_cases(kernel: Kernel, store: Store | None, path: Path) -> CaseListReport:
    suites = suites_under(kernel, store, path)
    if len(suites) == 1 and suites[0].errors:
        raise InputError("\n".join(suites[0].errors))
    grading = Grading(kernel, "")
    listed = (
        ListedCase(
            id=case.id,
            prompt=case.prompt,
            should_trigger=case.should_trigger,
            asset=suite.name if suite.is_skill else None,
            assertions=len(case.assertions) if case.should_trigger else 0,
            rubric=len(case.rubric),
            unrunnable=tuple(unrunnable_checks(case)),
            gradable=grading.can_grade(case) and not case.blocker,
            draft=case.draft,
            skipped=case.blocker,
        )
        for suite in suites
        for case in suite.cases
    )
    warnings = (warning for suite in suites for warning in _warnings(kernel, suite))
    return CaseListReport(cases=tuple(listed), warnings=tuple(dict.fromkeys(warnings)))


def _warnings(kernel: Kernel, suite: Suite) -> Iterator[str]:
    yield from suite.errors
    yield from map(str, faults(kernel, suite.cases))
    yield from suite.found.unread
    skipped: dict[str, list[Case]] = {}
    for case in suite.cases:
        if case.blocker:
            skipped.setdefault(case.blocker, []).append(case)
    for reason, (first, *others) in skipped.items():
        which = f"and {count(len(others), 'other')} are" if others else "is"
        yield f"{first.origin}: case {first.id!r} {which} skipped: {reason}."
    yield from (f"{suite.name}: {warning}" for warning in unrunnable_warnings(suite.cases))
    if suite.location and not (suite.cases or suite.errors):
        yield f"{suite.name} has no cases. `skillgauge cases generate` drafts some."


@frozen(kw_only=True)
class GradeReport(Report):
    command = "grade"
    case: str
    passed: bool | None
    score: float | None
    scores: tuple[Score, ...]
    ungraded: tuple[Ungraded, ...]
    ungraded_criteria: int

    @property
    def outcome(self) -> Outcome:
        return "unmeasured" if self.passed is None else "ok" if self.passed else "finding"

    def blocks(self) -> Iterator[Block]:
        score = "" if self.score is None else f", weighted score {self.score:.2f}"
        if self.passed is None:
            yield Text(f"{self.case}: ungraded", "warning")
        elif self.passed:
            yield Text(f"{self.case}: passed{score}", "good")
        else:
            yield Text(f"{self.case}: failed{score}", "bad")
        rows = [
            (Text("pass", "good") if s.passed else Text("fail", "bad"), s.dimension, s.detail)
            for s in self.scores
        ]
        rows += [(Text("ungraded", "warning"), u.dimension, u.reason) for u in self.ungraded]
        yield Table(("result", "check", "detail"), rows)
        if self.ungraded_criteria:
            yield Text(f"Criteria left ungraded: {self.ungraded_criteria}.", "muted")


def case_in(kernel: Kernel, suite: Path, case_id: str) -> Case:
    cases = Suites(kernel).cases_at(suite)
    require_sound(kernel, cases)
    case = next((case for case in cases if case.id == case_id), None)
    if case is None:
        known = ", ".join(case.id for case in cases)
        raise InputError(f"{suite} has no case {case_id!r}. Its cases are: {known}.")
    return case


async def grade_response(grading: Grading, case: Case, response: str) -> GradeReport:
    grade = await grading.grade(case, Trace(output=response, model=""))
    unjudged = case.rubric if case.should_trigger and not grading.questions(case) else ()
    return GradeReport(
        case=case.id,
        passed=grade.passed,
        score=grade.score,
        scores=grade.scores,
        ungraded=grade.ungraded,
        ungraded_criteria=len(unjudged) + len(unrunnable_checks(case)),
        warnings=(
            *unrunnable_warnings([case]),
            *(["Prose criteria need --judge."] if unjudged else []),
        ),
    )
