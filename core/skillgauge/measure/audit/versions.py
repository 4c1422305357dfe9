"""A skill's older version: from the store's snapshots, or from git."""

import os
import tempfile
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.assets import Asset, read_again, read_asset
from skillgauge.discovery.git import Commit
from skillgauge.discovery.lineage import lineage_of
from skillgauge.discovery.search import location_in
from skillgauge.discovery.skill_roots import MAX_LEVELS_IN_PLUGIN
from skillgauge.discovery.snapshots import described_in, take_snapshot
from skillgauge.kernel import SKILL_FILE, InputError, Location, Snapshot, StoreError, Target
from skillgauge.replay.options import Context
from skillgauge.store import Store
from skillgauge.study import Subject
from skillgauge.study.standings import Standings


def is_edited(subject: Subject, old: Snapshot | None) -> bool:
    return old is not None and old.fingerprint != subject.snapshot.fingerprint


def files_of(version: Snapshot) -> dict[str, bytes]:
    found = (path for path in version.folder.rglob("*") if path.is_file())
    return {path.relative_to(version.folder).as_posix(): path.read_bytes() for path in found}


def has_same_content(old: Snapshot, new: Snapshot) -> bool:
    """Whether two versions differ only in the front matter of SKILL.md."""
    before, after = (files_of(each) | {SKILL_FILE: b""} for each in (old, new))
    return old.body == new.body and before == after


def stored_version(context: Context, subject: Subject, target: Target) -> Snapshot | None:
    """The other version that was studied last, preferring one with trials on `target`."""
    store, lineage = context.store, lineage_of(context.store, subject.identity)
    model, names = (target.runner, store.trials.last_served(target)), _names(store, subject)
    arms = (arm for name in names for arm in store.trials.arms(name))
    replayed = {key.fingerprint for key, served in arms if (key.runner, served) == model}
    studies = [(s, name) for name in names for s in store.studies.of_asset(name)]
    studies.sort(key=lambda each: (each[0].fingerprint not in replayed, -each[0].started_at))
    for fingerprint, name in dict.fromkeys((study.fingerprint, name) for study, name in studies):
        is_other = fingerprint in lineage.versions and fingerprint != subject.snapshot.fingerprint
        if is_other and (snapshot := snapshot_of(context, subject, fingerprint, name)):
            return snapshot
    return None


def _names(store: Store, subject: Subject) -> list[str]:
    """The skill's name, and those that it had."""
    earlier = (fact.name for fact in Standings(store).facts(subject.identity))
    return list(dict.fromkeys([subject.name, *earlier]))


def snapshot_of(context: Context, subject: Subject, fingerprint: str, name: str) -> Snapshot | None:
    """A stored version of the skill, under the name that it had. None if it is not kept."""
    store = context.store
    if not (folder := store.snapshots.find(fingerprint)):
        return None
    if store.seals.is_broken(folder):
        raise StoreError(
            f"{folder}, an older version of {subject.name}, has changed since it was "
            "stored. Restore that folder from a backup, or delete it."
        )
    if described := described_in(folder):
        return evolve(described, name=name)
    location = Location(manifest=folder / SKILL_FILE, folder=folder, source="")
    manifest = read_asset(location, context.kernel.manifest_readers).manifest
    return evolve(
        subject.snapshot,
        name=name,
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


def committed_version(context: Context, subject: Subject, ref: str, place: Path) -> Snapshot | None:
    """The asset's version at `ref`, or None if `ref` has no such asset at `place`."""
    commit = Commit(subject.path, ref, context.machine.environ)
    with tempfile.TemporaryDirectory(prefix="skillgauge-") as scratch:
        copy = commit.export(Path(scratch).resolve(), place)
        try:
            asset = _read_with_references(context, subject, commit, copy)
            if asset is None:
                return None
            return take_snapshot(asset.without(lambda e: e.name in subject.hidden), context.store)
        except InputError as error:
            where = f"{subject.path} at {ref}: "
            raise InputError(where + str(error).replace(f"{copy}/", "")) from error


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
