"""Bringing the store up to date with the hosts' transcripts. Nothing leaves the machine."""

import functools
import gc
import os
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import define, evolve, frozen

from skillgauge.discovery.hosts import Host, Surroundings, choose_hosts, failure
from skillgauge.history.relations import labels_of
from skillgauge.history.traces import delegates
from skillgauge.kernel.episodes import SUBAGENT, Episode, KeepsTranscripts
from skillgauge.kernel.errors import StoreError
from skillgauge.kernel.reports import count
from skillgauge.store import Store

if TYPE_CHECKING:
    from skillgauge.files.history_masking import HistoryMasking

_SECONDS_PER_COMMIT = 5
"""The time between commits. Other commands wait this long for the store, and an interruption loses
no more work than this."""
_BATCH_STEPS = 4000
_WITH_RESULTS = " with results"
"""The end of the stamp of a transcript whose results were kept."""
_MOST_WARNINGS = 5


@frozen
class Coverage:
    transcripts: int
    """How many transcripts the hosts have now."""
    warnings: tuple[str, ...]


def catch_up(context: Surroundings, host: str | None = None, root: Path | None = None) -> Coverage:
    """Read what is new, from one host or all. Episodes stay when their transcript goes."""
    reader = _Reader(context.store, keeps_results=context.settings.history.keep_results)
    for each in choose_hosts(context, host, root):
        if isinstance(each.adapter, KeepsTranscripts):
            reader.read_host(each, each.adapter)
    reader.finish()
    warnings = reader.warnings[:_MOST_WARNINGS]
    if more := len(reader.warnings) - len(warnings):
        warnings.append(f"{count(more, 'other transcript')} could not be read in full.")
    return Coverage(reader.transcripts, tuple(warnings))


@define
class _TranscriptProgress:
    store: Store
    host: str
    bookmark: dict[str, Any]
    keeps_results: bool
    problem: str | None = None

    def claim(self, episode: str, messages: Collection[str]) -> Collection[str]:
        return self.store.transcripts.claim(self.host, episode, messages)

    def withdraw(self, episode: str) -> None:
        self.store.episodes.withdraw(episode)


class _Reader:
    def __init__(self, store: Store, *, keeps_results: bool) -> None:
        self.transcripts = 0
        self.warnings: list[str] = []
        self._store = store
        self._keeps_results = keeps_results
        self._pending: list[Episode] = []
        self._pending_steps = 0
        self._last: Episode | None = None
        self._must_scrub = False

    def read_host(self, host: Host, adapter: KeepsTranscripts) -> None:
        try:
            paths = list(adapter.transcripts(host.machine))
        except Exception as error:
            self.warnings.append(f"The transcripts of {host.name} are left out: {failure(error)}.")
            return
        self.transcripts += len(paths)
        known = self._store.transcripts.known(host.name)
        changed = self._changed(paths, known)
        if self._store.is_read_only:
            if changed:
                unread = count(len(changed), "transcript")
                self.warnings.append(
                    f"The store is read-only, so it lacks {unread} of {host.name}."
                )
            return
        while changed:
            with self._store.episodes.transaction(), _without_collecting():
                deadline = time.monotonic() + _SECONDS_PER_COMMIT
                while changed and time.monotonic() < deadline:
                    self._read_file(host.name, adapter, *changed.popleft())
                self._flush()
                self._must_scrub |= self._store.forgetting.drop_delegated_steps()
        for gone in known:
            self._store.transcripts.drop(host.name, gone)

    def finish(self) -> None:
        """Label what an earlier release stored, and delete what the user no longer allows."""
        store, episodes = self._store, self._store.episodes
        if store.is_read_only:
            return
        if unlabelled := episodes.unlabelled():
            with store.transaction():
                for episode in filter(None, map(episodes.readable, unlabelled)):
                    episodes.label(episode, labels_of(episode, episodes.readable(episode.previous)))
        if not self._keeps_results and store.steps.has_results():
            with store.transaction():
                store.steps.drop_results()
            self._must_scrub = True
        if self._must_scrub:
            store.forgetting.scrub()

    def _changed(
        self, paths: list[Path], known: dict[bytes, tuple[str, str | None]]
    ) -> deque[tuple[Path, str, bool]]:
        """The transcripts that changed, with their new stamps, and whether to read each anew.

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
            if path.suffix == ".db":
                stamp += _stamp_of_log(path)
            stamp += _WITH_RESULTS * self._keeps_results
            if stamp != last_stamp:
                anew = self._keeps_results and not (last_stamp or "").endswith(_WITH_RESULTS)
                changed.append((len(path.parts), status.st_mtime_ns, path, stamp, anew))
            elif problem:
                self._warn(path, problem)
        # An original before its copies, and a conversation before its subagents.
        return deque(each[2:] for each in sorted(changed))

    def _read_file(
        self, host: str, adapter: KeepsTranscripts, path: Path, stamp: str, anew: bool
    ) -> None:
        transcripts = self._store.transcripts
        bookmark = {} if anew else transcripts.bookmark(host, path)
        reading = _TranscriptProgress(self._store, host, bookmark, self._keeps_results)
        try:
            for episode in adapter.read_transcript(path, reading):
                self._pending.append(episode)
                self._pending_steps += 10 + len(episode.steps or ())
                if self._pending_steps >= _BATCH_STEPS:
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
        store = self._store
        episodes, self._pending, self._pending_steps = self._pending, [], 0
        labels = [labels_of(episode, self._before(episode)) for episode in episodes]
        keeps: dict[str | None, bool] = {}
        for place, (episode, own) in enumerate(zip(episodes, labels, strict=True)):
            before = episode.previous
            goes_on = own.relation != "new" and (
                keeps[before] if before in keeps else store.steps.has(before)
            )
            keeps[episode.id] = goes_on or _may_begin_a_use(episode)
            if not keeps[episode.id]:  # No check reads them, so they are neither masked nor kept.
                episodes[place] = evolve(episode, steps=None)
        episodes = [self._masking.episode(episode) for episode in episodes]
        for episode, own in zip(episodes, labels, strict=True):
            if store.transcripts.has_better(episode) or not store.episodes.put(episode, own):
                continue
            if episode.steps is not None:
                store.steps.put(episode.id, episode.steps, with_results=self._keeps_results)

    def _before(self, episode: Episode) -> Episode | None:
        """The episode that this one responds to. Most often it is the one read last."""
        last, self._last = self._last, episode
        if last and last.id == episode.previous:
            return last
        return self._store.episodes.readable(episode.previous)

    @functools.cached_property
    def _masking(self) -> "HistoryMasking":
        from skillgauge.files.history_masking import HistoryMasking

        return HistoryMasking(os.environ)

    def _warn(self, path: Path, problem: object) -> None:
        self.warnings.append(f"{path}: {problem}. The counts may be too low.")


def _may_begin_a_use(episode: Episode) -> bool:
    """A subagent's work is in a file of its own, and either side may have loaded the skill."""
    return bool(episode.uses) or episode.run_kind == SUBAGENT or any(map(delegates, episode.tools))


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Steps are many small objects with no cycles, so the search for cycles is time lost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _stamp_of_log(database: Path) -> str:
    """A SQLite database that is in use changes in its log, and not in its own file."""
    try:
        status = os.stat(f"{database}-wal")
    except OSError:
        return ""
    return f" {status.st_size} {status.st_mtime_ns}" if status.st_size else ""
