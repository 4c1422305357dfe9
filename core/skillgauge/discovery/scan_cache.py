"""What a scan keeps of an asset, and when it may spare itself reading the asset again."""

import hashlib
import os
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.assets import PlacesAndSiblings, read_asset
from skillgauge.discovery.listing import MAX_FILES, TOOLING_FOLDERS, Entry, Listing
from skillgauge.kernel.assets import Manifest, Problem
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.hosts import Location
from skillgauge.kernel.protocols import ManifestReader

_SECOND = 10**9


@frozen(kw_only=True)
class AssetReading:
    manifest: Manifest | None = None
    """The manifest without its body, so that thousands fit in memory. None if it cannot be read."""
    lines: int = 0
    """The number of lines in the manifest's body."""
    fingerprint: str | None = None
    file_problems: tuple[Problem, ...] = ()
    watched: tuple[str, ...] = ()
    signature: str | None = None
    """A signature of the files' sizes, times and inodes. While it is unchanged, the fields above
    stay valid."""


class Readings:
    def __init__(self, readers: Mapping[str, ManifestReader]) -> None:
        self._readers = readers
        self._places = PlacesAndSiblings(readers)
        self._done: dict[tuple[str, str], AssetReading] = {}
        self._code = installed_at([Readings, *map(type, readers.values())])

    def read(self, location: Location, earlier: AssetReading | None) -> AssetReading:
        """Hosts share folders, so each asset is read once."""
        if (key := (str(location.manifest), str(location.folder))) not in self._done:
            self._done[key] = self._read(location, earlier)
        return self._done[key]

    def _read(self, location: Location, earlier: AssetReading | None) -> AssetReading:
        if earlier and earlier.manifest and earlier.signature:
            listing = Listing(location.folder, location.manifest, earlier.manifest.links)
            now = self._sign(location, earlier, listing.entries, listing.problems)
            if now == earlier.signature:
                return earlier
        started = time.time_ns()
        try:
            asset = read_asset(location, self._readers, places=self._places)
        except InputError as error:
            problem = Problem("unreadable", str(error).removesuffix("."), "error")
            return AssetReading(file_problems=(problem,))
        manifest, entries, problems = asset.manifest, asset.entries, asset.file_problems
        statuses = (*(entry.status for entry in entries), *map(_status, asset.watched))
        reading = AssetReading(
            manifest=evolve(manifest, body=""),
            lines=manifest.body.count("\n") + bool(manifest.body),
            fingerprint=asset.fingerprint,
            file_problems=problems,
            watched=asset.watched,
        )
        if not all(_has_settled(status, started) for status in statuses if status):
            return reading
        # An unreadable file is a problem that no listing repeats, so it is tried every time.
        return evolve(reading, signature=self._sign(location, reading, entries, problems))

    def _sign(
        self,
        location: Location,
        reading: AssetReading,
        entries: Sequence[Entry],
        problems: Sequence[Problem],
    ) -> str:
        watched = {path: _stamp(_status(path)) for path in reading.watched}
        files = {name: _stamp(status) for name, path, _, status in entries if path not in watched}
        links = reading.manifest.links if reading.manifest else ()
        elsewhere = [
            os.path.exists(os.path.join(location.folder, link))
            for link in links
            if link not in files
        ]
        own = {name.partition("/")[0] for name in files}
        real = self._places.git.real(str(location.folder))
        plugin = self._places.plugin_of(real, own)
        around = (watched, plugin and plugin.manifest.parts, self._places.git.scope(real).sources)
        facts = (self._code, str(location.manifest), files, elsewhere, around, [*problems])
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def tree_signature(folder: Path) -> str | None:
    """A signature of every file in a folder, and of what lies beside the folder.

    None if their times cannot vouch for their contents.
    """
    started, pending = time.time_ns(), [str(folder)]
    try:
        statuses = {"..": os.stat(folder.parent)}
        while pending:
            with os.scandir(pending.pop()) as scan:
                for entry in scan:
                    if entry.is_symlink() or len(statuses) > MAX_FILES:
                        return None
                    if entry.name not in TOOLING_FOLDERS:
                        statuses[entry.path] = entry.stat()
                        pending += [entry.path] if entry.is_dir() else []
    except OSError:
        return None
    if not all(_has_settled(status, started) for status in statuses.values()):
        return None
    stamps = sorted((path, _stamp(status)) for path, status in statuses.items())
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:32]


def files_signature(paths: Iterable[str | Path]) -> str | None:
    """A signature of these files, which need not exist. None if their times cannot vouch."""
    started = time.time_ns()
    statuses = [_status(str(path)) for path in paths]
    is_settled = all(_has_settled(status, started) for status in statuses if status)
    return ascii([*map(_stamp, statuses)]) if is_settled else None


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _stamp(status: os.stat_result | None) -> tuple[int, ...] | None:
    # A program can put back a file's modification time, but not its change time.
    return status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def _has_settled(status: os.stat_result, started: int) -> bool:
    """Whether the file's last change is old enough to trust its times.

    A second edit within one tick of the file system's clock would leave the same times.
    """
    if sys.platform == "win32":
        return False  # There `st_ctime` is the time of creation, so an edit can leave no sign.
    changed = status.st_ctime_ns
    tick = 2 * _SECOND if changed % _SECOND == 0 else _SECOND // 50
    return changed < started - tick


def installed_at(classes: Sequence[type]) -> list[int]:
    """When the modules of these classes were installed.

    An upgrade, ours or a plugin's, may read the same files in another way.
    """
    times = []
    for each in classes:
        with suppress(KeyError, AttributeError, OSError):
            times.append(os.stat(sys.modules[each.__module__].__file__ or "").st_ctime_ns)
    return times
