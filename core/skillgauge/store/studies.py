"""Which cases each study used for an asset, and what it concluded."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skillgauge.kernel.cases import Case
from skillgauge.store.database import Database


class StoredStudy(NamedTuple):
    started_at: float
    kind: str
    fingerprint: str
    suite: str
    result: Mapping[str, Any] | None
    """None if the study was interrupted."""


class Studies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, kind: str, asset: str, fingerprint: str, cases: Sequence[Case]) -> int:
        with self._database.transaction():
            document = self._database.document(list(cases), sort_keys=True)
            digest = hashlib.sha256(document.encode()).hexdigest()
            self._database.write("INSERT OR IGNORE INTO suites VALUES (?, ?)", (digest, document))
            return self._database.write(
                """INSERT INTO studies (started_at, kind, asset, fingerprint, suite)
                   VALUES (?, ?, ?, ?, ?)""",
                (time.time(), kind, asset, fingerprint, digest),
            )

    def finish(self, study_id: int, result: Mapping[str, Any]) -> None:
        self._database.write(
            "UPDATE studies SET result = ? WHERE id = ?", (json.dumps(result), study_id)
        )

    def assets(self) -> list[str]:
        rows = self._database.rows("SELECT DISTINCT asset FROM studies ORDER BY asset")
        return [name for (name,) in rows]

    def of_asset(self, asset: str) -> list[StoredStudy]:
        """Newest first."""
        rows = self._database.rows(
            """SELECT started_at, kind, fingerprint, suite, result FROM studies
               WHERE asset = ? ORDER BY id DESC""",
            (asset,),
        )
        return [
            StoredStudy(
                started_at, kind, fingerprint, suite, result and self._database.parsed(result)
            )
            for started_at, kind, fingerprint, suite, result in rows
        ]

    def trials_found_worse(self, asset: str) -> set[int]:
        """The candidate's trials in each audit that ended as `degraded`."""
        rows = self._database.rows(
            """SELECT value FROM studies, json_each(result, '$.trials.candidate')
               WHERE asset = ? AND json_extract(result, '$.verdict') = 'degraded'""",
            (asset,),
        )
        return {trial for (trial,) in rows}

    def suite(self, digest: str) -> tuple[Case, ...]:
        document = self._database.value("SELECT cases FROM suites WHERE digest = ?", (digest,))
        return self._database.record(document, tuple[Case, ...])
