import itertools
import random

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.stats.permutation import p_value_of_drop
from skillgauge.stats.rates import PassCount, difference, wilson
from skillgauge.stats.rule import decide
from skillgauge.stats.verdicts import Rule


def tallies(most):
    return st.integers(1, most).flatmap(
        lambda n: st.builds(PassCount, st.integers(0, n), st.just(n))
    )


def arms(most_trials, most_cases):
    pairs = st.tuples(tallies(most_trials), tallies(most_trials))
    return st.lists(pairs, min_size=1, max_size=most_cases).map(
        lambda p: list(zip(*p, strict=True))
    )


def arm(*passes, of):
    return [PassCount(passed, of) for passed in passes]


def compare(baseline, candidate, rule):
    """A fixed design."""
    arms = ([[n < t.passed for n in range(t.trials)] for t in arm] for arm in (baseline, candidate))
    return decide(*arms, evolve(rule, design="fixed"))


@given(arms(most_trials=3, most_cases=3))
def test_the_p_value_is_the_share_of_all_relabellings_that_are_as_bad(both):
    before, after = both
    relabellings = []
    for old, new in zip(before, after, strict=True):
        passes = old.passed + new.passed
        outcomes = [1] * passes + [0] * (old.trials + new.trials - passes)
        relabellings.append([sum(each) for each in itertools.combinations(outcomes, new.trials)])
    totals = [sum(each) for each in itertools.product(*relabellings)]
    observed = sum(tally.passed for tally in after)
    expected = sum(total <= observed for total in totals) / len(totals)
    assert p_value_of_drop(before, after) == pytest.approx(expected)


@given(arms(most_trials=40, most_cases=12))
def test_an_interval_holds_its_estimate_is_never_a_point_and_mirrors(both):
    drop, gain = difference(*both), difference(*reversed(both))
    assert -1 <= drop.low <= float(drop.value) <= drop.high <= 1
    assert drop.low < drop.high
    assert (gain.low, gain.high) == pytest.approx((-drop.high, -drop.low))


@pytest.mark.parametrize(("cases", "repeats"), [(3, 3), (10, 1), (10, 5)])
def test_intervals_cover_the_true_drop_about_95_times_in_100(cases, repeats):
    chance = random.Random(7)
    covered = 0
    for _ in range(500):
        rates = [chance.betavariate(4, 1) for _ in range(cases)]
        kept = chance.choice([1, 0.6])
        drawn = [
            [
                PassCount(sum(chance.random() < p * scale for _ in range(repeats)), repeats)
                for p in rates
            ]
            for scale in (1, kept)
        ]
        drop = difference(*drawn)
        covered += drop.low <= (1 - kept) * sum(rates) / cases <= drop.high
    assert covered >= 0.92 * 500


def test_the_wilson_interval_matches_a_published_value():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict"),
    [
        (arm(3, 3, 3, 3, of=3), arm(0, 0, 0, 1, of=3), "degraded"),
        (arm(*[2] * 20, of=2), arm(*[0] * 20, of=2), "watch"),  # Too few repeats.
        (arm(3, 3, 3, of=3), arm(2, 2, 3, of=3), "watch"),  # Could be chance.
        (
            arm(40, 0, 0, of=40),
            arm(0, 1, 1, of=40),
            "degraded",
        ),  # One broke, whatever the rest did.
        (arm(*[100] * 20, of=100), arm(*[99] * 20, of=100), "stable"),  # Real, but tiny.
        (arm(5, 5, 5, of=5), arm(5, 5, 5, of=5), "stable"),
        (arm(1, of=1), arm(1, of=1), "watch"),  # No evidence is not health.
        (arm(0, 0, 1, of=10), arm(0, 0, 0, of=10), "failing"),
        (arm(0, 0, 1, of=5), arm(5, 5, 5, of=5), "improved"),
    ],
)
def test_the_verdict_table(baseline, candidate, verdict):
    assert compare(baseline, candidate, Rule()).verdict == verdict


def test_a_drop_of_exactly_the_threshold_counts():
    comparison = compare(arm(*[70] * 4, of=100), arm(*[50] * 4, of=100), Rule())
    assert comparison.verdict == "degraded"


def test_a_larger_audit_asks_for_more_evidence():
    both = arm(5, 5, 5, of=5), arm(2, 2, 3, of=5)
    assert [compare(*both, Rule(family=n)).verdict for n in (1, 100)] == ["degraded", "watch"]


def test_the_threshold_moves_both_bounds():
    both = arm(*[100] * 4, of=100), arm(*[85] * 4, of=100)
    assert [compare(*both, Rule(t)).verdict for t in (10, 20)] == ["degraded", "stable"]
