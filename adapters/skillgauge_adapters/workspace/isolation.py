"""Choosing a sandbox that works, and deciding what trials get in it."""

import asyncio
import os
import shlex
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from attrs import evolve

from skillgauge.files import programs
from skillgauge.files.masking import is_secret_name
from skillgauge.files.text import MIB
from skillgauge.kernel import (
    InputError,
    Isolation,
    Machine,
    Sandbox,
    SkillgaugeError,
    TargetError,
    explain,
    pick,
)
from skillgauge.kernel.executors import SandboxRequest, WorkingSandbox
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.command_checks import run_check
from skillgauge_adapters.workspace.folders import trial_folder
from skillgauge_adapters.workspace.shell import shell_in

_PROBE_SECONDS = 60
_FIXED_VARIABLES = {
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "SHELL": "/bin/bash",
    # Where we are installed from a checkout, pytest would fail to import our plugin in there.
    "PYTEST_ADDOPTS": "-p no:skillgauge",
}


def find_sandbox(request: SandboxRequest) -> WorkingSandbox:
    """The first sandbox that passes a test. It never falls back to running without one."""
    named = request.settings.name and [pick(request.sandboxes, request.settings.name, "sandbox")]
    faults = []
    for sandbox in named or request.sandboxes.values():
        isolation = isolation_in(sandbox, request)
        # On a thread, since the caller may be inside an event loop and cannot await.
        with ThreadPoolExecutor(1) as thread:
            fault = thread.submit(asyncio.run, _fault(isolation)).result()
        if fault is None:
            return WorkingSandbox(isolation, _policy_of(request), run_check)
        faults.append(f"\n  {sandbox.name}: {fault}")
    reasons = "".join(faults) or " No plugin provides one: see `skillgauge plugins`."
    raise TargetError(f"No sandbox works here.{reasons}")


def isolation_in(sandbox: Sandbox, request: SandboxRequest) -> Isolation:
    """What trials get in this sandbox, which is not tested."""
    settings, machine = request.settings, request.machine
    folders = programs.path_folders(machine.environ.get("PATH", os.defpath), machine.home)
    added = [_readable(written, machine) for written in settings.read]
    readable = (*programs.system_paths(), *programs.interpreter_paths(folders, machine.home))
    private = {machine.home, Path(tempfile.gettempdir())}.difference(added)
    environ = {
        **_FIXED_VARIABLES,
        "PATH": os.pathsep.join(dict.fromkeys([*map(str, folders), "/usr/bin", "/bin"])),
        **{name: machine.environ[name] for name in settings.variables if name in machine.environ},
    }
    return Isolation(
        sandbox=sandbox,
        readable=programs.outermost((*readable, *added)),
        hidden=tuple(path.resolve() for path in (*private, request.store, *request.hidden)),
        environ=environ,
        domains=settings.domains,
        disk_bytes=settings.disk_mb * MIB,
        memory_bytes=settings.memory_mb * MIB,
        processes=settings.processes,
        requests=settings.requests,
    )


def _policy_of(request: SandboxRequest) -> dict[str, object]:
    """What the settings add that can change a trial. A key that was rotated changes nothing."""
    settings, machine = request.settings, request.machine
    variables = {
        name: is_secret_name(name) or machine.environ[name]
        for name in sorted(settings.variables)
        if name in machine.environ
    }
    policy = {"read": sorted(settings.read), "variables": variables}
    policy["domains"] = sorted(settings.domains)
    return {name: value for name, value in policy.items() if value}


def _readable(written: str, machine: Machine) -> Path:
    in_home = written == "~" or written.startswith("~/")
    path = machine.home / written[2:] if in_home else machine.cwd / written
    if not path.exists():
        raise InputError(f"`read` under [sandbox] in skillgauge.toml: {path} does not exist.")
    return Path(os.path.normpath(path))


async def _fault(isolation: Isolation) -> str | None:
    """Commands must run in it, and must fail to reach a file and a port outside."""
    with trial_folder() as root, socket.create_server(("127.0.0.1", 0)) as server:
        (outside := root / "outside").write_text("outside")
        tests = {
            "a command cannot write in it": "echo > file",
            "it does not hide files": f"! grep -q outside {shlex.quote(str(outside))}",
            "it does not block the network": f"! : 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}",
        }
        box = Box(root, evolve(isolation, domains=()))
        try:
            async with asyncio.timeout(_PROBE_SECONDS), shell_in(box) as shell:
                for fault, command in tests.items():
                    if (await shell.run(command)).exit_code != 0:
                        return fault
        except TimeoutError:
            return f"it did not start within {_PROBE_SECONDS} seconds"
        except Exception as error:
            return str(error) if isinstance(error, SkillgaugeError) else explain(error)
    return None
