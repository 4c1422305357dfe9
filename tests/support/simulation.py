"""Taking simulated trials for as long as the rule asks, with no store and no model."""

from skillgauge.stats.graded import Graded, weighted_share
from skillgauge.stats.rule import decide


def trial(results, **sizes):
    """A trial whose checks are named `check 0` and so on. A result of None is ungraded."""
    checks = {f"check {n}": passed for n, passed in enumerate(results) if passed is not None}
    weights = dict.fromkeys(checks, 1)
    passed = None if None in results else all(results)
    return Graded(passed, checks, weights, weighted_share(checks, weights), **sizes)


def follow(take, cases, rule, mirror=None, depth=1, stored=None):
    """The final decision, and each arm's trials. `take(side, case)` runs one, with 0 for the old.

    With a `mirror` rule it also tests whether the old arm is the worse, as `ablate` does.
    `stored` holds the old arm's earlier trials.
    """
    arms = (
        stored or [[take(0, case) for _ in range(depth)] for case in range(cases)],
        [[take(1, case)] for case in range(cases)],
    )
    while True:
        wanted = (decision := decide(*arms, rule)).wanted
        if not wanted and mirror and (backwards := decide(*arms[::-1], mirror).wanted):
            wanted = backwards[::-1]
        if not wanted:
            return decision, *arms
        for side, arm in enumerate(arms):
            for case, trials in enumerate(arm):
                trials += [take(side, case) for _ in range(wanted[side][case] - len(trials))]


def calls(*arms):
    return sum(len(trials) for arm in arms for trials in arm)
