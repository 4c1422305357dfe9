import random

import pytest

from skillgauge.measure.ablation.lift import margin_of_means


def test_the_interval_of_extra_cost_covers_the_truth_whatever_the_cases_cost():
    chance = random.Random(0)
    covered = 0
    for _ in range(1000):
        first, second = (
            [[chance.gauss(base + extra, 5) for _ in range(3)] for base in (10, 500, 9000)]
            for extra in (20, 0)
        )
        observed = (sum(map(sum, first)) - sum(map(sum, second))) / 9
        covered += abs(observed - 20) <= margin_of_means(first, second)
    assert covered == pytest.approx(950, abs=20)


def test_single_trials_give_no_interval():
    assert margin_of_means([[1.0]] * 20, [[2.0]] * 20) is None
