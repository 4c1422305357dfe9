"""A trial through Claude Code, against the same command started bare.

The bare command gets its workspace for nothing. The scripted model answers at once, so this is
the worst case for the runner. Runs alternate, and the figure is the median ratio of a pair.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest import mock

from measuring import judge

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge.kernel import Machine
from skillgauge.testing import ScriptedServer
from skillgauge.workspace.staging import temporary_workspace
from skillgauge_adapters.hosts.claude_code.runner import ClaudeCodeDriver
from support.host_rigs import MODELS, in_turn, load_skill, offer, runner, snapshot
from support.host_setup import point_at

HOST = "claude-code"
PAIRS = 30
LIMIT = 1.15


def bare(driver, request):
    with temporary_workspace(request) as workspace:
        workspace.stage(driver.skills_folder, driver.settings_folders)
        launch = driver.launch(request, workspace)
        started = time.perf_counter()
        done = subprocess.run(
            [driver.program, *launch.arguments],
            input=launch.stdin.encode(),
            cwd=workspace.cwd,
            env=os.environ | launch.environ,
            capture_output=True,
            check=True,
        )
        seconds = time.perf_counter() - started
    assert b"Launching skill: haiku" in done.stdout
    return seconds


async def through(run, request):
    started = time.perf_counter()
    trace = await run(request)
    assert (trace.assets_used, trace.output) == (("haiku",), "done")
    return time.perf_counter() - started


async def measure_pairs(home, request):
    machine = Machine(home=home, cwd=home, environ=dict(os.environ))
    driver = ClaudeCodeDriver(HOST, MODELS[HOST], {}, machine)
    await driver.prepare()
    async with runner(HOST).open(MODELS[HOST], {}) as run:
        await through(run, request)  # Warms the disk cache.
        return [(bare(driver, request), await through(run, request)) for _ in range(PAIRS)]


def main():
    script = in_turn(load_skill(HOST, "haiku"))
    with tempfile.TemporaryDirectory() as root, ScriptedServer(script) as server:
        home = Path(root, "home")
        with mock.patch.dict(os.environ, point_at(HOST, server.url, home), clear=True):
            pairs = asyncio.run(measure_pairs(home, offer(snapshot(Path(root)))))
    bare_seconds, trial_seconds = map(median, zip(*pairs, strict=True))
    print(f"bare command {bare_seconds:.3f} s, trial {trial_seconds:.3f} s, {PAIRS} pairs")
    return judge("trial / bare command", median(b / a for a, b in pairs), LIMIT)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
