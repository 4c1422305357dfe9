"""The SQLite connection: opening, migrating, and turning its failures into clear messages."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import cattrs

from skillgauge.kernel.errors import InputError, StoreError
from skillgauge.store.blobs import Blobs
from skillgauge.store.inline_files import move_files_out
from skillgauge.store.schema import MIGRATIONS
from skillgauge.store.syncing import Syncer

T = TypeVar("T")

_LOCK_WAIT_SECONDS = 30.0
_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")
_RIVALRY = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL", "SQLITE_CONSTRAINT_PRIMARYKEY")
_RESTORE = "It is damaged: restore it from a backup, or move it aside to start afresh"


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.blobs = Blobs(self)
        self.syncer = Syncer(Path(f"{os.path.realpath(path)}-wal"))
        self._changes = 0
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite gives its side files the permissions of this one.
            if not path.exists():
                path.touch(mode=0o600)
            self.is_read_only = not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
            self._connection = self._connect()
        except (OSError, sqlite3.Error) as error:
            raise self._explain(error) from error
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with closing(self._connection), self.explained():
            self.syncer.close()

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        try:
            yield from iter(self._connection.execute(sql, parameters).fetchone, None)
        except (sqlite3.Error, UnicodeEncodeError) as error:
            raise self._explain(error) from error

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None."""
        try:  # Not through `rows`: a history asks several for each episode.
            found = self._connection.execute(sql, parameters).fetchall()
        except (sqlite3.Error, UnicodeEncodeError) as error:
            raise self._explain(error) from error
        return found[0][0] if found else None

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn errors from other work in the store's folder into a message that explains them."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise self._explain(error) from error

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Raise `StoreError` if the block cannot read stored JSON.

        SQLite cannot see damage inside a value.
        """
        try:
            yield
        except (ValueError, TypeError, LookupError, cattrs.BaseValidationError) as error:
            raise StoreError(
                f"The store {self._path} holds a record that cannot be read. {_RESTORE}."
            ) from error

    def record(self, document: str, record_type: type[T]) -> T:
        with self.decoding():
            return self.blobs.structure(json.loads(document), record_type)

    def document(self, record: object, *, sort_keys: bool = False) -> str:
        """A record as JSON. Its files are stored, so call this inside the row's transaction."""
        value = self.blobs.unstructure(record)
        return json.dumps(value, separators=(",", ":"), sort_keys=sort_keys)

    def parsed(self, document: str) -> Any:
        with self.decoding():
            return json.loads(document)

    def write(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Run one statement, committed at once outside a transaction. Returns the new row's id."""
        try:
            row = self._connection.execute(sql, parameters).lastrowid or 0
            changes = self._connection.total_changes
            if changes != self._changes and not self._connection.in_transaction:
                self._changes = changes
                self.syncer.request()
        except (OSError, sqlite3.Error, UnicodeEncodeError) as error:
            raise self._explain(error) from error
        return row

    def changes(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Like `write`, but returns how many rows it changed, with those of its triggers."""
        before = self._connection.total_changes
        self.write(sql, parameters)
        return self._connection.total_changes - before

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.write("BEGIN IMMEDIATE")
        try:
            yield
            self.write("COMMIT")
        finally:
            self._connection.rollback()

    def _connect(self) -> sqlite3.Connection:
        if not self.is_read_only:
            return sqlite3.connect(self._path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
        # Even a reader creates the log's side files, unless it is told that nobody writes.
        access = "mode=ro" if os.path.exists(f"{self._path}-wal") else "immutable=1"
        address = f"{self._path.absolute().as_uri()}?{access}"
        return sqlite3.connect(address, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, uri=True)

    def _use_temporary_copy(self) -> None:
        original, self._connection = self._connection, sqlite3.connect("", isolation_level=None)
        try:
            original.backup(self._connection)
        except sqlite3.Error as error:
            raise self._explain(error) from error
        finally:
            original.close()

    def _migrate(self) -> None:
        if self._version() < len(MIGRATIONS):
            if self.is_read_only:
                self._use_temporary_copy()
            self._enter_wal_mode()
            self._connection.create_function(
                "move_files_out", 1, partial(move_files_out, self.blobs)
            )
            with self.transaction():
                # Read again under the lock: another process may have migrated meanwhile.
                for step in MIGRATIONS[self._version() :]:
                    for statement in step:
                        self.write(statement)
                self.write(f"PRAGMA user_version = {len(MIGRATIONS)}")
        # A commit does not wait for the disk: `Syncer` does, on its own thread.
        self.write("PRAGMA synchronous = NORMAL")
        if self.is_read_only:
            self.write("PRAGMA query_only = ON")  # What went into a copy would be lost.

    def _version(self) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self._path} was written by a newer skillgauge (format {version}; this one "
                f"reads up to {len(MIGRATIONS)}). Upgrade skillgauge. The store was not changed."
            )
        return version

    def _enter_wal_mode(self) -> None:
        # This one statement can fail at once on a lock, whatever the connection's timeout.
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.Error as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._explain(error) from error
                time.sleep(0.01)

    def _explain(self, error: Exception) -> StoreError | InputError:
        if isinstance(error, UnicodeEncodeError):
            return InputError(f"{error.object[:80]!a} cannot be stored: it is not valid UTF-8.")
        code = getattr(error, "sqlite_errorname", None)
        if isinstance(error, OSError) or (code or "").startswith(_DISK_FAULTS):
            way_out = "Check the folder's free space and permissions, or set SKILLGAUGE_HOME"
        elif (code or "").startswith(_RIVALRY):
            way_out = "Another process is using it: run the command again when that has ended"
        else:
            # A missing table, or text that is not UTF-8, has no code of its own.
            way_out = _RESTORE
        return StoreError(f"The store {self._path} cannot be used: {error}. {way_out}.")
