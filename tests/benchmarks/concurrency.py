"""An audit's wall time on a slow server, against what its calls alone would take.

100 skills of the `suite` world, 32 jobs, the real SDK, and 200 ms a call. The reference is the
calls at that concurrency, or the longest chain of one skill's batches if that is more.
"""

import json
import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from measuring import PROGRAM, compile_bytecode, judge, measure
from worlds import WORLDS

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge.testing import Reply, ScriptedServer
from support.skills import say_ok_cases, write_skill

JOBS, SECONDS = 32, 0.2


def chain(starts):
    """The most calls that each began after the one before had ended."""
    length, free_at = 0, 0
    for start in starts:
        if start >= free_at:
            length, free_at = length + 1, start + SECONDS
    return length


def main():
    compile_bytecode()
    world, chance = WORLDS["suite"], random.Random("concurrency")
    truth = [world.draw(chance, number % 10 == 9) for number in range(world.skills)]
    starts = defaultdict(list)

    def answer(request):
        skill, case = int(request.body["system"][0]["text"].split()[0]), int(request.prompt[5:])
        starts[skill].append(time.monotonic())
        passes = chance.random() < truth[skill][request.model == "new"][case]
        return Reply("ok" if passes else "no", delay=SECONDS)

    with tempfile.TemporaryDirectory() as home, ScriptedServer(answer) as server:
        for number in range(world.skills):
            write_skill(Path(home, "skills"), f"s{number:03}", body=number, cases=say_ok_cases(10))
        flags = ("--baseline=anthropic:old", "--model=anthropic:new", f"--jobs={JOBS}")
        command = [PROGRAM, "audit", "skills", *flags, "--yes", "--exit-zero", "--format=json"]
        cost = measure(command, home, ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="dummy-key")
    calls, longest = json.loads(cost.stdout)["calls"], max(map(chain, starts.values()))
    print(f"{calls:,} calls in {cost.seconds:.1f} s; the longest chain has {longest}")
    return judge("time / reference", cost.seconds / (SECONDS * max(calls / JOBS, longest)), 1.5)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
