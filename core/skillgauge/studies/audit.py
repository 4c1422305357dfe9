"""`audit`: which skills got worse, from one model to another or from one version to the next."""

from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.kernel.assets import Snapshot
from skillgauge.kernel.codec import to_json_value
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.trials import Mode, Target
from skillgauge.replay.engine import Replay
from skillgauge.replay.lane import Lane, Reuse
from skillgauge.replay.plan import PlannedArm
from skillgauge.stats.attribution import Cause
from skillgauge.stats.verdicts import Comparison, Rule
from skillgauge.studies.attribution import Square
from skillgauge.studies.audit_report import AuditedAsset, AuditReport, WorseCase
from skillgauge.studies.causes import diagnoses
from skillgauge.studies.conduct import conduct
from skillgauge.studies.pairing import Pair, Reading, paired_tallies
from skillgauge.studies.subjects import Subject, load_subjects, why_no_cases
from skillgauge.studies.summaries import ArmSummary, Failure, first_failure, points, summarise_lane
from skillgauge.studies.verdicts import baseline_reuse, verdict_of, warn_of_losses
from skillgauge.studies.versions import committed_version, stored_version


@frozen(kw_only=True)
class Design:
    """What is the same for every skill of an audit."""

    baseline: Target | None
    """None in a gate, which compares two versions on one model."""
    model: Target
    mode: Mode
    rule: Rule
    against: str | None = None


async def audit(
    replay: Replay,
    paths: Sequence[Path],
    *,
    baseline: Target | None,
    model: Target,
    suite: Path | None,
    threshold: float,
    attribute: bool = False,
    against: str | None = None,
) -> AuditReport:
    require_threshold(threshold)
    attribute = attribute or against is not None
    if attribute and baseline == model and not replay.options.fresh:
        baseline = None
    if baseline:
        baseline_reuse(replay, baseline, model)
    elif not attribute:
        raise InputError(
            "There is nothing to compare with. Name the model that worked with --baseline, or "
            "the version that worked with --against GIT_REF."
        )
    mode = replay.mode(model, baseline or model)
    # The most used first, so that a budget is spent where a drop would hurt most.
    used = replay.context.store.sums.episodes_by_skill()
    subjects = load_subjects(replay, paths, suite, targets=[model, baseline or model])
    subjects.sort(key=lambda each: -used[each.name])

    def old_version(subject: Subject) -> Snapshot | None:
        if against is not None:
            return committed_version(replay.context, subject, against)
        return stored_version(replay.context, subject, baseline or model) if attribute else None

    olds = [old_version(subject) for subject in subjects]
    family = sum(
        bool(subject.positives and (baseline or _is_edited(subject, old)))
        for subject, old in zip(subjects, olds, strict=True)
    )
    rule = Rule(threshold, family=family)
    design = Design(baseline=baseline, model=model, mode=mode, rule=rule, against=against)
    audits = []
    for subject, old in zip(subjects, olds, strict=True):
        if attribute and baseline and subject.positives and old is None:
            replay.warn(f"{subject.name}: no older version was found, so only the model changes.")
        audits.append(Audit(replay, design, subject, old))
    assets, fields = await conduct(replay, audits)
    return AuditReport(
        baseline=str(baseline or model),
        model=str(model),
        against=against,
        threshold_pp=threshold,
        assets=assets,
        **fields,
    )


def require_threshold(threshold: float) -> None:
    if not 1 <= threshold <= 100:
        raise InputError(f"--threshold is in percentage points, from 1 to 100: {threshold:g}.")


def _is_edited(subject: Subject, old: Snapshot | None) -> bool:
    return old is not None and old.fingerprint != subject.snapshot.fingerprint


