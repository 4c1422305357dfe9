"""`baseline accept` and `baseline deepen`: the trials that later audits compare with."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.lineage import drafted_instructions
from skillgauge.findings.real_use import is_about
from skillgauge.findings.records import Finding, Standing
from skillgauge.findings.report import finding_blocks
from skillgauge.kernel import Block, Case, Heading, Outcome, Table, Target, Text, count
from skillgauge.measure.follow_up import open_tracks, trials_behind
from skillgauge.replay.results import depth as graded_trials
from skillgauge.stats.instructions import FIRST_TRIALS, LIKELY_FIRST_TRIALS, is_missed
from skillgauge.stats.rule import lasting_depth
from skillgauge.store.conclusions import ACCEPTANCE, ArmRecord, recast
from skillgauge.store.fact_records import Command
from skillgauge.store.lead_records import Settlement
from skillgauge.study import (
    ArmSummary,
    Lane,
    Pair,
    PlannedArm,
    Recording,
    Rule,
    Session,
    StudyReport,
    conduct,
    load_subjects,
    summarise_lane,
)
from skillgauge.study.comparison import inconclusive_reason, whole_rounds
from skillgauge.study.examination import Examination
from skillgauge.study.modes import mode_for


@frozen(kw_only=True)
class PinnedAsset:
    name: str
    path: str
    baseline: ArmSummary
    depth: int = 0
    """The graded trials of the case that has fewest."""
    note: str | None = None
    """Why it is not as deep as was asked."""
    findings: tuple[Finding, ...] = ()
    """The findings on this model that are still open."""
    closed_findings: tuple[Finding, ...] = ()
    """The findings that this command closed."""
    accepted_leads: tuple[str, ...] = ()
    """What looked worse in real use, and is now taken as normal."""


@frozen(kw_only=True)
class PinReport(StudyReport):
    command = "baseline"
    model: str
    assets: tuple[PinnedAsset, ...] = ()

    @property
    def outcome(self) -> Outcome:
        has_gap = any(each.note and each.baseline.served for each in self.assets)
        is_empty = not (self.has_plan or any(a.depth or a.accepted_leads for a in self.assets))
        return "unmeasured" if has_gap or is_empty else "ok"

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        yield Heading(f"The baseline on {self.model}")
        for asset in self.assets:
            yield from finding_blocks(asset.name, asset.findings, asset.closed_findings)
            for lead in asset.accepted_leads:
                yield Text(f"Accepted: {asset.name}: in real use {lead}.", "muted")
        yield Table(
            ("skill", "passed", "trials per case", "note"),
            [(a.name, a.baseline.cell(), str(a.depth), a.note or "") for a in self.assets],
        )
        yield from self.spend()


async def pin(
    session: Session, paths: Sequence[Path], *, model: Target, suite: Path | None, anew: bool
) -> PinReport:
    """Pin a baseline.

    With `anew`, the model's recent trials replace it; otherwise it gets more trials.
    """
    # A finding must not be accepted while its cases cannot be run.
    subjects = load_subjects(session, paths, suite, targets=[model], must_read_all=anew)
    rule = Rule(family=sum(bool(subject.positives) for subject in subjects))
    command: Command = "accept" if anew else "deepen"
    examinations = [Examination(session, subject, command, model) for subject in subjects]
    assets, fields = await conduct(
        session, [Pinning(session, each, rule, anew) for each in examinations]
    )
    rows = []
    for examination, asset in zip(examinations, assets, strict=False):  # A dry run has no rows.
        before, now = asset.findings, examination.standing()
        closed = tuple(each for each in now.closed if each.id in {was.id for was in before})
        rows.append(evolve(asset, findings=now.findings, closed_findings=closed))
    return PinReport(model=str(model), assets=tuple(rows), **fields)


def parts_of(cases: Sequence[Case]) -> int:
    """Into how many parts the rule divides its significance level, for the largest of the cases."""
    each = (
        len(c.assertions) + len(c.rubric) + len(c.instructions) + bool(c.expects) for c in cases
    )
    checks = max(each, default=1)
    return max(1, len(cases)) * (checks + 1 if checks > 1 else 1)


def depth_to_last(parts: int, rule: Rule) -> int:
    """The trials of each case that a baseline needs for one comparison with each later model.

    A daily watch needs a little more.
    """
    return lasting_depth(parts, rule, in_a_watch=False)


async def try_each_once(session: Session, lane: Lane) -> None:
    """Take one trial of each case, and try a miss again."""
    await session.fill([lane], 1)
    await session.fill_cases({lane: dict.fromkeys(_missed(lane), FIRST_TRIALS)})


async def plan_each_once(session: Session, lane: Lane) -> list[PlannedArm]:
    await lane.load_stored()
    is_done = lane.served and all(len(lane.results[c]) >= FIRST_TRIALS for c in _missed(lane))
    return await session.plan(lane, *((0, 0) if is_done else (LIKELY_FIRST_TRIALS, FIRST_TRIALS)))


def _missed(lane: Lane) -> list[str]:
    graded = {case: [r.graded for r in own if r.graded] for case, own in lane.results.items()}
    return [case for case, trials in graded.items() if is_missed(trials)]


class Pinning:
    def __init__(
        self,
        session: Session,
        examination: Examination,
        rule: Rule,
        anew: bool,
        depth: int = 0,
    ) -> None:
        self._session = session
        self._examination = examination
        self._subject = subject = examination.subject
        self._model = model = examination.model
        self._anew = anew
        self.mode = mode_for(session, subject, [model], session.mode(model))
        cases, arm = subject.positives, subject.arm(model, self.mode)
        # Only `deepen` pays in advance for the depth of tasks.
        self.screens = (
            subject.has_only_tasks and bool(anew or depth) and not session.options.repeats
        )
        self.lane = session.lane(arm, cases, None if anew else "any") if cases else None
        if self.lane and not anew:
            tracks = open_tracks(session, examination)
            self.lane.distrust(trials_behind(tracks))
        self._depth = session.options.repeats or depth or lasting_depth(parts_of(cases), rule)

    async def plan(self) -> list[PlannedArm]:
        if self.lane and self.screens:
            return await plan_each_once(self._session, self.lane)
        return await self._session.plan(self.lane, self._depth, self._depth) if self.lane else []

    async def measure(self) -> PinnedAsset:
        """The row's findings are those that were open before."""
        examination, asset = self._examination, await self.take()
        standing = examination.standing()
        if self.lane and asset.note is None:
            examination.measured(self.lane, self.lane.results, whole_rounds(self.lane.results, ()))
            examination.file()
        elif self.lane is None and standing.findings:
            examination.file()  # A finding on its choice needs no gradable case.
        if self._anew and self.lane and asset.note is None and not self._session.options.case_ids:
            self._accept_rewordings()
        is_whole = not self._session.options.case_ids and (self.lane is None or asset.note is None)
        if self._anew and is_whole:
            asset = evolve(asset, accepted_leads=self._accept_leads(standing))
        return evolve(asset, findings=(*standing.findings, *standing.model_findings))

    def _accept_leads(self, standing: Standing) -> tuple[str, ...]:
        """A confirmed lead is accepted with its finding, or new conversations would raise it."""
        real_use, now = standing.real_use, time.time()
        last = {each.lead.key: each for each in real_use.settled if standing.findings}
        confirmed = (each.lead for each in last.values() if each.outcome == "confirmed")
        own = [e for e in (*confirmed, *real_use.leads) if is_about(e, self._examination.target)]
        if own:
            settlements = (Settlement(lead=lead, outcome="accepted", at=now) for lead in own)
            self._session.context.store.leads.settle(self._subject.name, settlements)
        return tuple(lead.summary for lead in own)

    def _accept_rewordings(self) -> None:
        store, skill = self._session.context.store, self._subject.identity
        drafted = drafted_instructions(store, skill)
        if any(each.reworded for each in drafted):
            store.instructions.save(skill.name, skill.version, [d.accepted() for d in drafted])

    async def take(self) -> PinnedAsset:
        subject, lane, session = self._subject, self.lane, self._session
        name, path = subject.name, str(subject.path)
        if lane is None:
            nothing = ArmSummary(target=str(self._model))
            return PinnedAsset(name=name, path=path, baseline=nothing, note=subject.why_no_cases)
        await (try_each_once(session, lane) if self.screens else session.fill([lane], self._depth))
        summary = summarise_lane(lane, whole_rounds(lane.results, ()))
        note = (
            "the model has retired" if lane.is_closed else inconclusive_reason(lane, lane.results)
        )
        if self._anew and note is None:
            lane.become_baseline()
            Recording(session, ACCEPTANCE, subject).finish(recast(summary, ArmRecord), lane)
        rounds = min(map(graded_trials, lane.results.values()))
        return PinnedAsset(name=name, path=path, baseline=summary, depth=rounds, note=note)


def shallowness(pairs: Sequence[Pair]) -> str | None:
    """Says which baselines could not prove a case broken once their model has retired."""
    shallow = [
        pair
        for pair in pairs
        if not pair.shared_rule.screens
        if pair.baseline.reuse in ("any", "only") and not pair.baseline.connection.retired
        if (depths := [len(results) for results in pair.baseline.results.values() if results])
        if min(depths) < lasting_depth(parts_of(pair.baseline.cases), pair.shared_rule)
    ]
    if not shallow:
        return None
    target = shallow[0].baseline.arm.target
    return (
        f"The baseline of {count(len(shallow), 'skill')} is too shallow to prove one case broken "
        f"once {target} has retired or changed. `skillgauge baseline deepen --model {target}`, "
        "with the same PATH and flags, takes enough trials."
    )
