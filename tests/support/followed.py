"""Skills whose instructions are followed by chance, and `check`'s rule on them with no store.

`tests/check/test_simulation.py` holds these calls and findings to those of the real command.
"""

import random
from collections import Counter
from statistics import NormalDist
from typing import NamedTuple

from skillgauge.kernel import TRIGGER
from skillgauge.stats.graded import Graded, weighted_share
from skillgauge.stats.instructions import FIRST_TRIALS, is_missed
from skillgauge.stats.verdicts import Rule
from support.simulation import calls, follow

INSTRUCTIONS, TASKS, NEAR_MISSES = 12, 5, 2
SPREAD = (1, 1, 2, 2, 3, 5)
"""To how many tasks an instruction applies."""
LOST = 0.02
READING = 1


class Skill:
    """`rates[task][instruction]` is the chance that it is followed where it applies.

    A trial depends only on its model, its task and its number, so any order gives the same trials.
    """

    def __init__(self, seed, world="usual"):
        self.seed, chance = seed, random.Random(seed)
        self.rates = [{} for _ in range(TASKS)]
        for number in range(INSTRUCTIONS):
            rate = 0.6 if chance.random() < 0.1 else 0.95
            rate = chance.betavariate(0.25, 0.25) if world == "u-shaped" else rate
            for task in chance.sample(range(TASKS), SPREAD[number % len(SPREAD)]):
                own = chance.betavariate(0.25, 0.25) if world == "u-shaped by task" else rate
                self.rates[task][f"rule-{number}"] = own
        self.lost = f"rule-{chance.randrange(INSTRUCTIONS)}"

    def trial(self, model, task, number):
        """Whether each instruction that applies is followed, and the tokens."""
        chance = random.Random(f"{self.seed} {model} {task} {number}")
        followed = {
            name: chance.random() < (LOST if (model, name) == ("worse", self.lost) else rate)
            for name, rate in self.rates[task].items()
        }
        tokens = 1000 * 2 ** NormalDist(0, 0.4).inv_cdf(chance.uniform(1e-9, 1 - 1e-9))
        return followed, round(tokens * (4 if model == "wordy" else 1))


class Checked(NamedTuple):
    calls: int
    verdict: str = "unverified"
    found: frozenset = frozenset()
    """The instructions that have a finding."""
    suspects: frozenset = frozenset()
    has_other_finding: bool = False
    has_grown: bool = False


class Simulation:
    def __init__(self, skill, skills=40):
        self._skill, self._skills = skill, skills
        self._taken = Counter()
        self._baseline = [[] for _ in range(TASKS)]

    def first_check(self):
        for task, trials in enumerate(self._baseline):
            while len(trials) < FIRST_TRIALS and is_missed(trials):
                trials.append(self._take("old", task))
        return Checked(READING + 2 * calls(self._baseline) + NEAR_MISSES)

    def later_check(self, model, *, is_retired=False):
        """Each is the second check of the skill: none keeps the baseline trials of another."""
        design = "closed" if is_retired else "adaptive"
        rule = Rule(family=2 * self._skills, design=design, tests_size=True, screens=True)
        stored = [list(trials) for trials in self._baseline]
        self._taken = Counter({("old", task): len(own) for task, own in enumerate(stored)})
        decision, *arms = follow(
            lambda side, task: self._take(model if side else "old", task),
            TASKS,
            rule,
            stored=stored,
        )

        def names(*groups):
            return frozenset(each.check.partition(":")[2] for group in groups for each in group)

        return Checked(
            calls=2 * (calls(*arms) - calls(self._baseline)) + NEAR_MISSES,
            verdict=decision.verdict,
            found=names(decision.broken_checks, decision.fails_now),
            suspects=names(decision.suspect_checks),
            has_other_finding=bool(decision.dropped or decision.grown),
            has_grown=bool(decision.grown),
        )

    def _take(self, model, task):
        followed, tokens = self._skill.trial(model, task, self._taken[model, task])
        self._taken[model, task] += 1
        checks = {f"instruction:{name}": met for name, met in followed.items()} | {TRIGGER: True}
        weights = dict.fromkeys(checks, 1.0) | {TRIGGER: 0.0}
        share = weighted_share(checks, weights)
        return Graded(all(checks.values()), checks, weights, share, tokens=tokens, is_task=True)
