"""`check --from-history`: what the user's transcripts say of each skill. It runs no trial."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from skillgauge.cases.drafting.drafter import Drafter, Order
from skillgauge.cases.drafting.reading import SkillReading
from skillgauge.check.changes import may_send_history
from skillgauge.check.leads.judging import EpisodeJudging
from skillgauge.check.model_choice import choose_model
from skillgauge.check.report import CheckedAsset, CheckReport
from skillgauge.findings.records import WORST_FIRST, Standing
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import (
    Block,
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
from skillgauge.measure.audit.report import what_broke
from skillgauge.measure.audit.rows import with_standing
from skillgauge.study import ArmSummary, PlannedArm, Session, load_subjects, study_fields
from skillgauge.study.cells import verdict_cell
from skillgauge.study.inheriting import is_available
from skillgauge.study.standings_today import Skill, StandingsToday
from skillgauge.study.workbench import as_paths

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest

_UNREAD = [Instruction(id="unread", quote="Stands for what a reading will find.", file="SKILL.md")]
_NAMED = 6


@frozen(kw_only=True)
class HistoryReport(CheckReport):
    """`model` is the judge, and empty if none was needed."""

    @property
    def outcome(self) -> Outcome:
        is_broken = (a.verdict in ("degraded", "failing") or a.model_findings for a in self.assets)
        return "finding" if any(is_broken) else "ok"

    def blocks(self) -> Iterator[Block]:
        worse = [asset for asset in self.assets if asset.real_use]
        yield Heading(f"Leads from real use: {len(worse)} of {count(len(self.assets), 'skill')}")
        yield from what_broke(self.assets, ())
        by_note: dict[tuple[str | Text, str], list[str]] = {}
        for asset in self.assets:
            signals = dict.fromkeys(each.signal.replace("_", " ") for each in asset.real_use)
            note = asset.real_use_note or f"worse: {', '.join(signals)}"
            by_note.setdefault((verdict_cell(asset.verdict), note), []).append(asset.name)
        rows = [
            (", ".join(names) if len(names) <= _NAMED else count(len(names), "skill"), *said)
            for said, names in by_note.items()
        ]
        yield Table(("skill", "verdict", "real use"), rows)
        if any(not lead.note for asset in worse for lead in asset.real_use):
            yield Text(
                "Real tasks differ, so a lead is no proof. `skillgauge check` confirms or clears "
                "it with trials of the same prompts."
            )
        yield from self.plan.blocks() if self.has_plan else self.spend()


async def from_history(session: Session, request: "CheckRequest") -> HistoryReport:
    context = session.context
    session.warnings += catch_up(context).warnings
    today = StandingsToday(context)
    copies: dict[str, list[Skill]] = {}
    for skill in today.at(as_paths(request.paths)) if request.paths else today.installed():
        copies.setdefault(os.path.realpath(skill.identity.path), []).append(skill)
    if not copies:
        raise InputError("No installed skill was found (see `skillgauge scan`). Name its folder.")
    every = [(skill, today.of(skill)) for own in copies.values() for skill in own]
    every.sort(key=lambda each: -each[1].real_use.conversations)
    await _judge(session, request, today, every)
    assets = [_asset(*_worst(today, own)) for own in copies.values()]
    assets.sort(key=lambda each: (not each.real_use, WORST_FIRST.index(each.verdict), each.name))
    return HistoryReport(
        model=" and ".join(map(str, session.judges)),
        assets=tuple(assets),
        **study_fields(session, session.whole_plan),
    )


class _Judged:
    """One skill's episodes, and the reading that it needs first if it has no instructions."""

    def __init__(self, session: Session, today: StandingsToday, skill: Skill) -> None:
        self._session, self._today, self._skill = session, today, skill
        history = today.history(skill)
        self._judging = EpisodeJudging(session, skill.identity.name, history)
        self._instructions = history.instructions
        self._reading: SkillReading | None = None
        self._order = Order()

    @property
    def is_wanted(self) -> bool:
        return bool(self._judging.wanted(self._instructions or _UNREAD))

    def plan(self, generator: Target) -> list[PlannedArm]:
        if self._instructions:
            return self._judging.plan(self._instructions)
        with self._session.muted():
            subject = load_subjects(self._session, [Path(self._skill.identity.path)], None)[0]
        drafter = Drafter(self._session, subject, generator)
        self._reading, self._order = SkillReading(drafter), Order(read=drafter.texts)
        return [*drafter.plan(self._order), *self._judging.plan(_UNREAD)]

    async def judge(self) -> None:
        session, name = self._session, self._skill.identity.name
        if self._reading:
            try:
                await self._reading.draft(self._order)
            except NoAnswerError as error:
                return session.warn(f"{name} could not be read: {error}.")
            with session.context.store.transaction():
                self._reading.save()
        await self._judging.judge(self._today.history(self._skill).instructions)
        return None


async def _judge(
    session: Session,
    request: "CheckRequest",
    today: StandingsToday,
    skills: Sequence[tuple[Skill, Standing]],
) -> None:
    changed = (skill for skill, standing in skills if standing.real_use.comparisons)
    wanted = [each for skill in changed if (each := _Judged(session, today, skill)).is_wanted]
    if not wanted:
        return
    options = session.options
    left_out = f"No judge graded the instructions of {count(len(wanted), 'skill')}"
    if not (may_send_history(session) or options.dry_run):
        session.warn(f"{left_out}: that sends episodes to a model. --yes gives your consent.")
        return
    try:
        judges = options.judges or _usual_judges(session, request, [each for _, each in skills])
        session.start_over(judges=judges, mode=None, sandbox=False)
        generator = session.target(request.generator) if request.generator else session.judges[0]
        session.approve([row for each in wanted for row in each.plan(generator)])
    except InputError as error:
        if options.yes and (options.judges or request.model):
            raise
        session.warn(f"{left_out}. {error}")  # What is free is still worth showing.
        return

    async def in_turn() -> None:
        for each in wanted:  # So that a budget finishes the most used skills.
            await each.judge()

    if not options.dry_run:
        await session.drive([in_turn()])


def _usual_judges(
    session: Session, request: "CheckRequest", standings: Sequence[Standing]
) -> Sequence[str]:
    if request.model:
        return [request.model]
    earlier = sorted(filter(None, (each.last_check for each in standings)), key=lambda e: -e.at)
    judges = next((each.judges for each in earlier if each.judges), ())
    if judges and all(is_available(session, Target.parse(each)) for each in judges):
        return judges
    return [str(choose_model(session, earlier)[0])]


def _worst(today: StandingsToday, copies: Sequence[Skill]) -> tuple[Skill, Standing]:
    """Of one skill on several hosts, the copy that has most to tell."""

    def rank(each: tuple[Skill, Standing]) -> tuple[int, int, int]:
        real_use = each[1].real_use
        return -len(real_use.leads), WORST_FIRST.index(each[1].verdict), -real_use.conversations

    return min(((skill, today.of(skill)) for skill in copies), key=rank)


def _asset(skill: Skill, standing: Standing) -> CheckedAsset:
    arm = ArmSummary(target=standing.target or "")
    blank = CheckedAsset(
        name=skill.found.asset.name if skill.found else skill.identity.name,
        path=str(skill.identity.path),
        fingerprint=skill.identity.version,
        verdict=standing.verdict,
        reason=standing.reason,
        baseline=arm,
        candidate=arm,
    )
    return evolve(with_standing(blank, standing, is_partial=False), closed_findings=())
