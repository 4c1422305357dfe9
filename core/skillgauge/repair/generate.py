"""`cases generate`: draft cases for a skill, written by the verifier."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from skillgauge.cases.drafts import new_drafts, write_drafts
from skillgauge.cases.lint import MIN_NEGATIVES, LintFinding, lint_cases
from skillgauge.discovery.assets import Asset
from skillgauge.files.text import read_text
from skillgauge.kernel import (
    SUITE_FOLDER,
    Assertion,
    Block,
    Case,
    Heading,
    InputError,
    NoAnswerError,
    Outcome,
    Table,
    Target,
    Text,
    count,
)
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.repair.concurrent_questions import together
from skillgauge.repair.drafting import Abilities, Drafter, task_of
from skillgauge.repair.skill_text import Definition
from skillgauge.repair.verifier import Verifier
from skillgauge.study import PlannedArm, Session, StudyReport, conduct
from skillgauge.study.asset_paths import find_skills
from skillgauge.study.model_questions import Channel
from skillgauge.study.subjects import suite_of
from skillgauge.study.workbench import as_texts

if TYPE_CHECKING:
    from skillgauge.repair.commands import GenerateCasesRequest

PROPOSED = 6
"""The number of tasks to propose: enough for `evolve` to hold some out."""
MAX_PROPOSED = 50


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
            for finding in asset.findings:
                if finding.severity != "note":
                    yield Text(f"Lint: {finding}.", "warning")
        if any(asset.cases for asset in self.assets):
            yield Text("A model wrote these. Read them, then run `skillgauge cases approve`.")
        yield from self.spend()


async def generate(session: Session, request: "GenerateCasesRequest") -> GenerateReport:
    model = session.target(request.model)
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
    studies = [
        _Generation(session, model, s, prompts, proposals, request.shell, sections) for s in skills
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
        skill: Asset,
        prompts: Sequence[str],
        proposals: int | None,
        shell: bool,
        sections: Sequence[str],
    ) -> None:
        self._session = session
        self._skill = skill
        self._definition = Definition(read_text(skill.location.manifest))
        self._verifier = Verifier(Channel(session, model, skill.name, "verifier"))
        shown = _only(self._definition, sections, skill.name) if sections else self._definition
        self._drafter = Drafter(self._verifier, shown, Abilities(shell), self._drop)
        self._suite = suite_of(session.context, skill)
        # Drafts change nothing that is asked, so a rerun is answered by the store. Cases from
        # history are left out too: their text must not end up in the skill's folder.
        self._approved = [c for c in self._suite if not c.draft and PROVENANCE not in c.extra]
        self._tasks = [task_of(prompt) for prompt in dict.fromkeys(prompts)]
        self._tasks += () if prompts or sections else self._unchecked()
        self._proposals = proposals or (0 if self._tasks else PROPOSED)
        self._unanswered = 0

    async def plan(self) -> list[PlannedArm]:
        self._verifier.require_room(self._definition, [case.prompt for case in self._tasks])
        tasks, proposing = len(self._tasks) + self._proposals, bool(self._proposals)
        return [self._drafter.plan(tasks + proposing, tasks + proposing)]

    async def measure(self) -> GeneratedAsset:
        proposed, near_misses = await self._propose() if self._proposals else ([], [])
        tasks = [*self._tasks, *proposed]
        cases = [case for case in await together(map(self._check, tasks)) if case]
        if cases and sum(not case.should_trigger for case in self._approved) < MIN_NEGATIVES:
            cases += near_misses
        drafts, file = new_drafts(cases, self._suite), None
        if drafts:
            file = write_drafts(self._skill.location.folder / SUITE_FOLDER, "generated", drafts)
        elif cases:
            self._warn("its suite already has these cases; --fresh asks for others")
        kernel, ids = self._session.context.kernel, {None, *(case.id for case in drafts)}
        findings = lint_cases(kernel, [*self._suite, *drafts], self._definition.text)
        return GeneratedAsset(
            name=self._skill.name,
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
            findings=tuple(finding for finding in findings if drafts and finding.case in ids),
            unanswered=self._unanswered,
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

    async def _propose(self) -> tuple[list[Case], list[Case]]:
        known = [case.prompt for case in (*self._approved, *self._tasks)]
        try:
            prompts, near = await self._drafter.propose(known, self._proposals)
        except NoAnswerError as error:
            self._unanswered += 1
            self._warn(f"no task was proposed: {error}")
            return [], []
        if not prompts:
            self._warn("no new task was proposed, so it may be too vague: say what it is for")
        return prompts, near

    async def _check(self, task: Case) -> Case | None:
        try:
            return await self._drafter.add_checks(task)
        except NoAnswerError as error:
            self._unanswered += 1
            self._warn(f"{task.id!r} got no assertions: {error}")
            return None

    def _drop(self, case: str, reason: str) -> None:
        self._warn(f"{case!r}: {reason}")

    def _warn(self, message: str) -> None:
        self._session.warn(f"{self._skill.name}: {message.removesuffix('.')}.")
