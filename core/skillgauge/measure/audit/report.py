"""What `audit` returns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from attrs import astuple, evolve, frozen

from skillgauge.findings.real_use import LeadRow, lead_blocks
from skillgauge.findings.records import UNDECIDED, Coverage, Finding, InstructionStanding
from skillgauge.findings.report import (
    finding_blocks,
    headline,
    instruction_blocks,
    model_blocks,
    suspect_blocks,
)
from skillgauge.findings.rows import with_coverage
from skillgauge.kernel import (
    Block,
    Excerpt,
    Heading,
    Interval,
    Item,
    Outcome,
    Table,
    Text,
    count,
)
from skillgauge.measure.audit.attribution import Attribution
from skillgauge.measure.audit.gate.quick_pass import left_out_note
from skillgauge.measure.audit.gate.suite_changes import SuiteChange, change_blocks
from skillgauge.measure.audit.rises import ModelRise, Rise
from skillgauge.measure.causes import Diagnosis
from skillgauge.stats.verdicts import FINDINGS
from skillgauge.store.fact_records import Cause
from skillgauge.study import ArmSummary, StudyReport, Verdict
from skillgauge.study.cells import TONES, interval_cell, ungraded_note, verdict_cell, verdict_item
from skillgauge.study.comparison import CaseCounts as CaseCounts
from skillgauge.study.comparison import CheckCounts
from skillgauge.study.summaries import Failure

NEW = "new"
"""How a gate's reason starts for a skill that the base branch lacks."""
_CAUSES: dict[Cause, str] = {
    "model": "the model",
    "host": "the host",
    "edit": "the edit",
    "both": "the model and the edit",
}


@frozen(kw_only=True)
class WorseCase(CaseCounts):
    diagnosis: Diagnosis | None = None
    failure: Failure | None


@frozen(kw_only=True)
class TriggeringComparison:
    """How often the right choice was made, before and after an edit to the name or description."""

    verdict: Verdict
    baseline: ArmSummary
    candidate: ArmSummary


@frozen(kw_only=True)
class PairsWon:
    """In how many pairs of trials the judge preferred each arm, in both orders."""

    baseline: int
    candidate: int
    neither: int


@frozen(kw_only=True)
class AuditedAsset:
    name: str
    path: str
    fingerprint: str
    verdict: Verdict
    reason: str
    findings: tuple[Finding, ...] = ()
    """The open findings on this model."""
    closed_findings: tuple[Finding, ...] = ()
    """The findings that have closed since the check or audit before."""
    other_findings: tuple[Finding, ...] = ()
    """The open findings on other models."""
    model_findings: tuple[Finding, ...] = ()
    """The open findings of the model that this skill shares."""
    instructions: tuple[InstructionStanding, ...] = ()
    coverage: Coverage | None = None
    real_use: tuple[LeadRow, ...] = ()
    """What looks worse in the user's transcripts."""
    real_use_note: str = ""
    cause: Cause | None = None
    """Why the skill degraded, if that could be shown."""
    diagnosis: Diagnosis | None = None
    """What went wrong in the traces of a degraded skill."""
    baseline: ArmSummary
    candidate: ArmSummary
    drop_pp: float | None = None
    """Baseline minus candidate, in percentage points: positive is worse."""
    interval_pp: tuple[float, ...] | None = None
    check_drop_pp: float | None = None
    """The same for the weighted share of checks that pass."""
    check_interval_pp: tuple[float, ...] | None = None
    verdict_on_checks: Verdict | None = None
    """The verdict if tokens and length are left out."""
    reason_on_checks: str | None = None
    p_value: float | None = None
    cases: int = 0
    repeats: int = 0
    broken_checks: tuple[CheckCounts, ...] = ()
    """Checks that are proven to be worse."""
    fails_now: tuple[CheckCounts, ...] = ()
    """Checks that now nearly always fail, with a baseline too shallow for a proof."""
    suspect_checks: tuple[CheckCounts, ...] = ()
    broken_cases: tuple[CaseCounts, ...] = ()
    """The cases of the broken checks."""
    suspect_cases: tuple[CaseCounts, ...] = ()
    """Cases that look broken, without proof."""
    erring_cases: tuple[str, ...] = ()
    """Cases that end in an error on one arm only."""
    found_at: str | None = None
    """Set if the verdict is an earlier finding, which today's trials did not refute."""
    rises: tuple[Rise, ...] = ()
    over_cost_limit: bool = False
    pairwise: PairsWon | None = None
    triggering: TriggeringComparison | None = None
    chosen: ArmSummary | None = None
    """How often the candidate chose it for its own prompts, where that was measured."""
    model_written_cases: int = 0
    worse_cases: tuple[WorseCase, ...] = ()
    failure: Failure | None = None
    """A failure of the case that dropped most."""
    old_fingerprint: str | None = None
    """The version that the baseline arm ran, when two were compared."""
    attribution: Attribution | None = None
    unedited: bool = False
    """Whether a gate found no edit to measure: the skill is unchanged, or new."""
    not_retested: str | None = None
    """Why this command could not test its open findings again."""
    left_out: tuple[str, ...] = ()
    """The cases that a gate's quick pass did without."""
    negative_cases: int = 0
    ungraded_cases: int = 0
    ungraded_criteria: int = 0


