"""`triggers`: whether a model chooses a skill when it should, and only then."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from skillgauge.findings.steps import AS_ACCEPTED
from skillgauge.kernel import Case, Snapshot, Target, Usage, listing_tokens
from skillgauge.measure.audit.report import TriggeringComparison
from skillgauge.measure.audit.rows import verdict_shown
from skillgauge.measure.audit.study import require_threshold
from skillgauge.measure.follow_up import FollowUp, open_tracks, trials_behind
from skillgauge.measure.triggers.report import (
    Confusion,
    ListingCost,
    Share,
    TriggerAsset,
    TriggerCase,
    TriggersReport,
)
from skillgauge.replay.reuse import Reuse
from skillgauge.stats.rates import wilson
from skillgauge.stats.verdicts import FINDINGS
from skillgauge.store.conclusions import TriggersRecord, recast
from skillgauge.store.inputs import digest
from skillgauge.study import (
    Comparison,
    Lane,
    Pair,
    PlannedArm,
    Recording,
    Result,
    Results,
    Rule,
    Session,
    Subject,
    conduct,
    load_subjects,
    summarise_lane,
    tally,
    verdict_of,
    warn_of_losses,
)
from skillgauge.study.cells import TONES, points
from skillgauge.study.comparison import inconclusive_reason
from skillgauge.study.examination import Examination
from skillgauge.study.rivals import installed_rivals
from skillgauge.study.summaries import lane_warnings
from skillgauge.study.verdicts import baseline_reuse
from skillgauge.study.workbench import as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.measure.commands import TriggersRequest

DEFAULT_REPEATS = 3
_MAX_PROMPT_CHARACTERS = 500
_MANUAL = "only the user can invoke it, so it has no recall"


async def triggers(session: Session, request: "TriggersRequest", model: Target) -> TriggersReport:
    baseline = None if request.baseline is None else session.target(request.baseline)
    paths, suite = as_paths(request.paths), as_path(request.cases)
    require_threshold(request.threshold)
    session.mode(model, baseline or model, wanted="offered")
    subjects = load_subjects(
        session, paths, suite, targets=[model, baseline or model], choice_only=True
    )
    installed = installed_rivals(session, model) if request.among_installed else []
    # Its own prompts and its near misses are two comparisons.
    kinds = sum(len({c.should_trigger for c in s.suite if not c.blocker}) for s in subjects)
    rule = Rule(request.threshold, family=kinds)
    studies = [Triggering(session, s, model, installed, baseline, rule) for s in subjects]
    if request.among_installed and not any(study.rivals for study in studies):
        session.warn("No other installed skill was found (see `skillgauge scan`): this runs alone.")
    assets, fields = await conduct(session, studies)
    return TriggersReport(
        model=str(model),
        baseline=str(baseline) if baseline else None,
        among_installed=request.among_installed,
        assets=assets,
        confusions=tuple(sorted(_confusions(assets), key=lambda each: -each.times / each.trials)),
        listing=_listing(session, model, installed, subjects) if request.among_installed else None,
        **fields,
    )


def _confusions(assets: Sequence[TriggerAsset]) -> Iterator[Confusion]:
    for asset in assets:
        taken = sum((Counter(case.taken_by) for case in asset.cases), Counter())
        trials = sum(case.trials for case in asset.cases if case.should_trigger)
        yield from (Confusion(asset.name, rival, times, trials) for rival, times in taken.items())


def _listing(
    session: Session, model: Target, installed: Sequence[Snapshot], subjects: Sequence[Subject]
) -> ListingCost:
    listed = (*installed, *(each.snapshot for each in subjects if not each.snapshot.manual))
    sizes = Counter({s.name: listing_tokens(f"- {s.name}: {s.description}") for s in listed})
    price = session.connection(model).price()
    return ListingCost(
        tokens=sizes.total(),
        cost_usd=price.of(Usage(sizes.total())) if price else None,
        by_skill=dict(sizes.most_common()),
    )


class Triggering:
    def __init__(
        self,
        session: Session,
        subject: Subject,
        model: Target,
        installed: Sequence[Snapshot],
        baseline: Target | None,
        rule: Rule,
    ) -> None:
        self._session = session
        self._subject = subject
        self._has_baseline = baseline is not None
        self._repeats = session.options.repeats or DEFAULT_REPEATS
        # An installed copy of the skill is no rival: the version under test stands in its place.
        self.rivals = tuple(rival for rival in installed if rival.name != subject.name)
        old_versions, now = session.context.store.old_versions, [r.fingerprint for r in self.rivals]
        former = sorted(map(old_versions.former_fingerprint, now))
        old_versions.rename_rivals(digest(former), digest(sorted(now)))

        self._examination = Examination(session, subject, "triggers", model)
        tracks = open_tracks(session, self._examination) if baseline else []

        def lane(target: Target, cases: Sequence[Case], reuse: Reuse | None = None) -> Lane:
            arm = evolve(subject.arm(target, "offered"), rivals=self.rivals, choice_only=True)
            made = session.lane(arm, cases, reuse)
            made.distrust(trials_behind(tracks))
            return made

        # A case needs no checks to show a choice.
        cases = [case for case in subject.suite if not case.blocker]
        positives = [c for c in cases if c.should_trigger and not subject.snapshot.manual]
        negatives = [case for case in cases if not case.should_trigger]
        self._lanes = [lane(model, kind) for kind in (positives, negatives) if kind]
        self._pairs = [
            Pair(
                session,
                lane(baseline, own.cases, baseline_reuse(session, baseline, model)),
                own,
                rule,
            )
            for own in self._lanes
            if baseline
        ]
        of_choice = [each for each in tracks if each[0].observation.setting.choice_only]
        self._follow_up = FollowUp(session, self._examination, "offered", of_choice, self._lanes)

    async def plan(self) -> list[PlannedArm]:
        arms: list[PlannedArm] = []
        for place, lane in enumerate(self._lanes):
            if self._pairs:
                own = await self._pairs[place].plan()
            else:
                own = await self._session.plan(lane, self._repeats, self._repeats)
            is_positive = lane.cases[0].should_trigger
            arms += (arm if is_positive else evolve(arm, purpose="negatives") for arm in own)
        return [*arms, *await self._follow_up.plan()]

    async def measure(self) -> TriggerAsset:
        subject = self._subject
        asset = TriggerAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            rivals=tuple(rival.name for rival in self.rivals),
        )
        why = _MANUAL if subject.snapshot.manual else subject.why_no_cases
        if self._has_baseline:
            asset = evolve(asset, verdict="unverified", reason=why)
        if not self._lanes:
            return evolve(asset, note=why)
        recording = Recording(self._session, "triggers", subject, subject.suite)
        asset = await self._measured(asset)
        trials = {"candidate": {c: r for lane in self._lanes for c, r in lane.results.items()}}
        if self._pairs:
            trials["baseline"] = {c: r for p in self._pairs for c, r in p.baseline.results.items()}
        recording.finish(recast(asset, TriggersRecord), self._lanes[0], trials)
        self._follow_up.record()
        self._examination.file()
        return self._with_standing(asset)

    def _with_standing(self, asset: TriggerAsset) -> TriggerAsset:
        """Without an open finding, the verdict is on the choice alone."""
        standing = self._examination.standing()
        asset = evolve(asset, findings=standing.findings, closed_findings=standing.newly_closed)
        if asset.verdict and standing.findings:
            shown = verdict_shown(asset.verdict, asset.reason or "", standing, is_partial=False)
            return evolve(asset, verdict=shown[0], reason=shown[1])
        if asset.verdict == "degraded" and not self._session.options.case_ids:
            return evolve(asset, verdict="stable", reason=AS_ACCEPTED.reason, broken_cases=())
        return asset

    async def _measured(self, asset: TriggerAsset) -> TriggerAsset:
        repeats = self._repeats
        if self._pairs:
            await self._follow_up.take()
            comparisons = [await pair.measure() for pair in self._pairs]
            for pair, comparison in zip(self._pairs, comparisons, strict=True):
                self._examination.compared(pair, comparison)
            asset = _with_verdict(asset, self._pairs, comparisons)
            results = [comparison.candidate for comparison in comparisons]
            repeats = min(max(1, *map(len, found.values())) for found in results)
        else:
            await self._session.fill(self._lanes, repeats)
            results = [lane.latest(repeats) for lane in self._lanes]
            for lane, found in zip(self._lanes, results, strict=True):
                self._examination.measured(lane, found, doubt=inconclusive_reason(lane, found))

        read = list(zip(self._lanes, results, strict=True))
        cases = [_case(lane, case, found[case.id]) for lane, found in read for case in lane.cases]
        doubt = next(filter(None, (inconclusive_reason(lane, found) for lane, found in read)), None)
        for lane, found in () if doubt else read:
            self._session.warnings += lane_warnings(lane, found)
        positives = [case for case in cases if case.should_trigger]
        recall = _share(sum(c.triggered for c in positives), sum(c.trials for c in positives))
        precision, lack = _precision(read, repeats)
        return evolve(
            asset,
            served=(served := self._lanes[0].served) and self._lanes[0].connection.bare(served),
            recall=recall.rate if recall else None,
            precision=precision.rate if precision else None,
            recall_basis=recall,
            precision_basis=precision,
            errors=sum(case.errors for case in cases),
            inconclusive=doubt is not None,
            note=doubt or (_MANUAL if self._subject.snapshot.manual else lack),
            cases=tuple(cases),
        )


def _with_verdict(
    asset: TriggerAsset, pairs: Sequence[Pair], comparisons: Sequence[Comparison]
) -> TriggerAsset:
    """The skill's verdict is the worse of those on its own prompts and on its near misses."""
    for pair, comparison in zip(pairs, comparisons, strict=True):
        verdict, reason = verdict_of(pair, comparison)
        baseline = summarise_lane(pair.baseline, comparison.baseline)
        drop = interval = None
        if not comparison.inconclusive_reason and comparison.decision:
            warn_of_losses(pair, comparison)
            drop, interval = points(comparison.drop)
            broken = (*asset.broken_cases, *comparison.counts(comparison.broken))
            asset = evolve(asset, broken_cases=broken)
        if pair.candidate.cases[0].should_trigger:
            asset = evolve(asset, verdict=verdict, reason=reason, baseline=baseline)
            asset = evolve(asset, drop_pp=drop, interval_pp=interval)
            continue
        candidate = summarise_lane(pair.candidate, comparison.candidate)
        near_misses = TriggeringComparison(verdict=verdict, baseline=baseline, candidate=candidate)
        asset, rank = evolve(asset, near_misses=near_misses), list(TONES).index
        # A skill that was always chosen too often has not changed.
        is_telling = verdict != "unverified" and (verdict != "failing" or comparison.fails_now)
        if is_telling and rank(verdict) < rank(asset.verdict or "unverified"):
            too_often = "It is chosen more often for its near misses."
            lead = too_often if verdict in FINDINGS else "On its near misses:"
            asset = evolve(asset, verdict=verdict, reason=f"{lead} {reason}")
    return asset


