"""`cases generate`: draft cases and instructions for a skill."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from skillgauge.cases.drafting.answers import task_of
from skillgauge.cases.drafting.drafter import MOST_TASKS, Drafter, Order
from skillgauge.cases.drafting.reading import SkillReading
from skillgauge.cases.drafts import new_drafts, write_drafts
from skillgauge.cases.lint import MIN_NEGATIVES, LintFinding, lint_cases
from skillgauge.kernel import (
    SKILL_FILE,
    SUITE_FOLDER,
    Assertion,
    Block,
    Case,
    Heading,
    InputError,
    Instruction,
    NoAnswerError,
    Outcome,
    Table,
    Target,
    Text,
    count,
)
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.repair.skill_text import Definition, definition_of
from skillgauge.repair.task_checks import TaskChecks
from skillgauge.study import PlannedArm, Session, StudyReport, Subject, conduct, load_subjects
from skillgauge.study.asset_paths import find_skills
from skillgauge.study.model_questions import NoRoomError
from skillgauge.study.workbench import as_texts
from skillgauge.suites.instructions import located
from skillgauge.suites.quotes import skill_texts

if TYPE_CHECKING:
    from skillgauge.repair.commands import GenerateCasesRequest

PROPOSED = 6
"""The number of tasks to propose: enough for `evolve` to hold some out."""
MAX_PROPOSED = 50
NEAR_MISSES = 3


@frozen(kw_only=True)
class DraftCase:
    id: str
    prompt: str
    should_trigger: bool
    assertions: tuple[Assertion, ...]
    rubric: tuple[str, ...] = ()


@frozen(kw_only=True)
class GeneratedAsset:
    name: str
    file: str | None
    """None if there was nothing new to write."""
    cases: tuple[DraftCase, ...]
    instructions: tuple[Instruction, ...] = ()
    """The instructions that were drafted now. They are in the store."""
    findings: tuple[LintFinding, ...]
    unanswered: int


@frozen(kw_only=True)
class GenerateReport(StudyReport):
    command = "cases generate"
    model: str
    assets: tuple[GeneratedAsset, ...] = ()

    @property
    def outcome(self) -> Outcome:
        return "unmeasured" if any(asset.unanswered for asset in self.assets) else "ok"

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        for asset in self.assets:
            yield Heading(f"{asset.name}: {count(len(asset.cases), 'draft case')} written")
            if asset.file:
                yield Text(asset.file, "muted")
            yield Table(
                ("case", "checks", "prompt"),
                [
                    (
                        c.id,
                        str(len(c.assertions) + len(c.rubric)) if c.should_trigger else "negative",
                        c.prompt[:200],
                    )
                    for c in asset.cases
                ],
            )
            if asset.instructions:
                yield Text(f"{count(len(asset.instructions), 'instruction')} drafted:")
                yield Table(("instruction", "from"), [(i.id, i.label) for i in asset.instructions])
            for finding in asset.findings:
                if finding.severity != "note":
                    yield Text(f"Lint: {finding}.", "warning")
        if any(asset.cases for asset in self.assets):
            yield Text("A model wrote these. Read them, then run `skillgauge cases approve`.")
        if any(asset.instructions for asset in self.assets):
            yield Text("An instruction checks every case once you approve it: `skillgauge review`.")
        yield from self.spend()


async def generate(
    session: Session, request: "GenerateCasesRequest", model: Target
) -> GenerateReport:
    prompts, sections = as_texts(request.prompts), as_texts(request.sections)
    proposals = request.count
    if proposals is not None and not 1 <= proposals <= MAX_PROPOSED:
        raise InputError(f"--count must be from 1 to {MAX_PROPOSED}: {proposals}.")
    if not all(prompt.strip() for prompt in prompts):
        raise InputError("A --prompt is empty. Give a task, or leave it out to have some proposed.")
    skills = find_skills(session.context, [Path(request.path)])
    if prompts and len(skills) > 1:
        raise InputError(
            f"--prompt needs one skill, but {len(skills)} were found. Name its folder."
        )
    proposals = proposals or (min(MAX_PROPOSED, max(3, len(sections))) if sections else None)
    with session.muted():  # Its warnings are about trials, and none is run.
        subjects = load_subjects(session, [skill.location.folder for skill in skills], None)
    studies = [
        _Generation(session, model, s, prompts, proposals, request.shell, sections)
        for s in subjects
    ]
    assets, fields = await conduct(session, studies)
    return GenerateReport(model=str(model), assets=assets, **fields)


def _only(definition: Definition, headings: Sequence[str], skill: str) -> Definition:
    known = {section.titles[-1] for section in definition.sections}
    if unknown := [heading for heading in headings if heading not in known]:
        raise InputError(f"{skill} has no section {unknown[0]!r}. Give a heading without its #.")
    others = [section for section in definition.sections if section.titles[-1] not in headings]
    return Definition(definition.without(others))


class _Generation:
    def __init__(
        self,
        session: Session,
        model: Target,
        subject: Subject,
        prompts: Sequence[str],
        proposals: int | None,
        shell: bool,
        sections: Sequence[str],
    ) -> None:
        self._session, self._subject = session, subject
        texts = skill_texts(subject.snapshot.folder)
        self._definition = definition_of(subject)
        if sections:
            texts = {SKILL_FILE: _only(self._definition, sections, subject.name).text}
        whole = Definition("\n".join(texts.values()))
        own_checks = TaskChecks(session.context.kernel, whole, shell, self._drop)
        self._drafter = Drafter(
            session, subject, model, shell=shell, own_checks=own_checks, texts=texts
        )
        # A part of a skill gives tasks, and none of its instructions.
        self._reading = None if sections else SkillReading(self._drafter)
        self._suite = list(subject.written or ())
        # Drafts change nothing that is asked, so a rerun is answered by the store. Cases from
        # history are left out too: their text must not end up in the skill's folder.
        self._approved = [c for c in self._suite if not c.draft and PROVENANCE not in c.extra]
        self._tasks = [task_of(prompt) for prompt in dict.fromkeys(prompts)]
        self._tasks += () if prompts or sections else self._unchecked()
        self._proposals = proposals or (0 if self._tasks else PROPOSED)
        self._refusal: NoRoomError | None = None

    async def plan(self) -> list[PlannedArm]:
        reading = self._reading
        orders = list(self._orders([]))
        orders += [reading.edit_order()] if reading and reading.is_edited else []
        try:
            return [row for order in orders for row in self._drafter.plan(order)]
        except NoRoomError as error:
            self._refusal = error
            return []

    async def measure(self) -> GeneratedAsset:
        cases: list[Case] = []
        before = self._reading.instructions if self._reading else []
        unanswered = 0
        try:
            await self._draft(cases)
        except NoAnswerError as error:
            unanswered = 1
            self._warn(f"drafting stopped: {error}")
        for name, reason in self._drafter.dropped:
            self._drop(name, reason)
        now = self._reading.instructions if self._reading else []
        # Without a check of its own, a task is worth having only if instructions grade it.
        cases = [c for c in cases if c.assertions or c.rubric or now or not c.should_trigger]
        cases = cases if any(case.should_trigger for case in cases) else []
        drafts, file = new_drafts(cases, self._suite), None
        if drafts:
            file = write_drafts(self._subject.path / SUITE_FOLDER, "generated", drafts)
        elif cases:
            self._warn("its suite already has these cases; --fresh asks for others")
        elif not unanswered:
            self._warn("no case was drafted, so it may be too vague: say what a good answer holds")
        kernel, ids = self._session.context.kernel, {None, *(case.id for case in drafts)}
        findings = lint_cases(kernel, [*self._suite, *drafts], self._definition.text)
        return GeneratedAsset(
            name=self._subject.name,
            file=str(file) if file else None,
            cases=tuple(
                DraftCase(
                    id=c.id,
                    prompt=c.prompt,
                    should_trigger=c.should_trigger,
                    assertions=c.assertions,
                    rubric=c.rubric,
                )
                for c in drafts
            ),
            instructions=located((each for each in now if each not in before), self._subject.path),
            findings=tuple(finding for finding in findings if drafts and finding.case in ids),
            unanswered=unanswered,
        )

    async def _draft(self, cases: list[Case]) -> None:
        """Add to `cases`, which keeps what was drafted before an error."""
        if self._refusal:
            raise NoAnswerError(str(self._refusal))
        reading = self._reading
        if reading and reading.is_edited:
            await reading.read_edit()
        for order in self._orders(cases):
            if reading is None:
                cases += (await self._drafter.ask(order)).cases
                continue
            cases += await reading.draft(order)
            with self._session.context.store.transaction():
                reading.save()

    def _orders(self, drafted: Sequence[Case]) -> Iterator[Order]:
        """One for each answer. The later ones know of the cases that were `drafted` meanwhile.

        The first always asks for the instructions too, so that a rerun asks the same.
        """
        for place, order in enumerate(self._batches(drafted)):
            yield order._replace(read=self._drafter.texts if self._reading and not place else None)

    def _batches(self, drafted: Sequence[Case]) -> Iterator[Order]:
        for start in range(0, len(self._tasks), MOST_TASKS):
            yield Order(given=self._tasks[start : start + MOST_TASKS])
        negatives = sum(not case.should_trigger for case in self._approved)
        for start in range(0, self._proposals, MOST_TASKS):
            yield Order(
                tasks=min(MOST_TASKS, self._proposals - start),
                near_misses=0 if start or negatives >= MIN_NEGATIVES else NEAR_MISSES,
                known=[*self._approved, *drafted],
            )

    def _unchecked(self) -> Iterator[Case]:
        """The user's own tasks that have no assertion yet."""
        checked = {case.prompt for case in self._approved if case.assertions}
        for case in self._approved:
            if not case.should_trigger or case.blocker or case.prompt in checked:
                continue
            try:
                for file in case.files:
                    file.content.decode()
            except UnicodeDecodeError:
                self._warn(f"case {case.id!r} is left out: a draft cannot hold its binary fixture")
                continue
            task = Case(id=f"{case.id}-checks", prompt=case.prompt, files=case.files)
            yield evolve(task, max_tokens=case.max_tokens, setup=case.setup, turns=case.turns)

    def _drop(self, name: str, reason: str) -> None:
        self._warn(f"{name!r}: {reason}")

    def _warn(self, message: str) -> None:
        warning = f"{self._subject.name}: {message.removesuffix('.')}."
        if warning not in self._session.warnings:
            self._session.warn(warning)
