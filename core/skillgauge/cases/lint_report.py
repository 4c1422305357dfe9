"""`cases lint`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.cases.instruction_lint import lint_instructions
from skillgauge.cases.lint import Level, LintFinding, StudyFlags, lint_cases
from skillgauge.cases.power import BASELINE_PERCENT, detectable_drop_pp
from skillgauge.cases.suites import Suite, outline_of, suites_under
from skillgauge.files.text import read_text
from skillgauge.kernel import (
    SKILL_FILE,
    SUITE_FOLDER,
    Block,
    Case,
    Heading,
    InputError,
    Item,
    Kernel,
    Outcome,
    Report,
    Table,
    Text,
    Tone,
    count,
)
from skillgauge.kernel.cases import TRIED
from skillgauge.stats.verdicts import MIN_JUDGED_REPEATS, MIN_REPEATS
from skillgauge.store import Store
from skillgauge.study import Rule
from skillgauge.suites.grading import Grading

_TONES: dict[Level, Tone] = {"error": "bad", "warning": "warning", "note": "muted"}
_PLACED = re.compile(r"(?P<file>.+?):(?P<line>\d+): (?P<message>.*)")


@frozen(kw_only=True)
class LintedSuite:
    name: str
    path: str
    positives: int
    negatives: int
    gradable: int
    """The positive cases that an audit can grade with the flags that were given."""
    needs_judge: int
    needs_sandbox: int = 0
    vacuous: int
    """The positive cases whose every assertion an idle answer passes."""
    detectable_drop_pp: int | None
    """The smallest drop that the gradable cases can detect; if there are none, the cases that need
    a judge."""
    findings: tuple[LintFinding, ...]


@frozen(kw_only=True)
class LintReport(Report):
    command = "cases lint"
    assets: tuple[LintedSuite, ...]
    repeats: int | None

    @property
    def outcome(self) -> Outcome:
        return "finding" if any(item.outcome == "finding" for item in self.items()) else "ok"

    def items(self) -> Iterator[Item]:
        for suite in self.assets:
            found = [str(finding) for finding in suite.findings if finding.severity != "note"]
            summary = count(len(found), "finding")
            yield Item(suite.name, "finding" if found else "ok", summary, "\n".join(found))

    def blocks(self) -> Iterator[Block]:
        levels = Counter(f.severity for suite in self.assets for f in suite.findings)
        totals = ", ".join(count(levels[level], level) for level in _TONES)
        yield Heading(f"{count(len(self.assets), 'suite')}: {totals}")
        yield Table(
            (
                "suite",
                "positive",
                "negative",
                "gradable",
                "need a judge",
                "need --sandbox",
                "vacuous",
                "can detect",
            ),
            [
                (
                    s.name,
                    *map(
                        str, (s.positives, s.negatives, s.gradable, s.needs_judge, s.needs_sandbox)
                    ),
                    Text(str(s.vacuous), "warning" if s.vacuous else "plain"),
                    _detectable(s),
                )
                for s in self.assets
            ],
        )
        design = f" with --repeats {self.repeats}" if self.repeats else ""
        yield Text(
            f"Can detect: about the smallest drop from {BASELINE_PERCENT}% that an audit{design} "
            "finds at least four times in five.",
            "muted",
        )
        is_alone = len(self.assets) == 1
        for suite in self.assets:
            if rows := list(_rows(suite, with_each_check=is_alone)):
                yield Heading(suite.name)
                yield Table(("level", "where", "case", "finding"), rows)
        weak = sum(f.code == "vacuous-check" for suite in self.assets for f in suite.findings)
        if weak and not is_alone:
            yield Text(f"{count(weak, 'vacuous check')}: lint one skill to see its own.", "muted")


def _detectable(suite: LintedSuite) -> Text:
    if suite.detectable_drop_pp is None:
        return Text("no drop", "warning")
    return Text(f"{suite.detectable_drop_pp} points{'' if suite.gradable else ', with --judge'}")


def _rows(suite: LintedSuite, *, with_each_check: bool) -> Iterator[tuple[Text, str, str, str]]:
    # The warning about the whole case says all that these would.
    vacuous = {finding.case for finding in suite.findings if finding.code == "vacuous-case"}
    for finding in suite.findings:
        if finding.code != "vacuous-check" or (with_each_check and finding.case not in vacuous):
            file = (finding.file or "").removeprefix(suite.path + "/")
            where = f"{file}:{finding.line}" if finding.line else file
            level = Text(finding.severity, _TONES[finding.severity])
            yield level, where, finding.case or "", finding.message


def lint(
    kernel: Kernel,
    store: Store | None,
    path: Path,
    repeats: int | None,
    repository: Path | None,
    given: StudyFlags,
) -> LintReport:
    if repeats is not None and not 1 <= repeats <= 1000:
        raise InputError("--repeats must be from 1 to 1,000.")
    suites = suites_under(kernel, store, path, repository)
    return LintReport(
        assets=tuple(_linted(kernel, suite, repeats, len(suites), given) for suite in suites),
        repeats=repeats,
    )


def _linted(
    kernel: Kernel, suite: Suite, repeats: int | None, family: int, given: StudyFlags
) -> LintedSuite:
    findings = [_schema_error(error) for error in suite.errors]
    findings += (
        LintFinding(severity="warning", code="unread", message=file.unread, file=str(file.path))
        for file in suite.found.files
        if file.unread
    )
    instructions, errors, stale = lint_instructions(kernel, suite.path)
    findings += (*map(_schema_error, errors), *stale)
    outline = outline_of(kernel, suite)
    # The cases of a file that could not be read may well give the coverage.
    findings += (
        finding
        for finding in lint_cases(kernel, suite.cases, _skill_text(suite), outline, given)
        if finding.code != "coverage" or not suite.errors
    )

    positives = [case for case in suite.cases if case.should_trigger]
    ready = [case for case in positives if not case.blocker and not case.draft]
    grading = Grading(kernel, suite.name)
    has_judge = given.judge

    def is_graded(case: Case, given: StudyFlags) -> bool:
        # A drafted task is checked by the drafted instructions, which are in the store.
        is_judged = case.rubric or instructions or (TRIED in case.extra and not case.assertions)
        has_check = grading.can_grade(evolve(case, instructions=instructions))
        has_check = has_check or (given.judge and bool(is_judged))
        return has_check and given.skips(case, outline) is None

    left = [case for case in ready if not is_graded(case, given)]
    gradable = len(ready) - len(left)
    judged = evolve(given, judge=True)
    needs_judge = sum(is_graded(case, judged) for case in left)
    confined = evolve(judged, sandbox=True)
    needs_sandbox = sum(is_graded(case, confined) for case in left) - needs_judge
    if positives and not (gradable or needs_judge or needs_sandbox):
        message = "no positive case is ready and has a check, so an audit says `unverified`"
        findings.append(LintFinding(severity="warning", code="no-checks", message=message))
    measured = gradable or needs_judge
    rounds = repeats or Rule().max_rounds(max(1, measured))
    least = MIN_REPEATS if gradable and not has_judge else MIN_JUDGED_REPEATS
    rule = Rule(family=family, min_repeats=least, design="fixed" if repeats else "adaptive")
    return LintedSuite(
        name=suite.name,
        path=str(suite.path),
        positives=len(positives),
        negatives=len(suite.cases) - len(positives),
        gradable=gradable,
        needs_judge=needs_judge,
        needs_sandbox=max(0, needs_sandbox),
        vacuous=sum(finding.code == "vacuous-case" for finding in findings),
        detectable_drop_pp=detectable_drop_pp(measured, rounds, rule),
        findings=tuple(sorted(findings, key=lambda f: list(_TONES).index(f.severity))),
    )


def _skill_text(suite: Suite) -> str | None:
    """The text of the suite's skill.

    A suite that was named by its file has one too, if it lies in a skill's `evals` folder.
    """
    path = suite.path.absolute()
    owners = [each.parent for each in (path, *path.parents) if each.name == SUITE_FOLDER]
    manifests = (folder / SKILL_FILE for folder in ([path] if suite.is_skill else owners))
    return next((read_text(manifest) for manifest in manifests if manifest.exists()), None)


def _schema_error(text: str) -> LintFinding:
    placed = _PLACED.fullmatch(text)
    return LintFinding(
        severity="error",
        code="schema",
        message=(placed["message"] if placed else text).removesuffix("."),
        file=placed["file"] if placed else None,
        line=int(placed["line"]) if placed else None,
    )