class Audit:
    """One skill on two models, or beside its `old` version, or both."""

    def __init__(
        self, replay: Replay, design: Design, subject: Subject, old: Snapshot | None = None
    ) -> None:
        self._replay = replay
        self._design = design
        self._subject = subject
        self._has_old = old is not None
        self._old = old if _is_edited(subject, old) else None
        self._pair = self._make_pair() if subject.positives else None

    async def plan(self) -> list[PlannedArm]:
        return await self._pair.plan() if self._pair else []

    async def measure(self) -> AuditedAsset:
        asset, pair = self._unmeasured(), self._pair
        if pair is None:
            return asset
        studies = self._replay.context.store.studies
        kind = "attribution" if self._old else "audit"
        study = self._replay.begin_study(
            kind, asset.name, asset.fingerprint, self._subject.gradable
        )
        asset = _conclude(asset, pair, await pair.measure())
        # Outputs stay with their trials, so that forgetting a trial forgets them.
        worse = tuple(evolve(case, failure=None) for case in asset.worse_cases)
        result = to_json_value(evolve(asset, failure=None, worse_cases=worse))
        judges = list(self._replay.options.judges)
        design = {"rule": to_json_value(pair.rule), "judges": judges, "doubt": self._subject.doubt}
        studies.finish(study, result | design)
        return asset

    def _make_pair(self) -> Pair | None:
        replay, design, old, new = self._replay, self._design, self._old, self._subject.snapshot
        baseline, model, rule = design.baseline, design.model, design.rule

        def lane(version: Snapshot, target: Target, reuse: Reuse | None = None) -> Lane:
            arm = evolve(self._subject, snapshot=version).arm(target, design.mode)
            return replay.lane(arm, self._subject.positives, reuse)

        if baseline is None:
            # Both as candidates, so that neither version has the benefit of an older day or host.
            return Pair(replay, lane(old, model), lane(new, model), rule) if old else None
        reuse = baseline_reuse(replay, baseline, model)
        before, after = lane(old or new, baseline, reuse), lane(new, model)
        if old is None:
            return Pair(replay, before, after, rule)
        return Square(replay, before, after, rule, lane(new, baseline, reuse), lane(old, model))

    def _unmeasured(self) -> AuditedAsset:
        subject, design = self._subject, self._design
        reason, unedited = why_no_cases(subject), False
        if design.baseline is None and self._old is None:
            if design.against is None:
                reason = "no older version is stored: name one with --against GIT_REF"
            else:
                state = "unchanged" if self._has_old else "new or moved"
                reason, unedited = f"{state} since {design.against}", True
        return AuditedAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            verdict="unverified",
            reason=reason,
            baseline=ArmSummary(target=str(design.baseline or design.model)),
            candidate=ArmSummary(target=str(design.model)),
            old_fingerprint=self._old.fingerprint if self._old else None,
            unedited=unedited,
            negative_cases=len(subject.gradable) - len(subject.positives),
            ungraded_cases=subject.ungraded_cases,
            ungraded_criteria=subject.ungraded_criteria,
        )


def _conclude(asset: AuditedAsset, pair: Pair, reading: Reading) -> AuditedAsset:
    verdict, reason = verdict_of(pair, reading)
    asset = evolve(
        asset,
        verdict=verdict,
        reason=reason + " (try --attribute)" * (verdict == "drift" and not asset.old_fingerprint),
        baseline=summarise_lane(pair.baseline, reading.baseline),
        candidate=summarise_lane(pair.candidate, reading.candidate),
    )
    if reading.obstacle:
        return asset  # With no drop: a number beside "inconclusive" would be read as a result.
    warn_of_losses(pair, reading)
    if reading.comparison is None:
        return asset
    asset = _with_cause(_with_evidence(asset, pair, reading, reading.comparison), pair, reading)
    if verdict != "degraded":
        return asset
    overall, by_case = diagnoses(pair, reading, model_changed=asset.cause == "model")
    worse = tuple(evolve(case, diagnosis=by_case[case.id]) for case in asset.worse_cases)
    return evolve(asset, diagnosis=overall, worse_cases=worse)


def _with_evidence(
    asset: AuditedAsset, pair: Pair, reading: Reading, comparison: Comparison
) -> AuditedAsset:
    tallies = paired_tallies(reading.baseline, reading.candidate)
    worst_first = sorted(tallies, key=lambda case: tallies[case][1].rate - tallies[case][0].rate)
    cases = {case.id: case for case in pair.candidate.cases}
    store = pair.replay.context.store

    def failure(case: str) -> Failure | None:
        return first_failure(store, cases[case], reading.candidate[case], reading.baseline[case])

    drop, interval = points(comparison.drop)
    return evolve(
        asset,
        drop_pp=drop,
        interval_pp=interval,
        p_value=comparison.p_value,
        cases=len(tallies),
        repeats=comparison.repeats,
        worse_cases=tuple(
            WorseCase(
                id=case,
                baseline_passed=tallies[case][0].passed,
                baseline_trials=tallies[case][0].trials,
                candidate_passed=tallies[case][1].passed,
                candidate_trials=tallies[case][1].trials,
                failure=failure(case),
            )
            for case in worst_first[: comparison.worse]
        ),
        failure=next(filter(None, map(failure, worst_first)), None),
    )


def _with_cause(asset: AuditedAsset, pair: Pair, reading: Reading) -> AuditedAsset:
    degraded = asset.verdict == "degraded"
    if not isinstance(pair, Square):
        sole_change: Cause = "edit" if asset.old_fingerprint else "model"
        return evolve(asset, cause=sole_change) if degraded else asset
    effects = pair.effects(reading)
    if effects:
        cause = effects.cause if degraded else None
        asset = evolve(asset, cause=cause, attribution=pair.attribution(reading, effects))
    if degraded and asset.cause is None:
        doubt = " These trials cannot tell the model's part from the edit's: add cases or repeats."
        return evolve(asset, reason=asset.reason + doubt)
    return asset
