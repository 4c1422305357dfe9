"""Records that describe skills and plugins."""

import re
from collections.abc import Mapping
from os.path import normpath
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen

SKILL_FILE = "SKILL.md"
"""The name of a skill's main file."""
SUITE_FOLDER = "evals"
"""The name of a skill's folder of suites."""
AssetKind = Literal["skill", "plugin", "command", "subagent", "instructions"]
"""A scan lists skills and plugins. A study also takes a single file of the other kinds."""
Severity = Literal["error", "warning"]


@frozen
class Problem:
    """Something wrong with a file. An `error` means that it does not work as it stands."""

    code: str
    message: str
    severity: Severity = "warning"

    def __str__(self) -> str:
        return self.message


@frozen(kw_only=True)
class Manifest:
    """What an asset's manifest file declares."""

    name: str
    kind: AssetKind
    description: str = ""
    body: str = ""
    """A skill's instructions."""
    declared: Mapping[str, Any] = field(factory=dict)
    """The declared fields that hosts act on, as JSON values."""
    capabilities: Mapping[str, tuple[str, ...]] = field(factory=dict)
    links: tuple[str, ...] = ()
    """The relative POSIX paths that the manifest points to. Those that exist count in the
    fingerprint, and a rescan reads the manifest again when one appears or goes."""
    problems: tuple[Problem, ...] = ()
    parts: tuple[str, ...] = ()
    """For a plugin, the relative paths of what a host loads beside any one of its skills."""
    manual: bool = False
    """Whether only the user may invoke the asset. A model is then never offered it."""


@frozen(kw_only=True)
class PluginParts:
    """What a plugin adds to a trial, by name. Hooks are named by their events."""

    name: str
    hooks: tuple[str, ...] = ()
    servers: tuple[str, ...] = ()
    subagents: tuple[str, ...] = ()

    def servers_are_needed(self, kind: AssetKind, body: str) -> bool:
        """Whether an asset relies on these servers: it is the whole plugin, or it mentions MCP."""
        return bool(self.servers and (kind == "plugin" or re.search(r"(?i)\bmcp(\b|_)", body)))


@frozen
class Sibling:
    """Another skill that a skill's trials get, because it invokes it or its suite lists it."""

    name: str
    description: str
    body: str
    place: str
    """The POSIX path of its folder, from the folder of the skill that it comes with."""
    manual: bool = False


@frozen(kw_only=True)
class Snapshot:
    """One version of a skill, as a trial may see it. `folder` never holds its suite."""

    name: str
    description: str
    body: str
    fingerprint: str
    folder: Path
    kind: AssetKind = "skill"
    """Whatever its own name, the file that defines it is `SKILL.md` here. A plugin has none."""
    manual: bool = False
    tools: tuple[str, ...] = ()
    """The tools that the asset's frontmatter asks for."""
    root: Path | None = None
    """The tree that holds the asset and the files it uses beyond `folder`, such as its plugin. None
    if it uses no such files."""
    plugin: PluginParts | None = None
    """The plugin's parts, if `root` is a plugin."""
    siblings: tuple[Sibling, ...] = ()
    """Their files are in `root`, and count in the fingerprint."""

    def sibling_snapshots(self) -> tuple["Snapshot", ...]:
        found = (
            Snapshot(
                name=each.name,
                description=each.description,
                body=each.body,
                fingerprint=self.fingerprint,
                folder=Path(normpath(self.folder / each.place)),
                manual=each.manual,
                root=self.root,
                plugin=self.plugin,
            )
            for each in self.siblings
        )
        # An imported record could name any place.
        return tuple(each for each in found if self.root and self.root in each.folder.parents)