@frozen(kw_only=True)
class AuditReport(StudyReport):
    command = "audit"
    baseline: str
    model: str
    against: str | None = None
    threshold_pp: float
    max_cost_rise: float | None = None
    baseline_note: str | None = None
    assets: tuple[AuditedAsset, ...] = ()
    model_rises: tuple[ModelRise, ...] = ()
    suite_changes: tuple[SuiteChange, ...] = ()

    @property
    def outcome(self) -> Outcome:
        if self.dry_run and not (self.has_plan or self.against):  # A gate may find no edit.
            return "unmeasured"
        is_found = any(a.findings or a.model_findings or a.over_cost_limit for a in self.assets)
        if is_found:
            return "finding"
        if any(is_untested_edit(asset, self.against) for asset in self.assets):
            return "unmeasured"
        verdicts = [asset.verdict for asset in self.assets if not asset.unedited]
        return outcome_of(verdicts) if verdicts else "ok"

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        assets = [asset for asset in _told_apart(self.assets) if not _is_passed_over(asset)]
        assets.sort(key=lambda asset: list(TONES).index(asset.verdict))
        yield Heading(
            _opening(self.assets) + thinly_tested(assets) if assets else "No skill was edited"
        )
        old = f", skills as of {self.against}" if self.against else ""
        yield Text(f"baseline   {self.baseline}{old}\ncandidate  {self.model}", "muted")
        # As lines, so that the first table is the verdicts, as a plugin's format may assume.
        yield from what_broke(self.assets, self.model_rises)
        yield from untested_note([a for a in assets if is_untested_edit(a, self.against)])
        yield Table(
            ("skill", "verdict", "baseline", "candidate", "drop (95% interval)"),
            [
                (
                    asset.name,
                    covered(_verdict_and_cause(asset), asset),
                    asset.baseline.cell(_age(asset.baseline)),
                    asset.candidate.cell(),
                    _drop_cell(asset),
                )
                for asset in assets
            ],
        )
        for asset in assets:
            if asset.verdict in FINDINGS or asset.attribution:
                yield from _details(asset)
        if open_ones := [a for a in assets if TONES[a.verdict] in ("warning", "muted")]:
            yield Heading("Not decided")
            yield Table(("skill", "why"), [(asset.name, asset.reason) for asset in open_ones])
        yield from gate_blocks(assets, self.suite_changes, self.against)
        yield pairwise_table(assets)
        yield from note_on_first_rounds(assets, self.threshold_pp)
        yield from self._rises(assets)
        yield from _passed_over(self.assets)
        if written := [asset.name for asset in assets if asset.model_written_cases]:
            yield Text(f"A model wrote the cases of {', '.join(written)}.", "muted")
        if negatives := sum(asset.negative_cases for asset in assets if not asset.triggering):
            yield Text(
                f"Not run: {count(negatives, 'negative case')}. `run` and `triggers` test those.",
                "muted",
            )
        yield from ungraded_note(
            sum(asset.ungraded_cases for asset in assets),
            sum(asset.ungraded_criteria for asset in assets),
        )
        if self.baseline_note:
            yield Text(self.baseline_note, "muted")
        yield from self.spend()

    def _rises(self, assets: Sequence[AuditedAsset]) -> Iterator[Block]:
        over = Text(f"over --max-cost-rise {self.max_cost_rise or 0:g}", "bad")
        rows = [
            (a.name, str(rise), over if a.over_cost_limit and rise.measure == "cost_usd" else "")
            for a in assets
            for rise in a.rises
        ]
        if rows:
            yield Heading("Takes more than before")
            yield Table(("skill", "one trial", ""), rows)

    def items(self) -> Iterator[Item]:
        for asset in _told_apart(self.assets):
            yield item_of(asset, is_untested=is_untested_edit(asset, self.against))
            if asset.over_cost_limit:
                yield Item(f"{asset.name}/cost", "finding", "; ".join(map(str, asset.rises)))
        yield from model_items(self.assets)


