"""The simulation that the benchmark uses takes the same trials as the real `check`."""

import pytest

from skillgauge.stats.graded import Graded, paired
from skillgauge.stats.instructions import tested_instructions as instructions_tested
from skillgauge.stats.verdicts import Rule
from support.followed import INSTRUCTIONS, READING, Simulation, Skill
from support.instructed import Followers, write_instructed


class ByChance(Followers):
    def __init__(self, skill):
        super().__init__()
        self._skill = skill

    def trial(self, model, request, number):
        followed, tokens = self._skill.trial(model, int(request.prompt.split()[1]), number)
        return {f"Mind {name} well": met for name, met in followed.items()}, tokens


@pytest.mark.parametrize(
    ("seed", "world", "model", "is_retired"),
    [
        (1, "usual", "same", False),
        (2, "usual", "worse", False),
        (3, "usual", "worse", True),
        (4, "u-shaped", "same", False),
        (5, "usual", "wordy", True),
    ],
)
def test_it_makes_the_same_calls_and_findings(tmp_path, seed, world, model, is_retired):
    skill = Skill(seed, world)
    rules = {f"rule-{n}": f"Mind rule-{n} well" for n in range(INSTRUCTIONS)}
    folder, real = write_instructed(tmp_path, rules=rules), ByChance(skill)
    simulation = Simulation(skill, skills=1)

    real.check("old", folder)
    assert READING + real.skill_calls() == simulation.first_check().calls
    real.calls.clear()
    real.retired = {"old"} if is_retired else set()
    [asset] = real.check(model, folder).assets
    expected = simulation.later_check(model, is_retired=is_retired)
    assert (real.skill_calls(), asset.verdict) == (expected.calls, expected.verdict)
    assert {each.id for each in asset.instructions if each.finding} == expected.found
    assert {each.id for each in asset.instructions if each.is_suspect} == expected.suspects


def test_more_trials_of_a_hard_case_are_no_drop():
    """Pooled without regard to the case, these would be 21 of 22 against 2 of 22."""

    def trials(*results):
        return [Graded(each, {"instruction:a": each}, {"instruction:a": 1}) for each in results]

    easy = paired(trials(*[True] * 20), trials(True, True))
    hard = paired(trials(True, False), trials(*[False] * 20))
    found = instructions_tested([easy, hard], Rule()).found
    assert [(each.case, each.state) for each in found] == [(1, "suspect")]
