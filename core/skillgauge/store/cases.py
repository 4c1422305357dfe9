"""Cases that live in the store and not in an asset's folder."""

import json
from collections.abc import Collection, Iterable

from skillgauge.files.canonical import sha256
from skillgauge.kernel.cases import Case
from skillgauge.store.database import Database


class Cases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def merge(self, asset: str, cases: Iterable[Case], *, replace: bool = False) -> None:
        """Store cases, replacing those with the same ids, or with `replace` all of the asset's."""
        with self._database.transaction():
            if replace:
                self._database.write("DELETE FROM cases WHERE asset = ?", (asset,))
            self.put(asset, cases)

    def put(self, asset: str, cases: Iterable[Case]) -> None:
        """Like `merge`, inside the caller's transaction."""
        for case in cases:
            self._database.write(
                """INSERT INTO cases VALUES (?, ?, ?)
                   ON CONFLICT (asset, id) DO UPDATE SET document = excluded.document""",
                (asset, case.id, self._database.document(case)),
            )

    def place(self, asset: str, case_id: str, case: Case | None, at: int = 0) -> None:
        """Put a case at this index among the asset's, or remove it, in the caller's transaction."""
        self._database.write("DELETE FROM cases WHERE asset = ? AND id = ?", (asset, case_id))
        if case is not None:
            later = self.of_asset(asset)[at:]
            for each in later:
                self.place(asset, each.id, None)
            self.put(asset, [case, *later])

    def rename(self, old: str, new: str, ids: Collection[str]) -> None:
        """Give these cases, and those that were dismissed, to an asset's new name."""
        sql = "UPDATE OR IGNORE cases SET asset = ? WHERE asset = ?"
        given = " AND id IN (SELECT value FROM json_each(?))"
        self._database.write(sql + given, (new, old, json.dumps(list(ids))))
        self._database.write(sql, (f"dismissed/{new}", f"dismissed/{old}"))

    def assets(self) -> list[str]:
        rows = self._database.rows("SELECT DISTINCT asset FROM cases ORDER BY asset")
        return [asset for (asset,) in rows]

    def digest(self, assets: Iterable[str]) -> str:
        """A digest of these assets' cases, which spares decoding them."""
        sql = "SELECT document FROM cases WHERE asset = ? ORDER BY rowid"
        documents = (row for asset in assets for (row,) in self._database.rows(sql, (asset,)))
        return sha256("\n".join(documents).encode())

    def documents(self) -> dict[str, str]:
        """A text for each asset that changes when its cases do, so that they need no decoding."""
        sql = """SELECT asset, group_concat(rowid || document) FROM cases
                 GROUP BY asset ORDER BY asset"""
        return dict(self._database.rows(sql))

    def of_asset(self, asset: str) -> list[Case]:
        rows = self._database.rows(
            "SELECT document FROM cases WHERE asset = ? ORDER BY rowid", (asset,)
        )
        return [self._database.record(document, Case) for (document,) in rows]
