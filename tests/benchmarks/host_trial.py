"""A trial through Claude Code, confined in each way, against the same command started bare.

The bare command gets its workspace for nothing, and has no sandbox. The scripted model answers at
once, so this is the worst case for the runner. Runs alternate, and the figure is the median ratio
of a pair.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest import mock

from attrs import evolve
from measuring import judge

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge.kernel import Kernel, Machine
from skillgauge.kernel.executors import SandboxRequest
from skillgauge.kernel.sandboxes import SandboxSettings
from skillgauge.testing import ScriptedServer
from skillgauge_adapters.hosts.claude_code.runner import ClaudeCodeDriver
from skillgauge_adapters.hosts.driving.site import Site
from skillgauge_adapters.workspace.isolation import find_sandbox
from skillgauge_adapters.workspace.staging import open_workspace
from support.host_rigs import MODELS, in_turn, load_skill, offer, runner, shell, snapshot
from support.host_setup import point_at
from support.skills import write_files

HOST = "claude-code"
PAIRS = 30
LIMIT = 1.25


async def bare(driver, request):
    async with open_workspace(request, driver.layout) as workspace:
        site = Site(request=request, workspace=workspace, placement="unconfined")
        launch = driver.launch(site)
        started = time.perf_counter()
        done = subprocess.run(
            [driver.program, *launch.arguments],
            input=(launch.opening + driver.message(request.prompt, site)).encode(),
            cwd=workspace.cwd,
            env=os.environ | launch.environ,
            capture_output=True,
            check=True,
        )
        seconds = time.perf_counter() - started
    assert b"Launching skill: haiku" in done.stdout
    assert b"4242" in done.stdout
    return seconds


async def through(run, request):
    started = time.perf_counter()
    trace = await run(request)
    assert (trace.assets_used, trace.messages[-2].text.strip()) == (("haiku",), "4242")
    return time.perf_counter() - started


async def measure(home, request):
    machine = Machine(home=home, cwd=home, environ=dict(os.environ))
    driver = ClaudeCodeDriver(HOST, MODELS[HOST], {}, machine)
    wanted = SandboxRequest(
        sandboxes=Kernel().sandboxes,
        settings=SandboxSettings(),
        machine=machine,
        store=home / "store",
    )
    isolation = find_sandbox(wanted).isolation
    requests = {"trial": request, "--sandbox trial": evolve(request, isolation=isolation)}
    met = []
    async with runner(HOST).open(MODELS[HOST], {}) as run:
        for name, asked in requests.items():
            await through(run, asked)  # Warms the disk cache.
            pairs = [(await bare(driver, request), await through(run, asked)) for _ in range(PAIRS)]
            bare_seconds, seconds = map(median, zip(*pairs, strict=True))
            print(f"bare command {bare_seconds:.3f} s, {name} {seconds:.3f} s, {PAIRS} pairs")
            ratio = median(b / a for a, b in pairs)
            met.append(judge(f"{name} / bare command", ratio, LIMIT))
    return all(met)


def main():
    script = in_turn(load_skill(HOST, "haiku"), shell(HOST, "echo $((42 * 101))"))
    with tempfile.TemporaryDirectory() as root, ScriptedServer(script) as server:
        home = Path(root, "home")
        request = offer(snapshot(Path(root)), allowed_tools=("Bash", "Write", "Edit"))
        with mock.patch.dict(os.environ, point_at(HOST, server.url, home), clear=True):
            print("With a key")
            met = asyncio.run(measure(home, request))
            print("With a stored login")
            login = {"accessToken": os.environ.pop("ANTHROPIC_API_KEY"), "expiresAt": 2**42}
            stored = json.dumps({"claudeAiOauth": login | {"scopes": ["user:inference"]}})
            write_files(home, {".claude/.credentials.json": stored})
            return asyncio.run(measure(home, request)) and met


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
