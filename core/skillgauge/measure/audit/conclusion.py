"""Turning the end of a comparison into a skill's row in the audit."""

from collections.abc import Sequence
from typing import TypeVar

from attrs import asdict, evolve

from skillgauge.findings.latest_verdict import StoredAudit
from skillgauge.measure.audit.attribution import Square
from skillgauge.measure.audit.report import AuditedAsset, CaseCounts, WorseCase
from skillgauge.measure.audit.rises import ModelRise, rises_in
from skillgauge.measure.causes import diagnoses
from skillgauge.replay.results import check_rate, depth
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.stats.growth import SIZES, is_own_rise, shared_rise
from skillgauge.stats.verdicts import Decision, Growth
from skillgauge.store.conclusions import Cause, recast
from skillgauge.study import (
    Comparison,
    Pair,
    Rule,
    summarise_lane,
    verdict_of,
    warn_of_losses,
)
from skillgauge.study.cells import points, timestamp
from skillgauge.study.summaries import Failure, first_failure
from skillgauge.study.verdicts import reason_on_checks

Asset = TypeVar("Asset", bound=AuditedAsset)


def conclude(asset: AuditedAsset, pair: Pair, comparison: Comparison) -> AuditedAsset:
    verdict, reason = verdict_of(pair, comparison)
    if verdict == "drift" and not asset.old_fingerprint:
        reason += " (try --attribute)"
    asset = evolve(
        asset,
        verdict=verdict,
        reason=reason,
        baseline=summarise_lane(pair.baseline, comparison.baseline),
        candidate=summarise_lane(pair.candidate, comparison.candidate),
        erring_cases=comparison.erring,
    )
    if comparison.inconclusive_reason:
        return asset  # With no drop: a number beside "inconclusive" would be read as a result.
    warn_of_losses(pair, comparison)
    if comparison.decision is None:
        return asset
    asset = evolve(
        _with_evidence(asset, pair, comparison),
        p_value=comparison.decision.p_value,
        verdict_on_checks=comparison.decision.on_checks,
        reason_on_checks=reason_on_checks(comparison, comparison.decision),
    )
    asset = _with_rises(_with_cause(asset, pair, comparison), comparison, comparison.decision)
    if comparison.decision.on_checks != "degraded":
        return asset
    worse = [case.id for case in asset.worse_cases]
    overall, by_case = diagnoses(pair, comparison, worse, model_changed=asset.cause == "model")
    diagnosed = tuple(evolve(case, diagnosis=by_case[case.id]) for case in asset.worse_cases)
    return evolve(asset, diagnosis=overall, worse_cases=diagnosed)


def with_shared_rises(
    assets: Sequence[Asset], growths: Sequence[Sequence[Growth]]
) -> tuple[tuple[Asset, ...], tuple[ModelRise, ...]]:
    """Turn a rise that most skills share into one finding, of the model.

    `growths` has each skill's sizes, or none if its model did not change.
    """
    by_measure = {size: [g for own in growths for g in own if g.measure == size] for size in SIZES}
    shared = {size: ratio for size in SIZES if (ratio := shared_rise(by_measure[size]))}

    def with_its_own(asset: Asset, own: Sequence[Growth]) -> Asset:
        common = [g for g in own if g.measure in shared and not is_own_rise(g, shared[g.measure])]
        measures = {growth.measure for growth in common}
        rises = (evolve(r, is_finding=False) if r.measure in measures else r for r in asset.rises)
        asset = evolve(asset, rises=tuple(rises))
        is_left = any(g.state != "quiet" for g in own if g.measure in SIZES and g not in common)
        if is_left or not common or asset.verdict in (asset.verdict_on_checks, "inconclusive"):
            return asset
        if asset.found_at or (asset.triggering and asset.triggering.verdict == asset.verdict):
            return asset
        reason = f"It takes more than before, as most skills do. {asset.reason_on_checks}"
        return evolve(asset, verdict=asset.verdict_on_checks or "watch", reason=reason, cause=None)

    return tuple(map(with_its_own, assets, growths)), tuple(
        ModelRise(measure=size, percent=round(100 * (ratio - 1), 1), skills=len(by_measure[size]))
        for size, ratio in shared.items()
    )


