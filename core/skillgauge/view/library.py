"""A row for each skill, kept in memory. Only a skill with a new study is read again."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from skillgauge.findings.latest_verdict import standing_audits, standing_on
from skillgauge.inventory.commands import StatusRequest
from skillgauge.inventory.status.overview import AssetStatus
from skillgauge.kernel import SkillgaugeError
from skillgauge.study import Stored, Verdict
from skillgauge.study.cells import TONES
from skillgauge.study.workbench import Workbench
from skillgauge.view.history import Measure, measures

_STATUS_SECONDS = 60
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
    verdict: Verdict = "unverified"
    broken: Sequence[str] = ()
    by_model: Mapping[str, Measure] = {}
    last: Measure | None = None
    cost: float | None = None
    is_judged: bool = False
    model_written: bool = False
    installed: AssetStatus | None = None

    @property
    def uses(self) -> int | None:
        return self.installed.invocations if self.installed else None

    @property
    def advice(self) -> str:
        own = self.installed and self.installed.recommendation
        return own or _ADVICE.get(self.verdict, "evaluate")


ORDERS: Mapping[str, Callable[[SkillRow], Any]] = {
    "verdict": lambda row: list(TONES).index(row.verdict),
    "name": lambda row: row.name.casefold(),
    "passed": lambda row: row.last.rate if row.last else 2,
    "uses": lambda row: 1 if row.uses is None else -row.uses,
    "cost": lambda row: 1 if row.cost is None else -row.cost,
}


class Library:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._lock = threading.Lock()
        self._studied: dict[str, SkillRow] = {}
        self._installed: dict[str, AssetStatus] = {}
        self._rows: list[SkillRow] = []
        self._seen = 0
        self._unfinished: set[str] = set()
        self._scanned_at = -float(_STATUS_SECONDS)

    def rows(self, stored: Stored, changed: str | None = None) -> list[SkillRow]:
        """The skills' rows, in order of name.

        `changed` names a skill whose studies were revised.
        """
        with self._lock:
            names, self._seen = stored.studied_since(self._seen)
            running = {each["asset"] for each in stored.running()}
            stale = {*names, *filter(None, [changed]), *self._unfinished}
            # A study that was interrupted never finishes, so it is not waited for.
            self._unfinished = set()
            for name in stale:
                self._studied[name], is_finished = _row(stored, name)
                self._unfinished |= {name} if running and not is_finished else set()
            if stale or not self._rows:
                if changed or time.monotonic() - self._scanned_at > _STATUS_SECONDS:
                    self._scan()
                self._rows = [
                    self._merged(name) for name in sorted({*self._studied, *self._installed})
                ]
            return self._rows

    def _merged(self, name: str) -> SkillRow:
        row, installed = self._studied.get(name, SkillRow(name)), self._installed.get(name)
        return row._replace(installed=installed)

    def _scan(self) -> None:
        self._scanned_at = time.monotonic()
        with suppress(SkillgaugeError):  # As with a store that cannot be written.
            skills = (
                each
                for each in reversed(StatusRequest().run(self._bench).assets)
                if each.kind == "skill"
            )
            self._installed = {each.name.rpartition(":")[2]: each for each in skills}


def _row(stored: Stored, name: str) -> tuple[SkillRow, bool]:
    studies = stored.studies(name)
    is_finished = all(study.is_finished for study in studies[:3])
    if not (found := measures(studies)):
        return SkillRow(name), is_finished
    last = max(reversed(found), key=lambda each: each.study.id)
    audits = standing_audits(studies, last.fingerprint)
    audit = standing_on(audits, last.model) or next(iter(audits), None)
    row = SkillRow(
        name=name,
        verdict=audit.asset.verdict if audit else "unverified",
        broken=[case.id for case in audit.asset.broken_cases] if audit else (),
        by_model={each.model: each for each in found},
        last=last,
        cost=last.spend(stored)[1],
        is_judged=any(study.how.judges for study in studies),
        model_written=bool(audit and audit.asset.model_written_cases),
    )
    return row, is_finished
