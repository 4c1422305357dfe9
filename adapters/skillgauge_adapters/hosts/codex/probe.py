"""Asking Codex's app server what it registered."""

import json
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from skillgauge.kernel import Machine, Registration, TargetError
from skillgauge_adapters.driver import find_program
from skillgauge_adapters.hosts.loading.queries import Child, awaited, started
from skillgauge_adapters.manifests.untyped_json import table, tables, text

Fields = dict[str, Any]


async def probe(machine: Machine, options: Mapping[str, Any]) -> list[Registration]:
    program = find_program("codex", "codex", options, machine)
    async with app_server([program, "app-server"], machine) as child:
        skills = await ask(child, "skills/list", cwds=[str(machine.cwd)])
        plugins = await ask(child, "plugin/installed", cwds=[str(machine.cwd)])
        page = await ask(child, "mcpServerStatus/list")
        servers = tables(page, "data")
        while cursor := page.get("nextCursor"):
            page = await ask(child, "mcpServerStatus/list", cursor=cursor)
            servers += tables(page, "data")
    return [*_plugins(plugins, servers), *_skills(skills)]


@asynccontextmanager
async def app_server(command: Sequence[str], machine: Machine) -> AsyncIterator[Child]:
    """The server, ready for `ask`."""
    async with started(command, machine) as child:
        await ask(child, "initialize", clientInfo={"name": "skillgauge", "version": "0"})
        child.send(json.dumps({"method": "initialized"}) + "\n")
        yield child


async def ask(child: Child, method: str, **params: Any) -> Fields:
    child.send(json.dumps({"id": method, "method": method, "params": params}) + "\n")
    answer = await awaited(child, lambda event: event.get("id") == method)
    if "error" in answer:
        raise TargetError(f"Codex refused `{method}`: {text(answer, 'error', 'message')}")
    return table(answer, "result")


def _skills(answer: Fields) -> Iterator[Registration]:
    for listing in tables(answer, "data"):
        for skill in tables(listing, "skills"):
            if skill.get("scope") != "system":
                yield Registration(
                    name=text(skill, "name"),
                    kind="skill",
                    loaded=skill.get("enabled") is True,
                    manifest=Path(text(skill, "path")),
                )
        for error in tables(listing, "errors"):
            path = Path(text(error, "path"))
            yield Registration(
                name=path.parent.name,
                kind="skill",
                loaded=False,
                manifest=path,
                errors=(text(error, "message"),),
            )


def _plugins(answer: Fields, servers: list[Fields]) -> Iterator[Registration]:
    for marketplace in tables(answer, "marketplaces"):
        for plugin in tables(marketplace, "plugins"):
            if not plugin.get("installed"):
                continue
            errors = {
                text(server, "name"): text(server, "toolsError")
                for server in servers
                if server.get("pluginId") == plugin.get("id")
            }
            yield Registration(
                name=text(plugin, "name"),
                kind="plugin",
                loaded=plugin.get("enabled") is True,
                capabilities={"mcp": tuple(sorted(name for name in errors if not errors[name]))},
                errors=tuple(f"MCP server {name}: {why}" for name, why in errors.items() if why),
            )
