"""Programs and modules that a trial lacked. Once one is installed, the trial is out of date."""

import asyncio
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from attrs import evolve

from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.executors import CheckJob
from skillgauge.kernel.sandboxes import Isolation
from skillgauge.kernel.trials import Trace
from skillgauge.replay.sandboxing import Sandboxing

_LACKED = "skillgauge.lacked"
"""The `extra` key for the software that was absent when a trial ended, each as `KIND NAME`."""
_PROBE_SECONDS = 30
_MOST_NAMES = 20

_PROGRAM = r"(?:/[\w./+-]{1,200}/)?\w[\w.+-]{0,80}"
_SIGNS = ("not found", "No such file", "No module named", "Cannot find", "ENOENT", "which: no")
_COMPLAINTS = [
    (kind, re.compile(pattern, re.ASCII))
    for kind, pattern in (
        ("program", rf"(?:^|\s)({_PROGRAM}): (?:command )?not found"),
        ("program", rf"command not found: ({_PROGRAM})"),
        ("program", rf"\benv: \W?({_PROGRAM})\W?: No such file"),
        ("program", rf"sh: (?:line \d+: )?(?=/)({_PROGRAM}): No such file"),
        ("program", rf"\[Errno 2\] No such file or directory: '({_PROGRAM})'"),
        ("program", rf"\bspawn(?:Sync)? ({_PROGRAM}) ENOENT"),
        ("program", rf"\bwhich: no ({_PROGRAM})"),
        ("python", r"No module named '?(\w+(?:\.\w+)*)"),
        ("node", r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)"),
    )
]
_LOOKUP = re.compile(rf"\b(?:which|command -v) ({_PROGRAM}(?: {_PROGRAM})*)", re.ASCII)
"""Lookup commands, which print nothing for a missing program."""

# Neither probe imports the module: its name comes from a model's tool.
_FINDS_PYTHON = """
import sys, importlib.util, importlib.machinery
first, *rest = sys.argv[1].split(".")
spec = importlib.util.find_spec(first)
for part in rest:
    folders = list(spec and spec.submodule_search_locations or ())
    spec = importlib.machinery.PathFinder.find_spec(part, folders)
sys.exit(spec is None)
"""
_FINDS_NODE = """
const path = require("path"), name = process.argv[1];
const global = path.join(process.execPath, "../../lib/node_modules");
const folders = [...require.resolve.paths(name) || [], global];
process.exit(+!folders.some(each => require("fs").existsSync(path.join(each, name))));
"""
_PROBES = {
    "program": 'command -v "$1"',
    "python": " || ".join(
        f'{python} -c {shlex.quote(_FINDS_PYTHON)} "$1"' for python in ("python3", "python")
    ),
    "node": f'node -e {shlex.quote(_FINDS_NODE)} "$1"',
}


def reported_missing(outputs: Iterable[str]) -> list[str]:
    """What these outputs of commands say is missing, each as `KIND NAME`."""
    suspects = (text for text in outputs if any(sign in text for sign in _SIGNS))
    found = (
        f"{kind} {name}"
        for text in suspects
        for kind, pattern in _COMPLAINTS
        for name in pattern.findall(text)
    )
    return list(dict.fromkeys(found))[:_MOST_NAMES]


class MissingSoftware:
    """Finds the software that trials lacked. It looks for each name once, where the trials run."""

    def __init__(self, sandboxing: Callable[[], Sandboxing], environ: Mapping[str, str]) -> None:
        self._sandboxing = sandboxing
        self._environ = environ
        self._installed: dict[tuple[str, bool], bool] = {}
        self._probing = asyncio.Lock()

    async def noted(self, trace: Trace, isolation: Isolation | None) -> Trace:
        """The trace, with what it lacked.

        A trial can miss what is installed, such as by changing its PATH. Without this note, every
        run would take that for a new installation, and pay for the trial again.
        """
        mocked = {f"program {name}" for name in trace.tools_offered or ()}
        found = dict.fromkeys([*_reported_in(trace), *_looked_up_in(trace)])
        names = [name for name in found if trace.mocked is None or name not in mocked]
        if not names:
            return trace
        lacked = [name for name in names if not await self.any_installed([name], isolation)]
        return evolve(trace, extra={**trace.extra, _LACKED: lacked})

    async def outdates(self, trace: Trace, isolation: Isolation | None) -> bool:
        noted = trace.extra.get(_LACKED)
        lacked = noted if isinstance(noted, list) else _reported_in(trace)
        return await self.any_installed(map(str, lacked), isolation)

    async def any_installed(self, names: Iterable[str], isolation: Isolation | None) -> bool:
        for name in names:
            async with self._probing:
                if (key := (name, isolation is None)) not in self._installed:
                    self._installed[key] = await self._probe(name, isolation)
            if self._installed[key]:
                return True
        return False

    async def _probe(self, wanted: str, isolation: Isolation | None) -> bool:
        """Whether the software is installed.

        Also False if that is unknown: a stored trial then stays.
        """
        kind, _, name = wanted.partition(" ")
        if kind not in _PROBES or name.startswith("-"):  # An imported trace may hold anything.
            return False
        command = f"set -- {shlex.quote(name)}\n{_PROBES[kind]}"
        try:
            if isolation is None:
                return await asyncio.to_thread(self._succeeds_here, command)
            job = CheckJob(command, (), None, _PROBE_SECONDS)
            return (await self._sandboxing().require().run_check(isolation, job)).exit_code == 0
        except (TrialError, OSError, ValueError, subprocess.TimeoutExpired):
            return False

    def _succeeds_here(self, command: str) -> bool:
        # Not in the working folder, from which Python would import a stranger's code.
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=Path("/"),
            env=dict(self._environ),
            input=b"",
            capture_output=True,
            timeout=_PROBE_SECONDS,
            check=False,
        )
        return done.returncode == 0


def _reported_in(trace: Trace) -> list[str]:
    # A file that the model read may quote such an error.
    results = (each for each in trace.messages or () if each.role == "tool")
    return reported_missing(each.text for each in results if each.tool not in ("Read", "Skill"))


def _looked_up_in(trace: Trace) -> list[str]:
    commands = (str(call.input.get("command", "")) for call in trace.tool_calls or ())
    lists = (names for command in commands for names in _LOOKUP.findall(command))
    return [f"program {name}" for names in lists for name in names.split()][:_MOST_NAMES]
