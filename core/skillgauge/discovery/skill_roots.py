"""What lies around a skill: its plugin, and how far out its references may reach."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.discovery.siblings import Neighbours
from skillgauge.files.ignoring import Git
from skillgauge.kernel.assets import Manifest
from skillgauge.kernel.protocols import ManifestReader

SKILLS_FOLDER = "skills"
MAX_LEVELS_IN_PLUGIN = 3


class EnclosingPlugin(NamedTuple):
    root: str
    manifest_path: str
    manifest: Manifest


class Places:
    """Remembers its answers, since the skills of one folder share them."""

    def __init__(self, readers: Mapping[str, ManifestReader]) -> None:
        # package.json and manifest.json also mark projects that are no skill's plugin.
        self._readers = {
            filename: reader
            for reader in reversed([*readers.values()])
            for filename in reader.filenames
            if filename.endswith("plugin.json")
        }
        self._first_parts = {filename.partition("/")[0] for filename in self._readers}
        self._plugins: dict[str, EnclosingPlugin | None] = {}
        self.git = Git()
        self.neighbours = Neighbours()

    def plugin_of(self, folder: str, own_names: set[str]) -> EnclosingPlugin | None:
        """The plugin that holds this folder, if any.

        `own_names` are the names in the folder, which save a look at the disk.
        """
        if own_names & self._first_parts and (plugin := self._plugin_at(folder)):
            return plugin
        for _ in range(MAX_LEVELS_IN_PLUGIN):
            folder = os.path.dirname(folder)
            if plugin := self._plugin_at(folder):
                return plugin
            if os.path.basename(folder).startswith("."):
                break  # A skill that is installed in a plugin's repository is no part of it.
        return None

    def _plugin_at(self, folder: str) -> EnclosingPlugin | None:
        if folder not in self._plugins:
            self._plugins[folder] = None
            for filename, reader in self._readers.items():
                if os.path.isfile(path := os.path.join(folder, filename)):
                    with suppress(Exception):  # A broken plugin is for `scan` to report.
                        manifest = reader.read(Path(path), Path(folder))
                        self._plugins[folder] = EnclosingPlugin(folder, path, manifest)
                        break
        return self._plugins[folder]


def repository_of(folder: str) -> str | None:
    """The git repository that holds this folder. A home folder kept in git does not count."""
    for outer in Path(folder).parents:
        if os.path.lexists(outer / ".git"):
            return None if Path.home().resolve().is_relative_to(outer) else str(outer)
    return None
