"""Verdict quality on suites with several checks a case, by seeded simulation of the rule alone.

python tests/benchmarks/checks.py [--audits 200] [--skills 2000] [--seed NAME]
"""

import argparse
import random
import sys
from collections import Counter
from math import log, sqrt
from pathlib import Path
from statistics import fmean, stdev

from attrs import evolve
from worlds import CHECKED_SKILLS, LOSING_SKILLS, several_checks

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge.measure.ablation.lift import rule_for_lift
from skillgauge.stats.estimates import fair_rounds
from skillgauge.stats.rates import wilson
from skillgauge.stats.verdicts import Rule
from support.simulation import calls, follow, trial

RULE = Rule(family=CHECKED_SKILLS, tests_size=True)
SPREAD = sqrt(log(1 + 0.5**2))
"""Sizes are log-normal, with a standard deviation of half their mean."""


def audit(chance, old, new, rule=RULE, tokens=1, whole_cases=False):
    def take(side, case):
        sizes = {
            "tokens": round(5000 * tokens**side * chance.lognormvariate(0, SPREAD)),
            "length": round(800 * chance.lognormvariate(0, SPREAD)),
        }
        graded = trial([chance.random() < rate for rate in (old, new)[side][case]], **sizes)
        return graded.passed if whole_cases else graded

    return follow(take, len(old), rule)


def share(part, whole):
    low, high = wilson(part, whole)
    return f"{part / whole:.1%} ({low:.1%} to {high:.1%}; {part} of {whole})"


def mean(values, digits=0):
    return f"{fmean(values):,.{digits}f} ± {1.96 * stdev(values) / sqrt(len(values)):.{digits}f}"


def lost_checks(seed, audits):
    """A false alarm is any finding but the lost check, in any skill of the audit."""
    total, spent, spent_on_cases = Counter(), [], []
    for number in range(audits):
        chance, counts = random.Random(f"{seed}/checks/{number}"), Counter()
        for skill in range(CHECKED_SKILLS):
            old, new, lost = several_checks(chance, skill < LOSING_SKILLS)
            decision, *arms = audit(chance, old, new)
            named = {(each.case, each.check) for each in decision.broken_checks}
            true = {(lost[0], f"check {lost[1]}")} if lost else set()
            counts["false"] += bool(named - true or decision.grown)
            counts["false"] += not lost and decision.verdict in ("degraded", "failing")
            counts["watch"] += not lost and decision.verdict == "watch"
            counts.update(calls=calls(*arms), lost=len(true), named=len(named & true))
            decision, *arms = audit(chance, old, new, whole_cases=True)
            counts["calls on cases"] += calls(*arms)
            counts["cases named"] += bool(lost) and lost[0] in decision.broken
        total.update(counts, alarms=counts["false"] > 0)
        spent.append(counts["calls"])
        spent_on_cases.append(counts["calls on cases"])
    print(f"lost checks found and named {share(total['named'], total['lost'])}")
    print(f"  by whole cases {share(total['cases named'], total['lost'])}")
    print(f"calls an audit {mean(spent)}, by whole cases {mean(spent_on_cases)}")
    print(f"audits with a false alarm {share(total['alarms'], audits)}")
    unchanged = audits * (CHECKED_SKILLS - LOSING_SKILLS)
    print(f"unchanged skills under watch {share(total['watch'], unchanged)}")
    return [
        total["named"] >= 0.85 * total["lost"],
        sum(spent) <= sum(spent_on_cases),
        total["alarms"] <= 0.05 * audits,
    ]


def tripled_tokens(seed, skills):
    met = []
    for cases in (18, 3):
        chance, found, spent = random.Random(f"{seed}/tokens/{cases}"), 0, []
        for _ in range(skills):
            rates = several_checks(chance, False)[0][:cases]
            decision, *arms = audit(chance, rates, rates, tokens=3)
            found += any(each.measure == "tokens" for each in decision.grown)
            spent.append(calls(*arms))
        print(f"three times the tokens, {cases} cases: {share(found, skills)}, {mean(spent)} calls")
        met.append(found >= 0.9 * skills)
    return met


def reported_rates(seed, skills):
    """The mean error of the rates that a report shows, for skills with one check a case."""
    met, lone = [], Rule()
    for study, cases, truth in (
        *(("audit", cases, (0.7, 0.7)) for cases in (3, 5, 10)),
        *(("audit", 5, (0.8, after)) for after in (0.65, 0.5, 0.2)),
        *(("ablate", 5, (0.7, without)) for without in (0.7, 0.5, 0.3)),
    ):
        chance, errors = random.Random(f"{seed}/{study}/{cases}/{truth}"), ([], [])
        rule = rule_for_lift(lone) if study == "ablate" else lone
        mirror = evolve(rule, ruled_out_pp=30) if study == "ablate" else None

        def take(side, case, chance=chance, truth=truth):
            return chance.random() < truth[side]

        for _ in range(skills):
            decision, *arms = follow(take, cases, rule, mirror)
            for side, rounds in enumerate(fair_rounds(arms, rule, decision)):
                shown = fmean(passed for case in arms[side] for passed in case[:rounds])
                errors[side].append(100 * (shown - truth[side]))
        print(
            f"{study}, {cases} cases, {truth[0]:.0%} and {truth[1]:.0%}: errors of "
            f"{mean(errors[0], 1)} and {mean(errors[1], 1)} points",
            flush=True,
        )
        met += (abs(fmean(each)) <= 2 for each in errors)
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--skills", type=int, default=2000, help="a fifth as many for tokens")
    parser.add_argument("--seed", default="measure")
    flags = parser.parse_args()
    met = [
        *lost_checks(flags.seed, flags.audits),
        *tripled_tokens(flags.seed, flags.skills // 5),
        *reported_rates(flags.seed, flags.skills),
    ]
    print("ok" if all(met) else "MISSED")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
