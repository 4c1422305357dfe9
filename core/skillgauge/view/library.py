"""A row for each skill. Its standing is looked up for every page, so that it is never stale."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skillgauge.discovery.lineage import Identity
from skillgauge.discovery.scan_cache import AssetReading
from skillgauge.findings.records import WORST_FIRST
from skillgauge.findings.rows import StandingRow, row_of
from skillgauge.inventory.status.overview import AssetStatus, status
from skillgauge.kernel import SkillgaugeError
from skillgauge.store.conclusions import AUDITS, AuditRecord
from skillgauge.study import Stored, Verdict
from skillgauge.study.standings_today import Skill, StandingsToday
from skillgauge.view.history import Measure, measures

_ADVICE: Mapping[Verdict, str] = {
    "degraded": "rewrite",
    "failing": "rewrite",
    "watch": "watch",
    "stable": "keep",
    "improved": "keep",
}
"""The advice for a skill that is not installed, of which only the verdict is known."""


class SkillRow(NamedTuple):
    name: str
    standing: StandingRow | None = None
    by_model: Mapping[str, Measure] = {}
    last: Measure | None = None
    cost: float | None = None
    is_judged: bool = False
    model_written: bool = False

    @property
    def verdict(self) -> Verdict:
        return self.standing.verdict if self.standing else "unverified"

    @property
    def broken(self) -> Sequence[str]:
        findings = self.standing.findings if self.standing else ()
        return [*dict.fromkeys(each.case for each in findings if each.case)]

    @property
    def installed(self) -> AssetStatus | None:
        return self.standing if isinstance(self.standing, AssetStatus) else None

    @property
    def uses(self) -> int | None:
        return self.installed.invocations if self.installed else None

    @property
    def advice(self) -> str:
        own = self.installed and self.installed.recommendation
        return own or _ADVICE.get(self.verdict, "evaluate")

    @property
    def rate(self) -> float | None:
        counts = self.standing.counts if self.standing else None
        return counts.passed / counts.trials if counts else None


ORDERS: Mapping[str, Callable[[SkillRow], Any]] = {
    "verdict": lambda row: WORST_FIRST.index(row.verdict),
    "name": lambda row: row.name.casefold(),
    "passed": lambda row: 2 if row.rate is None else row.rate,
    "uses": lambda row: 1 if row.uses is None else -row.uses,
    "cost": lambda row: 1 if row.cost is None else -row.cost,
}


class Library:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._studied: dict[str, SkillRow] = {}
        self._seen = 0
        self._unfinished: set[str] = set()
        self._readings: dict[Path, AssetReading] = {}
        self._others: list[Identity] = []
        self._gone: dict[Identity, StandingRow] = {}
        """The skills whose folders are gone: only the store can change how they stand."""
        self._state: object = None

    def rows(self, stored: Stored, changed: str | None = None) -> list[SkillRow]:
        """The skills' rows, in order of name.

        `changed` names a skill whose studies were revised.
        """
        with self._lock:
            self._read_studies(stored, changed)
            worst: dict[str, StandingRow] = {}
            for each in sorted(self._standings(stored), key=_urgency):
                worst.setdefault(each.name.rpartition(":")[2], each)
            return [
                SkillRow(name, worst.get(name), *self._studied.get(name, ())[2:])
                for name in sorted({*self._studied, *worst})
            ]

    def _read_studies(self, stored: Stored, changed: str | None) -> None:
        names, self._seen = stored.studied_since(self._seen)
        is_running = bool(stored.running())
        stale = {*names, *filter(None, [changed]), *self._unfinished}
        # A study that was interrupted never finishes, so it is not waited for.
        self._unfinished = set()
        for name in stale:
            self._studied[name], is_finished = _measured(stored, name)
            self._unfinished |= {name} if is_running and not is_finished else set()

    def _standings(self, stored: Stored) -> Iterator[StandingRow]:
        context, today = stored.context, StandingsToday(stored.context)
        installed = today.installed()
        try:
            yield from (a for a in status(context, None, None).assets if a.kind == "skill")
        except SkillgaugeError:  # As with new transcripts, and a store that cannot be written.
            yield from (_row_of(today, each) for each in installed)
        state = (context.store.facts.revision(), [each.identity for each in installed])
        if state != self._state:
            self._state, self._others, self._gone = state, today.not_installed(installed), {}
        for last_seen in self._others:
            is_there = os.path.exists(last_seen.path)
            if is_there or (row := self._gone.get(last_seen)) is None:
                row = _row_of(today, today.read_again(last_seen, self._readings))
                if not is_there:
                    self._gone[last_seen] = row
            yield row


def _row_of(today: StandingsToday, skill: Skill) -> StandingRow:
    name, path, *_ = skill.identity
    return row_of(StandingRow, today.of(skill), name=name, path=str(path))


def _urgency(row: StandingRow) -> tuple[bool, int]:
    """Rank skills with one name: the worst that has a result is shown."""
    return not (row.measured_at or row.is_finding), WORST_FIRST.index(row.verdict)


def _measured(stored: Stored, name: str) -> tuple[SkillRow, bool]:
    studies = stored.studies(name)
    is_finished = all(study.is_finished for study in studies[:3])
    if not (found := measures(studies)):
        return SkillRow(name), is_finished
    last = max(reversed(found), key=lambda each: each.study.id)
    audit = last.study.conclusion(AuditRecord) if last.study.kind in AUDITS else None
    row = SkillRow(
        name=name,
        by_model={each.model: each for each in found},
        last=last,
        cost=last.spend(stored)[1],
        is_judged=any(study.how.judges for study in studies),
        model_written=bool(audit and audit.model_written_cases),
    )
    return row, is_finished
