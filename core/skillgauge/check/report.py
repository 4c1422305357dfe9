"""What `check` returns: one screen of what broke, why, what next, and what was not measured."""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import frozen

from skillgauge.findings import rows
from skillgauge.findings.records import UNDECIDED
from skillgauge.findings.report import CAUSES, headline
from skillgauge.kernel import Block, Heading, Item, Outcome, Table, Text, count
from skillgauge.measure.audit.gate.suite_changes import SuiteChange
from skillgauge.measure.audit.report import (
    AuditedAsset,
    covered,
    gate_blocks,
    is_untested_edit,
    item_of,
    model_items,
    note_on_first_rounds,
    pairwise_table,
    thinly_tested,
    untested_note,
    what_broke,
)
from skillgauge.measure.audit.rises import ModelRise
from skillgauge.store.lead_records import Outcome as LeadOutcome
from skillgauge.store.lead_records import Settlement, Signal
from skillgauge.study import ArmSummary, StudyReport
from skillgauge.study.cells import TONES, rate_cell

_FINDINGS = ("degraded", "failing")
PARTLY_CHECKED = "the cases that ran are no worse, and the others did not run"
_NAMED = 6


@frozen
class DroppedDraft:
    id: str
    reason: str


@frozen
class SettledLead:
    signal: Signal
    summary: str
    outcome: LeadOutcome
    note: str

    @classmethod
    def of(cls, settled: Settlement) -> "SettledLead":
        return cls(settled.lead.signal, settled.lead.summary, settled.outcome, settled.note)


@frozen(kw_only=True)
class CheckedAsset(AuditedAsset):
    recorded: bool = False
    """Whether the skill had nothing to be compared with, so this result is now its baseline."""
    measured_at: str | None = None
    """When the newest trial of this version on this model was taken."""
    is_reused: bool = False
    """Whether it needed no new trial."""
    has_only_tasks: bool = False
    """Whether its instructions are all that its positive cases check."""
    dropped_drafts: tuple[DroppedDraft, ...] = ()
    settled_leads: tuple[SettledLead, ...] = ()
    """What this check made of the leads from real use."""
    next_command: str | None = None

    @property
    def is_partly_checked(self) -> bool:
        return self.reason == PARTLY_CHECKED

    @property
    def is_of_choice(self) -> bool:
        """Whether its rates are those of the test of whether it is chosen."""
        return self.triggering is not None and self.triggering.candidate == self.candidate

    @property
    def is_fixed(self) -> bool:
        return any(each.closed == "fixed" for each in self.closed_findings)

    @property
    def label(self) -> str:
        """The verdict, or for a check of only some cases, what it has shown."""
        if not self.is_partly_checked:
            return self.verdict
        return "fixed" if self.is_fixed else "partly checked"


