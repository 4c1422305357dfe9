"""The adaptive rule alone, on simulated trials."""

import random
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.stats import betting
from skillgauge.stats.rule import decide, lasting_depth, most_trials
from skillgauge.stats.verdicts import Rule

chances = st.sampled_from([0, 0.1, 0.5, 0.9, 1])


def follow(rates, rule, chance, depth=1):
    """The final decision, and each arm's trials."""
    old = [[chance.random() < before for _ in range(depth)] for before, _ in rates]
    new = [[chance.random() < after] for _, after in rates]
    while wanted := (decision := decide(old, new, rule)).wanted:
        for side, arm in enumerate((old, new)):
            for trials, most, rate in zip(arm, wanted[side], rates, strict=True):
                trials += (chance.random() < rate[side] for _ in range(most - len(trials)))
    return decision, old, new


@given(
    st.lists(st.tuples(chances, chances), min_size=1, max_size=12),
    st.sampled_from(["adaptive", "closed"]),
    st.integers(1, 6),
    st.randoms(use_true_random=True),
)
def test_it_ends_within_its_plan_and_never_blames_a_sure_case(rates, design, depth, chance):
    rule = Rule(design=design)

    decision, old, new = follow(rates, rule, chance, depth)

    assert max(map(len, new)) <= most_trials(len(rates), rule, depth)
    assert design == "adaptive" or {len(trials) for trials in old} == {depth}
    assert all(rates[place][0] > 0 and rates[place][1] < 1 for place in decision.broken)
    assert not decision.broken or decision.verdict == "degraded"
    assert not decision.suspects or decision.verdict in ("degraded", "watch")


@pytest.mark.parametrize("rate", [0.05, 0.3, 0.5, 0.9])
@pytest.mark.parametrize(("old", "new"), [(1, 1), (3, 9), (12, 12), (20, 4)])
def test_the_bet_on_a_case_is_at_best_fair_when_nothing_changed(rate, old, new):
    def chance(passed, trials):
        return comb(trials, passed) * rate**passed * (1 - rate) ** (trials - passed)

    expected = sum(
        chance(a, old) * chance(b, new) * betting.against_no_worse(a, old, b, new)
        for a in range(old + 1)
        for b in range(new + 1)
    )
    assert expected <= 1


@pytest.mark.parametrize(("design", "cases"), [("adaptive", 1), ("adaptive", 6), ("closed", 6)])
def test_fair_coins_raise_few_false_alarms(design, cases):
    chance = random.Random(0)
    ends = (follow([(0.5, 0.5)] * cases, Rule(design=design), chance, 4) for _ in range(300))
    assert sum(decision.verdict == "degraded" for decision, _, _ in ends) <= 0.05 * 300


def test_calls_go_only_to_the_case_that_looks_broken():
    decision, old, new = follow([(1, 0)] + [(1, 1)] * 9, Rule(), random.Random())
    assert (decision.verdict, decision.broken) == ("degraded", (0,))
    assert [len(trials) for trials in (*old[1:], *new[1:])] == [1] * 18


@pytest.mark.parametrize("family", [1, 100])
def test_a_baseline_of_the_lasting_depth_proves_a_broken_case_and_a_shallower_one_cannot(family):
    rule, rates = Rule(family=family, design="closed", is_repeat=True), [(1, 0)] + [(1, 1)] * 9
    depth = lasting_depth(10, rule)
    ends = [follow(rates, rule, random.Random(), each)[0] for each in (depth, depth - 1)]
    assert [(end.broken, end.suspects) for end in ends] == [((0,), ()), ((), (0,))]
