"""Verdict quality, by seeded simulation through the real audit, store and graders.

Each seed is three audits of the skills of one world. The first has no change. The second has the
change and an empty store. The third has the change, and the first one's store.

    python tests/benchmarks/verdicts.py [--audits 200] [--world NAME] [--processes N]
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

from worlds import WORLDS

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.stats.rates import wilson
from skillgauge.testing import ScriptedRunner
from support.skills import say_ok_cases, write_skill

MAX_FALSE_ALARMS = 0.05
LONE_FACTOR = 10


def simulate(folder, name, seed):
    world, chance = WORLDS[name], random.Random(f"measure/{name}/{seed}")
    truth = {f"skill-{n}": world.draw(chance, n < world.changed) for n in range(world.skills)}

    def answer(model, request):
        rate = truth[request.skill.name][model == "new"][int(request.prompt.removeprefix("task "))]
        return "ok" if chance.random() < rate else "no"

    def audit(home, baseline, model):
        targets = {"baseline": f"scripted:{baseline}", "model": f"scripted:{model}"}
        return Gauge(kernel, home=home).audit(folder, **targets, options=ReplayOptions(jobs=1))

    kernel, counts = Kernel([ScriptedRunner(answer)]), Counter()
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as empty:
        same = audit(kept, "older", "old")
        counts["false alarms"] = any(asset.verdict == "degraded" for asset in same.assets)
        counts["calls, no change"] = same.calls
        if world.changed:
            count_findings(counts, cold := audit(empty, "old", "new"), truth)
            counts.update({"calls": cold.calls, "calls, stored": audit(kept, "old", "new").calls})
    return counts


def count_findings(counts, report, truth):
    for asset in report.assets:
        old, new = truth[asset.name]
        drop = 100 * (fmean(old) - fmean(new))
        dead = {f"case-{n}" for n in range(len(old)) if old[n] >= 0.9 and new[n] <= 0.1}
        counts["dead"] += len(dead)
        counts["named"] += len(dead & {case.id for case in asset.broken_cases})
        if dead or drop > 30 - 1e-6:
            counts.update({"regressed": 1, "found": asset.verdict == "degraded"})
        kind = "unchanged" if old == new else "changed"
        counts[kind] += 1
        counts[kind, "covered"] += asset.interval_pp[0] <= drop <= asset.interval_pp[1]
        counts[kind, "error"] += asset.drop_pp - drop


def share(part, whole):
    low, high = wilson(part, whole)
    return f"{part / whole:.1%} ({low:.1%} to {high:.1%})"


def measure(pool, name, audits):
    world, total = WORLDS[name], Counter()
    audits *= LONE_FACTOR if world.skills == 1 else 1
    with tempfile.TemporaryDirectory() as folder:
        cases = say_ok_cases(len(world.draw(random.Random(), False)[0]))
        for number in range(world.skills):
            write_skill(Path(folder), f"skill-{number}", cases=cases)
        for counts in pool.map(partial(simulate, folder, name), range(audits), chunksize=5):
            total.update(counts)
    print(f"{name}, {audits} seeds: false alarms {share(total['false alarms'], audits)}")
    met = [total["false alarms"] <= MAX_FALSE_ALARMS * audits]
    if world.changed:
        calls = [total[key] / audits for key in ("calls", "calls, stored", "calls, no change")]
        print(f"  found {share(total['found'], total['regressed'])}")
        print(
            "  calls {:,.0f}, with the last audit stored {:,.0f}, with no change {:,.0f}".format(
                *calls
            )
        )
        met.append(total["found"] >= world.least_found * total["regressed"])
        met += (calls[0] <= world.most_calls, calls[1] <= world.most_calls_stored)
    if world.least_named:
        print(f"  dead cases named {share(total['named'], total['dead'])}")
        met.append(total["named"] >= world.least_named * total["dead"])
    for kind in (kind for kind in ("changed", "unchanged") if total[kind]):
        covered, error = (total[kind, key] / total[kind] for key in ("covered", "error"))
        print(f"  {kind} skills: the interval covers {covered:.1%}, mean error {error:+.1f} points")
    print("  ok" if all(met) else "  MISSED", flush=True)
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=200, help="a lone skill gets 10 times more")
    parser.add_argument("--world", action="append", choices=WORLDS)
    parser.add_argument("--processes", type=int)
    flags = parser.parse_args()
    with ProcessPoolExecutor(flags.processes) as pool:
        met = [measure(pool, name, flags.audits) for name in flags.world or WORLDS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
