"""Verdicts that someone wrote down after replaying cases by hand."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from skillgauge.store.database import Database


class RecordedCase(NamedTuple):
    asset: str
    fingerprint: str
    model: str
    case: str
    checks: str
    """A digest of the case as it then stood, or empty if that is unknown."""
    runs: Sequence[bool]
    cause: str | None
    recorded_at: float


class RecordedVerdicts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def merge(self, cases: Sequence[RecordedCase], *, replace: bool = False) -> None:
        """Store the cases, overwriting only those of the same case, version and model.

        With `replace`, all of the asset's earlier records are deleted.
        """
        with self._database.transaction():
            for asset in {case.asset for case in cases} if replace else ():
                self._database.write("DELETE FROM recorded WHERE asset = ?", (asset,))
            for case in cases:
                self._database.write(
                    """INSERT INTO recorded VALUES (?, ?, ?, ?, ?, ?, ?, ?)
                       ON CONFLICT (asset, fingerprint, model, case_id) DO UPDATE
                       SET checks = excluded.checks, runs = excluded.runs, cause = excluded.cause,
                           recorded_at = excluded.recorded_at""",
                    (*case[:5], json.dumps(case.runs), *case[6:]),
                )

    def assets(self) -> list[str]:
        rows = self._database.rows("SELECT DISTINCT asset FROM recorded ORDER BY asset")
        return [name for (name,) in rows]

    def of_asset(self, asset: str) -> list[RecordedCase]:
        """The asset's cases, in the order in which they were first recorded."""
        rows = self._database.rows(
            "SELECT * FROM recorded WHERE asset = ? ORDER BY rowid", (asset,)
        )
        return [
            RecordedCase._make((*row[:5], self._database.parsed(row[5]), *row[6:])) for row in rows
        ]
