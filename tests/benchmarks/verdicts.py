"""Verdict quality, by seeded simulation of the rule. A test holds it equal to a real audit.

Each seed is three audits of the skills of one world. The first has no change. The second has the
change and an empty store. The third has the change, and the first one's store.

    python tests/benchmarks/verdicts.py [--audits 100] [--world NAME] [--processes N]
"""

import argparse
import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

from worlds import WORLDS

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge.stats.estimates import drop_between, fair_rounds
from skillgauge.stats.rates import wilson
from skillgauge.stats.verdicts import Rule
from support.simulation import calls, follow

MAX_FALSE_ALARMS = 0.05
LONE_FACTOR = 10


def simulate(name, seed):
    world, chance = WORLDS[name], random.Random(f"measure/{name}/{seed}")
    rule, counts, has_alarm = Rule(family=world.skills), Counter(), False

    def audit(rates, stored=None):
        def take(side, case):
            return chance.random() < rates[side][case]

        return follow(take, len(rates[0]), rule, stored=stored)

    for number in range(world.skills):
        old, new = world.draw(chance, number < world.changed)
        decision, older, kept = audit((old, old))
        has_alarm |= decision.verdict == "degraded"
        counts["calls, no change"] += calls(older, kept)
        if world.changed:
            decision, *arms = audit((old, new))
            count_findings(counts, old, new, decision, arms, rule)
            paid = calls(kept)
            counts["calls"] += calls(*arms)
            counts["calls, stored"] += calls(*audit((old, new), kept)[1:]) - paid
    counts["false alarms"] = has_alarm
    return counts


def count_findings(counts, old, new, decision, arms, rule):
    drop = fmean(old) - fmean(new)
    dead = {n for n in range(len(old)) if old[n] >= 0.9 and new[n] <= 0.1}
    counts["dead"] += len(dead)
    counts["named"] += len(dead.intersection(decision.broken))
    if dead or drop > 0.3 - 1e-8:
        counts.update({"regressed": 1, "found": decision.verdict == "degraded"})
    rounds = fair_rounds(arms, rule, decision)
    shown = ([case[:most] for case in arm] for arm, most in zip(arms, rounds, strict=True))
    estimate = drop_between(*shown, rule.design)
    kind = "unchanged" if old == new else "changed"
    counts[kind] += 1
    counts[kind, "covered"] += estimate.low <= drop <= estimate.high
    counts[kind, "error"] += 100 * (float(estimate.value) - drop)


def share(part, whole):
    low, high = wilson(part, whole)
    return f"{part / whole:.1%} ({low:.1%} to {high:.1%})"


def measure(pool, name, audits):
    world, total = WORLDS[name], Counter()
    audits *= LONE_FACTOR if world.skills == 1 else 1
    for counts in pool.map(partial(simulate, name), range(audits), chunksize=5):
        total.update(counts)
    print(f"{name}, {audits} seeds: false alarms {share(total['false alarms'], audits)}")
    met = [total["false alarms"] <= MAX_FALSE_ALARMS * audits]
    if world.changed:
        spent = [total[key] / audits for key in ("calls", "calls, stored", "calls, no change")]
        print(f"  found {share(total['found'], total['regressed'])}")
        print(
            "  calls {:,.0f}, with the last audit stored {:,.0f}, with no change {:,.0f}".format(
                *spent
            )
        )
        met.append(total["found"] >= world.least_found * total["regressed"])
        met += (spent[0] <= world.most_calls, spent[1] <= world.most_calls_stored)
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
    parser.add_argument("--audits", type=int, default=100, help="a lone skill gets 10 times more")
    parser.add_argument("--world", action="append", choices=WORLDS)
    parser.add_argument("--processes", type=int)
    flags = parser.parse_args()
    with ProcessPoolExecutor(flags.processes) as pool:
        met = [measure(pool, name, flags.audits) for name in flags.world or WORLDS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
