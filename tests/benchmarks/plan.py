"""The plan's likely calls against the calls then made, and how often its limit is reached.

Each seed is four real audits of one world: with and without the change, on an empty store and on
one that holds the last audit. At its limit, an audit is allowed to go on.
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from worlds import WORLDS

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.kernel import ModelInfo
from skillgauge.testing import ScriptedRunner
from support.skills import say_ok_cases, write_skill

TOLERANCE = 0.3
KINDS = ("no change", "change", "stored, no change", "stored, change")
SEEDS = {1: 30, 10: 3, 100: 1}
"""By the number of skills in the world."""


def simulate(folder, name, seed, counts):
    world, chance = WORLDS[name], random.Random(f"plans/{name}/{seed}")
    truth = {f"skill-{n}": world.draw(chance, n < world.changed) for n in range(world.skills)}

    def answer(model, request):
        rate = truth[request.skill.name][model == "new"][int(request.prompt.removeprefix("task "))]
        return "ok" if chance.random() < rate else "no"

    def audit(kind, home, baseline, model):
        gauge = Gauge(kernel, home=home, confirm=lambda plan: True)
        targets = {"baseline": f"scripted:{baseline}", "model": f"scripted:{model}"}
        report = gauge.audit(folder, **targets, options=ReplayOptions(jobs=1))
        counts[kind, "likely"] += report.plan.likely_calls
        counts[kind, "made"] += report.calls
        counts["audits"] += 1
        counts["past the limit"] += report.calls > report.plan.worst_calls

    kernel = Kernel([ScriptedRunner(answer, info=ModelInfo())])
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as empty:
        audit("no change", kept, "older", "old")
        audit("stored, no change", kept, "old", "same")
        if world.changed:
            audit("change", empty, "old", "new")
            audit("stored, change", kept, "old", "new")


def measure(name):
    world, counts = WORLDS[name], Counter()
    with tempfile.TemporaryDirectory() as folder:
        cases = say_ok_cases(len(world.draw(random.Random(), False)[0]))
        for number in range(world.skills):
            write_skill(Path(folder), f"skill-{number}", cases=cases)
        for seed in range(SEEDS[world.skills]):
            simulate(folder, name, seed, counts)
    kinds = (kind for kind in KINDS if counts[kind, "made"])
    errors = {kind: counts[kind, "likely"] / counts[kind, "made"] - 1 for kind in kinds}
    shown = "; ".join(f"{kind} {error:+.0%}" for kind, error in errors.items())
    print(f"{name}: {shown}; {counts['past the limit']} of {counts['audits']} past the limit")
    return all(abs(error) <= TOLERANCE for error in errors.values())


if __name__ == "__main__":
    sys.exit(0 if all([*map(measure, sys.argv[1:] or WORLDS)]) else 1)