def what_broke(assets: Sequence[AuditedAsset], rises: Sequence[ModelRise]) -> Iterator[Block]:
    """The lines that lead a report: the findings, then the suspects, then what has closed."""
    assets = _told_apart(assets)
    for asset in assets:
        yield from finding_blocks(asset.name, asset.findings)
        if asset.not_retested:
            yield Text(f"Not tested again: {asset.name}: {asset.not_retested}", "warning")
    if shared := [finding for asset in assets for finding in asset.model_findings]:
        yield from (Text(str(rise), "bad") for rise in rises) if rises else model_blocks(shared)
    for asset in assets:
        yield from suspect_blocks(asset.name, asset.instructions)
        others = (each for each in asset.suspect_checks if not each.instruction)
        yield from (Text(f"Suspect: {asset.name}, {each}", "warning") for each in others)
        yield from lead_blocks(asset.name, asset.real_use)
    for asset in assets:
        yield from finding_blocks(asset.name, (), asset.closed_findings, asset.other_findings)
    for asset in assets:
        yield from instruction_blocks(asset.name, asset.instructions)


def covered(cell: Text, asset: AuditedAsset) -> Text:
    """A verdict, with how much of the skill it covers."""
    return Text(f"{cell.text}, {asset.coverage}", cell.tone) if asset.coverage else cell


def thinly_tested(assets: Sequence[AuditedAsset]) -> str:
    """The end of a headline, if `stable` covers under half of some skill's instructions."""
    thin = [a for a in assets if a.verdict == "stable" and a.coverage and a.coverage.is_thin]
    if len(thin) == 1:
        return f" ({thin[0].name} has only {thin[0].coverage})"
    return f" ({len(thin)} with under half of their instructions tested)" if thin else ""


def gate_blocks(
    assets: Sequence[AuditedAsset], changes: Sequence[SuiteChange], against: str | None
) -> Iterator[Block]:
    for asset in assets:
        yield from left_out_note(asset.name, asset.left_out)
    yield from change_blocks(changes, against or "")


def is_untested_edit(asset: AuditedAsset, against: str | None) -> bool:
    """A gate must not pass such an edit, whatever the other skills' results are."""
    return bool(against and asset.old_fingerprint and asset.verdict in UNDECIDED)


def untested_note(assets: Sequence[AuditedAsset]) -> Iterator[Text]:
    if names := ", ".join(asset.name for asset in assets):
        yield Text(f"Edited, but not measured: {names}. So the gate cannot pass.", "warning")


def item_of(asset: AuditedAsset, *, is_untested: bool) -> Item:
    lines = (f"{headline(each)} {each.reason}".strip() for each in asset.findings)
    detail = "\n\n".join(filter(None, (*lines, str(asset.failure or ""))))
    reason = with_coverage(asset.reason, asset.coverage)
    item = verdict_item(asset.name, asset.verdict, reason, detail)
    return evolve(item, outcome="unmeasured") if is_untested else item


def model_items(assets: Sequence[AuditedAsset]) -> Iterator[Item]:
    shared = {each.id: each for asset in assets for each in asset.model_findings}
    return (Item(f"model/{each.id}", "finding", headline(each)) for each in shared.values())


def _is_passed_over(asset: AuditedAsset) -> bool:
    return asset.unedited and not asset.findings


def _passed_over(assets: Sequence[AuditedAsset]) -> Iterator[Text]:
    by_reason: dict[str, list[str]] = {}
    for asset in filter(_is_passed_over, assets):
        by_reason.setdefault(asset.reason, []).append(asset.name)
    for reason, names in by_reason.items():
        line = f"Not replayed: {count(len(names), 'skill')} {reason}"
        if reason.startswith(NEW):
            way = "`skillgauge check --against` also tests new skills."
            yield Text(f"{line}: {', '.join(names)}. {way}", "warning")
        else:
            yield Text(f"{line}.", "muted")


