"""Lets one command at a time take an asset's trials on a target, so that none is paid for twice."""

import sqlite3
import uuid
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from skillgauge.store.database import Database


class Claims:
    """The claims of running commands.

    An owner is alive while it holds the lock of its file, which a crash always releases.
    """

    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self.folder = folder
        self._owner = uuid.uuid4().hex
        self._lock: sqlite3.Connection | None = None

    def take(self, asset: str, targets: Collection[str]) -> bool:
        """Claim all the targets or none, so that two commands never wait for each other."""
        database = self._database
        if database.is_read_only:
            return True
        with database.explained():
            self.hold()
        with database.transaction():
            sql = "SELECT target, owner FROM claims WHERE asset = ? AND owner != ?"
            others = list(database.rows(sql, (asset, self._owner)))
            if any(target in targets and self.is_alive(owner) for target, owner in others):
                return False
            for target in targets:
                sql = "INSERT OR REPLACE INTO claims VALUES (?, ?, ?)"
                database.write(sql, (asset, target, self._owner))
        return True

    def release(self, asset: str) -> None:
        if not self._database.is_read_only:
            sql = "DELETE FROM claims WHERE asset = ? AND owner = ?"
            self._database.write(sql, (asset, self._owner))

    def hold(self) -> str:
        """Show that this command is alive, until it closes. Returns its name."""
        if self._lock is None:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            self._lock = _locked(self.folder / self._owner)
        return self._owner

    def close(self) -> None:
        if self._lock:
            self._lock.close()
            (self.folder / self._owner).unlink(missing_ok=True)

    def is_alive(self, owner: str) -> bool:
        path = self.folder / Path(owner).name
        if not path.exists():
            return False
        try:
            with closing(_locked(path)):
                pass
        except sqlite3.OperationalError:
            return True
        with suppress(OSError):
            path.unlink()
        return False


def _locked(path: Path) -> sqlite3.Connection:
    """Lock a file.

    SQLite's lock works on every system, and between the threads of one process too.
    """
    connection = sqlite3.connect(path, timeout=0, isolation_level=None)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection
