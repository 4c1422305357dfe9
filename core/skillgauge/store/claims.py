"""Lets one command at a time take an asset's trials on a target, so that none is paid for twice."""

import json
import sqlite3
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from skillgauge.store.database import Database

_TELL_SECONDS = 0.25


class Claims:
    """The claims of running commands.

    An owner is alive while it holds the lock of its file, which a crash always releases.
    """

    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder
        self._owner = uuid.uuid4().hex
        self._lock: sqlite3.Connection | None = None
        self._told_at = 0.0

    def take(self, asset: str, targets: Collection[str]) -> bool:
        """Claim all the targets or none, so that two commands never wait for each other."""
        database = self._database
        if database.is_read_only:
            return True
        with database.explained():
            if self._lock is None:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                self._lock = _locked(self._folder / self._owner)
        with database.transaction():
            sql = "SELECT target, owner FROM claims WHERE asset = ? AND owner != ?"
            others = list(database.rows(sql, (asset, self._owner)))
            if any(target in targets and self._is_alive(owner) for target, owner in others):
                return False
            for target in targets:
                sql = "INSERT OR REPLACE INTO claims VALUES (?, ?, ?)"
                database.write(sql, (asset, target, self._owner))
        return True

    def release(self, asset: str) -> None:
        if not self._database.is_read_only:
            sql = "DELETE FROM claims WHERE asset = ? AND owner = ?"
            self._database.write(sql, (asset, self._owner))

    def tell(self, progress: Mapping[str, Any]) -> None:
        """Publish this command's progress for anyone who watches it.

        Written a few times a second at most.
        """
        if self._lock and time.monotonic() - self._told_at > _TELL_SECONDS:
            self._told_at = time.monotonic()
            with suppress(OSError):
                (self._folder / f"{self._owner}.json").write_text(json.dumps(progress), "ascii")

    def running(self) -> Iterator[dict[str, Any]]:
        for path in sorted(self._folder.glob("*.json")):
            with suppress(OSError, ValueError):  # It is being written, or has just ended.
                if self._is_alive(path.stem):
                    yield json.loads(path.read_text("ascii"))
                else:
                    path.unlink()

    def close(self) -> None:
        if self._lock:
            (self._folder / f"{self._owner}.json").unlink(missing_ok=True)
            self._lock.close()
            (self._folder / self._owner).unlink(missing_ok=True)

    def _is_alive(self, owner: str) -> bool:
        path = self._folder / Path(owner).name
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
