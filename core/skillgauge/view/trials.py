"""One skill's trials, ready to be shown whole."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from skillgauge.discovery.lineage import Identity
from skillgauge.files import documents
from skillgauge.findings.present import shown
from skillgauge.findings.trials import graded
from skillgauge.kernel import Case, File, Instruction, Message, Trace
from skillgauge.measure.show import messages_of
from skillgauge.replay.grading import stored_grading
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.store.fact_records import CaseTrials, Fact, Observation, TrialFact
from skillgauge.store.inputs import case_inputs
from skillgauge.store.trial_headers import Header
from skillgauge.study import Stored
from skillgauge.study.standings import Standings
from skillgauge.suites.check_texts import check_label
from skillgauge.suites.trace_grades import CheckResult, TraceGrade
from skillgauge.view.grids import overruled
from skillgauge.view.parting import clipped

IMAGES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
}
_MOST_FILES = 50


class ShownFile(NamedTuple):
    path: str
    is_image: bool
    text: str


class ShownCheck(NamedTuple):
    check: str
    label: str
    passed: bool | None
    detail: str
    step: int | None
    is_judged: bool
    is_overruled: bool


class OpenTrial(NamedTuple):
    header: Header
    case: str
    messages: Sequence[Message]
    passed: bool | None = None
    checks: Sequence[ShownCheck] = ()
    files: Sequence[ShownFile] = ()
    trace: Trace | None = None
    tokens: int | None = None

    def result(self, check: str) -> ShownCheck | None:
        """That check. For the whole case, or a trial with no answer, the first that fails."""
        own = next((each for each in self.checks if each.check == check), None)
        return own or next((each for each in self.checks if each.passed is False), None)

    @property
    def tool_errors(self) -> list[Message]:
        return [each for each in self.messages if each.failed]


class Use(NamedTuple):
    """A trial as a study used it."""

    fact: Fact
    observation: Observation
    case: str
    trials: CaseTrials
    trial: TrialFact


class SkillTrials:
    def __init__(self, stored: Stored, skill: Identity) -> None:
        self._stored, self._store = stored, stored.context.store
        self._lineage = Standings(self._store).lineage(skill)
        self.facts = Standings(self._store).facts(skill)
        self.grades = self._store.rulings.all()

    @cached_property
    def instructions(self) -> list[Instruction]:
        """Every instruction that was graded, in its newest wording first."""
        return [each for fact in reversed(self.facts) for each in fact.instructions]

    def label(self, check: str) -> str:
        return check_label(check, self.instructions)

    def uses(self, trial: int) -> Iterator[Use]:
        """The studies that graded the trial, oldest first."""
        return (
            Use(fact, seen, name, case, each)
            for fact in self.facts
            for seen in fact.observations
            if not seen.setting.pairwise
            for side in seen.sides
            for name, case in side.cases.items()
            for each in case.trials
            if each.id == trial
        )

    def errors(self) -> list[Header]:
        """The trials that ended in an error, newest first."""
        return self._store.trial_headers.errors(self._lineage.names, self._lineage.versions)

    def header(self, trial: int) -> Header | None:
        """None if the trial is gone, or is another skill's."""
        header = self._store.trial_headers.get(trial)
        is_own = header and header.asset in self._lineage.names
        if header and is_own and header.version not in self._lineage.foreign_versions:
            return header
        return header if next(self.uses(trial), None) else None

    def case_of(self, header: Header) -> Case | None:
        return self._cases.get(header.input)

    def open(self, trial: int, fact: Fact | None = None) -> OpenTrial | None:
        """The trial with the results that `fact` has for it, or else the last study."""
        if (header := self.header(trial)) is None:
            return None
        uses = list(self.uses(trial))
        use = next((each for each in uses if each.fact is fact), uses[-1] if uses else None)
        suite = self._store.facts.kept_cases(use.fact.suite) if use else ()
        same = (c for c in suite if use and c.id == use.case)
        case = next(same, None) if use and _has_input(suite, use) else None
        if (case := case or self.case_of(header)) is None and use is None:
            return None  # It is a question to a judge, or its case was forgotten.
        name = use.case if use else case.id if case else ""
        if header.error:
            return OpenTrial(header, name, self._stored.messages_before_error(trial))
        trace, grade = self._stored.trace(trial), TraceGrade((), ())
        if case:
            judges = use.fact.judges if use else None
            is_choice = use.observation.setting.choice_only if use else header.choice_only
            grading = stored_grading(self._stored.context, header.asset, is_choice, judges)
            grade = asyncio.run(grading.grade(case, trace, trial))
        people, files = self.grades.get(trial, {}), trace.files or ()
        own = graded(use.trials, use.trial, people) if use else None
        return OpenTrial(
            header=header,
            case=name,
            messages=messages_of(case.prompt if case else "", trace),
            passed=own.passed if own else grade.passed if grade.complete else None,
            checks=list(self._checks(use, grade, people, case)),
            files=[_file(each, is_read=at < _MOST_FILES) for at, each in enumerate(files)],
            trace=trace,
            tokens=own.tokens if own else None,
        )

    def _checks(
        self, use: Use | None, grade: TraceGrade, people: Mapping[str, bool], case: Case | None
    ) -> Iterator[ShownCheck]:
        """The results are the fact's, as the findings' are. Grading again only adds the reasons."""
        results = {each.check: each for each in grade.checks}
        if use and not use.trial.fails_all:
            for check, met in graded(use.trials, use.trial, people).checks.items():
                if check not in results or results[check].passed != met:
                    results[check] = CheckResult(check, met, 1.0, "")
        judged = {each.dimension for each in grade.scores if each.votes}
        judged |= {each.dimension for each in grade.ungraded if each.votes}
        changed = overruled(use.trials, use.trial, people) if use else ()
        instructions = [*self.instructions, *(case.instructions if case else ())]
        for check, passed, _, detail, step in results.values():
            is_judged = use is not None and (check in judged or check in people)
            label = check_label(check, instructions)
            if check != WHOLE_CASE:
                yield ShownCheck(check, label, passed, detail, step, is_judged, check in changed)

    @cached_property
    def _cases(self) -> dict[str, Case]:
        """By its input, each case that a study has used, in its newest form."""
        studies = (each for name in self._lineage.names for each in self._stored.studies(name))
        digests = [*(f.suite for f in reversed(self.facts)), *(each.suite for each in studies)]
        found: dict[str, Case] = {}
        for suite in map(self._store.facts.kept_cases, dict.fromkeys(digests)):
            inputs = case_inputs(suite)
            found = {inputs[case.id]: case for case in suite} | found
        return found


def _has_input(suite: Sequence[Case], use: Use) -> bool:
    """An edited case is asked again in its earlier wording, which the fact's suite lacks."""
    return shown(case_inputs(suite).get(use.case, "")) == use.trials.input


def image_type(path: str) -> str | None:
    return IMAGES.get(path.rpartition(".")[2].lower())


def _file(file: File, *, is_read: bool) -> ShownFile:
    if not is_read or image_type(file.path):
        return ShownFile(file.path, is_read, "")
    try:
        return ShownFile(file.path, False, clipped(documents.text_of(file)))
    except (documents.FakeDocument, documents.Unreadable) as error:
        return ShownFile(file.path, False, f"(not shown: {error})")
