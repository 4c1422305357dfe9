"""Where one version of an asset is known under two fingerprints."""

import json
from collections.abc import Callable
from functools import cached_property

from skillgauge.store.database import Database

_FORMAT_1 = "id <= (SELECT last_{} FROM upgrades WHERE format = 2)"


class Fingerprints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def filed_as(self, scanned: str) -> str:
        """A scan reads no suite, so its fingerprint may count a check file that trials lack."""
        sql = "SELECT filed FROM fingerprints WHERE scanned = ?"
        filed: str = self._database.value(sql, (scanned,)) or scanned
        return filed

    def link(self, scanned: str, filed: str) -> None:
        if self.filed_as(scanned) != filed:
            sql = "INSERT OR REPLACE INTO fingerprints VALUES (?, ?)"
            self._database.write(sql, (scanned, filed))

    @cached_property
    def of_format_1(self) -> dict[str, set[str]]:
        """By asset, the fingerprints that results of format 1 are still filed under."""
        found: dict[str, set[str]] = {}
        for asset, fingerprint in self._database.rows(
            f"""SELECT asset, fingerprint FROM studies WHERE {_FORMAT_1.format("study")}
                UNION SELECT asset, fingerprint FROM recorded"""
        ):
            found.setdefault(asset, set()).add(fingerprint)
        return found

    def refile(self, asset: str, old: str, new: str, still_holds: Callable[[int], bool]) -> None:
        """Move the trials of format 1 that still hold, and their conclusions if all do."""
        database = self._database
        if database.is_read_only:
            return
        own = "asset = ? AND fingerprint = ?"
        with database.transaction():
            sql = f"""SELECT id FROM trials
                      WHERE {own} AND trace IS NOT NULL AND {_FORMAT_1.format("trial")}"""
            trials = [trial for (trial,) in database.rows(sql, (asset, old))]
            kept = list(filter(still_holds, trials))
            database.write(
                "UPDATE trials SET fingerprint = ? WHERE id IN (SELECT value FROM json_each(?))",
                (new, json.dumps(kept)),
            )
            if kept == trials:
                database.write(
                    f"""UPDATE studies SET fingerprint = ?, result = replace(result, ?, ?)
                        WHERE {own} AND {_FORMAT_1.format("study")}""",
                    (new, old, new, asset, old),
                )
            # These were replayed by a person in the real host, with every file in place.
            sql = f"UPDATE OR IGNORE recorded SET fingerprint = ? WHERE {own}"
            database.write(sql, (new, asset, old))