def note_on_first_rounds(assets: Sequence[AuditedAsset], threshold_pp: float) -> Iterator[Text]:
    """Explains a row that is `stable` beside a large drop."""
    cleared = [a.name for a in assets if a.verdict == "stable" and (a.drop_pp or 0) >= threshold_pp]
    if cleared:
        yield Text(
            f"Looked worse at first, and cleared by more trials: {', '.join(cleared)}. The rates "
            "are those of the first round, since later ones would bias them.",
            "muted",
        )


def _drop_cell(asset: AuditedAsset) -> str | Interval:
    """The drop of whole trials, or that of the checks where it is the larger."""
    if (asset.check_drop_pp or 0) <= max(0, asset.drop_pp or 0):
        return interval_cell(asset.drop_pp, asset.interval_pp)
    cell = interval_cell(asset.check_drop_pp, asset.check_interval_pp)
    return evolve(cell, text=f"{cell.text} of checks") if isinstance(cell, Interval) else cell


def _told_apart(assets: Sequence[AuditedAsset]) -> list[AuditedAsset]:
    """The assets for display, with the folder added to names that several skills share."""
    names = Counter(asset.name for asset in assets)
    return [evolve(a, name=f"{a.name} ({a.path})") if names[a.name] > 1 else a for a in assets]


def _opening(assets: Sequence[AuditedAsset]) -> str:
    """'7 degraded, 31 stable, 2 not edited'."""
    unedited = sum(map(_is_passed_over, assets))
    verdicts = tally_of(asset.verdict for asset in assets if not _is_passed_over(asset))
    return f"{verdicts}, {unedited} not edited" if unedited else verdicts


def _verdict_and_cause(asset: AuditedAsset) -> Text:
    cell = verdict_cell(asset.verdict)
    if asset.cause is None or (asset.cause == "model" and asset.old_fingerprint is None):
        return cell
    return Text(f"{cell.text} by {_CAUSES[asset.cause]}", cell.tone)


def _details(asset: AuditedAsset) -> Iterator[Block]:
    yield Heading(f"{asset.name}: {_verdict_and_cause(asset).text}")
    yield Text(asset.reason)
    if asset.diagnosis:
        yield Text(str(asset.diagnosis), "warning")
    if asset.old_fingerprint:
        versions = f"Old version {asset.old_fingerprint[:8]}, new {asset.fingerprint[:8]}."
        yield Text(versions, "muted")
    if chosen := asset.triggering:
        yield Text(
            f"It was chosen rightly in {chosen.baseline} before, and {chosen.candidate} now."
        )
    if asset.attribution:
        yield from asset.attribution.blocks(asset.baseline, asset.candidate)
    if asset.verdict not in FINDINGS:
        return
    told = {c.id for c in asset.broken_cases} | {c for each in asset.findings for c in each.cases}
    others = [case for case in asset.worse_cases if case.id not in told]
    yield Table(("case that got worse", "baseline", "candidate"), [case.row() for case in others])
    if asset.failure and not asset.worse_cases:
        yield from asset.failure.blocks()
    for place, case in enumerate(asset.worse_cases):
        yield from case.failure.blocks(in_full_only=place > 0) if case.failure else ()
        if case.diagnosis:
            yield Excerpt("diagnosis", str(case.diagnosis), beside_previous=True, in_full_only=True)


def pairwise_table(assets: Iterable[AuditedAsset]) -> Table:
    return Table(
        ("pairs that the judge gives to", "the baseline", "the new result", "neither"),
        [(each.name, *map(str, astuple(each.pairwise))) for each in assets if each.pairwise],
    )


def _age(arm: ArmSummary) -> str:
    if arm.oldest_trial is None:
        return ""
    days = (datetime.now(UTC) - datetime.fromisoformat(arm.oldest_trial)).days
    return f", {count(days, 'day')} old" if days > 0 else ""


def outcome_of(found: Iterable[Verdict]) -> Outcome:
    verdicts = set(found)
    if verdicts.intersection(FINDINGS):
        return "finding"
    nothing_compared = verdicts <= {"unverified", "drift"}
    return "unmeasured" if "inconclusive" in verdicts or nothing_compared else "ok"


def tally_of(found: Iterable[Verdict]) -> str:
    """'2 degraded, 1 stable'."""
    verdicts = Counter(found)
    return ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in TONES if verdicts[verdict])
