"""What the user has noted: each host's model, and marks on assets."""

import time
from typing import NamedTuple

from skillgauge.kernel import SUBAGENT
from skillgauge.store.database import Database


class Stamp(NamedTuple):
    stamped_at: float
    model: str | None
    """None if the host chooses the model, and nobody has said which."""
    configured: str | None
    """What the host's settings named at the time."""
    note: str | None
    served: list[str]
    """The models that the host's transcripts had shown by then."""


class Stamps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, host: str, model: str | None, configured: str | None, note: str | None) -> None:
        self._database.write(
            """INSERT INTO stamps SELECT NULL, ?1, ?2, ?3, ?4, ?5, json_group_array(DISTINCT model)
               FROM episodes WHERE host = ?1 AND model IS NOT NULL AND run_kind != ?6""",
            (host, time.time(), model, configured, note, SUBAGENT),
        )

    def last_at(self) -> float:
        return self._database.value("SELECT max(stamped_at) FROM stamps") or 0.0

    def of_host(self, host: str) -> list[Stamp]:
        """The host's stamps, newest first."""
        rows = self._database.rows(
            """SELECT stamped_at, model, configured, note, served FROM stamps
               WHERE host = ? ORDER BY id DESC""",
            (host,),
        )
        return [Stamp._make([*row, self._database.parsed(served)]) for *row, served in rows]


class Mark(NamedTuple):
    note: str | None = None
    retired: bool = False


class Marks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, asset: str, mark: Mark) -> None:
        self._database.write("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (asset, *mark))

    def all(self) -> dict[str, Mark]:
        rows = self._database.rows("SELECT asset, note, retired FROM marks")
        return {asset: Mark(note, bool(retired)) for asset, note, retired in rows}
