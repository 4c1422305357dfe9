"""One skill's standing, as the reports that take no trial of it list it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from attrs import frozen

from skillgauge.files.times import DAY, timestamp
from skillgauge.findings.real_use import LeadRow, lead_blocks, lead_rows, note_on
from skillgauge.findings.records import Counts, Coverage, Finding, InstructionStanding, Standing
from skillgauge.findings.report import finding_blocks, headline, model_blocks, suspect_blocks
from skillgauge.kernel.reports import Block, Item, Text
from skillgauge.stats.verdicts import FINDINGS, Verdict
from skillgauge.suites.mocked_calls import mocked_note

_SHOWN_FOR_DAYS = 30
"""How long a closed finding is still mentioned."""


@frozen(kw_only=True)
class StandingRow:
    name: str
    path: str | None
    verdict: Verdict
    reason: str
    target: str | None = None
    """The target in use."""
    counts: Counts | None = None
    """The newest trials of the present version and cases on that target."""
    measured_at: str | None = None
    """When its newest trial on the target in use was taken."""
    findings: tuple[Finding, ...] = ()
    """The open findings on the target in use."""
    closed_findings: tuple[Finding, ...] = ()
    other_findings: tuple[Finding, ...] = ()
    """The open findings on targets that the user has left."""
    model_findings: tuple[Finding, ...] = ()
    instructions: tuple[InstructionStanding, ...] = ()
    coverage: Coverage | None = None
    mocked: tuple[str, ...] = ()
    real_use: tuple[LeadRow, ...] = ()
    """What looks worse in the user's transcripts."""
    real_use_note: str = ""
    """What they say if nothing does, such as that there is too little to tell."""

    @property
    def is_finding(self) -> bool:
        return self.verdict in FINDINGS or bool(self.model_findings)

    @property
    def failure(self) -> str:
        """What is wrong, where no finding says it."""
        counts = f", with {self.counts} trials passed" if self.counts else ""
        when = f" as of {self.measured_at[:10]}" if self.measured_at else ""
        return f"{self.name} is {self.verdict}{counts}{when}."

    def item(self, name: str) -> Item:
        """The row as a CI system lists it. An open verdict is no error of this run."""
        reason = with_coverage(self.reason, self.coverage)
        if self.is_finding:
            found = (*self.findings, *self.model_findings)
            lines = (f"{headline(each)} {each.reason}".strip() for each in found)
            return Item(name, "finding", reason, "\n".join(lines))
        return Item(name, "ok" if self.verdict in ("stable", "improved") else "skipped", reason)


def with_coverage(reason: str, coverage: Coverage | None) -> str:
    return f"{reason.removesuffix('.')} ({coverage})." if coverage else reason


Row = TypeVar("Row", bound=StandingRow)


def row_of(kind: type[Row], standing: Standing, /, **own: Any) -> Row:
    """A row of this kind. `own` has its name, its path and any further fields."""
    measured = standing.measured
    graded = measured.passed + measured.failed if measured and not standing.stale else 0
    shared: dict[str, Any] = {
        "verdict": standing.verdict,
        "reason": standing.reason,
        "target": standing.target,
        "counts": Counts(measured.passed, graded) if measured and graded else None,
        "measured_at": timestamp(measured.at) if measured else None,
        "findings": standing.findings,
        "closed_findings": standing.closed,
        "other_findings": standing.elsewhere,
        "model_findings": standing.model_findings,
        "instructions": standing.instructions,
        "coverage": standing.coverage,
        "mocked": standing.mocked,
        "real_use": lead_rows(standing.real_use),
        "real_use_note": note_on(standing.real_use),
    }
    return kind(**shared | own)


def what_broke(rows: Sequence[StandingRow]) -> Iterator[Block]:
    """The lines with which a report begins. A finding that copies share is told once."""
    told: set[str] = set()
    for row in rows:
        yield from finding_blocks(row.name, _untold(row.findings, told))
    unproven = (row.failure for row in rows if row.verdict in FINDINGS and not row.findings)
    yield from (Text(line, "bad") for line in dict.fromkeys(unproven))
    shared = {(row.name, each.id): each for row in rows for each in row.model_findings}
    yield from model_blocks(shared.values())
    for name, instructions in dict.fromkeys((row.name, row.instructions) for row in rows):
        yield from suspect_blocks(name, instructions)
    leads = (block for row in rows for block in lead_blocks(row.name, row.real_use))
    yield from dict.fromkeys(leads)


def what_has_passed(rows: Sequence[StandingRow]) -> Iterator[Block]:
    """The findings that closed lately, those on other targets, and what was mocked."""
    told = {each.id for row in rows for each in row.findings}
    since = timestamp(time.time() - _SHOWN_FOR_DAYS * DAY)
    for row in rows:
        lately = (f for f in row.closed_findings if (f.closed_at or f.last_seen) >= since)
        closed, elsewhere = _untold(lately, told), _untold(row.other_findings, told)
        yield from finding_blocks(row.name, (), closed, elsewhere)
    # A skill has a row for each host that sees it.
    for note in dict.fromkeys(f"{r.name}: {mocked_note(r.mocked)}." for r in rows if r.mocked):
        yield Text(note, "muted")


def _untold(findings: Iterable[Finding], told: set[str]) -> list[Finding]:
    new = [each for each in findings if each.id not in told]
    told.update(each.id for each in new)
    return new
