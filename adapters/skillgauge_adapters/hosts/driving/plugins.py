"""A skill's plugin, as it is staged for one trial."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skillgauge.kernel import SKILL_FILE, InputError, Service, Snapshot, TrialError
from skillgauge_adapters.manifests.plugin import PluginContents, PluginReader
from skillgauge_adapters.manifests.untyped_json import (
    inside,
    read_object,
    table,
    tables,
    text,
    texts,
)
from skillgauge_adapters.workspace.placeholders import with_plugin_root
from skillgauge_adapters.workspace.process import running
from skillgauge_adapters.workspace.staging import Workspace

_DESCRIBING = ("version", "description", "author", "license")
_STARTS_PROGRAMS = ("hooks/hooks.json", ".mcp.json", ".lsp.json", "settings.json", "monitors")

_CLIENT = {"capabilities": {}, "clientInfo": {"name": "skillgauge", "version": "1"}}
_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", **_CLIENT},
}


class StagedPlugin:
    """The plugin of a trial's skill, with its hooks and servers at the paths that the host sees."""

    def __init__(self, skill: Snapshot, workspace: Workspace, mocks: Sequence[Service]) -> None:
        assert skill.plugin is not None
        self.name = skill.plugin.name
        self.is_subject = skill.kind == "plugin"
        self.has_subagents = bool(skill.plugin.subagents)
        self.root = workspace.shown(workspace.tree)
        self.needs_servers = skill.plugin.servers_are_needed(skill.kind, skill.body)
        self._workspace = workspace
        self._fields = _manifest_in(workspace.tree)
        plugin = PluginContents(workspace.tree, self._fields)
        self.hooks: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for events in plugin.configured("hooks", "hooks/hooks.json"):
            for event in (event for event in events if tables(events, event)):
                self.hooks[event] += self._placed(tables(events, event))
        self.servers: dict[str, dict[str, Any]] = {
            name: self._placed(server)
            for servers in plugin.configured("mcpServers", ".mcp.json")
            for name in servers
            if (server := table(servers, name))
            if not any(mock.replaces(self.name, name) for mock in mocks)
        }

    @property
    def variables(self) -> dict[str, str]:
        """What a plugin's scripts expect of their host."""
        inner = self._workspace.environ
        return {
            "CLAUDE_PLUGIN_ROOT": self.root,
            "CLAUDE_PLUGIN_DATA": inner["HOME"],
            "CLAUDE_PROJECT_DIR": inner["PWD"],
            "PATH": f"{inner['PATH']}:{self.root}/bin",
        }

    @property
    def local_servers(self) -> dict[str, dict[str, Any]]:
        """The plugin's servers that are local programs, each with `command`, `args` and `env`."""
        return {
            name: {
                "command": text(server, "command"),
                "args": texts(server, "args"),
                "env": {key: str(value) for key, value in table(server, "env").items()},
            }
            for name, server in self.servers.items()
            if text(server, "command")
        }

    @property
    def server_commands(self) -> dict[str, list[str]]:
        """Each server's command, which sets its own variables so they apply only in the sandbox."""
        return {
            name: ["env", *map("=".join, each["env"].items()), each["command"], *each["args"]]
            for name, each in self.local_servers.items()
        }

    @property
    def prompts(self) -> list[str]:
        """The names of the skills and commands that were staged."""
        offers = PluginContents(self._workspace.tree, self._fields).surfaces()
        return [*offers["skills"], *offers["commands"]]

    def documents(self, kind: str) -> list[Path]:
        """The files of the plugin's `agents` or `commands`, except the one that is the subject."""
        found = PluginContents(self._workspace.tree, self._fields).documents(kind)
        return [path for path in found if path.name != SKILL_FILE]

    def write_manifest(self, folder: str, **running: Any) -> None:
        """Leaves the host no program to start but those in `running`."""
        tree = self._workspace.tree
        fields = {key: self._fields[key] for key in _DESCRIBING if key in self._fields}
        for key in ("agents", *(("skills", "commands") if self.is_subject else ())):
            paths = [path for path in map(inside, texts(self._fields, key)) if path]
            if staged := [f"./{path}" for path in paths if (tree / path).exists()]:
                fields[key] = staged
        for path in (tree / name for name in _STARTS_PROGRAMS):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        fields |= {"name": self.name, **{key: value for key, value in running.items() if value}}
        (tree / folder).mkdir(exist_ok=True)
        (tree / folder / "plugin.json").write_text(json.dumps(fields), encoding="utf-8")

    async def try_servers(self) -> None:
        """Check that the plugin's servers start.

        Most hosts continue silently when one fails, and the skill would take the blame.
        """
        workspace = self._workspace
        for name, command in self.server_commands.items() if self.needs_servers else ():
            async with (
                workspace.confined() as words,
                running(
                    [*words, *command],
                    cwd=workspace.cwd,
                    environ=workspace.environ | self.variables,
                ) as child,
            ):
                child.send(json.dumps(_GREETING) + "\n")
                if await anext(child.events(), None) is None:
                    await child.wait()
                    self.require_started(name, child.complaint)

    def require_started(self, server: str, reason: str) -> None:
        """A skill that does not use the server can be measured without it."""
        if self.needs_servers:
            raise TrialError(
                f"the plugin's MCP server {server} did not start ({reason}). If it needs the "
                "network, a variable or a file, add that under [sandbox] in the settings.",
                "setup",
            )

    def _placed(self, value: Any) -> Any:
        return json.loads(with_plugin_root(json.dumps(value), json.dumps(self.root)[1:-1]))


def _manifest_in(tree: Path) -> dict[str, Any]:
    for name in PluginReader.filenames:
        if os.path.isfile(tree / name):
            try:
                return read_object(tree / name)
            except InputError as error:
                raise TrialError(f"the plugin cannot be loaded: {error}") from error
    return {}
