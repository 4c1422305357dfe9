"""What is wrong or weak in a suite, found without calling a model."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, NoReturn, get_args

from attrs import evolve, frozen

from skillgauge.cases.mining.drafting import MINED
from skillgauge.cases.schema import CASE_KEYS
from skillgauge.cases.weak_checks import vacuity
from skillgauge.findings.present import REVIEWED
from skillgauge.kernel import (
    Assertion,
    Case,
    Confinement,
    DescribesKeys,
    Feature,
    Isolation,
    Kernel,
    ModelInfo,
    count,
)
from skillgauge.kernel.cases import TRIED
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.suites.gaps import Provision, gap_in
from skillgauge.suites.loading import faults, unrunnable_checks
from skillgauge.suites.needs import Outline
from skillgauge.suites.stated_needs import NEEDS, stated_needs

MIN_POSITIVES = 1
MIN_NEGATIVES = 2
_NEGATIVE_NAME = re.compile(r"(?<![a-z])(neg|negative|no[t_-]+trigger)(?![a-z])", re.IGNORECASE)

Level = Literal["error", "warning", "note"]
"""An `error` stops a case from running, a `warning` weakens a verdict, and a `note` informs."""


@frozen(kw_only=True)
class LintFinding:
    severity: Level
    code: str
    message: str
    case: str | None = None
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        return f"case {self.case!r}: {self.message}" if self.case else self.message


@frozen
class StudyFlags:
    """The flags that decide which cases a study can run."""

    judge: bool = False
    sandbox: bool = False
    tools: tuple[str, ...] = ()

    def skips(self, case: Case, outline: Outline) -> str | None:
        """Why the case would be skipped, even on a runner that can do everything."""
        reading = ("Skill", "Read", "Glob", "Grep")
        path = {"PATH": os.environ.get("PATH", os.defpath)}
        isolation = Isolation(sandbox=_AnySandbox(), environ=path, disk_bytes=0)
        given = Provision(
            info=ModelInfo(supports=get_args(Feature), tools=reading),
            isolation=isolation if self.sandbox else None,
            allowed_tools=self.tools,
            has_judge=self.judge,
            has_user_model=self.judge,
        )
        return gap_in(case, outline, [given])


class _AnySandbox:
    name = "of this machine"
    moves_paths = True

    def confine(self, confinement: Confinement) -> NoReturn:
        raise NotImplementedError("Linting runs nothing.")


def lint_cases(
    kernel: Kernel,
    cases: Sequence[Case],
    skill_text: str | None,
    outline: Outline | None = None,
    flags: StudyFlags | None = None,
) -> list[LintFinding]:
    """The findings of each case, and of the cases as one skill's suite. Drafts count."""
    unsound = list(faults(kernel, cases))
    findings = [_about(fault.case, "error", fault.code, fault.message) for fault in unsound]
    for case in cases:
        findings += _reading(kernel, case)
        findings += _needs(case, outline or Outline(), flags or StudyFlags())
        is_sound = all(fault.case is not case for fault in unsound)
        if case.should_trigger and case.assertions and is_sound:
            findings += _vacuous(kernel, case, skill_text)
    return [*findings, *_contradictions(cases), *_repeats(cases), *_coverage(cases)]


def _about(case: Case, severity: Level, code: str, message: str) -> LintFinding:
    place = re.fullmatch(r"(.*?)(?::(\d+))?", case.origin, re.DOTALL)
    file, line = place.groups() if place else (None, None)
    return LintFinding(
        severity=severity,
        code=code,
        message=message,
        case=case.id,
        file=file or None,
        line=int(line) if line else None,
    )


def _reading(kernel: Kernel, case: Case) -> Iterator[LintFinding]:
    """Where the case may not do what its author meant."""
    if case.blocker:
        yield _about(case, "error", "skipped", f"it cannot run: {case.blocker}")
    for check in unrunnable_checks(case):
        yield _about(case, "note", "ungraded-check", check)
    stated = case.extra.get(NEEDS, [])
    if not isinstance(stated, list) or len(stated) != len(list(stated_needs(case))):
        message = "some of `needs` is ignored: write a list such as [program ffmpeg, shell]"
        yield _about(case, "warning", "unknown-key", message)
    for typed, meant in unknown_keys(kernel, case):
        if meant:
            yield _about(case, "warning", "unknown-key", f"`{typed}` is ignored; is it `{meant}`?")
        else:
            message = f"`{typed}` is ignored, unless a plugin's grader reads it"
            yield _about(case, "note", "unknown-key", message)
    if case.should_trigger and _NEGATIVE_NAME.search(case.id):
        message = "it is named like a negative case, but counts as a positive one"
        yield _about(case, "note", "looks-negative", message)


