"""What `diagnose` returns."""

import shlex
from collections.abc import Iterable, Iterator, Mapping

from attrs import field, frozen

from skillgauge.findings.records import Finding
from skillgauge.findings.report import finding_blocks, headline, model_blocks
from skillgauge.kernel import Block, Excerpt, Heading, Item, Outcome, Table, Text, count
from skillgauge.repair.diagnostics import Category, Diagnostic
from skillgauge.repair.experiment import Experiment
from skillgauge.study import StudyReport


@frozen(kw_only=True)
class DiagnosedCase:
    id: str
    trials: int
    failed: int
    diagnostic: Diagnostic
    """The diagnostic of a trial that failed in this case's most common way."""


@frozen(kw_only=True)
class DiagnosedAsset:
    name: str
    path: str
    fingerprint: str
    target: str | None = None
    """The runner and the served model whose trials were read."""
    trials: int = 0
    failed: int = 0
    note: str | None = None
    """Why there is nothing to read."""
    findings: tuple[Finding, ...] = ()
    """The open findings on that target."""
    model_findings: tuple[Finding, ...] = ()
    """A rise that most skills share on that target."""
    categories: Mapping[Category, int] = field(factory=dict)
    """The number of failing trials in each category. One trial may show several."""
    cases: tuple[DiagnosedCase, ...] = ()
    experiment: Experiment | None = None


@frozen(kw_only=True)
class DiagnoseReport(StudyReport):
    command = "diagnose"
    assets: tuple[DiagnosedAsset, ...] = ()
    is_saved: bool = False
    """Whether the diagnosis is of an output that the user gave."""

    @property
    def outcome(self) -> Outcome:
        if any(a.failed or a.findings or a.model_findings for a in self.assets):
            return "finding"
        return "ok" if self.dry_run or any(a.trials for a in self.assets) else "unmeasured"

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            for case in asset.cases:
                found = case.diagnostic
                yield Item(f"{asset.name}: {case.id}", "finding", _first(found), str(found))
            if asset.findings and not asset.cases:
                yield Item(asset.name, "finding", headline(asset.findings[0]))
            elif not asset.cases:
                yield Item(asset.name, "ok" if asset.trials else "skipped", asset.note or "")

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            nothing = [Text("Dry run: this diagnosis would call no model.")]
            yield from self.plan.blocks() if self.plan.arms else nothing
            return
        failing = [asset for asset in self.assets if asset.failed]
        cases = count(sum(len(asset.cases) for asset in failing), "failing case")
        read = sum(asset.trials for asset in self.assets)
        found = f"{cases} in {count(read, 'stored trial')}" if read else "No trial to diagnose"
        yield Heading("The saved output" if self.is_saved else found)
        for asset in self.assets:
            yield from finding_blocks(asset.name, asset.findings)
        yield from model_blocks(each for asset in self.assets for each in asset.model_findings)
        yield Table(
            ("skill", "model", "failed", "first failure"),
            [
                (a.name, a.target or "-", f"{a.failed}/{a.trials}" if a.trials else "-", _why(a))
                for a in self.assets
            ],
        )
        for asset in failing:
            if asset.experiment:
                yield Heading(asset.name)
                yield from asset.experiment.blocks()
            for case, *alike in _failing_alike(asset.cases):
                yield Heading(f"{asset.name}, {case.id}: {case.failed} of {case.trials} failed")
                yield Text(str(case.diagnostic))
                yield Excerpt("failing output", case.diagnostic.output or "(empty)")
                if alike:
                    yield Text(
                        f"The same checks fail in {', '.join(c.id for c in alike)}.", "muted"
                    )
        for asset in (each for each in self.assets if each.findings):
            step = "evolve" if asset.trials else "check"
            yield Text(f"Next: {shlex.join(['skillgauge', step, asset.path])}")
        yield from self.spend()


def _failing_alike(cases: Iterable[DiagnosedCase]) -> Iterable[list[DiagnosedCase]]:
    """The cases in groups that fail the same instructions, or make the same wrong choice."""
    groups: dict[object, list[DiagnosedCase]] = {}
    for case in cases:
        failed = frozenset(
            each.check if each.check.startswith("trigger: ") else each.instruction
            for each in case.diagnostic.failed_checks
        )
        is_alone = None in failed or case.diagnostic.remediation
        groups.setdefault(case.id if is_alone else failed, []).append(case)
    return groups.values()


def _why(asset: DiagnosedAsset) -> str:
    return asset.note or next((_first(case.diagnostic) for case in asset.cases), "")


def _first(diagnostic: Diagnostic) -> str:
    return diagnostic.failed_checks[0].check
