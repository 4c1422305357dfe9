"""Turning the end of a comparison into a skill's row in the audit."""

from attrs import asdict, evolve

from skillgauge.findings.preferences import pairs_in
from skillgauge.measure.audit.attribution import Square
from skillgauge.measure.audit.report import AuditedAsset, PairsWon, WorseCase
from skillgauge.measure.audit.rises import rises_in
from skillgauge.measure.causes import diagnoses
from skillgauge.replay.results import check_rate, depth
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.stats.verdicts import FINDINGS, Decision
from skillgauge.store.conclusions import Cause
from skillgauge.store.fact_records import Observation
from skillgauge.study import (
    Comparison,
    Pair,
    summarise_lane,
    verdict_of,
    warn_of_losses,
)
from skillgauge.study.cells import points
from skillgauge.study.summaries import Failure, first_failure
from skillgauge.study.verdicts import reason_on_checks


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
    if verdict == "degraded" and comparison.decision.on_checks in ("stable", "improved"):
        return evolve(asset, worse_cases=(), failure=None)  # No failure explains a rise.
    # An instruction's line and the judge's reason say more than any guess from the traces.
    is_told = comparison.rule.screens or any(c.instruction for c in comparison.broken_checks)
    if comparison.decision.on_checks != "degraded" or is_told:
        return asset
    worse = [case.id for case in asset.worse_cases]
    overall, by_case = diagnoses(pair, comparison, worse)
    diagnosed = tuple(evolve(case, diagnosis=by_case[case.id]) for case in asset.worse_cases)
    return evolve(asset, diagnosis=overall, worse_cases=diagnosed)


def with_preference(asset: AuditedAsset, judged: Observation) -> AuditedAsset:
    """A proven preference shows with the skill's standing, as every finding does."""
    pairs = pairs_in(judged)
    won = PairsWon(baseline=pairs.count(1), candidate=pairs.count(-1), neither=pairs.count(0))
    asset = evolve(asset, pairwise=won if pairs else None)
    if judged.obstacle and asset.verdict not in FINDINGS:
        return evolve(asset, verdict="inconclusive", reason=judged.note)
    return asset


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
    """The cause of today's drop as a whole. Each finding has its own."""
    degraded = asset.verdict_on_checks == "degraded"
    if not isinstance(pair, Square):
        sole_change: Cause = "edit" if asset.old_fingerprint else "model"
        return evolve(asset, cause=sole_change) if degraded else asset
    if effects := pair.effects(comparison):
        cause = effects.cause if degraded else None
        asset = evolve(asset, cause=cause, attribution=pair.attribution(comparison, effects))
    if degraded and asset.cause is None:
        doubt = " These trials cannot tell the model's part from the edit's: add cases or repeats."
        return evolve(asset, reason=asset.reason + doubt)
    return asset
