"""Asking CodeBuddy what it registered.

It tells its skills only to a model. So a server of ours stands in for one, and refuses to answer.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from skillgauge.kernel import Machine, Registration, TargetError
from skillgauge.testing import Reply, ScriptedServer
from skillgauge_adapters.driver import find_program
from skillgauge_adapters.hosts.loading.queries import started
from skillgauge_adapters.manifests.untyped_json import tables, text

_FLAGS = ("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence")
_FOLDER = re.compile(r"^skills under folder: (.*)\n((?:(?!skills under|</).*\n)*)", re.M)
_SKILL = re.compile(r"^- (.+?)(?:: .*)?$", re.MULTILINE)


async def probe(
    machine: Machine, options: Mapping[str, Any], homes: Sequence[Path]
) -> list[Registration]:
    program = find_program("workbuddy", "codebuddy", options, machine)
    found: list[Registration] = []
    for home in list(filter(os.path.isdir, homes)) or homes[-1:]:
        environ = {**machine.environ, "CODEBUDDY_CONFIG_DIR": str(home)}
        own = evolve(machine, environ=environ)
        listed = [*await _plugins(program, own), *await _skills(program, own)]
        found += [each for each in listed if each not in found]
    return found


async def _plugins(program: str, machine: Machine) -> list[Registration]:
    async with started([program, "plugin", "list", "--json"], machine) as child:
        child.send("", last=True)
        answer = "".join([line async for line in child.lines()])
    try:
        plugins = tables(json.loads(answer[max(0, answer.find("[")) :]))
    except ValueError:
        raise TargetError(f"`plugin list` gave no list: {answer.strip()[:300]}") from None
    return [
        Registration(
            name=text(each, "id").partition("@")[0],
            kind="plugin",
            loaded=each.get("enabled") is True,
            errors=tuple(map(str, each.get("errors") or ())),
        )
        for each in plugins
    ]


async def _skills(program: str, machine: Machine) -> list[Registration]:
    with ScriptedServer(lambda request: Reply("This is only a probe.", status=400)) as server:
        # The model's name is none that a real provider or the user's models.json could serve.
        own = {"CODEBUDDY_BASE_URL": f"{server.url}/v1", "CODEBUDDY_API_KEY": "none"}
        command = [
            program,
            *_FLAGS,
            "--model=skillgauge-probe",
            "--settings",
            json.dumps({"env": own}),
        ]
        async with started(command, evolve(machine, environ={**machine.environ, **own})) as child:
            child.send("Hello", last=True)
            events = [event async for event in child.events()]
            said = child.stderr.strip()[-300:] or str(events[-1:])[:300]
    tools = [tool for request in server.requests for tool in tables(request.body, "tools")]
    if not tools:
        raise TargetError(
            f"It did not say what it offers a model: {said}\nUpdate it, or leave out --active."
        )
    listing = next(
        (
            text(t, "function", "description")
            for t in tools
            if text(t, "function", "name") == "Skill"
        ),
        "",
    )
    return [
        Registration(name=name, kind="skill")
        for folder, entries in _FOLDER.findall(listing)
        for name in (_SKILL.findall(entries) if folder != "(built-in)" else ())
    ]
