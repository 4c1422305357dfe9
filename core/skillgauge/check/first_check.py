"""The check of a skill that has nothing to be compared with: today's result is its baseline."""

from attrs import evolve

from skillgauge.findings.steps import NEVER_CHOSEN, RECORDED
from skillgauge.kernel.cases import TRIED
from skillgauge.measure.audit.contrast import choice_cases
from skillgauge.measure.audit.report import AuditedAsset
from skillgauge.measure.baselines.pinning import (
    Pinning,
    depth_to_last,
    parts_of,
    plan_each_once,
    try_each_once,
)
from skillgauge.measure.follow_up import FollowUp, open_tracks
from skillgauge.replay.results import depth as graded_trials
from skillgauge.stats.verdicts import MAX_CASE_TRIALS, MIN_REPEATS
from skillgauge.store.conclusions import FIRST_BASELINE, ArmRecord, recast
from skillgauge.study import ArmSummary, Lane, PlannedArm, Recording, Rule, Session, summarise_lane
from skillgauge.study.comparison import inconclusive_reason, whole_rounds
from skillgauge.study.examination import Examination
from skillgauge.study.harness_gaps import is_failing
from skillgauge.study.summaries import summarise_choice

_CHOICE_DEPTH = 2
_ASKS = "the model asks a question, and its cases have no `turns`"


class FirstCheck:
    """A suite gets enough trials to outlive its model. A task gets one, and a miss one more."""

    def __init__(
        self, session: Session, examination: Examination, rule: Rule, *, only_findings: bool
    ) -> None:
        model, subject = examination.model, examination.subject
        self._session, self._examination, self._subject = session, examination, subject
        is_retest = only_findings and subject.is_partial  # It records no baseline.
        depth = MIN_REPEATS if is_retest else depth_to_last(parts_of(subject.positives), rule)
        self._pinning = Pinning(session, examination, rule, anew=False, depth=depth)
        arm = evolve(subject.arm(model, "offered"), choice_only=True, doubt=None)
        cases = choice_cases(session, subject, [model], self._pinning.mode)
        is_needed = cases and not (is_retest and subject.positives)
        self._choosing = session.lane(arm, cases, "any") if is_needed else None
        tracks = open_tracks(session, examination)
        lanes = [self._pinning.lane] if is_retest and self._pinning.lane else []
        self._follow_up = FollowUp(session, examination, self._pinning.mode, tracks, lanes)
        self._retested = next(iter(lanes), None)

    async def plan(self) -> list[PlannedArm]:
        rows, session = await self._pinning.plan(), self._session
        if self._retested and not session.options.repeats:  # An unclear fix takes more trials.
            likely = (await self._follow_up.first_rounds()).get(self._retested, 0)
            least = 1 if self._pinning.screens else MIN_REPEATS
            rows = await session.plan(self._retested, max(likely, least), MAX_CASE_TRIALS)
        if lane := self._choosing:
            own = await (
                plan_each_once(session, lane)
                if self._pinning.screens
                else session.plan(lane, _CHOICE_DEPTH, _CHOICE_DEPTH)
            )
            rows += (evolve(row, purpose="offered") for row in own)
        return [*rows, *await self._follow_up.plan()]

    async def measure(self) -> AuditedAsset:
        examination, own = self._examination, self._pinning.lane or self._choosing
        assert own is not None
        await self._follow_up.take()
        asset = await (self._record(own) if self._pinning.lane else self._try_near_misses(own))
        doubt = asset.reason if asset.verdict == "inconclusive" else None
        examination.measured(own, own.results, whole_rounds(own.results, ()), doubt=doubt)
        self._follow_up.record()
        examination.file()
        return asset

    def _row(self, lane: Lane, result: ArmSummary) -> AuditedAsset:
        subject = self._subject
        return AuditedAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            verdict="unverified",
            reason=RECORDED,
            baseline=result,
            candidate=result,
            cases=len(lane.cases),
            repeats=min(map(graded_trials, lane.results.values())),
            model_written_cases=sum(TRIED in case.extra for case in lane.cases),
        )

    async def _try_near_misses(self, lane: Lane) -> AuditedAsset:
        """Run the near misses alone, when `--case` or `--failed` has left no other case."""
        await self._fill_choice(lane)
        asset = self._row(lane, summarise_lane(lane, lane.results))
        note = inconclusive_reason(lane, lane.results)
        return evolve(asset, verdict="inconclusive", reason=note) if note else asset

    async def _record(self, own: Lane) -> AuditedAsset:
        subject, pinned = self._subject, await self._pinning.take()
        asset = self._row(own, pinned.baseline)
        if subject.has_only_tasks and self._pinning.mode == "offered":
            asset = evolve(asset, chosen=summarise_choice(own, whole_rounds(own.results, ())))
        note = pinned.note
        if (lane := self._choosing) and not note:
            asset, note = await self._with_choice(asset, lane), lane.stopped
        trials = [each for results in own.results.values() for each in results]
        graded = [each.graded for each in trials if each.graded]
        if note or not graded:
            return evolve(asset, verdict="inconclusive", reason=note or "no trial was graded")
        if all(each.is_unchosen for each in graded):
            return evolve(asset, reason=NEVER_CHOSEN)
        if is_failing(trials):
            asks = 2 * sum(each.asked for each in trials) >= len(trials)
            if excuse := subject.doubt or (_ASKS if asks else None):
                return evolve(asset, verdict="inconclusive", reason=f"it fails, but {excuse}")
        Recording(self._session, FIRST_BASELINE, subject).finish(
            recast(pinned.baseline, ArmRecord), own
        )
        return asset

    async def _fill_choice(self, lane: Lane) -> None:
        if self._pinning.screens:
            await try_each_once(self._session, lane)
        else:
            await self._session.fill([lane], _CHOICE_DEPTH)

    async def _with_choice(self, asset: AuditedAsset, lane: Lane) -> AuditedAsset:
        await self._fill_choice(lane)
        own = {case.id: lane.results[case.id] for case in lane.cases if case.should_trigger}
        return evolve(asset, chosen=summarise_lane(lane, own)) if own else asset
