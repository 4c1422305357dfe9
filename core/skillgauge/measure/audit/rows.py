"""A skill's row shows its standing, whatever today's comparison alone would say."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from attrs import evolve

from skillgauge.findings.real_use import lead_rows, note_on
from skillgauge.findings.records import UNDECIDED, Finding, Standing
from skillgauge.findings.steps import RECORDED
from skillgauge.kernel.cases import instruction_id
from skillgauge.measure.audit.report import AuditedAsset
from skillgauge.measure.audit.rises import ModelRise
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.stats.growth import SIZES, shared_rise
from skillgauge.stats.verdicts import FINDINGS, Growth, Verdict
from skillgauge.store.fact_records import Cause
from skillgauge.study.comparison import CaseCounts, CheckCounts

Asset = TypeVar("Asset", bound=AuditedAsset)


def shared_rises(growths: Sequence[Sequence[Growth]]) -> tuple[ModelRise, ...]:
    """The rises that most skills share. `growths` has the sizes of each whose model changed."""
    by_measure = {size: [g for own in growths for g in own if g.measure == size] for size in SIZES}
    return tuple(
        ModelRise(measure=size, percent=round(100 * (ratio - 1), 1), skills=len(own))
        for size, own in by_measure.items()
        if (ratio := shared_rise(own))
    )


def factors(rises: Sequence[ModelRise]) -> Mapping[str, float]:
    return {rise.measure: 1 + rise.percent / 100 for rise in rises}


def verdict_shown(
    verdict: Verdict, reason: str, standing: Standing, *, is_partial: bool
) -> tuple[Verdict, str]:
    """The standing's verdict, unless no finding is open and today's command gave none."""
    if standing.findings:
        if verdict == "inconclusive":
            return standing.verdict, f"{standing.reason} It is not refuted. Today: {reason}"
        return standing.verdict, reason if verdict == standing.verdict else standing.reason
    if is_partial or verdict in ("inconclusive", standing.verdict):
        return verdict, reason
    if verdict in UNDECIDED and reason != RECORDED and not standing.rests_on_lead:
        return verdict, reason
    return standing.verdict, standing.reason


def with_standing(asset: Asset, standing: Standing, *, is_partial: bool) -> Asset:
    found = standing.findings
    verdict, reason = verdict_shown(asset.verdict, asset.reason, standing, is_partial=is_partial)
    has_own_rise = any(each.kind == "tokens" for each in found)
    rises = (
        evolve(each, is_finding=False) if each.measure in SIZES and not has_own_rise else each
        for each in asset.rises
    )
    is_tried = asset.candidate.passed + asset.candidate.failed or asset.unedited
    is_untried = asset.verdict == "inconclusive" or not is_tried
    shown = evolve(
        asset,
        not_retested=asset.reason if found and is_untried else None,
        verdict=verdict,
        reason=reason,
        findings=found,
        closed_findings=standing.newly_closed,
        other_findings=standing.elsewhere,
        model_findings=standing.model_findings,
        rises=tuple(rises),
        instructions=standing.instructions,
        coverage=standing.coverage,
        real_use=lead_rows(standing.real_use),
        real_use_note=note_on(standing.real_use),
    )
    if is_partial and not found:
        return shown
    broken = [_counts(each) for each in found if each.cases and each.kind != "fails_now"]
    known = {case.id: case for case in asset.broken_cases}
    cases = {each.case: known.get(each.case) or _of_case(each) for each in broken}
    quotes = {each.id: each.quote for each in standing.instructions}
    suspects = (
        evolve(each, check=quotes.get(instruction_id(each.check) or "", each.check))
        for each in asset.suspect_checks
    )
    named = {(case, each.check or WHOLE_CASE) for each in found for case in each.cases}
    return evolve(
        shown,
        cause=_cause(found),
        diagnosis=asset.diagnosis if found else None,
        found_at=min(each.since for each in found) if found and asset.verdict != verdict else None,
        broken_checks=tuple(broken),
        fails_now=tuple(_counts(each) for each in found if each.kind == "fails_now"),
        broken_cases=tuple(cases.values()),
        suspect_checks=tuple(c for c in suspects if (c.case, c.check) not in named),
        suspect_cases=tuple(case for case in asset.suspect_cases if case.id not in cases),
    )


def with_doubt(asset: Asset, doubt: str | None) -> Asset:
    """A finding stands in spite of a doubt, and no other result does."""
    if doubt is None or asset.verdict in (*FINDINGS, "inconclusive"):
        return asset
    return evolve(asset, verdict="inconclusive", reason=doubt)


def _cause(findings: Sequence[Finding]) -> Cause | None:
    causes = {each.cause for each in findings} - {"unknown"}
    if len(causes) == 1:
        return causes.pop()
    return "both" if causes and "host" not in causes else None


def _counts(finding: Finding) -> CheckCounts:
    """For an instruction: its first case, with the counts of all of them."""
    assert finding.before is not None
    assert finding.now is not None
    return CheckCounts(
        case=finding.cases[0],
        check=finding.check or WHOLE_CASE,
        baseline_passed=finding.before.passed,
        baseline_trials=finding.before.trials,
        candidate_passed=finding.now.passed,
        candidate_trials=finding.now.trials,
        detail=finding.reason,
    )


def _of_case(check: CheckCounts) -> CaseCounts:
    return CaseCounts(
        id=check.case,
        baseline_passed=check.baseline_passed,
        baseline_trials=check.baseline_trials,
        candidate_passed=check.candidate_passed,
        candidate_trials=check.candidate_trials,
    )
