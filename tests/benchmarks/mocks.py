"""What mocks cost: a mocked command beside starting a shell, and a trial beside one without mocks.

The scripted model answers at once, so this is the worst case. Both trials run one command, which
in one of them is mocked. That one also has a mocked MCP server and web host. Runs alternate, and
the figure is the median over the pairs. Give a number to make only that many pairs.
"""

import asyncio
import os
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
from skillgauge.kernel.executors import SandboxRequest, SandboxSettings
from skillgauge.suites.mock_format import read_mocks
from skillgauge.testing import ScriptedServer
from skillgauge_adapters.mocks.serving import serving
from skillgauge_adapters.workspace.isolation import find_sandbox
from skillgauge_adapters.workspace.layout import Layout
from skillgauge_adapters.workspace.shell import shell_in
from skillgauge_adapters.workspace.staging import open_workspace
from support.host_rigs import MODELS, in_turn, load_skill, offer, runner, shell, snapshot
from support.host_setup import point_at

HOST = "claude-code"
MOCKS = read_mocks(
    {
        "commands": {"gh": [{"args": "pr view *", "stdout": "4242"}]},
        "mcp": {"tracker": {"get": [{"result": "Slow"}]}},
        "http": [{"url": "https://api.shop.test/*"}],
    }
)


async def seconds(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def command_cost(request, pairs):
    async with (
        open_workspace(request, Layout()) as workspace,
        serving(request, workspace, to_host=False),
        shell_in(workspace) as inside,
    ):
        assert (await inside.run("gh pr view 7")).output == "4242"
        added = [
            await seconds(inside.run("gh pr view 7")) - await seconds(inside.run(":"))
            for _ in range(pairs)
        ]
    return judge("ms that a mocked command adds to starting a shell", 1000 * median(added), 50)


async def trial_cost(name, mocked, pairs):
    async def trial(request):
        assert any("4242" in each.text for each in (await run(request)).messages)

    plain = evolve(mocked, mocks=(), prompt="Plain.")
    async with runner(name).open(MODELS[HOST], {}) as run:
        for request in (plain, mocked):  # Imports, and the disk cache.
            await trial(request)
        times = [(await seconds(trial(plain)), await seconds(trial(mocked))) for _ in range(pairs)]
    without, with_mocks = map(median, zip(*times, strict=True))
    print(f"{name}: {without:.3f} s without mocks, {with_mocks:.3f} s with them, {pairs} pairs")
    return judge(f"{name}: with mocks / without", median(b / a for a, b in times), 1.15)


def script(request):
    command = "echo 4242" if request.mentions("Plain.") else "gh pr view 7"
    return in_turn(load_skill(HOST, "haiku"), shell(HOST, command))(request)


async def measure(home, skill, pairs):
    wanted = SandboxRequest(
        sandboxes=Kernel().sandboxes,
        settings=SandboxSettings(),
        machine=Machine(home=home, cwd=home, environ=dict(os.environ)),
        store=home / "store",
    )
    request = offer(skill, isolation=find_sandbox(wanted).isolation, mocks=MOCKS)
    met = [await command_cost(request, 3 * pairs)]
    return all(met + [await trial_cost(name, request, pairs) for name in (HOST, "anthropic")])


def main(pairs=30):
    with tempfile.TemporaryDirectory() as root, ScriptedServer(script) as server:
        home = Path(root, "home")
        with mock.patch.dict(os.environ, point_at(HOST, server.url, home), clear=True):
            return asyncio.run(measure(home, snapshot(Path(root)), int(pairs)))


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
