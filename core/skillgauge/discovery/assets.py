"""Reading one asset: its manifest, its files and its fingerprint."""

import os
import posixpath
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.fingerprint import Contents, is_staged
from skillgauge.discovery.listing import SCRIPT_ENDINGS, Entry, Listing, manifest_name, storable
from skillgauge.discovery.referenced_files import Reach
from skillgauge.discovery.screening import Screen, is_under
from skillgauge.discovery.skill_roots import SKILLS_FOLDER, Places
from skillgauge.files.private import is_secret
from skillgauge.kernel.assets import SKILL_FILE, Manifest, PluginParts, Problem, Sibling
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.hosts import Location
from skillgauge.kernel.manager import explain
from skillgauge.kernel.protocols import ManifestReader, ReadsSingleFiles

MAX_SIBLINGS = 100
_USUAL_MANIFESTS = {".md": SKILL_FILE, ".json": "plugin.json"}


@frozen
class Asset:
    location: Location
    manifest: Manifest
    fingerprint: str
    entries: list[Entry]
    skipped_folders: list[str]
    file_problems: tuple[Problem, ...]
    """Problems in the asset's files, which apply on every host."""
    watched: tuple[str, ...] = ()
    """Paths beyond its own listing on which its fingerprint depends."""
    root: Path | None = None
    """The real folder that holds all its files, if that is more than its own."""
    plugin: PluginParts | None = None
    siblings: tuple[Sibling, ...] = ()
    """The other skills that its trials get. Their files are among its entries."""
    invokes: tuple[str, ...] = ()
    """The folders of the skills that its own text invokes."""
    named_private: tuple[str, ...] = ()
    """The private files that it names."""
    named_links: tuple[str, ...] = ()
    """The links that it names, and that trials may not follow."""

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
        """The asset as trials see it, without the files that its suite turns out to use."""
        definition = str(self.location.manifest)
        entries = [
            entry._replace(role="suite") if entry.path != definition and is_secret(entry) else entry
            for entry in self.entries
        ]
        if entries == self.entries:
            return self
        return evolve(self, entries=entries, fingerprint=Contents().fingerprint(entries))


class PlacesAndSiblings(Places):
    """The places around skills, and the siblings that have been read there."""

    def __init__(self, readers: Mapping[str, ManifestReader]) -> None:
        super().__init__(readers)
        self.read_alone: dict[str, Asset] = {}
        """By folder, the skills that others invoke."""


def read_asset(
    location: Location,
    readers: Mapping[str, ManifestReader],
    *,
    places: PlacesAndSiblings | None = None,
    project: Path | None = None,
    manifest: Manifest | None = None,
    siblings: Sequence[Path] | None = (),
) -> Asset:
    """Raises `InputError` if its manifest cannot be read at all. See `Reach` for `project`.

    Its trials get the skills in `siblings`, and those that it invokes. With None, they get none.
    """
    is_subject = manifest is not None
    manifest = manifest or read_manifest(location, readers)
    listing = Listing(location.folder, location.manifest, manifest.links)
    contents, places = Contents(), places or PlacesAndSiblings(readers)
    asset = Asset(location, manifest, "", [], listing.skipped_folders, ())
    if is_subject or (manifest.kind == "skill" and location.manifest != location.folder):
        reach = Reach(location, manifest, listing, contents, places, project)
        if invokes := _invoked(asset, reach, places):
            asset = evolve(asset, invokes=invokes)
        if siblings is not None and (wanted := [*asset.invokes, *map(str, siblings)]):
            asset = _with_siblings(asset, reach, wanted, readers, places, project)
        asset, screen = _with_reach(asset, reach), reach.screen
    else:
        screen = Screen(location, places.git, project)
        asset = evolve(asset, entries=screen.with_build_products(list(screen.entries(listing))))
    entries = asset.entries
    if manifest.kind == "skill" and (scripts := tuple(e.name for e in entries if _is_script(e))):
        manifest = evolve(manifest, capabilities={**manifest.capabilities, "scripts": scripts})
    digest = contents.fingerprint(entries)
    links = (
        Problem("outside-link", f"{entry.name} links out of the asset: trials lack it")
        for entry in entries
        if entry.role == "outside"
    )
    return evolve(
        asset,
        manifest=manifest,
        fingerprint=digest,
        file_problems=(*listing.problems, *links, *contents.problems, *asset.file_problems),
        watched=(*asset.watched, *sorted(screen.watched | screen.privacy.consulted)),
    )


def _invoked(asset: Asset, reach: Reach, places: Places) -> tuple[str, ...]:
    if asset.manifest.kind == "plugin" or not (names := reach.invoked - {asset.name}):
        return ()
    folders = [os.path.join(reach.root, SKILLS_FOLDER)] if reach.root else []
    if asset.manifest.kind == "skill":
        installed = os.path.realpath(asset.location.folder.parent)
        folders += [os.path.dirname(reach.folder), installed]
    reach.screen.watched.update(folders)
    found: dict[str, str] = {}
    for skills in map(places.neighbours.within, folders):
        found = {name: skills[name] for name in names if name in skills} | found
    return tuple(sorted(found.values()))


