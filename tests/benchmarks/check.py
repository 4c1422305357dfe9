"""What `check` costs and finds, with a scripted generator and judge. Every call is counted.

Each seed is five skills with no cases. Of each skill's six drafts, two in random places are bad.
Good ones pass 98% of the time. The first model is recorded, the second is as good, and on the third
one skill breaks: one case, all its cases, or its triggering.
"""

import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.drafted import World
from support.skills import write_skill

SEEDS, SKILLS = int(sys.argv[1]) if sys.argv[1:] else 100, 5
BAD = ("vacuous", "impossible", "coin")


def one(seed, judged):
    chance, found = random.Random(seed), Counter()
    kinds = ["good"] * 4 + chance.choices(BAD, k=2)
    chance.shuffle(kinds)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"HOME": folder, "SKILLGAUGE_HOME": f"{folder}/store"}
        skills = [write_skill(Path(folder, "skills"), f"skill-{n}") for n in range(SKILLS)]
        world = World(kinds, judged=judged, seed=seed, reliability=0.98)
        first = world.check(skills)
        found["first"] = len(world.calls)
        kept = [[case.id for case in world.gauge.list_cases(s).cases] for s in skills]
        for asset, ids in zip(first.assets, kept, strict=True):
            found["dropped"] += sum(each.id.startswith(BAD) for each in asset.dropped_drafts)
            found["kept"] += sum(name.startswith(BAD) for name in ids)
        later = world.check(skills, "same")
        found["alarms"] = later.outcome == "finding"
        found["first, likely"], found["later, likely"] = (
            r.plan.likely_calls for r in (first, later)
        )
        found["later"] = len(world.calls) - found["first"]
        own = [name[-1] for name in kept[0] if "task" in name]
        world.broken["worse"] = (own[:1], own, ["choice"])[seed % 3]
        worse = world.check(skills, "worse")
        found["found"] = worse.assets[0].verdict == "degraded"
        made = ((r.calls + r.questions, r.plan.likely_calls) for r in (first, later, worse))
        found["past"] = sum(calls > max(200, 2 * likely + 100) for calls, likely in made)
    return found


if __name__ == "__main__":
    is_met = True
    for judged in (False, True):
        total = sum((one(seed, judged) for seed in range(9000, 9000 + SEEDS)), Counter())
        first, later = (total[name] / SEEDS / SKILLS for name in ("first", "later"))
        dropped = total["dropped"] / (total["dropped"] + total["kept"])
        print(
            f"{'judged' if judged else 'asserted'}: {first:.1f} calls a skill at first, "
            f"{later:.1f} "
            f"later; {dropped:.1%} of {total['dropped'] + total['kept']} bad drafts dropped; "
            f"{total['found']} of {SEEDS} regressions found; {total['alarms']} false alarms"
        )
        errors = [total[f"{name}, likely"] / total[name] - 1 for name in ("first", "later")]
        print(
            "  the plan is off by {:+.0%} at first, and {:+.0%} later;".format(*errors),
            f"{total['past']} of {3 * SEEDS} checks pass its limit",
        )
        is_met &= max(map(abs, errors)) <= 0.3
        is_met &= first <= 80 and later <= 30 and dropped >= 0.9 and total["found"] >= 0.9 * SEEDS
    sys.exit(0 if is_met else 1)
