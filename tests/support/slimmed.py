"""A simulated skill whose sections each say one thing, and a model that needs a few of them."""

import random

from skillgauge import ReplayOptions
from support.scripted import Scripted
from support.skills import contains, write_skill


def body(rules, padding=lambda number: 5):
    return "\n\n".join(
        f"## Part {number}\n\nAlways write {rule}.\n{'And take care. ' * padding(number)}"
        for number, rule in enumerate(rules)
    )


def cases(checks):
    return [
        {"id": f"case-{n}", "prompt": f"task {n}", "assertions": [contains(check)]}
        for n, check in enumerate(checks)
    ]


class Follower(Scripted):
    """`needs[n]` is the rule that task n depends on, or None."""

    def __init__(self, needs, *, having=1.0, lacking=0.0, says="ok", seed=0, **runner):
        super().__init__(self._reply, **runner)
        self.needs, self.says, self.exercised = needs, says, "not JSON"
        self._rates, self._chance = (lacking, having), random.Random(seed)

    def slim(self, path, *, assume_covered=True, apply=False, frequency=None, suite=None, **flags):
        return self.gauge.slim(
            path,
            model="scripted:m",
            assume_covered=assume_covered,
            apply=apply,
            frequency=frequency,
            cases=suite,
            options=ReplayOptions(**{"yes": True} | flags),
        )

    def _reply(self, model, request):
        if request.skill is None:
            return self.exercised
        rule = self.needs[int(request.prompt.split()[1])]
        has_it = rule is None or f"write {rule}." in request.skill.body
        return self.says if self._chance.random() < self._rates[has_it] else "no"


def simulated(root, seed, lacking):
    """20 sections, of which 4 matter, each to one to three of 10 cases."""
    chance, rules = random.Random(seed), [f"rule{n}" for n in range(20)]
    matter = chance.sample(rules, 4)
    needs = [*matter, *chance.sample([*matter, *matter, *[None] * 4], 6)]
    chance.shuffle(needs)
    text = body(rules, lambda _: chance.randint(3, 40))
    skill = write_skill(root, body=text, cases=cases(["ok"] * 10))
    return skill, Follower(needs, having=0.95, lacking=lacking, seed=seed), matter
