"""Asking Claude Code what it registered. No one answer holds everything, so several are joined."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from skillgauge.kernel import Machine, Registration, TargetError
from skillgauge_adapters.driver import find_program
from skillgauge_adapters.hosts.loading.queries import Child, awaited, started
from skillgauge_adapters.manifests.untyped_json import table, tables, text, texts

_FLAGS = (
    "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
    "--no-session-persistence",
)  # fmt: skip
_POLL_SECONDS = 0.2

Fields = dict[str, Any]


async def probe(machine: Machine, options: Mapping[str, Any]) -> list[Registration]:
    program = find_program("claude-code", "claude", options, machine)
    async with started([program, *_FLAGS], machine) as child:
        commands = tables(await _ask(child, "initialize"), "commands")
        built_in = {text(command, "name") for command in commands if command.get("builtin")}
        # Only a prompt brings the `init` event, and one that is no command goes to the model.
        if "usage" not in built_in:
            raise TargetError("This Claude Code has no built-in /usage, which the probe needs.")
        prompt = {"type": "user", "message": {"role": "user", "content": "/usage"}}
        child.send(json.dumps(prompt) + "\n")
        init = await awaited(child, lambda event: event.get("subtype") == "init")
        # The full answer has the API count tokens.
        context = await _ask(child, "get_context_usage", detail="summary")
        servers = await _settled_servers(child)
    listed = tables(context, "skills", "skillFrontmatter")
    names = {*(set(texts(init, "skills")) - built_in), *_listed_names(listed, init)}
    return [*_plugins(init, servers), *(Registration(name=n, kind="skill") for n in sorted(names))]


async def _ask(child: Child, subtype: str, **fields: str) -> Fields:
    request = {"subtype": subtype, **fields}
    message = {"type": "control_request", "request_id": subtype, "request": request}
    child.send(json.dumps(message) + "\n")
    event = await awaited(child, lambda event: text(event, "response", "request_id") == subtype)
    if error := text(event, "response", "error"):
        raise TargetError(f"Claude Code refused `{subtype}`: {error}")
    return table(event, "response", "response")


async def _settled_servers(child: Child) -> list[Fields]:
    while True:
        servers = tables(await _ask(child, "mcp_status"), "mcpServers")
        if all(server.get("status") != "pending" for server in servers):
            return servers
        await asyncio.sleep(_POLL_SECONDS)


def _listed_names(listed: list[Fields], init: Fields) -> Iterator[str]:
    """What the model is shown, which `init` leaves out if the user cannot call it."""
    ids = set(texts(init, "slash_commands"))
    for skill in listed:
        path, plugin = Path(text(skill, "path")), text(skill, "pluginName")
        if path.name != "SKILL.md":
            continue
        if not plugin:
            yield path.parent.name
        else:
            name = text(skill, "name")
            yield name if name in ids else f"{plugin}:{path.parent.name}"


def _plugins(init: Fields, servers: list[Fields]) -> Iterator[Registration]:
    errors: dict[str, list[str]] = {}
    for error in tables(init, "plugin_errors"):
        name = text(error, "plugin").partition("@")[0]
        errors.setdefault(name, []).append(text(error, "message"))
    for plugin in tables(init, "plugins"):
        if plugin.get("path") == "builtin":
            continue
        name = text(plugin, "name")
        prefix = f"plugin:{name}:"
        own = {
            text(server, "name").removeprefix(prefix): server
            for server in servers
            if text(server, "name").startswith(prefix)
        }
        working = sorted(key for key, server in own.items() if server.get("status") == "connected")
        failures = [
            f"MCP server {key}: {text(server, 'error') or text(server, 'status')}"
            for key, server in own.items()
            if key not in working
        ]
        own_errors = errors.pop(text(plugin, "source").partition("@")[0], [])
        yield Registration(
            name=name,
            kind="plugin",
            capabilities={"mcp": tuple(working)},
            errors=(*own_errors, *failures),
        )
    for name, messages in errors.items():
        yield Registration(name=name, kind="plugin", loaded=False, errors=tuple(messages))
