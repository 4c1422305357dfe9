"""Recommending what to do about an asset, from what is known of it.

The first rule that applies decides.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import frozen

from skillgauge.discovery.installed import InstalledAsset
from skillgauge.discovery.scan_cache import AssetReading
from skillgauge.findings.records import Standing
from skillgauge.inventory.logs import Hint
from skillgauge.inventory.status.stored_results import PassRate, StoredEvidence
from skillgauge.inventory.usage.report import UsageCard
from skillgauge.stats.verdicts import FINDINGS
from skillgauge.store.stamps import Mark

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
    standing, measured = evidence.standing, evidence.measured
    if standing.findings:
        # An edited skill has no trial to diagnose, and may be mended already.
        step: Step = "check" if standing.stale == "edited" else "diagnose"
        yield Advice("rewrite", standing.reason.removesuffix("."), step)
    if measured and evidence.verdict in FINDINGS:
        yield _on_measurement(facts, measured)
    if standing.rests_on_lead:
        yield Advice("watch", standing.reason.removesuffix("."), "check")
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
    if evidence.is_outdated:
        yield Advice("evaluate", "the model changed after its last check", "check")
    if ablation and standing.stale == "never":
        yield Advice("evaluate", "it was ablated, but never audited", "check")
    yield Advice("evaluate", standing.reason.removesuffix("."), "check")


def _on_instructions(standing: Standing) -> Advice:
    if standing.verdict == "watch" or not (standing.coverage and standing.coverage.tested):
        return Advice("watch", standing.reason.removesuffix("."), "check")
    missed = [each for each in standing.instructions if each.state == "not_followed"]
    if not missed:
        return Advice("keep", "it follows the instructions that were tested")
    more = f", and {len(missed) - 1} more" if missed[1:] else ""
    return Advice("watch", f"it does not follow {missed[0].label}{more}", "diagnose")


def _on_measurement(facts: Facts, measured: PassRate) -> Advice:
    verdict, reason = facts.evidence.verdict, facts.evidence.standing.reason.removesuffix(".")
    is_recorded = facts.evidence.recorded is not None
    look: Step = "regress" if is_recorded else "diagnose"
    if measured.obstacle:
        return Advice("fix-environment", measured.obstacle, "check")
    if verdict == "degraded":
        return Advice("rewrite", f"it fell to {measured}", look)
    if verdict == "inconclusive" or measured.rate is None:
        return Advice("evaluate", f"its last trials on {measured.target} gave no result", "check")
    if verdict == "failing" and (facts.risk or 0) >= HIGH_RISK:
        return Advice("retire", f"it is costly to keep, and passes only {measured}", look)
    if verdict == "failing":
        return Advice("rewrite", f"it passes only {measured}", look)
    standing = facts.evidence.standing
    if standing.measured and standing.measured.is_of_tasks and not is_recorded:
        return _on_instructions(standing)
    if verdict == "watch":
        doubt = "a drop is neither proven nor ruled out" if is_recorded else reason
        return Advice("watch", f"{doubt}: it passes {measured}", "check")
    # One check that always fails gives a low rate too, so that alone calls for no rewrite.
    if measured.rate < HEALTHY_RATE:
        return Advice("watch", f"it passes only {measured}", look)
    return Advice("keep", f"it passes {measured}")
