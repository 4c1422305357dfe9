"""Copying an asset into the store, where its trials read it."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.assets import Asset
from skillgauge.discovery.fingerprint import Contents, is_staged
from skillgauge.discovery.listing import Entry
from skillgauge.discovery.upgrade import refile_results
from skillgauge.kernel.assets import Snapshot
from skillgauge.kernel.codec import from_json_value, to_json_value
from skillgauge.kernel.errors import InputError
from skillgauge.store import Store
from skillgauge.store.snapshots import RECORD, TREE, record_in


def take_snapshot(asset: Asset, store: Store) -> Snapshot:
    manifest, staged = asset.manifest, list(filter(is_staged, asset.entries))
    is_plain = asset.root is None and manifest.kind == "skill"
    inside = asset.base.relative_to(asset.root) if asset.root else Path()
    relative = Snapshot(
        name=asset.name,
        description=manifest.description,
        body=manifest.body,
        fingerprint=asset.fingerprint,
        folder=Path() if is_plain else TREE / inside,
        kind=manifest.kind,
        manual=manifest.manual,
        tools=manifest.capabilities.get("tools", ()),
        root=Path(TREE) if asset.root else None,
        plugin=asset.plugin,
        siblings=asset.siblings,
    )

    def fill(folder: Path) -> None:
        for entry in staged:
            copy = Path(os.path.normpath(folder / relative.folder / entry.name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(entry.path, copy)
        if not is_plain:
            (folder / relative.folder).mkdir(parents=True, exist_ok=True)
            (folder / RECORD).write_text(json.dumps(to_json_value(relative)), encoding="utf-8")
        _copy_modes(staged, folder / relative.folder)
        # Filed under the old fingerprint, an edit made meanwhile would be blamed on the model.
        if Contents().fingerprint(asset.entries) != asset.fingerprint:
            raise InputError(f"{asset.location.folder} changed while it was read. Try again.")

    refile_results(asset, store)
    kept = _keep_whole(store, asset.fingerprint, fill)
    found = described_in(kept) or _placed(relative, kept)
    snapshot = evolve(found, name=asset.name, siblings=asset.siblings)
    _copy_modes(staged, snapshot.folder)  # A `chmod` changes no fingerprint.
    return snapshot


def _keep_whole(store: Store, fingerprint: str, fill: Callable[[Path], None]) -> Path:
    """A snapshot that has changed since it was written is written again."""
    found = store.snapshots.find(fingerprint)
    with store.explained():
        if found and found.name == fingerprint and store.seals.is_broken(found):
            store.snapshots.discard(found)
            found = None
        kept = store.snapshots.keep(fingerprint, fill)
        store.seals.add(kept, is_new=kept != found)
    return kept


def adopt_old_results(asset: Asset, store: Store) -> None:
    """Move old results and their snapshot to today's fingerprint, without taking a trial."""
    if refile_results(asset, store):
        take_snapshot(asset, store)


def described_in(kept: Path) -> Snapshot | None:
    """The snapshot in this folder of the store. None for a plain skill, which needs no record."""
    record = record_in(kept)
    return _placed(from_json_value(record, Snapshot), kept) if record else None


def _placed(relative: Snapshot, kept: Path) -> Snapshot:
    root = kept / relative.root if relative.root else None
    return evolve(relative, folder=kept / relative.folder, root=root)


def _copy_modes(entries: list[Entry], folder: Path) -> None:
    for entry in entries:
        copy, mode = folder / entry.name, 0o700 if entry.status.st_mode & 0o100 else 0o600
        if os.path.exists(copy) and copy.stat().st_mode & 0o777 != mode:
            copy.chmod(mode)
