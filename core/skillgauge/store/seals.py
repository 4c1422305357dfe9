"""A digest of each snapshot as it was written, so that an edit or damage is noticed."""

import hashlib
import os
from pathlib import Path

from skillgauge.store.database import Database


class Seals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def is_broken(self, snapshot: Path) -> bool:
        """False for a snapshot that was never sealed, of which nothing can be told."""
        sealed = self._sealed(snapshot)
        return sealed is not None and sealed != _digest(snapshot)

    def add(self, snapshot: Path, *, is_new: bool) -> None:
        """Seals a snapshot that is new or has no seal, and has it synced to the disk."""
        database = self._database
        if database.is_read_only or not (is_new or self._sealed(snapshot) is None):
            return
        sql = "INSERT OR REPLACE INTO seals VALUES (?, ?)"
        database.write(sql, (snapshot.name, _digest(snapshot)))
        database.syncer.request([*snapshot.rglob("*"), snapshot, *snapshot.parents[:2]])

    def _sealed(self, snapshot: Path) -> str | None:
        sql = "SELECT digest FROM seals WHERE snapshot = ?"
        sealed: str | None = self._database.value(sql, (snapshot.name,))
        return sealed


def _digest(snapshot: Path) -> str:
    total = hashlib.sha256()
    for name in sorted(p.relative_to(snapshot).as_posix() for p in snapshot.rglob("*")):
        if (path := snapshot / name).is_file():
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
            total.update(os.fsencode(name) + b"\0" + content)
    return total.hexdigest()
