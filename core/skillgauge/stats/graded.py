"""Graded trials, and one case's trials on two arms arranged for comparing."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from skillgauge.kernel.trials import TRIGGER

WHOLE_CASE = "the case as a whole"
"""Stands for a trial's own pass or fail, beside the checks that decide it."""


class Graded(NamedTuple):
    """What the rule knows of one trial."""

    passed: bool | None
    """None if a check is ungraded."""
    checks: Mapping[str, bool] = {}
    """Whether each graded check passed, by its text."""
    weights: Mapping[str, float] = {}
    share: float = 0.0
    """The weighted share of the graded checks that passed."""
    fails_all: bool = False
    """Whether there was no answer to check, so that every check of the case fails."""
    is_near_miss: bool = False
    tokens: int | None = None
    length: int | None = None
    """The characters in the answer."""
    cost_usd: float | None = None
    seconds: float | None = None
    is_task: bool = False
    """Whether the skill's instructions are all that its case checks."""

    @property
    def is_unchosen(self) -> bool:
        """Whether it is a task for which the skill was not chosen. It shows nothing else."""
        return self.is_task and self.checks.get(TRIGGER) is False

    def result(self, check: str) -> bool | None:
        if check == WHOLE_CASE:
            return self.passed
        return False if self.fails_all else self.checks.get(check)


Outcomes = Sequence[Sequence[Graded | bool]]
"""One arm: each case's graded trials, oldest first. A bool is a trial that only passed or failed.
"""

_PLAIN = {True: Graded(True, share=1.0), False: Graded(False)}

Series = tuple[Sequence[bool], Sequence[bool]]
"""One check's results on the old arm and on the new."""


class PairedCase(NamedTuple):
    old: Sequence[Graded]
    new: Sequence[Graded]
    checks: Mapping[str, Series]
    """The checks that are graded on both arms, and `WHOLE_CASE` unless it only repeats one."""
    shares: tuple[Sequence[float], Sequence[float]]
    passes: Series


def weighted_share(checks: Mapping[str, bool], weights: Mapping[str, float]) -> float:
    """The plain share if every weight is 0."""
    if total := sum(weights[check] for check in checks):
        return sum(weights[check] for check, passed in checks.items() if passed) / total
    return sum(checks.values()) / len(checks)


def as_graded(trials: Sequence[Graded | bool]) -> list[Graded]:
    return [each if isinstance(each, Graded) else _PLAIN[each] for each in trials]


def paired(old: Sequence[Graded | bool], new: Sequence[Graded | bool]) -> PairedCase:
    before, after = as_graded(old), as_graded(new)
    names = dict.fromkeys(check for trial in (*before, *after) for check in trial.checks)
    every = {check: (_results(before, check), _results(after, check)) for check in names}
    checks: dict[str, Series] = {check: each for check, each in every.items() if all(each)}
    is_partial = any(trial.passed is None for trial in (*before, *after))
    if is_partial or len(checks) < len(every):
        # A check that only one arm can show must not look like a change.
        before, after = (
            [_narrowed(trial, checks, is_partial) for trial in arm] for arm in (before, after)
        )
    passes = [bool(trial.passed) for trial in before], [bool(trial.passed) for trial in after]
    if list(checks.values()) != [passes]:
        checks[WHOLE_CASE] = passes
    shares = [trial.share for trial in before], [trial.share for trial in after]
    return PairedCase(before, after, checks, shares, passes)


def _results(trials: Sequence[Graded], check: str) -> list[bool]:
    return [
        trial.checks.get(check, False)
        for trial in trials
        if check in trial.checks or trial.fails_all
    ]


def _narrowed(trial: Graded, shared: Collection[str], is_partial: bool) -> Graded:
    """The trial as the shared checks see it."""
    kept = {check: passed for check, passed in trial.checks.items() if check in shared}
    kept = kept or dict(trial.checks)
    if not kept:
        return trial
    passed = all(kept.values()) if is_partial else trial.passed
    return trial._replace(passed=passed, share=weighted_share(kept, trial.weights))
