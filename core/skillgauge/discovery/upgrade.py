"""Keeping the results of store formats 1 and 2, whose fingerprints counted other files."""

import json
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from skillgauge.discovery.assets import Asset
from skillgauge.discovery.fingerprint import Contents, is_staged
from skillgauge.discovery.listing import Entry, Listing, is_suite, storable
from skillgauge.discovery.mentions import names_file, names_folder
from skillgauge.files.private import is_built
from skillgauge.kernel.tools import usual_tool_name
from skillgauge.store import Store
from skillgauge.store.migrations.old_versions import OldVersion
from skillgauge.store.snapshots import files_in


def refile_results(asset: Asset, store: Store) -> bool:
    """Move to today's fingerprint the results that had today's files. Says whether any had."""
    if not store.old_versions.to_compare(asset.name, asset.fingerprint):
        return False
    with store.transaction(), store.explained():
        # Read again under the lock: another process may have moved them meanwhile.
        versions = store.old_versions.to_compare(asset.name, asset.fingerprint)
        return any([_Comparison(asset, old, store).settle() for old in versions])  # noqa: C419


class _Comparison:
    def __init__(self, asset: Asset, old: OldVersion, store: Store) -> None:
        self._asset = asset
        self._old = old
        self._store = store
        self._now = {entry.name: entry for entry in asset.entries if is_staged(entry)}
        self._listed = Listing(asset.location.folder, asset.location.manifest, asset.manifest.links)
        self._snapshot = store.snapshots.find(old.fingerprint)
        self._then: dict[str, Entry] = {}
        self._lost = {posixpath.basename(name) for name in old.removed}
        """The names of the files that the old trials had, and today's do not."""
        self._gained: set[str] = set()

    def settle(self) -> bool:
        versions, new = self._store.old_versions, self._asset.fingerprint
        is_same = self._compare(self._snapshot) if self._snapshot else self._had_fingerprint()
        if is_same:
            versions.move(self._old, new, self._setup_now)
        elif self._old.fingerprint != new or not self._snapshot:
            versions.note_other(self._old, new)
        else:
            # It has an image that has been deleted since, and that its fingerprint did not count.
            own = Contents().fingerprint(self._then[name] for name in sorted(self._then))
            versions.set_apart(self._old, own)
            self._store.snapshots.refile(self._snapshot, own)
        return is_same

    def _compare(self, snapshot: Path) -> bool:
        """Whether the files differ only where the rules have changed, and not by an edit."""
        roles = {entry.name: entry.role for entry in self._asset.entries}
        for name, path in files_in(snapshot).items():
            if roles.get(name := storable(name)) == "private" and not is_built(name):
                inside = path.relative_to(snapshot).as_posix()
                self._store.old_versions.remove(self._old.fingerprint, snapshot, [inside])
                self._lost.add(path.name)
            elif roles.get(name) in ("private", "suite") or is_suite(name):
                self._lost.add(path.name)
            else:
                self._then[name] = Entry(name, str(path), "behaviour", path.stat())
        if not all(_is_same(entry, self._now.get(name)) for name, entry in self._then.items()):
            return False
        missing = self._now.keys() - self._then.keys()
        # With the skill's folder out of sight, a file that git tracks may have passed for private.
        mistaken = {name for name in missing if posixpath.basename(name) in self._lost}
        self._lost -= set(map(posixpath.basename, mistaken))
        self._gained = missing - mistaken
        is_same = all(map(self._was_passed_over, self._gained))
        if is_same and missing and self._old.fingerprint == self._asset.fingerprint:
            self._store.snapshots.discard(snapshot)
        return is_same

    def _was_passed_over(self, name: str) -> bool:
        """Whether the old release would have left this file out, had it been there."""
        listed = {e.name for e in self._listed.entries if e.role in ("behaviour", "media")}
        if self._old.format == 1:
            return name not in listed
        return self._is_linked(name) or (bool(self._asset.siblings) and name.startswith("../"))

    def _is_linked(self, name: str) -> bool:
        links = (e.name for e in self._listed.entries if e.role == "outside")
        return any(f"{name}/".startswith(f"{link}/") for link in links)

    def _had_fingerprint(self) -> bool:
        """Whether these files gave the old fingerprint, for results that have no snapshot."""
        self._gained = {name for name, entry in self._now.items() if entry.role == "media"}
        old = (Contents().fingerprint(entries) for entries in self._counted_formerly())
        return self._old.fingerprint in (self._asset.fingerprint, *old)

    def _counted_formerly(self) -> Iterator[list[Entry]]:
        """The files that format 1 counted, and then those that format 2 did."""
        counted = {e.name: e for e in self._listed.entries if e.role in ("behaviour", "outside")}
        yield list(counted.values())
        of_siblings = tuple(f"{sibling.place}/" for sibling in self._asset.siblings)
        for name, entry in self._now.items():
            if entry.role == "behaviour" and not (
                name.startswith(of_siblings) or self._is_linked(name)
            ):
                counted[name] = entry
        text = "\n".join(Contents().text(e) for e in counted.values() if e.role == "behaviour")
        for name, entry in self._now.items():
            *folders, filename = name.split("/")
            is_named = names_file(filename, text) or any(names_folder(f, text) for f in folders)
            if entry.role == "media" and is_named:
                counted[name] = entry
        yield [counted[name] for name in sorted(counted) if not is_suite(name)]

    def _setup_now(self, trial: int, setup: str) -> str | None:
        """None for a trial that a file which differs may have changed."""
        siblings = [sibling.name for sibling in self._asset.siblings]
        if not (self._lost or self._gained or siblings):
            return setup
        trace, settings = self._store.trials.trace(trial), json.loads(setup)
        calls = trace.tool_calls or ()
        asked = json.dumps([call.input for call in calls], ensure_ascii=False)
        own = (name for name in self._gained if not (siblings and name.startswith("../")))
        if any(names_file(os.path.basename(name), asked) for name in (*self._lost, *own)):
            return None
        has_run_command = any(usual_tool_name(call.name) == "Bash" for call in calls)
        if has_run_command and any(map(self._is_linked, self._gained)):
            return None
        if not siblings or settings.get("stop_on_trigger") or settings.get("siblings"):
            return setup
        # A host that loaded the whole plugin had the siblings that were named with its prefix.
        if self._gained or settings.get("mode") != "offered" or trace.host_version is None:
            return None
        return json.dumps(settings | {"siblings": siblings}, sort_keys=True)


def _is_same(then: Entry, now: Entry | None) -> bool:
    return now is not None and Contents().fingerprint([then]) == Contents().fingerprint([now])
