"""What `check` costs and finds for skills with no suite, on a simulation of its own rule.

An audit has 40 skills of 12 instructions. A call is a trial, a judge's answer or the reading.
Usage: check.py [AUDITS [FIRST_SEED]]
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge.stats.instructions import LIKELY_FIRST_TRIALS
from skillgauge.stats.rule import likely_rounds
from skillgauge.stats.verdicts import Rule
from support.followed import NEAR_MISSES, READING, TASKS, Simulation, Skill

AUDITS, SKILLS = int(sys.argv[1]) if sys.argv[1:] else 100, 40
CHANGED = 10
"""The skills of each audit that are also checked on a model that lost an instruction, and one of
them on a model that is four times as wordy."""
FIRST_SEED = int(sys.argv[2]) if sys.argv[2:] else 20000
BASELINES = {"served": False, "retired": True}


def measured(world):
    seen = defaultdict(list)
    for audit in range(FIRST_SEED, FIRST_SEED + AUDITS):
        alarms = dict.fromkeys(BASELINES, False)
        for number in range(SKILLS):
            skill = Skill(f"{audit} {number}", world)
            checks = Simulation(skill, SKILLS)
            seen["first"].append(checks.first_check().calls)
            for name, is_retired in BASELINES.items():
                same = checks.later_check("same", is_retired=is_retired)
                seen[name, "later"].append(same.calls)
                seen[name, "watch"].append(same.verdict == "watch")
                alarms[name] |= bool(same.found) or same.has_other_finding
                if number < CHANGED and world == "usual":
                    worse = checks.later_check("worse", is_retired=is_retired)
                    seen[name, "finding"].append(skill.lost in worse.found)
                    seen[name, "named"].append(skill.lost in worse.found | worse.suspects)
                    seen[name, "worse"].append(worse.calls)
                if number == 0 and world == "usual":
                    wordy = checks.later_check("wordy", is_retired=is_retired)
                    seen[name, "grown"].append(wordy.has_grown)
                    seen[name, "wordy"].append(wordy.calls)
        for name, alarm in alarms.items():
            seen[name, "alarm"].append(alarm)
    return {key: fmean(values) for key, values in seen.items()}


if __name__ == "__main__":
    is_met = True
    for world in ("usual", "u-shaped", "u-shaped by task"):
        got = measured(world)
        print(f"{world}: a first check takes {got['first']:.1f} calls a skill")
        for name in BASELINES:
            print(
                f"  {name}: {got[name, 'later']:.1f} calls later, {got[name, 'watch']:.1%} of "
                f"skills under watch, a false finding in {got[name, 'alarm']:.1%} of audits"
            )
            is_met &= got[name, "alarm"] < 0.05
            if world != "usual":
                continue
            print(
                f"    a lost instruction is named in {got[name, 'named']:.1%}, and a finding in "
                f"{got[name, 'finding']:.1%} ({got[name, 'worse']:.0f} calls); four times the "
                f"tokens are a finding in {got[name, 'grown']:.1%} ({got[name, 'wordy']:.0f} calls)"
            )
            is_met &= max(got["first"], got[name, "later"]) <= 20 and got[name, "named"] >= 0.9
        if world == "usual":
            first = READING + (2 * TASKS + NEAR_MISSES) * LIKELY_FIRST_TRIALS
            later = (2 * TASKS + NEAR_MISSES) * likely_rounds(TASKS, Rule(screens=True))
            errors = first / got["first"] - 1, later / got["served", "later"] - 1
            print("  the plan is off by {:+.0%} at first, and {:+.0%} later".format(*errors))
            is_met &= got["served", "finding"] >= 0.9 and max(map(abs, errors)) <= 0.3
    sys.exit(0 if is_met else 1)