@frozen(kw_only=True)
class CheckReport(StudyReport):
    command = "check"
    baseline: str | None = None
    """The baseline of most skills. None if all were only recorded."""
    model: str
    threshold_pp: float = 20.0
    chosen: tuple[str, ...] = ()
    changes: str | None = None
    assets: tuple[CheckedAsset, ...] = ()
    skipped: tuple[rows.StandingRow, ...] = ()
    """With `--if-changed`, how the skills stand that were not checked."""
    model_rises: tuple[ModelRise, ...] = ()
    against: str | None = None
    suite_changes: tuple[SuiteChange, ...] = ()
    passed_over: str | None = None
    """With `--failed` or `--against`, how many skills were not checked, and why."""
    is_partial: bool = False
    """Whether `--failed` or `--case` left out some cases."""

    @property
    def outcome(self) -> Outcome:
        if any(each.is_finding for each in self.skipped):
            return "finding"
        if self.dry_run and self.assets and not (self.has_plan or self.skipped):
            return "unmeasured"
        verdicts = {asset.verdict for asset in self.assets if not asset.recorded}
        if any(asset.model_findings for asset in self.assets) or verdicts.intersection(_FINDINGS):
            return "finding"
        is_empty = self.assets and all(a.candidate.check_rate is None for a in self.assets)
        is_lacking = (
            "inconclusive" in verdicts or is_empty or any(map(self._is_untested, self.assets))
        )
        return "unmeasured" if is_lacking and not self.dry_run else "ok"

    def _is_untested(self, asset: CheckedAsset) -> bool:
        """In a gate, a new skill is an edit too. It has only to be tried."""
        if self.against is None or asset.recorded or asset.is_partly_checked:
            return False
        is_untried = asset.verdict in UNDECIDED and asset.candidate.check_rate is None
        return is_untried or is_untested_edit(asset, self.against)

    def blocks(self) -> Iterator[Block]:
        broken = [each for each in self.skipped if each.is_finding]
        if self.dry_run and (notice := _notice(self.skipped, self.changes)):
            yield Text(notice, "bad" if broken else "plain")
        elif broken:
            yield from rows.what_broke(broken)
            yield Text(f"Not checked again, since nothing changed: {_names(broken)}.", "muted")
        passed_over = [Text(self.passed_over, "muted")] if self.passed_over else []
        if not self.assets:
            yield from (*passed_over, *gate_blocks((), self.suite_changes, self.against))
            return
        if self.dry_run:
            yield from self.plan.blocks()
            return
        assets = sorted(self.assets, key=lambda asset: list(TONES).index(asset.verdict))
        recorded = [asset for asset in assets if asset.recorded]
        compared = [a for a in assets if not (a.recorded or a.is_partly_checked)]
        against = f", against {self.baseline}" if self.baseline not in (None, self.model) else ""
        against += f", against {self.against}" if self.against else ""
        tally = ", ".join(f"{n} {label}" for label, n in Counter(a.label for a in assets).items())
        yield Heading(f"{tally} on {self.model}{against}{thinly_tested(assets)}")
        yield from what_broke(assets, self.model_rises)
        yield from untested_note([*filter(self._is_untested, assets)])
        yield from _settled_leads(assets)
        measured = [
            a for a in assets if a.recorded or a.is_partly_checked or a.verdict not in UNDECIDED
        ]
        measured = [each for each in measured if not each.not_retested]
        after = "latest" if any(each.is_reused for each in measured) else "now"
        yield Table(("skill", "verdict", "before", after, "cases"), [*map(_row, measured)])
        yield from gate_blocks(measured, self.suite_changes, self.against)
        yield pairwise_table(measured)
        for asset in (each for each in assets if each.verdict in _FINDINGS):
            yield from _finding(asset, self.suite_changes)
        yield from _remarks(measured)
        yield from note_on_first_rounds(measured, self.threshold_pp)
        yield from _not_measured([a for a in compared if a.verdict in (*UNDECIDED, "watch")])
        if recorded and self.is_partial:
            yield Text(f"Nothing to compare with for {count(len(recorded), 'skill')}.")
        elif recorded:
            yield Text(
                f"Nothing to compare with yet for {count(len(recorded), 'skill')}, so this result "
                "is the baseline. The next `skillgauge check` compares a new model or an edit "
                "with it."
            )
        if any(asset.model_written_cases for asset in assets):
            yield Text("`skillgauge review` shows what a model drafted.", "muted")
        if self.is_partial:
            yield Text("Only some cases were run. `skillgauge check` runs the rest.")
        yield from (*passed_over, *self.spend())

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            reason = rows.with_coverage(asset.reason, asset.coverage)
            if asset.recorded:
                yield Item(asset.name, "ok", reason)
            else:
                yield item_of(asset, is_untested=self._is_untested(asset))
        yield from model_items(self.assets)
        yield from (each.item(each.name) for each in self.skipped if each.is_finding)


def _notice(skills: Sequence[rows.StandingRow], changes: str | None) -> str:
    """One line, since a host shows no more at its start."""
    parts, broken = [], [each for each in skills if each.is_finding]
    if broken:
        first = min(broken, key=lambda each: not each.findings)
        worst = next(iter((*first.findings, *first.model_findings)), None)
        parts.append(f"Broken: {first.name}: {headline(worst)}" if worst else first.failure)
        if more := len(broken) - 1:
            parts.append(f"And {count(more, 'more skill')}.")
        parts.append("See `skillgauge status`.")
    # One that trials have not settled stays in `status`, and is not told at every start.
    untried = [
        (s, lead) for s in skills if not s.is_finding for lead in s.real_use if not lead.note
    ]
    if untried:
        (first, lead), more = untried[0], len({skill.name for skill, _ in untried}) - 1
        parts.append(f"In real use: {first.name}: {lead.summary}.")
        parts += [f"And {count(more, 'more skill')}."] if more else []
        parts += [] if changes else ["Run `skillgauge check` to confirm or clear it."]
    if changes:
        parts.append(f"{changes}. Run `skillgauge check --if-changed`.")
    return " ".join(parts)


