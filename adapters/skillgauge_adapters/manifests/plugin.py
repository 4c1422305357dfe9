"""A plugin's JSON manifest: plugin.json, manifest.json or package.json."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from skillgauge.kernel import InputError, Manifest, Need, Problem
from skillgauge_adapters.manifests import cordis
from skillgauge_adapters.manifests.untyped_json import (
    dig,
    inside,
    read_object,
    table,
    tables,
    text,
    texts,
)

_HOST_FOLDERS = ("claude", "codex", "codebuddy", "workbuddy", "cursor", "kimi")
_NODE_ENDINGS = ("", ".js", ".json", ".node")
_OWN_FILE = re.compile(r"""\$\{?[A-Z]*_?PLUGIN_ROOT\}?"?/([\w./-]+\.\w+)(?![\w/$*{-])""")


class PluginReader:
    name = "plugin"
    filenames = (
        *(f".{host}-plugin/plugin.json" for host in _HOST_FOLDERS),
        "plugin.json",
        "manifest.json",
        "package.json",
    )

    def read(self, path: Path, folder: Path) -> Manifest:
        try:
            # Some hosts load a plugin that has no manifest, from its usual folders.
            fields = read_object(path) if os.path.lexists(path) else {}
        except InputError as error:
            problem = Problem("broken-manifest", str(error), "error")
            return Manifest(name=folder.name, kind="plugin", problems=(problem,))
        plugin = PluginContents(folder, fields)
        surfaces = {name: tuple(sorted(set(items))) for name, items in plugin.surfaces().items()}
        return Manifest(
            name=text(fields, "name") or folder.name,
            kind="plugin",
            description=text(fields, "description"),
            declared={key: text(fields, key) for key in ("name", "version") if text(fields, key)},
            capabilities={name: items for name, items in surfaces.items() if items},
            links=tuple(sorted(plugin.links)),
            parts=plugin.parts(path),
            problems=tuple(dict.fromkeys(plugin.problems)),
        )

    def needs(self, path: Path, folder: Path) -> Iterable[Need]:
        from skillgauge_adapters.manifests.declared_needs import needs_of_plugin

        return needs_of_plugin(path, folder)

    def server_needs(self, plugin: Path, server: str) -> Iterable[Need]:
        from skillgauge_adapters.manifests.declared_needs import needs_of_server

        return needs_of_server(plugin, server)


