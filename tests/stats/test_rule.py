"""The adaptive rule alone, on simulated trials."""

import random
from itertools import count
from math import comb
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.stats import betting
from skillgauge.stats.estimates import fair_rounds
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.stats.rule import decide, lasting_depth, most_trials
from skillgauge.stats.verdicts import Rule
from support import simulation
from support.simulation import trial

chances = st.sampled_from([0, 0.1, 0.5, 0.9, 1])


def follow(rates, rule, chance, depth=1):
    """The final decision, and each arm's trials."""

    def take(side, case):
        return chance.random() < rates[case][side]

    return simulation.follow(take, len(rates), rule, depth=depth)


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
    assert not decision.suspects or decision.verdict in ("degraded", "failing", "watch")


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


@pytest.mark.parametrize(("depth", "verdict", "trials"), [(2, "watch", 3), (3, "failing", 20)])
def test_a_check_fails_now_if_a_closed_baseline_passed_it_three_times(depth, verdict, trials):
    rule, rates = Rule(family=100, design="closed"), [(1, 0)] + [(1, 1)] * 9
    decision, _, new = follow(rates, rule, random.Random(), depth)
    assert (decision.verdict, decision.suspects, len(new[0])) == (verdict, (0,), trials)
    assert len(decision.fails_now) == (verdict == "failing")


@pytest.mark.parametrize("design", ["adaptive", "fixed"])
def test_checks_that_always_agree_raise_no_more_false_alarms(design):
    chance = random.Random(0)

    def take(side, case):
        return trial([chance.random() < 0.5] * 4, tokens=round(1000 * chance.lognormvariate(0, 1)))

    def verdict():
        rule = Rule(design=design, tests_size=True)
        if design == "adaptive":
            return simulation.follow(take, 3, rule)[0].verdict
        arms = ([[take(side, case) for _ in range(6)] for case in range(3)] for side in (0, 1))
        return decide(*arms, rule).verdict

    assert [verdict() for _ in range(120)].count("degraded") <= 0.05 * 120


def test_a_case_that_fails_another_check_each_time_is_broken_as_a_whole():
    turns = count()

    def take(side, case):
        lost = next(turns) % 6 if (side, case) == (1, 0) else None
        return trial([number != lost for number in range(6)])

    decision, _, _ = simulation.follow(take, 10, Rule())
    assert [(each.case, each.check) for each in decision.checks] == [(0, WHOLE_CASE)]
    assert decision.verdict == "degraded"


def test_one_slip_of_the_baseline_does_not_hide_a_broken_check():
    turns = count()

    def take(side, case):
        return trial([True, case > 0 or (side == 0 and next(turns) > 0)])

    decision, _, _ = simulation.follow(take, 10, Rule())
    assert [(each.case, each.check) for each in decision.broken_checks] == [(0, "check 1")]


def test_near_misses_are_not_diluted_by_the_other_cases():
    def arm(results):
        near = [[trial([passed], is_near_miss=True) for passed in results]] * 4
        return [[trial([True])] * 6] * 16 + near

    decision = decide(arm([True] * 6), arm([True, False] * 3), Rule(design="fixed"))
    assert (decision.verdict, decision.dropped) == ("degraded", ("near_misses",))


@pytest.mark.parametrize("min_rounds", [1, 3])
def test_the_reported_rates_are_unbiased(min_rounds):
    chance, rule, gaps = random.Random(0), Rule(min_rounds=min_rounds), []
    for _ in range(500):
        decision, *arms = follow([(0.7, 0.7)] * 5, rule, chance)
        old, new = (
            fmean(passed for case in arm for passed in case[:rounds])
            for arm, rounds in zip(arms, fair_rounds(arms, rule, decision), strict=True)
        )
        gaps.append(old - new)
    # All the trials together put the candidate 14 points ahead.
    assert abs(fmean(gaps)) < 0.04
