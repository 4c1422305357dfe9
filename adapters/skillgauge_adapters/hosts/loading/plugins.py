"""A plugin with its skills, and the record of installed plugins that two hosts share."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skillgauge.kernel import SKILL_FILE, InputError, Location, Problem
from skillgauge_adapters.hosts.loading.folders import Finder, Found, Origin
from skillgauge_adapters.hosts.loading.settings import read_optional
from skillgauge_adapters.manifests.untyped_json import (
    inside,
    read_object,
    table,
    tables,
    text,
    texts,
)

_WITH_NO_MARKETPLACE = ("builtin", "inline", "skills-dir")


class InstalledPlugin(NamedTuple):
    id: str
    """`name@marketplace`"""
    folder: Path
    enabled: bool
    for_project: bool = False


def first_existing(folder: Path, names: Sequence[str]) -> Path:
    """The path of the first name that exists in the folder, or of the first name if none does."""
    paths = [folder / name for name in names]
    return next(filter(os.path.lexists, paths), paths[0])


def with_skills(
    plugin: InstalledPlugin,
    manifests: Sequence[str],
    finder: Finder,
    *,
    source: str | None = None,
    replace_usual: bool = False,
) -> Found:
    """The plugin, then its skills. Folders that it declares add to `skills/`, or replace it."""
    manifest = first_existing(plugin.folder, manifests)
    try:
        fields = read_object(manifest)
    except InputError:
        # It needs none, and of a broken one the reader says what is wrong.
        fields = {}
    name = text(fields, "name") or plugin.id.partition("@")[0]
    source = "project" if plugin.for_project else source or plugin.id
    yield Location(
        manifest=manifest, folder=plugin.folder, source=source, name=name, enabled=plugin.enabled
    )
    roots = list(filter(None, map(inside, texts(fields, "skills"))))
    if not (roots and replace_usual):
        roots.insert(0, "skills")
    has_no_root = roots == ["skills"] and not os.path.exists(plugin.folder / "skills")
    if has_no_root and not replace_usual and os.path.isfile(plugin.folder / SKILL_FILE):
        roots = ["."]
    origin = Origin(source, name, plugin.enabled)
    for root in roots:
        yield from finder.skills(plugin.folder / root, origin, may_be_skill=True)


def not_installed(name: str, place: Path) -> Problem:
    return Problem("not-installed", f"the plugin {name} is missing from {place}: install it again")


class Installed:
    """`plugins/installed_plugins.json`, and the marketplaces that its plugins came from."""

    def __init__(self, home: Path, catalogues: Sequence[str], *, prefer_source: bool) -> None:
        """`prefer_source` reads a plugin of a marketplace on disk from there, not from its copy."""
        self._folder = home / "plugins"
        self._catalogues = catalogues
        self._prefer_source = prefer_source
        self._problems: list[Problem] = []
        self._marketplaces = self._read(self._folder / "known_marketplaces.json")

    def plugins(self, flags: Mapping[str, Any], cwd: Path) -> Iterator[InstalledPlugin | Problem]:
        """`flags` is `enabledPlugins`. A plugin that it does not name is off."""
        installs = table(self._read(self._folder / "installed_plugins.json"), "plugins")
        for key in sorted({*installs, *flags}):
            id_, enabled = text(key), bool(flags.get(key))
            records = tables(installs, key)
            here = [record for record in records if cwd.is_relative_to(_project(record, cwd))]
            if not here and not enabled:
                continue
            # A project's own install comes before the user's.
            record = max(here or records, key=lambda item: "projectPath" in item, default={})
            copy = text(record, "installPath")
            folder = self._source(id_, has_copy=bool(copy)) or (
                self._folder / copy if copy else None
            )
            if folder and os.path.isdir(folder):
                yield InstalledPlugin(id_, folder, enabled, for_project="projectPath" in record)
            elif folder or id_.partition("@")[2] not in _WITH_NO_MARKETPLACE:
                yield not_installed(id_, folder or self._folder)
        yield from dict.fromkeys(self._problems)

    def knows(self, marketplace: str) -> bool:
        """Whether the marketplace is known. Also true if the list of them cannot be read."""
        return bool(self._problems) or marketplace in (
            *_WITH_NO_MARKETPLACE,
            *(self._marketplaces or ()),
        )

    def marketplaces(self) -> Iterator[Path | Problem]:
        yield from self._problems
        for known in (self._marketplaces or {}).values():
            if place := text(known, "installLocation"):
                yield Path(place)

    def _source(self, id_: str, *, has_copy: bool) -> Path | None:
        name, _, marketplace = id_.partition("@")
        known = table(self._marketplaces, marketplace)
        is_local = text(known, "source", "source") == "directory"
        if not text(known, "installLocation") or (
            has_copy and not (is_local and self._prefer_source)
        ):
            return None
        root = Path(text(known, "installLocation"))
        for entry in tables(self._read(first_existing(root, self._catalogues)), "plugins"):
            if entry.get("name") == name and text(entry, "source"):
                path = inside(text(entry, "source"))
                return root / path if path else None
        return None

    def _read(self, path: Path) -> dict[str, Any] | None:
        return read_optional(path, read_object, self._problems)


def _project(record: dict[str, Any], default: Path) -> Path:
    return Path(text(record, "projectPath") or default)
