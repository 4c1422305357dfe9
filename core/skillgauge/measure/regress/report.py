"""What `regress` returns."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from skillgauge.findings.rows import StandingRow, what_broke, what_has_passed
from skillgauge.kernel import Block, Heading, Item, Outcome, Rate, Report, Table, Text
from skillgauge.measure.audit.report import tally_of
from skillgauge.measure.regress.matrix import RECORDED, Cell, is_imported
from skillgauge.study.cells import interval_cell, rate_with_count, verdict_cell


@frozen(kw_only=True)
class RegressAsset(StandingRow):
    fingerprint: str
    """The current one: that of the path or the installed copy, else the last that was measured."""
    cells: tuple[Cell, ...]


@frozen(kw_only=True)
class RegressReport(Report):
    command = "regress"
    calls: int = 0
    assets: tuple[RegressAsset, ...]

    @property
    def outcome(self) -> Outcome:
        if any(asset.is_finding for asset in self.assets):
            return "finding"
        return "unmeasured" if self._is_empty else "ok"

    @property
    def _is_empty(self) -> bool:
        return not any(a.cells or a.measured_at or a.is_finding for a in self.assets)

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            yield asset.item(asset.name)

    def blocks(self) -> Iterator[Block]:
        if self._is_empty:
            yield Text("No graded trial is stored. `skillgauge audit` or `run` takes some.")
            return
        yield from what_broke(self.assets)
        yield Heading(tally_of(asset.verdict for asset in self.assets))
        yield _overview(self.assets)
        for asset in (asset for asset in self.assets if asset.cells):
            coverage = f", {asset.coverage}" if asset.coverage else ""
            yield Heading(f"{asset.name}: {verdict_cell(asset.verdict).text}{coverage}")
            if not asset.findings:
                yield Text(f"{asset.reason[:1].upper()}{asset.reason[1:].removesuffix('.')}.")
            columns = (
                "fingerprint",
                "model",
                "passed",
                "verdict",
                "drop (95% interval)",
                "first trial",
            )
            yield Table(columns, [*_rows(asset)])
            yield from _remarks(asset)
        yield from what_has_passed(self.assets)
        if any(cell.recorded for asset in self.assets for cell in asset.cells):
            yield Text(f"{RECORDED}: verdicts that were written down, not measured here.", "muted")


def _remarks(asset: RegressAsset) -> Iterator[Text]:
    told = {each.target for each in (*asset.findings, *asset.other_findings)}
    settled = {each.target for each in asset.closed_findings}
    for cell in (c for c in asset.cells if c.fingerprint == asset.fingerprint):
        is_lower = cell.interval_pp is not None and cell.interval_pp[0] > 0
        if cell.broken_cases and cell.target not in told:
            yield Text(f"Broken on {cell.target}: {', '.join(cell.broken_cases)}.", "bad")
        elif is_lower and cell.verdict == "unverified" and cell.target not in settled:
            yield Text(
                f"It passes less on {cell.target}, but no check or audit has judged that. "
                "`--baseline TARGET` does, from these trials.",
                "warning",
            )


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
        label = " current" if cell.fingerprint == asset.fingerprint else ""
        yield (
            cell.fingerprint[:8] + (" imported" if is_imported(cell.fingerprint) else label),
            cell.target + (f" ({cell.setup})" if several_setups and not cell.recorded else ""),
            _rate(cell),
            verdict_cell(cell.verdict) if cell.verdict else Text("baseline", "muted"),
            interval_cell(cell.drop_pp, cell.interval_pp),
            cell.oldest_trial[:10],
        )
    if all(cell.fingerprint != asset.fingerprint for cell in asset.cells):
        yield (
            f"{asset.fingerprint[:8]} current",
            "not replayed",
            "-",
            verdict_cell(asset.verdict),
            "-",
            "-",
        )