def _case(lane: Lane, case: Case, results: Sequence[Result]) -> TriggerCase:
    right, trials = tally(results)
    missed = (result for result in results if case.should_trigger and result.passed is False)
    return TriggerCase(
        id=case.id,
        prompt=case.prompt[:_MAX_PROMPT_CHARACTERS],
        should_trigger=case.should_trigger,
        triggered=right if case.should_trigger else trials - right,
        trials=trials,
        errors=len(lane.errors[case.id]),
        taken_by=dict(Counter(r.assets_used[0] for r in missed if r.assets_used).most_common()),
    )


def _precision(
    read: Sequence[tuple[Lane, Results]], repeats: int
) -> tuple[Share | None, str | None]:
    """The precision, or why there is none.

    Both kinds of case count equally often, or the mix would set it.
    """
    tallies = {
        lane.cases[0].should_trigger: tally([r for case in found.values() for r in case[-repeats:]])
        for lane, found in read
    }
    for should_trigger, kind in ((True, "positive"), (False, "negative")):
        if should_trigger not in tallies:
            return None, f"no {kind} cases"
        if not tallies[should_trigger].trials:
            return None, f"no {kind} case could be graded"
    rightly, wrongly = tallies[True].passed, tallies[False].trials - tallies[False].passed
    return _share(rightly, rightly + wrongly), None if rightly + wrongly else "it never triggered"


def _share(hits: int, trials: int) -> Share | None:
    return Share(hits=hits, trials=trials, interval=wilson(hits, trials)) if trials else None