def unknown_keys(kernel: Kernel, case: Case) -> list[tuple[str, str | None]]:
    """The keys of a case that nothing reads, each with the key that it is close to, if any."""
    typos = list(_typos(case.extra, [*CASE_KEYS, TRIED, REVIEWED, MINED, PROVENANCE]))
    typos = [(key, meant) for key, meant in typos if meant or not _is_read(kernel, case, key)]
    return [*typos, *unknown_options(kernel, case.assertions)]


def unknown_options(
    kernel: Kernel, assertions: Iterable[Assertion]
) -> Iterator[tuple[str, str | None]]:
    for assertion in assertions:
        if isinstance(kind := kernel.assertion_types.get(assertion.type), DescribesKeys):
            yield from _typos(assertion.options, [*kind.keys, "weight"])


def _is_read(kernel: Kernel, case: Case, key: str) -> bool:
    without = evolve(case, extra={name: case.extra[name] for name in case.extra if name != key})
    return any(each.applies(case) != each.applies(without) for each in kernel.graders.values())


def _needs(case: Case, outline: Outline, flags: StudyFlags) -> Iterator[LintFinding]:
    gaps = (each.skips(case, outline) for each in (flags, evolve(flags, judge=True)))
    for gap in dict.fromkeys(filter(None, gaps)):
        yield _about(case, "note", "needs", f"a study skips it, since {gap}")


def _typos(typed: Iterable[str], known: Iterable[str]) -> Iterator[tuple[str, str | None]]:
    known = list(known)
    for key in typed:
        if key not in known:
            yield key, next(iter(get_close_matches(key, known, 1, 0.8)), None)


def _vacuous(kernel: Kernel, case: Case, skill_text: str | None) -> Iterator[LintFinding]:
    found = vacuity(kernel, case, skill_text)
    if found.whole_case:
        message = f"every assertion passes on {' and on '.join(found.whole_case)}"
        yield _about(case, "warning", "vacuous-case", message)
    for assertion, answers in found.checks:
        message = f"{assertion} passes on {' and on '.join(answers)}"
        yield _about(case, "note", "vacuous-check", message)


def _contradictions(cases: Sequence[Case]) -> Iterator[LintFinding]:
    positives = {
        (c.prompt.strip(), c.files, c.setup, c.skill): c for c in cases if c.should_trigger
    }
    for case in cases:
        twin = positives.get((case.prompt.strip(), case.files, case.setup, case.skill))
        if twin and not case.should_trigger:
            message = f"the positive case {twin.id!r} has the same prompt, so one must fail"
            yield _about(case, "warning", "contradiction", message)


def _repeats(cases: Sequence[Case]) -> Iterator[LintFinding]:
    first: dict[object, Case] = {}
    for case in cases:
        words = " ".join(case.prompt.casefold().split())
        task = (words, case.turns, case.files, case.setup, case.should_trigger)
        if (twin := first.setdefault(task, case)) is not case and not case.blocker:
            message = f"it has the prompt of {twin.id!r}, so a verdict counts that task twice"
            yield _about(case, "note", "repeated-prompt", message)


def _coverage(cases: Sequence[Case]) -> Iterator[LintFinding]:
    if cases and all(case.standalone for case in cases):
        return  # There is no skill to trigger.
    positives = sum(case.should_trigger for case in cases)
    for kind, has, needs, blind_to in (
        ("positive", positives, MIN_POSITIVES, "a drop"),
        ("negative", len(cases) - positives, MIN_NEGATIVES, "a skill that triggers too readily"),
    ):
        if has < needs:
            message = f"{count(has, f'{kind} case')}; it takes at least {needs} to show {blind_to}"
            yield LintFinding(severity="warning", code="coverage", message=message)
