"""Asking DeepSeek Harness what it registered.

It tells that only in the log of a turn. So a turn is begun for a provider that does not exist.
"""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from skillgauge.files.trees import link_or_copy
from skillgauge.kernel import Location, Machine, Registration, TargetError
from skillgauge_adapters.driver import find_program
from skillgauge_adapters.hosts.deepseek.events import offered_skills
from skillgauge_adapters.hosts.deepseek.layout import home
from skillgauge_adapters.hosts.deepseek.profiles import PATCH, plugins, profile_folders
from skillgauge_adapters.hosts.deepseek.runner import ROWS_ONLINE
from skillgauge_adapters.hosts.loading.queries import started
from skillgauge_adapters.manifests.untyped_json import read_object, table, texts

_BUILT_IN = ("@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless")
_EXEMPTIONS = "compatibility.json"
_FAULT = re.compile(r"^\S+ \(([^()\s]+)\): (?!pending )(.*)", re.MULTILINE)
_SKIPPED = re.compile(r'^dsh: skipping profile bundle "([^"]+)": (.*?)(?:\. |$)', re.MULTILINE)
_ROW = re.compile(r"^skillgauge-row (on|off) (.*)", re.MULTILINE)
_ROW_REPORTER = """export function apply(context) {
  for (const row of context.get("loader")?.entries() ?? [])
    console.error("skillgauge-row", row.disabled ? "off" : "on", row.options.name)
}"""
"""A plugin that tells which rows are on, since a patch's JavaScript can decide that."""


async def probe(machine: Machine, options: Mapping[str, Any]) -> list[Registration]:
    program = find_program("deepseek", "dsh", options, machine)
    found: dict[tuple[str, str], Registration] = {}
    for profile in profile_folders(home(machine)) or [home(machine) / "profiles/headless"]:
        # It rewrites its home as it boots, so it gets one that only points to the user's.
        with tempfile.TemporaryDirectory() as scratch:
            for each in await _boot(program, machine, profile, Path(scratch)):
                if each.errors or (each.kind, each.name) not in found:
                    found[each.kind, each.name] = each
    return list(found.values())


async def _boot(program: str, machine: Machine, profile: Path, scratch: Path) -> list[Registration]:
    _mirror(home(machine), profile, scratch)
    rows: list[dict[str, Any]] = [{"id": row, "disabled": True} for row in ROWS_ONLINE]
    sessions = {"root": str(scratch / "sessions"), "compression": "none"}
    rows.append({"id": "session-persistence-jsonl", "config": sessions})
    rows.append({"id": "agent-default-model", "config": {"provider": "none", "model": "none"}})
    (reporter := scratch / "rows.mjs").write_text(_ROW_REPORTER, "ascii")
    rows.append({"insert": [{"id": "skillgauge-rows", "name": str(reporter)}]})
    (patch := scratch / "probe.yml").write_text(json.dumps(rows), "ascii")
    environ = {**machine.environ, "DSH_HOME": str(scratch), "DSH_TELEMETRY_DISABLED": "1"}
    command = [program, "--profile", "headless", "--patch", str(patch), "--json", "-"]
    async with started(command, evolve(machine, environ=environ)) as child:
        child.send("Hello", last=True)
        events = [event async for event in child.events()]
        await child.wait()
        said = child.stderr
    if not any(event.get("phase") == "step_end" for event in events):
        raise TargetError(
            f"The profile {profile.name} did not boot: {said.strip()[-500:]}\n"
            "Start dsh yourself to mend it, or leave out --active."
        )
    faults, switches = [*_FAULT.findall(said), *_SKIPPED.findall(said)], _ROW.findall(said)
    registered = [Registration(name=n, kind="skill") for n in offered_skills(scratch / "sessions")]
    for each in plugins(profile, home(machine)):
        if isinstance(each, Location) and each.enabled and (name := each.name):
            errors = tuple(why for module, why in faults if f"{module}/".startswith(f"{name}/"))
            states = {state for state, module in switches if f"{module}/".startswith(f"{name}/")}
            loaded = not errors and states != {"off"}
            registered.append(Registration(name=name, kind="plugin", loaded=loaded, errors=errors))
    return registered


def _mirror(own: Path, profile: Path, scratch: Path) -> None:
    """The profile's plugins and patches, under the one front end that needs no screen."""
    (copy := scratch / "profiles/headless").mkdir(parents=True)
    package = read_object(path) if (path := profile / "package.json").exists() else {}
    dependencies = table(package, "dependencies")
    added = [name for name in texts(package, "dsh", "profile", "bundles") if name in dependencies]
    bundles = {"profile": {"bundles": [*_BUILT_IN, *added]}}
    (copy / "package.json").write_text(json.dumps({"dependencies": dependencies, "dsh": bundles}))
    for source, place in ((profile, copy), (own, scratch)):
        for name in (PATCH, _EXEMPTIONS):
            if (source / name).is_file():
                shutil.copyfile(source / name, place / name)
    for source, place in ((profile / "node_modules", copy), (own / "skills", scratch)):
        if source.is_dir():
            link_or_copy(source, place / source.name)
