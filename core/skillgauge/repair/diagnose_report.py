"""What `diagnose` returns."""

from collections.abc import Iterator, Mapping

from attrs import field, frozen

from skillgauge.kernel import Block, Excerpt, Heading, Item, Outcome, Table, Text, count
from skillgauge.repair.diagnostics import CATEGORIES, Category, Diagnostic, label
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
        if any(asset.failed for asset in self.assets):
            return "finding"
        return "ok" if self.dry_run or any(a.trials for a in self.assets) else "unmeasured"

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            for case in asset.cases:
                found = case.diagnostic
                yield Item(f"{asset.name}: {case.id}", "finding", found.root_causes[0], str(found))
            if not asset.cases:
                yield Item(asset.name, "ok" if asset.trials else "skipped", asset.note or "")

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        failing = [asset for asset in self.assets if asset.failed]
        cases = count(sum(len(asset.cases) for asset in failing), "failing case")
        read = count(sum(asset.trials for asset in self.assets), "stored trial")
        yield Heading("The saved output" if self.is_saved else f"{cases} in {read}")
        yield Table(
            ("skill", "model", "failed", "why"),
            [
                (a.name, a.target or "-", f"{a.failed}/{a.trials}" if a.trials else "-", _why(a))
                for a in self.assets
            ],
        )
        for asset in failing:
            if asset.experiment:
                yield Heading(asset.name)
                yield from asset.experiment.blocks()
            for case in asset.cases:
                yield Heading(f"{asset.name}, {case.id}: {case.failed} of {case.trials} failed")
                yield Text(str(case.diagnostic))
                yield Excerpt("failing output", case.diagnostic.output or "(empty)")
        yield from self.spend()


def _why(asset: DiagnosedAsset) -> str:
    return asset.note or "\n".join(
        f"{label(category)} ({CATEGORIES[category][0]}): {trials}"
        for category, trials in asset.categories.items()
    )
