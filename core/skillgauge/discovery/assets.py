"""Reading one asset: its manifest, its files and its fingerprint."""

import os
import posixpath
from collections.abc import Callable, Mapping
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.fingerprint import Contents
from skillgauge.discovery.listing import SCRIPT_ENDINGS, Entry, Listing, manifest_name, storable
from skillgauge.discovery.places import Places
from skillgauge.discovery.reach import Reach
from skillgauge.kernel.assets import SKILL_FILE, Manifest, PluginParts, Problem
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.hosts import Location
from skillgauge.kernel.manager import explain
from skillgauge.kernel.protocols import ManifestReader, ReadsSingleFiles

_USUAL_MANIFESTS = {".md": SKILL_FILE, ".json": "plugin.json"}


@frozen
class Asset:
    location: Location
    manifest: Manifest
    fingerprint: str
    entries: list[Entry]
    skipped_folders: list[str]
    file_problems: tuple[Problem, ...]
    """Those of its files, which hold on every host."""
    watched: tuple[str, ...] = ()
    """Paths beyond its own listing on which its fingerprint depends."""
    root: Path | None = None
    """The real folder that holds all its files, if that is more than its own."""
    plugin: PluginParts | None = None

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.manifest.problems + self.file_problems

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def base(self) -> Path:
        """The real folder from which its entries are named."""
        folder = self.location.folder
        return (folder.parent if self.location.manifest == folder else folder).resolve()

    def without(self, is_secret: Callable[[Entry], bool]) -> "Asset":
        """As trials see it, when its suite turns out to use some of its files."""
        definition = str(self.location.manifest)
        entries = [
            entry._replace(role="suite") if entry.path != definition and is_secret(entry) else entry
            for entry in self.entries
        ]
        if entries == self.entries:
            return self
        return evolve(self, entries=entries, fingerprint=Contents().fingerprint(entries))


def read_asset(
    location: Location,
    readers: Mapping[str, ManifestReader],
    *,
    places: Places | None = None,
    project: Path | None = None,
    manifest: Manifest | None = None,
) -> Asset:
    """Raises `InputError` if its manifest cannot be read at all. See `Reach` for `project`."""
    is_subject = manifest is not None
    manifest = manifest or read_manifest(location, readers)
    listing = Listing(location.folder, location.manifest, manifest.links)
    contents, entries, reach = Contents(), listing.entries, None
    if is_subject or (manifest.kind == "skill" and location.manifest != location.folder):
        reach = Reach(location, manifest, listing, contents, places or Places(readers), project)
        entries = [reach.entries[name] for name in sorted(reach.entries)]
    if manifest.kind == "skill" and (scripts := tuple(e.name for e in entries if _is_script(e))):
        manifest = evolve(manifest, capabilities={**manifest.capabilities, "scripts": scripts})
    digest = contents.fingerprint(entries)
    asset = Asset(
        location,
        manifest,
        digest,
        entries,
        listing.skipped_folders,
        (*listing.problems, *contents.problems, *(reach.problems if reach else ())),
    )
    return _with_reach(asset, reach) if reach else asset


def read_single_file(
    path: Path, readers: Mapping[str, ManifestReader], project: Path | None = None
) -> Asset | None:
    """A command, a subagent or an instruction file. None if no plugin reads it as one."""
    path = Path(os.path.abspath(path))
    for reader in readers.values():
        if isinstance(reader, ReadsSingleFiles) and (manifest := reader.read_file(path)):
            location = Location(manifest=path, folder=path, source=str(path.parent))
            manifest = evolve(manifest, name=storable(manifest.name))
            return read_asset(location, readers, project=project, manifest=manifest)
    return None


def read_again(
    kind: str,
    location: Location,
    readers: Mapping[str, ManifestReader],
    project: Path | None = None,
) -> Asset:
    """An asset of this kind as a study sees it, such as a copy of another version."""
    if kind == "skill":
        return read_asset(location, readers, project=project)
    if kind == "plugin":
        manifest = read_manifest(location, readers)
        return read_asset(location, readers, project=project, manifest=manifest)
    if asset := read_single_file(location.manifest, readers, project):
        return asset
    raise InputError(f"{location.manifest} cannot be read as a {kind} file. Name another version.")


def _with_reach(asset: Asset, reach: Reach) -> Asset:
    watched = (*sorted(reach.added), *reach.folders.listed)
    if reach.plugin:
        watched += (reach.plugin.manifest_path,)
    if not (reach.uses_plugin and reach.root):
        levels = max(entry.name.count("../") for entry in asset.entries) if asset.entries else 0
        root = Path(reach.folder).parents[levels - 1] if levels else None
        return evolve(asset, watched=watched, root=root)
    offers = reach.plugin.manifest.capabilities if reach.plugin else {}
    parts = PluginParts(
        name=reach.plugin.manifest.name if reach.plugin else os.path.basename(reach.root),
        hooks=offers.get("hooks", ()),
        servers=offers.get("mcp", ()),
        subagents=offers.get("agents", ()),
    )
    return evolve(asset, watched=watched, root=Path(reach.root), plugin=parts)


def read_manifest(location: Location, readers: Mapping[str, ManifestReader]) -> Manifest:
    reader = _reader_of(location, readers)
    try:
        manifest = reader.read(location.manifest, location.folder)
        # The name may be a folder's, and trials are filed under it.
        return evolve(manifest, name=storable(manifest.name))
    except InputError:
        raise
    except Exception as error:
        reason = f"the {reader.name!r} reader failed: {explain(error)}"
        raise InputError(f"{location.manifest}: {reason}") from error


def _reader_of(location: Location, readers: Mapping[str, ManifestReader]) -> ManifestReader:
    filename = manifest_name(location.folder, location.manifest)
    # A custom host may have its own name for a manifest of a usual kind.
    usual = _USUAL_MANIFESTS.get(posixpath.splitext(filename)[1].lower())
    for wanted in (filename, usual):
        for reader in readers.values():
            if wanted in reader.filenames:
                return reader
    raise InputError(f"{location.manifest}: no plugin reads a manifest called {filename}.")


def _is_script(entry: Entry) -> bool:
    # Not by the executable bit, which a Windows checkout or a zip file loses or gives to all.
    bare_program = entry.name.startswith(("scripts/", "bin/")) and "." not in entry.name
    is_own = entry.role == "behaviour" and not entry.name.startswith("../")
    return is_own and (bare_program or entry.name.endswith(SCRIPT_ENDINGS))
