"""Pass rates by fingerprint and model, and the verdict that each earns against its baseline."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve, frozen

from skillgauge.files.times import timestamp
from skillgauge.stats.estimates import counted, drop_between
from skillgauge.stats.rates import PassCount
from skillgauge.stats.rule import decide
from skillgauge.stats.verdicts import Design
from skillgauge.store.recorded import RecordedCase
from skillgauge.study import Rule, Verdict
from skillgauge.study.cells import points

RECORDED = "recorded"
"""Stands in for the runner and the setup of verdicts that someone wrote down."""
_BEFORE_CHECKS = "\0"


class Place(NamedTuple):
    fingerprint: str
    target: str
    setup: str


class ArmCounts(NamedTuple):
    cases: Mapping[str, Sequence[bool]]
    """The outcomes of each case that has a graded trial."""
    oldest: float
    design: Design = "fixed"
    """How the trials were taken."""
    pinned: "ArmCounts | None" = None
    """The counts that this arm offers as a baseline, if they differ."""
    has_restarted: bool = False
    """Whether all of this arm's trials came after the pinned ones."""

    @property
    def passed(self) -> int:
        return sum(tally.passed for tally in self.tallies)

    @property
    def failed(self) -> int:
        return sum(tally.trials - tally.passed for tally in self.tallies)

    @property
    def tallies(self) -> list[PassCount]:
        return counted(list(self.cases.values()), self.design)


@frozen(kw_only=True)
class Cell:
    fingerprint: str
    target: str
    """The runner and the model that was served."""
    setup: str
    recorded: bool
    """Whether someone wrote these verdicts down, with no trial of ours behind them."""
    passed: int
    failed: int
    rate: float
    oldest_trial: str
    verdict: Verdict | None = None
    """None for the baseline itself."""
    broken_cases: tuple[str, ...] = ()
    drop_pp: float | None = None
    interval_pp: tuple[float, ...] | None = None


Matrix = Mapping[Place, ArmCounts | Cell]
"""An asset's cells, in order of first use. A `Cell` is one that a stored audit has already counted.
"""


def is_imported(fingerprint: str) -> bool:
    """Whether the fingerprint is another tool's hash.

    Such a hash cannot say whether the files are those on disk today.
    """
    return len(fingerprint) != 64


def recorded_matrix(rows: Sequence[RecordedCase]) -> dict[Place, ArmCounts]:
    grouped: dict[Place, list[RecordedCase]] = {}
    for row in rows:
        place = Place(row.fingerprint, f"{RECORDED}:{row.model}", RECORDED)
        grouped.setdefault(place, []).append(row)
    return {
        place: ArmCounts(
            # With its checks, so that a case that was rewritten is not compared with its old self.
            {r.case + _BEFORE_CHECKS + r.checks: r.runs for r in group},
            min(row.recorded_at for row in group),
        )
        for place, group in grouped.items()
    }


def judge(matrix: Matrix, baseline: str | None, rule: Rule) -> Iterator[Cell]:
    """Judge each cell against its baseline.

    Only cells of one fingerprint and setup are compared, so an edit is never the model's fault.
    Where `baseline` has no cell among them, the one that was taken first stands in.
    """
    versions = list(dict.fromkeys(place.fingerprint for place in matrix))
    rows: dict[tuple[str, str], list[Place]] = {}
    for place in sorted(matrix, key=lambda place: versions.index(place.fingerprint)):
        rows.setdefault((place.fingerprint, place.setup), []).append(place)
    for row in rows.values():
        reference, *others = sorted(row, key=lambda place: place.target != baseline)
        if isinstance(own := matrix[reference], Cell):
            yield from (
                cell for place in (reference, *others) if isinstance(cell := matrix[place], Cell)
            )
            continue
        cell, pinned = _cell(reference, own), own.pinned or own
        if own.has_restarted:
            yield _compared(cell, pinned, own._replace(design="closed"), rule)
        elif others:
            yield cell
        elif reference.fingerprint != versions[0]:
            yield evolve(cell, verdict="drift")
        else:
            yield cell if baseline in (None, cell.target) else evolve(cell, verdict="unverified")
        for place in others:
            if isinstance(other := matrix[place], ArmCounts):
                other = _compared(_cell(place, other), pinned, other, rule)
            yield other


def _cell(place: Place, counts: ArmCounts) -> Cell:
    passed, failed = counts.passed, counts.failed
    return Cell(
        fingerprint=place.fingerprint,
        target=place.target,
        setup=place.setup,
        recorded=place.setup == RECORDED,
        passed=passed,
        failed=failed,
        rate=passed / (passed + failed),
        oldest_trial=timestamp(counts.oldest),
    )


def _compared(cell: Cell, baseline: ArmCounts, candidate: ArmCounts, rule: Rule) -> Cell:
    shared = [case for case in baseline.cases if case in candidate.cases]
    if not shared:
        return evolve(cell, verdict="unverified")
    before, after = ([arm.cases[case] for case in shared] for arm in (baseline, candidate))
    decision = decide(before, after, evolve(rule, design=candidate.design))
    drop, interval = points(drop_between(before, after, candidate.design))
    broken = tuple(shared[place] for place in decision.broken)
    if cell.recorded:
        broken = tuple(key.rpartition(_BEFORE_CHECKS)[0] for key in broken)
    return evolve(
        cell, verdict=decision.verdict, broken_cases=broken, drop_pp=drop, interval_pp=interval
    )
