"""Simulated skills: each is its cases' chances of passing, before and after a change."""

from bisect import bisect
from functools import cache, partial
from itertools import accumulate
from math import sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple


def scaled(cases, chance, changed):
    """Flaky cases, which all get worse by the same factor: 30 points on average."""
    old = [chance.betavariate(4, 1) for _ in range(cases)]
    kept = max(0, 1 - 0.3 / fmean(old)) if changed else 1
    return old, [rate * kept for rate in old]


def regression_suite(chance, changed, swaps=False):
    """Cases that nearly always pass. One or two die, or three die while three are fixed."""
    dying = 0 if not changed else 3 if swaps else chance.randint(1, 2)
    fixed = dying * swaps
    reliable = [place < dying + fixed or chance.random() < 0.85 for place in range(10)]
    rates = [chance.uniform(*((0.97, 1) if each else (0.5, 0.9))) for each in reliable]
    old = [0.02 if dying <= place < dying + fixed else rate for place, rate in enumerate(rates)]
    return old, [0.02] * dying + rates[dying:]


def all_or_nothing(chance, changed):
    """Rates from Beta(0.25, 0.25), as on a real benchmark. The new model is weaker and differs."""
    old = [chance.gauss(0, 1) for _ in range(10)]
    new = [0.9 * z + sqrt(0.19) * chance.gauss(0, 1) - 0.9 for z in old] if changed else old
    return [[_u_shaped(NormalDist().cdf(z)) for z in arm] for arm in (old, new)]


def coins(chance, changed):
    return [0.5] * 10, [0.5] * 10


CHECKED_SKILLS, LOSING_SKILLS = 40, 10


def several_checks(chance, changed):
    """18 cases of 2 to 8 checks, each wrong one time in twenty. 2% of the checks always fail.

    Gives each check's chance before and after, and the places of the case and check that is lost.
    """
    old = [
        [0 if chance.random() < 0.02 else 0.95 for _ in range(chance.randint(2, 8))]
        for _ in range(18)
    ]
    if not changed:
        return old, old, None
    working = [(case, n) for case, rates in enumerate(old) for n, rate in enumerate(rates) if rate]
    case, check = chance.choice(working)
    new = [list(rates) for rates in old]
    new[case][check] = 0.05
    return old, new, (case, check)


def _u_shaped(share):
    """The quantile of Beta(0.25, 0.25). With x = t ** 4 its density has no pole on [0, 1/2]."""
    if share > 0.5:
        return 1 - _u_shaped(1 - share)
    totals = _half_distribution()
    return 0.5 * (bisect(totals, 2 * share * totals[-1]) / len(totals)) ** 4


@cache
def _half_distribution(steps=20_000):
    return list(accumulate((1 - 0.5 * ((n + 0.5) / steps) ** 4) ** -0.75 for n in range(steps)))


class World(NamedTuple):
    draw: object
    skills: int
    changed: int
    least_found: float | None = None
    most_calls: int | None = None
    most_calls_stored: int | None = None
    least_named: float | None = None


WORLDS = {
    "suite": World(regression_suite, 100, 10, 0.94, 3150, 2100, 0.9),
    "swap": World(partial(regression_suite, swaps=True), 100, 10, 0.98, 3050, 2000, 0.9),
    "real": World(all_or_nothing, 100, 10, 0.95, 4400, 3200, 0.9),
    "beta10": World(partial(scaled, 10), 100, 10, 0.89, 5300, 4100),
    "beta3": World(partial(scaled, 3), 100, 10, 0.84, 4400, 3600),
    "lone-suite": World(regression_suite, 1, 1, 0.94, 55, 45),
    "lone-beta": World(partial(scaled, 10), 1, 1, 0.89, 100, 80),
    "lone-coins": World(coins, 1, 0),
    "coins": World(coins, 10, 0),
}
