"""What `regress` returns."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from skillgauge.kernel import Block, Heading, Item, Outcome, Rate, Report, Table, Text
from skillgauge.measure.audit.report import outcome_of, tally_of, verdict_cell
from skillgauge.measure.regress.matrix import RECORDED, Cell, is_imported, verdict_item
from skillgauge.study import Verdict
from skillgauge.study.cells import interval_cell, rate_with_count


@frozen(kw_only=True)
class RegressAsset:
    name: str
    fingerprint: str
    """The current one: that of the path or the installed copy, else the last that was measured."""
    verdict: Verdict
    """The worst among the current fingerprint's cells."""
    cells: tuple[Cell, ...]


@frozen(kw_only=True)
class RegressReport(Report):
    command = "regress"
    calls: int = 0
    assets: tuple[RegressAsset, ...]

    @property
    def outcome(self) -> Outcome:
        if not any(asset.cells for asset in self.assets):
            return "unmeasured"
        return "finding" if outcome_of(a.verdict for a in self.assets) == "finding" else "ok"

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            yield verdict_item(asset.name, asset.verdict, verdict_cell(asset.verdict).text)

    def blocks(self) -> Iterator[Block]:
        if not any(asset.cells for asset in self.assets):
            yield Text("No graded trial is stored. `skillgauge audit` or `run` takes some.")
            return
        yield Heading(tally_of(asset.verdict for asset in self.assets))
        yield _overview(self.assets)
        for asset in (asset for asset in self.assets if asset.cells):
            yield Heading(f"{asset.name}: {verdict_cell(asset.verdict).text}")
            columns = ("fingerprint", "model", "passed", "verdict", "drop (95% interval)")
            yield Table(columns, [*_rows(asset)])
            for cell in (c for c in asset.cells if c.fingerprint == asset.fingerprint):
                if cell.broken_cases:
                    yield Text(f"Broken on {cell.target}: {', '.join(cell.broken_cases)}.", "bad")
        if any(cell.recorded for asset in self.assets for cell in asset.cells):
            yield Text(f"{RECORDED}: verdicts that were written down, not measured here.", "muted")


def _overview(assets: Sequence[RegressAsset]) -> Table:
    """Asset by model, for each asset's current version."""
    current = [
        {cell.target: cell for cell in asset.cells if cell.fingerprint == asset.fingerprint}
        for asset in assets
    ]
    targets = list(dict.fromkeys(target for cells in current for target in cells))
    return Table(
        ("asset", "verdict", *targets),
        [
            (
                asset.name,
                verdict_cell(asset.verdict),
                *(_rate(cells[target]) if target in cells else "-" for target in targets),
            )
            for asset, cells in zip(assets, current, strict=True)
        ],
    )


def _rate(cell: Cell) -> Rate:
    return Rate(rate_with_count(cell.passed, cell.failed), value=cell.rate)


def _rows(asset: RegressAsset) -> Iterator[Sequence[str | Text]]:
    several_setups = len({cell.setup for cell in asset.cells if not cell.recorded}) > 1
    for cell in asset.cells:
        label = " now" if cell.fingerprint == asset.fingerprint else ""
        yield (
            cell.fingerprint[:8] + (" imported" if is_imported(cell.fingerprint) else label),
            cell.target + (f" ({cell.setup})" if several_setups and not cell.recorded else ""),
            _rate(cell),
            verdict_cell(cell.verdict) if cell.verdict else Text("baseline", "muted"),
            interval_cell(cell.drop_pp, cell.interval_pp),
        )
    if all(cell.fingerprint != asset.fingerprint for cell in asset.cells):
        yield f"{asset.fingerprint[:8]} now", "not replayed", "-", verdict_cell(asset.verdict), "-"
