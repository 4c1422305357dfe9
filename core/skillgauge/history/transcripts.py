"""Bringing the store up to date with the hosts' transcripts. Nothing leaves the machine."""

import functools
import os
import time
from collections import deque
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import define, frozen

from skillgauge.discovery.hosts import Host, Surroundings, choose_hosts, failure
from skillgauge.kernel.episodes import Episode, KeepsTranscripts
from skillgauge.kernel.errors import StoreError
from skillgauge.kernel.reports import count
from skillgauge.store import Store

if TYPE_CHECKING:
    from skillgauge.files.history_masking import HistoryMasking

_SECONDS_PER_COMMIT = 5
"""The time between commits. Other commands wait this long for the store, and an interruption loses
no more work than this."""
_BATCH = 200
_MOST_WARNINGS = 5


@frozen
class Coverage:
    transcripts: int
    """How many transcripts the hosts have now."""
    warnings: tuple[str, ...]


def catch_up(context: Surroundings, host: str | None = None, root: Path | None = None) -> Coverage:
    """Read what is new, from one host or all. Episodes stay when their transcript goes."""
    reader = _Reader(context.store)
    for each in choose_hosts(context, host, root):
        if isinstance(each.adapter, KeepsTranscripts):
            reader.read_host(each, each.adapter)
    warnings = reader.warnings[:_MOST_WARNINGS]
    if more := len(reader.warnings) - len(warnings):
        warnings.append(f"{count(more, 'other transcript')} could not be read in full.")
    return Coverage(reader.transcripts, tuple(warnings))


@define
class _TranscriptProgress:
    store: Store
    host: str
    bookmark: dict[str, Any]
    problem: str | None = None

    def claim(self, episode: str, messages: Collection[str]) -> Collection[str]:
        return self.store.transcripts.claim(self.host, episode, messages)


class _Reader:
    def __init__(self, store: Store) -> None:
        self.transcripts = 0
        self.warnings: list[str] = []
        self._store = store
        self._pending: list[Episode] = []

    def read_host(self, host: Host, adapter: KeepsTranscripts) -> None:
        try:
            paths = list(adapter.transcripts(host.machine))
        except Exception as error:
            self.warnings.append(f"The transcripts of {host.name} are left out: {failure(error)}.")
            return
        self.transcripts += len(paths)
        known = self._store.transcripts.known(host.name)
        changed = self._changed(paths, known)
        while changed:
            with self._store.episodes.transaction():
                deadline = time.monotonic() + _SECONDS_PER_COMMIT
                while changed and time.monotonic() < deadline:
                    self._read_file(host.name, adapter, *changed.popleft())
                self._flush()
        for gone in known:
            self._store.transcripts.drop(host.name, gone)

    def _changed(
        self, paths: list[Path], known: dict[bytes, tuple[str, str | None]]
    ) -> deque[tuple[Path, str]]:
        """The transcripts that changed, with their new stamps.

        Every path in `paths` is removed from `known`.
        """
        changed = []
        for path in paths:
            last_stamp, problem = known.pop(os.fsencode(path), (None, None))
            try:
                status = path.stat()
            except OSError as error:
                self._warn(path, error.strerror)
                continue
            stamp = f"{status.st_size} {status.st_mtime_ns}"
            if stamp != last_stamp:
                changed.append((len(path.parts), status.st_mtime_ns, path, stamp))
            elif problem:
                self._warn(path, problem)
        # An original before its copies, and a conversation before its subagents.
        return deque((path, stamp) for _, _, path, stamp in sorted(changed))

    def _read_file(self, host: str, adapter: KeepsTranscripts, path: Path, stamp: str) -> None:
        transcripts = self._store.transcripts
        reading = _TranscriptProgress(self._store, host, transcripts.bookmark(host, path))
        try:
            for episode in adapter.read_transcript(path, reading):
                self._pending.append(episode)
                if len(self._pending) >= _BATCH:
                    self._flush()
        except StoreError:
            raise
        except Exception as error:
            # No stamp is kept, so the next command tries again.
            self._warn(path, error.strerror if isinstance(error, OSError) else failure(error))
            return
        bookmark = self._masking.bookmark(reading.bookmark)
        transcripts.put(host, path, stamp, reading.problem, bookmark)
        if reading.problem:
            self._warn(path, reading.problem)

    def _flush(self) -> None:
        """Mask and store the pending episodes.

        Batches are faster, since each step finds its tables in the CPU's cache.
        """
        episodes, self._pending = self._pending, []
        for episode in [self._masking.episode(episode) for episode in episodes]:
            if not self._store.transcripts.has_better(episode):
                self._store.episodes.put(episode)

    @functools.cached_property
    def _masking(self) -> "HistoryMasking":
        from skillgauge.files.history_masking import HistoryMasking

        return HistoryMasking(os.environ)

    def _warn(self, path: Path, problem: object) -> None:
        self.warnings.append(f"{path}: {problem}. The counts may be too low.")
