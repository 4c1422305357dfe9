"""A case's verdict by another tool's rules: its weights, its thresholds, and all of its checks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.kernel.cases import Case, Scoring
from skillgauge.kernel.trials import Score, Ungraded

Results = Sequence[Score | Ungraded]


class Total(NamedTuple):
    """What a case's `Scoring` makes of one trial."""

    passed: bool | None
    """None if that depends on a check that has no score."""
    checks: frozenset[str]
    """The checks that it covers. They fail the trial only if it does."""
    shortfall: Score | None
    """The threshold that the trial misses."""


def checks_not_run(case: Case, results: Results) -> Iterator[Ungraded]:
    """The checks that could fail the case, and have no result. With any, it cannot pass."""
    if case.should_trigger or case.needs_every_check:
        for check, _, reason in (each.partition(": ") for each in case.unrunnable):
            yield Ungraded(check, reason)
    if case.needs_every_check:
        ran = {result.dimension for result in results}
        judged = (*case.rubric, *(each.check for each in case.pairwise if each.against))
        yield from (Ungraded(each, "it needs --judge") for each in judged if each not in ran)


def total_of(case: Case, results: Results) -> Total | None:
    if (scoring := case.scoring) is None or not scoring.parts:
        return None
    scores = {each.dimension: each for each in results if isinstance(each, Score)}
    checks = frozenset(_checks(scoring))
    could_pass, score = _at_best(scoring, scores)
    if could_pass:
        return Total(True if checks <= scores.keys() else None, checks, None)
    shortfall = None
    if scoring.threshold is not None:
        shortfall = Score("the score", 0, 0, f"{score:.2f}, and it needs {scoring.threshold:g}")
    elif all(scores[each].passed for each in checks & scores.keys()):
        shortfall = Score("the score", 0, 0, "a set of checks is under its threshold")
    return Total(False, checks, shortfall)


def without(scoring: Scoring | None, checks: Collection[str]) -> Scoring | None:
    """The scoring of a case from which these checks are taken out."""
    if scoring is None or scoring.check in checks:
        return None
    parts = tuple(filter(None, (without(part, checks) for part in scoring.parts)))
    return evolve(scoring, parts=parts) if parts or not scoring.parts else None


def _checks(scoring: Scoring) -> list[str]:
    return [scoring.check] if scoring.check else [c for p in scoring.parts for c in _checks(p)]


def _at_best(scoring: Scoring, scores: Mapping[str, Score]) -> tuple[bool, float]:
    """Whether it passes and what it scores, if every check that has no score were to pass."""
    if scoring.check:
        if (own := scores.get(scoring.check)) is None:
            return True, 1.0
        return own.passed, own.value if own.points is None else own.points
    # Added one by one, and not rounded: at the threshold, the last digit decides there too.
    all_pass, total, weight = True, 0.0, 0.0
    for part in scoring.parts:
        passed, score = _at_best(part, scores)
        all_pass &= passed
        total, weight = total + score * part.weight, weight + part.weight
    mean = total / weight if weight else 0.0
    return all_pass if scoring.threshold is None else mean >= scoring.threshold, mean
