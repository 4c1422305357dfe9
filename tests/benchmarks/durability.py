"""What it costs to sync the store to the disk, against the same program with syncing taken out.

Each side is a whole `skillgauge run` of 1,000 trials at 32 jobs on a loopback server, with a new
store. The sides take turns, in an order that rotates. A figure is the median, over the rounds, of
the ratio of wall times. A third side has SQLite wait for the disk at every commit.

    python tests/benchmarks/durability.py
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import compile_bytecode, judge, measure
from overhead import JOBS, MODEL, TRIALS, write_skills

from skillgauge.testing import Reply, ScriptedServer

ROUNDS_BY_LATENCY = {1.0: 3, 0.0: 6}
"""By the seconds that the model takes to answer."""

UNSYNCED = """
from skillgauge.store import syncing
syncing.Syncer.request = lambda *_: None
"""
EVERY_COMMIT = """
from skillgauge.store import database, syncing
syncing.Syncer.request = lambda *_: None
write = database.Database.write
database.Database.write = lambda self, sql, *more: write(
    self, sql.replace("synchronous = NORMAL", "synchronous = FULL"), *more
)
"""
SIDES = {"unsynced": UNSYNCED, "default": "import skillgauge.store", "every commit": EVERY_COMMIT}


def seconds(server, side):
    program = f"import gc; gc.set_threshold(50_000)\n{SIDES[side]}\nimport skillgauge.__main__"
    flags = [f"--model=anthropic:{MODEL}", f"--jobs={JOBS}", "--yes", "--format=json"]
    variables = {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "dummy-key"}
    with tempfile.TemporaryDirectory() as home:
        write_skills(Path(home, "skills"))
        cost = measure([sys.executable, "-c", program, "run", "skills", *flags], home, **variables)
    assert sum(asset["passed"] for asset in json.loads(cost.stdout)["assets"]) == TRIALS
    server.requests.clear()
    return cost.seconds


def compare(latency, rounds):
    names, times = list(SIDES), []
    with ScriptedServer(lambda request: Reply("ok", delay=latency)) as server:
        for number in range(rounds):
            first = number % len(names)
            times.append({side: seconds(server, side) for side in names[first:] + names[:first]})
    ratios = {side: sorted(each[side] / each["unsynced"] for each in times) for side in names[1:]}
    for side, own in ratios.items():
        print(f"{latency:g} s a call, {side}: {median(own):.3f} ({own[0]:.3f} to {own[-1]:.3f})")
    return judge(f"wall time at {latency:g} s a call", median(ratios["default"]), 1.03)


def main():
    compile_bytecode()
    return all([compare(*each) for each in ROUNDS_BY_LATENCY.items()])  # noqa: C419


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