class PluginContents:
    """What a plugin offers. Reading that notes the files it points to, and what is wrong."""

    def __init__(self, folder: Path, fields: dict[str, Any]) -> None:
        self._folder = folder
        self._fields = fields
        self.links: set[str] = set()
        self.problems: list[Problem] = []

    def surfaces(self) -> dict[str, Iterable[str]]:
        fields = self._fields
        patches = texts(fields, "dsh", "bundle", "patch")
        for entry in texts(fields, "main"):
            self._follow("main", entry, _NODE_ENDINGS)
        return {
            "patch": map(posixpath.normpath, patches),
            "insert": self._inserted_rows(patches),
            "main": map(posixpath.normpath, texts(fields, "main")),
            "module": map(posixpath.normpath, texts(fields, "module")),
            "bin": self._programs(),
            "exports": self._exports(),
            "deps": _names(fields.get("dependencies")),
            "scripts": [*_names(fields.get("scripts")), *self._files("scripts")],
            "skills": self._skills(),
            "commands": self._prompts("commands"),
            "agents": self._prompts("agents"),
            "mcp": self._configured("mcpServers", ".mcp.json"),
            "hooks": self._configured("hooks", "hooks/hooks.json"),
        }

    def parts(self, manifest: Path) -> tuple[str, ...]:
        usual = {"hooks": "hooks/hooks.json", "mcpServers": ".mcp.json", "agents": "agents"}
        paths = [path for key in usual for path in self._components(key, usual[key])]
        if tables(self._fields, "hooks") or tables(self._fields, "mcpServers"):
            paths.append(manifest)
        if (self._folder / "bin").is_dir():  # A host puts it on PATH.
            paths.append(self._folder / "bin")
        return tuple(path.relative_to(self._folder).as_posix() for path in paths)

    def documents(self, key: str) -> list[Path]:
        return [file for path in self._components(key, key) for file in _markdown(path)]

    def configured(self, key: str, usual: str) -> Iterator[dict[str, Any]]:
        """The tables that are written inline, or in files that may repeat their key."""
        configurations = tables(self._fields, key)
        if key == "mcpServers":
            configurations += tables(self._fields, "mcp")
        for path in self._components(key, usual):
            try:
                configurations.append(read_object(path))
            except InputError as error:
                self.problems.append(Problem("broken-component", str(error)))
        for configuration in configurations:
            yield table(configuration, key) if key in configuration else configuration

    def _inserted_rows(self, patches: list[str]) -> Iterator[str]:
        for path in filter(None, (self._follow("dsh.bundle.patch", patch) for patch in patches)):
            try:
                rows = list(cordis.inserted(cordis.read_patch(path)))
            except InputError as error:
                self.problems.append(Problem("broken-patch", str(error), "error"))
                continue
            yield from filter(None, (text(row, "id") or text(row, "name") for row in rows))

    def _programs(self) -> Iterator[str]:
        programs = table(self._fields, "bin")
        if path := text(self._fields, "bin"):
            programs = {text(self._fields, "name").rpartition("/")[2] or self._folder.name: path}
        for name in programs:
            if path := text(programs, name):
                self._follow("bin", path)
                yield text(name)

    def _exports(self) -> list[str]:
        exports = self._fields.get("exports")
        entry = dig(exports, ".") or exports
        for path in texts(entry) or texts(entry, "import") or texts(entry, "default"):
            if "main" not in self._fields:
                self._follow("exports", path)
        # An object without subpaths lists the conditions of the one main export.
        subpaths = [name for name in _names(table(exports)) if name.startswith(".")]
        return subpaths or (["."] if exports else [])

    def _skills(self) -> Iterator[str]:
        for root in self._components("skills", "skills"):
            for pattern in ("SKILL.md", "*/SKILL.md", "*/*/SKILL.md"):
                if found := list(root.glob(pattern)):
                    yield from (text(manifest.parent.name) for manifest in found)
                    break

    def _prompts(self, key: str) -> Iterator[str]:
        yield from _names(table(self._fields, key))
        yield from (text(file.stem) for file in self.documents(key))

    def _files(self, folder: str) -> list[str]:
        found = (self._folder / folder).glob("[!._]*")
        return [text(f"{folder}/{path.name}") for path in found]

    def _configured(self, key: str, usual: str) -> Iterator[str]:
        for entries in self.configured(key, usual):
            yield from (text(name) for name, entry in entries.items() if not text(entry))
            for own_file in _OWN_FILE.findall("\n".join(_commands(entries))):
                self._follow(key, own_file)

    def _components(self, key: str, usual: str) -> list[Path]:
        declared = [self._follow(key, path) for path in texts(self._fields, key)]
        default = [self._folder / usual] if os.path.exists(self._folder / usual) else []
        return list(dict.fromkeys([*default, *filter(None, declared)]))

    def _follow(self, key: str, declared: str, endings: Iterable[str] = ("",)) -> Path | None:
        name = inside(declared)
        if name is None:
            reason = f"`{key}` points to {declared}, which is outside the plugin"
            self.problems.append(Problem("outside-path", reason))
            return None
        for ending in endings:
            if os.path.exists(self._folder / (name + ending)):
                self.links.add(name + ending)
                return self._folder / (name + ending)
        self.links.add(name)
        self.problems.append(Problem("missing-file", f"`{key}` points to {name}, which is missing"))
        return None


def _names(value: Any) -> list[str]:
    """The keys of an object, or the names in a list."""
    if isinstance(value, dict):
        return texts(list(value))
    return [*texts(value), *texts([dig(item, "name") for item in tables(value)])]


def _markdown(path: Path) -> Iterable[Path]:
    return path.rglob("*.md") if os.path.isdir(path) else [path]


def _commands(entries: dict[str, Any]) -> Iterator[str]:
    """What servers and hooks start."""
    for entry in entries.values():
        for item in tables(entry):
            for starter in (item, *tables(item, "hooks")):
                yield from (*texts(starter, "command"), *texts(starter, "args"))
