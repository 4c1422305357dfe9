"""A study in two stages: do the cases that pass still pass when the user SHOUTS?"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.kernel import Block, Case, Outcome, Table, Target
from skillgauge.study import (
    Pair,
    PlannedArm,
    Recording,
    Rule,
    Session,
    StudyReport,
    Subject,
    Verdict,
    conduct,
    load_subjects,
    tally,
    verdict_of,
)


@frozen
class Shouted:
    name: str
    verdict: Verdict
    reason: str


@frozen(kw_only=True)
class ShoutingReport(StudyReport):
    command = "house shouting"
    assets: tuple[Shouted, ...]

    @property
    def outcome(self) -> Outcome:
        verdicts = {asset.verdict for asset in self.assets}
        if "degraded" in verdicts:
            return "finding"
        return (
            "ok" if self.dry_run or (verdicts and "inconclusive" not in verdicts) else "unmeasured"
        )

    def blocks(self) -> Iterable[Block]:
        yield Table(
            ("skill", "verdict", "why"), [(a.name, a.verdict, a.reason) for a in self.assets]
        )
        yield from self.plan.blocks() if self.dry_run else self.spend()


class Passing:
    """The first stage: one trial of each case."""

    def __init__(self, session: Session, subject: Subject, model: Target) -> None:
        self.session = session
        self.lane = session.lane(subject.arm(model, session.mode(model)), subject.positives)

    async def plan(self) -> list[PlannedArm]:
        return await self.session.plan(self.lane, 1, 1)

    async def measure(self) -> list[Case]:
        await self.session.fill([self.lane], 1)
        return [case for case in self.lane.cases if tally(self.lane.results[case.id]).passed]


class Shouting:
    """The second stage: the audit's own rule decides how many trials each case needs."""

    def __init__(
        self, session: Session, subject: Subject, model: Target, cases: Sequence[Case], rule: Rule
    ) -> None:
        self.subject = subject
        arm = subject.arm(model, session.mode(model))
        shouted = [evolve(case, prompt=case.prompt.upper()) for case in cases]
        self.pair = Pair(session, session.lane(arm, cases), session.lane(arm, shouted), rule)

    async def plan(self) -> list[PlannedArm]:
        return await self.pair.plan()

    async def measure(self) -> Shouted:
        recording = Recording(self.pair.session, "house shouting", self.subject)
        comparison = await self.pair.measure()
        found = Shouted(self.subject.name, *verdict_of(self.pair, comparison))
        recording.finish(found, self.pair.candidate)
        return found


async def shouting(session: Session, paths: Sequence[Path], model: Target) -> ShoutingReport:
    subjects = [s for s in load_subjects(session, paths, None, targets=[model]) if s.positives]
    passing, _ = await conduct(session, [Passing(session, each, model) for each in subjects])
    rule = Rule(family=len(subjects))
    second = [
        Shouting(session, subject, model, cases, rule)
        for subject, cases in zip(subjects, passing, strict=False)  # A dry run found none.
        if cases
    ]
    assets, fields = await conduct(session, second)
    return ShoutingReport(assets=assets, **fields)
