"""The needs that manifests declare."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from skillgauge.discovery.needs.declared import (
    needs_of_program,
    needs_of_requirements,
    needs_of_shell,
    needs_of_tools,
)
from skillgauge.discovery.search import manifest_name
from skillgauge.files.text import read_text
from skillgauge.kernel import Need
from skillgauge_adapters.manifests.cordis import read_yaml
from skillgauge_adapters.manifests.frontmatter import split
from skillgauge_adapters.manifests.untyped_json import (
    inside,
    read_object,
    table,
    tables,
    text,
    texts,
)

_VARIABLE = re.compile(r"\$\{([A-Z][A-Z0-9_]*)\}")
_IN_PLUGIN = re.compile(
    r'(?:"command": |"args": \[(?:"(?:run|-\w)", )?)"\$\{\w*PLUGIN_ROOT\}/([^"$]+)"'
)
_SIDECAR = "agents/openai.yaml"


def needs_of_skill(path: Path, folder: Path, tools: Sequence[str]) -> Iterator[Need]:
    fields, name = split(read_text(path)).fields, manifest_name(folder, path)

    def under(key: str, needs: Iterable[Need]) -> Iterator[Need]:
        return _placed(needs, name, path, after=f"\n{key}:")

    yield from under("allowed-tools", needs_of_tools(tools))
    metadata = table(fields, "metadata")
    # Each registry has its own key, such as `openclaw`, around the same fields.
    for section in (metadata, *tables(list(metadata.values()))):
        yield from under("metadata", _of_metadata(section))
    for statement in texts(fields, "compatibility"):
        line = fields.lines.get("compatibility", 0) + 1
        yield from (evolve(need, file=name) for need in needs_of_requirements(statement, line))
    if os.path.isfile(sidecar := folder / _SIDECAR):
        wanted = tables(read_yaml(sidecar), "dependencies", "tools")
        servers = texts([each.get("value") for each in wanted if each.get("type") == "mcp"])
        yield from _placed((Need("mcp-server", each) for each in servers), _SIDECAR, sidecar)
    for package in ("package.json", "scripts/package.json"):
        if os.path.isfile(folder / package):
            yield from _of_package(folder, package)


def needs_of_plugin(path: Path, folder: Path) -> Iterator[Need]:
    name = manifest_name(folder, path)
    fields = read_object(path) if os.path.lexists(path) else {}
    if os.path.isfile(folder / "package.json"):
        for need in _of_package(folder, "package.json"):
            # A host may run its plugins on a runtime of its own.
            yield evolve(need, optional=need.kind == "program")
    for key, usual, read in (
        ("mcpServers", ".mcp.json", _of_server),
        ("lspServers", ".lsp.json", _of_server),
        ("hooks", "hooks/hooks.json", _of_hook),
    ):
        documents = [(name, inline) for inline in tables(fields, key)]
        for file in dict.fromkeys(filter(None, map(inside, (usual, *texts(fields, key))))):
            if os.path.isfile(folder / file):
                documents.append((file, read_object(folder / file)))
        for file, document in documents:
            entries = table(document, key) or document
            needs = (need for each in entries.values() for e in tables(each) for need in read(e))
            yield from _placed(needs, file, folder / file)
            if key == "mcpServers":
                yield from _placed(_own_files(json.dumps(entries), folder), file, folder / file)


def needs_of_server(plugin: Path, name: str) -> list[Need]:
    """The needs of the plugin's server with this name, if the plugin has one."""
    document = read_object(file) if os.path.isfile(file := plugin / ".mcp.json") else {}
    for key, server in (table(document, "mcpServers") or document).items():
        if isinstance(server, dict) and re.search(rf"(?i)(^|_){re.escape(key)}$", name):
            return [*_of_server(server), *_own_files(json.dumps(server), plugin)]
    return []


def _own_files(servers: str, plugin: Path) -> Iterator[Need]:
    """A server's script that is not there, as when the plugin was never built."""
    for name in _IN_PLUGIN.findall(servers):
        if inside(name) and not os.path.exists(plugin / name):
            yield Need("path", str(plugin.absolute() / name))


def _of_metadata(section: dict[str, Any]) -> Iterator[Need]:
    yield from (Need("program", name) for name in texts(section, "requires", "bins"))
    yield from (Need("variable", name) for name in texts(section, "requires", "env"))
    if programs := texts(section, "requires", "anyBins"):
        yield Need("program", programs[0], alternatives=tuple(programs[1:]))
    yield from _of_systems(texts(section, "os"))


def _of_package(folder: Path, name: str) -> Iterator[Need]:
    fields, path = read_object(folder / name), folder / name
    packages = filter(inside, texts(list(table(fields, "dependencies"))))
    needs = (Need("node-package", package) for package in packages)
    yield from _placed(needs, name, path, after='"dependencies"')
    yield from _placed(_of_systems(texts(fields, "os")), name, path, after='"os"')
    if version := text(fields, "engines", "node"):
        yield from _placed([Need("program", "node", version=version)], name, path, '"engines"')


def _of_systems(names: Sequence[str]) -> Iterator[Need]:
    """The need for one of these operating systems. `!win32` means any system but Windows."""
    spelled = {"macos": "darwin", "windows": "win32"}
    systems = [spelled.get(name.lower(), name.lower()) for name in names]
    if any(name.startswith("!") for name in systems):
        systems = [name for name in ("linux", "darwin", "win32") if f"!{name}" not in systems]
    if systems:
        yield Need("os", systems[0], alternatives=tuple(systems[1:]))


def _of_server(server: dict[str, Any]) -> Iterator[Need]:
    yield from needs_of_program(texts(server, "command"), texts(server, "args"))
    yield from (Need("variable", name) for name in _VARIABLE.findall(json.dumps(server)))


def _of_hook(matcher: dict[str, Any]) -> Iterator[Need]:
    for hook in (matcher, *tables(matcher, "hooks")):
        yield from needs_of_shell(text(hook, "command"))


def _placed(needs: Iterable[Need], name: str, path: Path, after: str = "") -> Iterator[Need]:
    """Give each need the first line that names it, from `after` on.

    JSON's parser keeps no lines.
    """
    source = read_text(path)
    start = source.find(after) + 1
    for need in needs:
        found = re.compile(rf"(?<![\w-]){re.escape(need.name)}(?![a-z-])").search(source, start)
        line = source.count("\n", 0, found.start() if found else start) + 1
        yield evolve(need, file=name, line=line, declared=True)