def with_standing_finding(asset: AuditedAsset, finding: StoredAudit, rule: Rule) -> AuditedAsset:
    """Keep an earlier finding if trials were cut short, or still show the drop."""
    then = finding.asset
    suspects = {case.id for case in asset.suspect_cases}
    broken = tuple(recast(case, CaseCounts) for case in then.broken_cases)
    still_broken = tuple(case for case in broken if case.id in suspects)
    is_low = (asset.drop_pp or 0) >= rule.threshold_pp
    if asset.verdict == "inconclusive":
        still_broken = broken
    elif asset.verdict != "watch" or not (still_broken or is_low):
        return asset
    found_at = then.found_at or timestamp(finding.study.started_at)
    return evolve(
        asset,
        verdict="degraded",
        reason=f"The finding of {found_at[:10]} is not refuted. Today: {asset.reason}",
        found_at=found_at,
        cause=then.cause,
        broken_cases=still_broken,
        suspect_cases=tuple(
            c for c in asset.suspect_cases if c.id not in {b.id for b in still_broken}
        ),
    )


def _with_evidence(asset: AuditedAsset, pair: Pair, comparison: Comparison) -> AuditedAsset:
    before, after = comparison.trials[0], comparison.trials[-1]
    losses = {
        case: round((check_rate(before[case]) or 0) - (check_rate(after[case]) or 0), 9)
        for case in comparison.cases
    }
    broken = comparison.broken
    worst_first = sorted(losses, key=lambda case: (case not in broken, -losses[case]))
    worse = [case for case in worst_first if losses[case] > 0 or case in broken]
    if broken and comparison.decision and not comparison.decision.mean_dropped:
        # The rest is noise.
        worse = [case for case in worse if case in (*broken, *comparison.suspects)]
    cases = {case.id: case for case in pair.candidate.cases}

    named = (*comparison.broken_checks, *comparison.fails_now, *comparison.suspect_checks)
    store = pair.session.context.store

    def failure(case: str) -> Failure | None:
        check = next((each.check for each in named if each.case == case), WHOLE_CASE)
        return first_failure(store, cases[case], after[case], before[case], check)

    drop, interval = points(comparison.drop)
    check_drop, check_interval = points(comparison.check_drop)
    return evolve(
        asset,
        drop_pp=drop,
        interval_pp=interval,
        cases=len(comparison.cases),
        check_drop_pp=check_drop,
        check_interval_pp=check_interval,
        repeats=min(depth(comparison.rounds[-1][case]) for case in comparison.cases),
        broken_checks=comparison.broken_checks,
        suspect_checks=comparison.suspect_checks,
        fails_now=comparison.fails_now,
        broken_cases=comparison.counts(broken),
        suspect_cases=comparison.counts(comparison.suspects),
        worse_cases=tuple(
            WorseCase(**asdict(each), failure=failure(each.id)) for each in comparison.counts(worse)
        ),
        failure=next(filter(None, map(failure, worst_first)), None),
    )


def _with_rises(asset: AuditedAsset, comparison: Comparison, decision: Decision) -> AuditedAsset:
    rises = tuple(rises_in(comparison, decision.growth))
    if comparison.rule.cost_limit is None:
        return evolve(asset, rises=rises)
    trials = (each for arm in comparison.rounds for case in comparison.cases for each in arm[case])
    if any(each.cost_usd is None for each in trials) and asset.verdict in ("stable", "improved"):
        reason = "--max-cost-rise cannot be checked, since the cost of its trials is unknown"
        return evolve(asset, rises=rises, verdict="inconclusive", reason=reason)
    is_over = any(rise.measure == "cost_usd" and rise.is_finding for rise in rises)
    return evolve(asset, rises=rises, over_cost_limit=is_over)


def _with_cause(asset: AuditedAsset, pair: Pair, comparison: Comparison) -> AuditedAsset:
    degraded = asset.verdict == "degraded"
    if not isinstance(pair, Square):
        sole_change: Cause = "edit" if asset.old_fingerprint else "model"
        return evolve(asset, cause=sole_change) if degraded else asset
    effects = pair.effects(comparison)
    if effects:
        cause = effects.cause if degraded else None
        asset = evolve(asset, cause=cause, attribution=pair.attribution(comparison, effects))
    if degraded and asset.verdict_on_checks != "degraded":
        return evolve(asset, cause=pair.cause_of_growth(comparison))
    if degraded and asset.cause is None:
        doubt = " These trials cannot tell the model's part from the edit's: add cases or repeats."
        return evolve(asset, reason=asset.reason + doubt)
    return asset