def _names(skills: Sequence[rows.StandingRow]) -> str:
    return (
        ", ".join(each.name for each in skills)
        if len(skills) <= _NAMED
        else count(len(skills), "skill")
    )


def _row(asset: CheckedAsset) -> Sequence[str | Text]:
    written = "model-written" if asset.model_written_cases else "its own"
    is_alone = asset.baseline == asset.candidate and not asset.old_fingerprint
    before = "-" if is_alone else _cell(asset, asset.baseline)
    date = f" on {asset.measured_at[:10]}" if asset.is_reused and asset.measured_at else ""
    verdict = Text(asset.label, TONES[asset.verdict])
    verdict = verdict if asset.is_partly_checked else covered(verdict, asset)
    now = _cell(asset, asset.candidate, date)
    return (asset.name, verdict, before, now, f"{asset.cases}, {written}" if asset.cases else "-")


def _cell(asset: CheckedAsset, arm: ArmSummary, date: str = "") -> str | Text:
    """A task checks many instructions at once, so whether it passes them all says little."""
    if asset.is_of_choice and arm.rate is not None:
        return rate_cell(f"{arm} right choices{date}", arm.rate)
    if not (arm.passed or arm.failed or arm.errors):
        return arm.cell()
    if not (asset.has_only_tasks and arm.passed + arm.failed) or arm.errors or arm.refused:
        return arm.cell(date)
    if arm.check_rate is None:
        return f"not chosen{date}"
    return rate_cell(f"{arm.check_rate:.0%} followed{date}", arm.check_rate)


def _finding(asset: CheckedAsset, changes: Sequence[SuiteChange]) -> Iterator[Block]:
    cause = f" by {CAUSES[asset.cause]}" if asset.cause else ""
    yield Heading(f"{asset.name}: {asset.verdict}{cause}")
    # The report began with the findings, and for these kinds the reason adds nothing.
    if not any(each.instruction or each.kind == "tokens" for each in asset.findings):
        yield Text(asset.reason)
    if asset.diagnosis:
        yield Text(str(asset.diagnosis), "warning")
    if asset.failure:
        yield from asset.failure.blocks(in_full_only=True)
    # Every other command reads the branch's own tests.
    is_changed = any(each.skill == asset.name and each.change != "added" for each in changes)
    is_gate = (asset.next_command or "").startswith("skillgauge check ")
    first = "undo the changes to its tests, then run " if is_changed and not is_gate else ""
    yield Text(f"Next: {first}{asset.next_command}")


def _settled_leads(assets: Sequence[CheckedAsset]) -> Iterator[Block]:
    for asset in assets:
        for lead in asset.settled_leads:
            if lead.outcome == "confirmed":
                yield Text(f"Also seen in real use: {asset.name}: {lead.summary}.")
            elif lead.outcome == "cleared":
                said = f"{lead.summary}. On the same prompts, {lead.note}"
                yield Text(f"Cleared: {asset.name}: in real use {said}.", "good")


def _remarks(assets: Sequence[CheckedAsset]) -> Iterator[Block]:
    for asset in (each for each in assets if each.verdict not in _FINDINGS):
        if asset.chosen and asset.chosen.rate is not None and asset.chosen.rate < 0.5:
            yield Text(
                f"{asset.name} is chosen for only {asset.chosen} of its own prompts: see its "
                "description.",
                "warning",
            )


def _not_measured(assets: Sequence[CheckedAsset]) -> Iterator[Block]:
    by_reason: dict[str, list[str]] = {}
    for asset in assets:
        by_reason.setdefault(asset.reason, []).append(asset.name)
    if by_reason:
        yield Heading("No clear result")
    rows = [
        (", ".join(names) if len(names) <= _NAMED else count(len(names), "skill"), reason)
        for reason, names in by_reason.items()
    ]
    yield Table(("skill", "why"), rows)
