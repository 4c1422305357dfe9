"""A skill's older version: from the store's snapshots, or from git."""

import os
import tempfile
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.assets import Asset, read_again, read_asset
from skillgauge.discovery.git import Commit
from skillgauge.discovery.search import location_in
from skillgauge.discovery.skill_roots import MAX_LEVELS_IN_PLUGIN
from skillgauge.discovery.snapshots import described_in, take_snapshot
from skillgauge.findings.latest_verdict import of_one_skill
from skillgauge.kernel import SKILL_FILE, InputError, Location, Snapshot, StoreError, Target
from skillgauge.replay.options import Context
from skillgauge.study import Subject


def stored_version(
    context: Context, subject: Subject, target: Target, preferred: str | None = None
) -> Snapshot | None:
    """The other version that was studied last, preferring one with trials on `target`."""
    store, current = context.store, subject.snapshot
    model = (target.runner, store.trials.last_served(target))
    arms = store.trials.arms(subject.name)
    replayed = {key.fingerprint for key, served in arms if (key.runner, served) == model}
    own = of_one_skill(store.studies.of_asset(subject.name), str(subject.path), current.fingerprint)
    studied = dict.fromkeys(study.fingerprint for study in own)
    for fingerprint in sorted(studied, key=lambda each: (each != preferred, each not in replayed)):
        if fingerprint != current.fingerprint and (folder := store.snapshots.find(fingerprint)):
            if store.seals.is_broken(folder):
                raise StoreError(
                    f"{folder}, an older version of {subject.name}, has changed since it was "
                    "stored. Restore that folder from a backup, or delete it."
                )
            if described := described_in(folder):
                return evolve(described, name=current.name)
            location = Location(manifest=folder / SKILL_FILE, folder=folder, source="")
            manifest = read_asset(location, context.kernel.manifest_readers).manifest
            return evolve(
                current,
                description=manifest.description,
                body=manifest.body,
                fingerprint=fingerprint,
                folder=folder,
                kind="skill",
                manual=manifest.manual,
                root=None,
                plugin=None,
                siblings=(),
            )
    return None


def committed_version(context: Context, subject: Subject, ref: str) -> Snapshot | None:
    """The asset's version at `ref`, or None if `ref` has no such asset at this path."""
    commit = Commit(subject.path, ref, context.machine.environ)
    with tempfile.TemporaryDirectory(prefix="skillgauge-") as scratch:
        copy = commit.export(Path(scratch).resolve())
        try:
            asset = _read_with_references(context, subject, commit, copy)
            if asset is None:
                return None
            return take_snapshot(asset.without(lambda e: e.name in subject.hidden), context.store)
        except InputError as error:
            place = f"{subject.path} at {ref}: "
            raise InputError(place + str(error).replace(f"{copy}/", "")) from error


def _read_with_references(
    context: Context, subject: Subject, commit: Commit, copy: Path
) -> Asset | None:
    """Read an asset from a commit, with the files that it refers to.

    A repository may be huge, so each folder is fetched only once the asset looks into it.
    """
    kind, readers = subject.snapshot.kind, context.kernel.manifest_readers
    plugins = [n for each in readers.values() for n in each.filenames if n.endswith("plugin.json")]
    location = location_in(copy, plugins if kind == "plugin" else [SKILL_FILE])
    if copy.is_file():
        location = Location(manifest=copy, folder=copy, source=str(copy.parent))
    if location is None:
        return None
    for outer in copy.parents[:MAX_LEVELS_IN_PLUGIN]:
        commit.export_files(outer / name for name in plugins)
        if location_in(outer, plugins):
            commit.export_listings([outer])
    siblings = [Path(os.path.normpath(copy / each.place)) for each in subject.snapshot.siblings]
    commit.export_files(siblings)
    while True:
        asset = read_again(kind, location, readers, commit.copy_root, siblings)
        if not commit.export_listings(map(Path, asset.watched)):
            return asset