def _with_siblings(
    asset: Asset,
    reach: Reach,
    wanted: list[str],
    readers: Mapping[str, ManifestReader],
    places: PlacesAndSiblings,
    project: Path | None,
) -> Asset:
    """And with those that they invoke in turn. One that lies elsewhere is put beside the skill."""
    found: dict[str, Sibling] = {}
    seen = {reach.folder}
    lacked: list[str] = []
    links: list[str] = []
    home = reach.root or os.path.dirname(reach.folder)
    for folder in wanted:  # It grows.
        if (real := os.path.realpath(folder)) in seen or len(found) == MAX_SIBLINGS:
            continue
        seen.add(real)
        location = Location(manifest=Path(folder, SKILL_FILE), folder=Path(folder), source="")
        try:
            if (other := places.read_alone.get(folder)) is None:
                other = read_asset(location, readers, places=places, project=project, siblings=None)
                places.read_alone[folder] = other
        except InputError:
            continue  # No host could load it either.
        is_near = is_under(real, home)
        place = os.path.relpath(real, reach.folder) if is_near else f"../{Path(folder).name}"
        place = storable(place.replace(os.sep, "/"))
        is_taken = other.name in (asset.name, *found) or place in (s.place for s in found.values())
        base = os.path.normpath(os.path.join(reach.folder, place))
        if is_taken or is_under(reach.folder, base) or not is_under(base, home):
            continue
        read = other.manifest
        found[other.name] = Sibling(other.name, read.description, read.body, place, read.manual)
        paths = {os.path.normpath(os.path.join(base, e.name)): e for e in other.entries}
        reach.adopt(
            entry._replace(name=os.path.relpath(path, reach.folder).replace(os.sep, "/"))
            for path, entry in paths.items()
            if is_staged(entry) and is_under(path, (reach.root or path) if is_near else base)
        )
        reach.screen.watched.update(other.watched, map(os.path.dirname, paths), [real])
        lacked += (posixpath.normpath(f"{place}/{n}") for n in other.named_private)
        links += (posixpath.normpath(f"{place}/{n}") for n in other.named_links)
        wanted += other.invokes
    siblings = tuple(found[name] for name in sorted(found))
    return evolve(asset, siblings=siblings, named_private=(*lacked,), named_links=(*links,))


def read_single_file(
    path: Path,
    readers: Mapping[str, ManifestReader],
    project: Path | None = None,
    siblings: Sequence[Path] = (),
) -> Asset | None:
    """A command, a subagent or an instruction file. None if no plugin reads it as one."""
    path = Path(os.path.abspath(path))
    for reader in readers.values():
        if isinstance(reader, ReadsSingleFiles) and (manifest := reader.read_file(path)):
            location = Location(manifest=path, folder=path, source=str(path.parent))
            manifest = evolve(manifest, name=storable(manifest.name))
            return read_asset(
                location, readers, project=project, manifest=manifest, siblings=siblings
            )
    return None


def read_again(
    kind: str,
    location: Location,
    readers: Mapping[str, ManifestReader],
    project: Path | None = None,
    siblings: Sequence[Path] = (),
) -> Asset:
    """An asset of this kind as a study sees it, such as a copy of another version."""
    if kind == "skill":
        return read_asset(location, readers, project=project, siblings=siblings)
    if kind == "plugin":
        manifest = read_manifest(location, readers)
        return read_asset(location, readers, project=project, manifest=manifest)
    if asset := read_single_file(location.manifest, readers, project, siblings):
        return asset
    raise InputError(f"{location.manifest} cannot be read as a {kind} file. Name another version.")


def _with_reach(asset: Asset, reach: Reach) -> Asset:
    given = {name for name, entry in reach.entries.items() if entry.role != "private"}
    entries = [reach.entries[name] for name in sorted(reach.entries)]
    watched = (*sorted(reach.added), *reach.folders.listed)
    if reach.plugin:
        watched += (reach.plugin.manifest_path,)
    if reach.uses_plugin and reach.root:
        offers = reach.plugin.manifest.capabilities if reach.plugin else {}
        root: Path | None = Path(reach.root)
        parts = PluginParts(
            name=reach.plugin.manifest.name if reach.plugin else os.path.basename(reach.root),
            hooks=offers.get("hooks", ()),
            servers=offers.get("mcp", ()),
            subagents=offers.get("agents", ()),
        )
    else:
        levels = max((name.count("../") for name in given), default=0)
        root, parts = Path(reach.folder).parents[levels - 1] if levels else None, None
    return evolve(
        asset,
        entries=entries,
        file_problems=tuple(reach.problems),
        named_private=tuple(sorted({*asset.named_private, *reach.screen.lacked} - given)),
        named_links=tuple(sorted({*asset.named_links, *reach.named_links})),
        watched=watched,
        root=root,
        plugin=parts,
    )


def read_manifest(location: Location, readers: Mapping[str, ManifestReader]) -> Manifest:
    reader = _reader_of(location, readers)
    if os.path.islink(location.manifest):
        real = os.path.realpath(location.manifest)
        if is_secret(Path(real).as_posix(), real):
            raise InputError(f"{location.manifest} is a link to a private file. Replace the link.")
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
