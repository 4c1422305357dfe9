"""Recommending what to do about an asset, from what is known of it.

The first rule that applies decides.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import frozen

from skillgauge.discovery.installed import InstalledAsset
from skillgauge.discovery.scan_cache import AssetReading
from skillgauge.inventory.logs import Hint
from skillgauge.inventory.status.stored_results import Measurement, StoredEvidence
from skillgauge.inventory.usage.report import UsageCard
from skillgauge.stats.verdicts import FAILING_BELOW
from skillgauge.store.stamps import Mark
from skillgauge.study.verdicts import listed

Recommendation = Literal["fix-environment", "rewrite", "retire", "evaluate", "watch", "keep"]
Step = Literal["probe", "diagnose", "regress", "check", "usage"]

HIGH_RISK = 400
HEALTHY_RATE = 0.8

# Problems of an asset's place on this machine. The others are in what its author wrote.
_ENVIRONMENT = frozenset({"unreadable", "dangling-link", "link-loop", "shadowed", "not-installed"})


@frozen(kw_only=True)
class Facts:
    asset: InstalledAsset
    risk: int | None
    mark: Mark
    evidence: StoredEvidence
    hints: Sequence[Hint]
    has_cases: bool
    card: UsageCard | None


class Advice(NamedTuple):
    recommendation: Recommendation
    reason: str
    step: Step | None = None
    """The command that helps with it."""


def risk_of(reading: AssetReading) -> int | None:
    """Estimate how much upkeep a skill needs, not its value.

    It counts lines of instructions, things relied on, and code.
    """
    if reading.manifest is None:
        return None
    offers = reading.manifest.capabilities
    needs = len(offers.get("tools", ())) + len(offers.get("deps", ()))
    has_code = any(offers.get(kind) for kind in ("scripts", "main", "module", "bin", "hooks"))
    return reading.lines + 20 * needs + 60 * has_code


def recommend(facts: Facts) -> Advice:
    return next(_advice(facts))


def _advice(facts: Facts) -> Iterator[Advice]:
    asset, evidence = facts.asset, facts.evidence
    if facts.mark.retired:
        yield Advice("retire", "you marked it so")
    if not asset.enabled:
        yield Advice("watch", f"it is switched off on {asset.host}")
    for problem in asset.problems:
        if problem.severity == "error" or problem.code == "shadowed":
            is_local = problem.code in _ENVIRONMENT
            yield Advice("fix-environment" if is_local else "rewrite", problem.message)
    if not asset.loaded:
        yield Advice("watch", f"{asset.host} does not load it")
    measured = evidence.deciding
    if measured and measured.verdict in ("degraded", "failing"):
        yield _on_measurement(facts, measured)
    if facts.hints:
        yield Advice("fix-environment", f"the host's log says: {facts.hints[0].message}", "probe")
    ablation, vetting = evidence.ablation, evidence.vetting
    if ablation and ablation.word == "harmful":
        yield Advice("retire", f"{ablation.target} does better without it")
    if ablation and ablation.word == "unneeded":
        yield Advice("retire", f"{ablation.target} passes its cases as often without it")
    if vetting and vetting.word == "reject":
        yield Advice("rewrite", f"vet rejected it on {vetting.target}: {vetting.reason}")
    if (card := facts.card) and card.suggestion and card.reason:
        yield Advice(card.suggestion, card.reason, "usage")
    if card and card.early_warning and not measured:
        yield Advice("evaluate", card.early_warning, "check")
    if measured:
        yield _on_measurement(facts, measured)
    if vetting and vetting.word == "accept":
        yield Advice("keep", f"vet accepted it on {vetting.target}")
    if asset.kind == "plugin":
        yield from (Advice("watch", problem.message) for problem in asset.problems)
        yield Advice("watch", "no fault is known, but a plugin is not replayed")
    if evidence.outdated:
        yield Advice("evaluate", "the model changed after its last replay", "check")
    if evidence.edited:
        yield Advice("evaluate", "it was edited after its last replay", "check")
    if ablation:
        yield Advice("evaluate", "it was ablated, but never audited", "check")
    yield Advice(
        "evaluate", "it was never replayed" if facts.has_cases else "it has no cases", "check"
    )


def _on_measurement(facts: Facts, measured: Measurement) -> Advice:
    look: Step = "regress" if measured.is_recorded else "diagnose"
    if measured.inconclusive_reason:
        return Advice("fix-environment", measured.inconclusive_reason, "check")
    if measured.broken_cases:
        return Advice(
            "rewrite", f"{listed(measured.broken_cases)} broke on {measured.target}", look
        )
    if measured.verdict == "degraded":
        return Advice("rewrite", f"it fell to {measured}", look)
    if measured.verdict == "inconclusive" or measured.rate is None:
        return Advice("evaluate", f"its replay on {measured.target} gave no answer", "check")
    if measured.verdict == "failing" and (facts.risk or 0) >= HIGH_RISK:
        return Advice("retire", f"it fails on both models, {measured}, and is costly to keep", look)
    if measured.rate < FAILING_BELOW:
        return Advice("rewrite", f"it passes only {measured}", look)
    if measured.verdict == "watch":
        return Advice("watch", f"a drop is neither proven nor ruled out: {measured}", "check")
    for each in (facts.evidence.current[0], measured):
        if each.verdict != "inconclusive" and each.rate is not None and each.rate < HEALTHY_RATE:
            return Advice("watch", f"it passes only {each}", look)
    return Advice("keep", f"it passes {measured}")
