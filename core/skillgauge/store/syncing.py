"""Getting what was written onto the disk, so that a power cut cannot lose it."""

import os
import sys
import threading
from collections import deque
from collections.abc import Iterable
from pathlib import Path

_PAUSE_SECONDS = 0.05


def sync(path: Path) -> None:
    """Waits until a file's content, or a folder's list of names, is on the disk."""
    if sys.platform == "win32" and path.is_dir():
        return  # NTFS journals names by itself, and a folder cannot be opened.
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        if sys.platform == "darwin":
            import fcntl

            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # Its `fsync` stops at the disk's cache.
        else:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Syncer:
    """Syncs SQLite's write-ahead log and new files on a thread, so that no trial waits for them.

    Commits that come close together share one sync. SQLite holds no lock on the log itself, so
    opening and closing it here releases none.
    """

    def __init__(self, log: Path) -> None:
        self._log = log
        self._files: deque[Path] = deque()
        self._is_due = threading.Event()
        self._is_closing = threading.Event()
        self._thread: threading.Thread | None = None
        self._failure: OSError | None = None

    def request(self, files: Iterable[Path] = ()) -> None:
        """Have these files and the log synced. Raises what an earlier sync met."""
        self._raise_failure()
        self._files.extend(files)
        if self._thread is None:
            self._thread = threading.Thread(target=self._work, name="store sync", daemon=True)
            self._thread.start()
        self._is_due.set()

    def close(self) -> None:
        """Returns when every commit is on the disk."""
        if self._thread:
            self._is_closing.set()
            self._is_due.set()
            self._thread.join()
        self._raise_failure()

    def _work(self) -> None:
        is_last = False
        while not is_last:
            self._is_due.wait()
            self._is_due.clear()
            is_last = self._is_closing.is_set()
            while self._files:
                self._sync(self._files.popleft())
            self._sync(self._log)
            self._is_closing.wait(_PAUSE_SECONDS)

    def _sync(self, path: Path) -> None:
        try:
            sync(path)
        except FileNotFoundError:
            pass  # It has been deleted meanwhile.
        except OSError as error:
            self._failure = error

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure:
            raise failure
