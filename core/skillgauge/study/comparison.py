"""Where a comparison of lanes stands, and what forbids a verdict."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from attrs import frozen

from skillgauge.kernel.reports import count
from skillgauge.replay.lane import Lane
from skillgauge.replay.results import Result, Results, tally
from skillgauge.stats import verdicts
from skillgauge.stats.rates import Estimate, PassCount
from skillgauge.stats.rule import drop_between
from skillgauge.stats.verdicts import Decision, Outcomes, Rule
from skillgauge.study.summaries import commonest, lost_trials

_ERRORS_BEFORE_GIVING_UP = 3


@frozen(kw_only=True)
class CaseCounts:
    """Counts over all of one case's trials, follow-ups included."""

    id: str
    baseline_passed: int
    baseline_trials: int
    candidate_passed: int
    candidate_trials: int

    def row(self) -> tuple[str, str, str]:
        before = f"{self.baseline_passed}/{self.baseline_trials}"
        return self.id, before, f"{self.candidate_passed}/{self.candidate_trials}"


@frozen(slots=False)
class Comparison:
    trials: tuple[Results, ...]
    """The trials that count as evidence, in the order of the pair's lanes."""
    rule: Rule
    cases: tuple[str, ...] = ()
    """The ids of the compared cases. A decision refers to cases by their index in this."""
    decision: Decision | None = None
    inconclusive_reason: str | None = None
    """Why the comparison is inconclusive whatever the counts say, if it is."""
    erring: tuple[str, ...] = ()
    """The cases that end in an error on one arm only."""

    @cached_property
    def results(self) -> tuple[Results, ...]:
        """The trials that rates are made of. Follow-ups of failures would bias them."""
        if self.rule.design == "fixed":
            return self.trials
        return tuple(whole_rounds(arm, self.cases) for arm in self.trials)

    @property
    def baseline(self) -> Results:
        return self.results[0]

    @property
    def candidate(self) -> Results:
        return self.results[-1]

    @cached_property
    def drop(self) -> Estimate:
        old, new = (outcomes(arm, self.cases) for arm in (self.trials[0], self.trials[-1]))
        return drop_between(old, new, self.rule.design)

    @property
    def broken(self) -> list[str]:
        return [self.cases[place] for place in self.decision.broken] if self.decision else []

    @property
    def suspects(self) -> list[str]:
        return [self.cases[place] for place in self.decision.suspects] if self.decision else []

    def counts(self, cases: Iterable[str]) -> tuple[CaseCounts, ...]:
        tallies = {
            case: (tally(self.trials[0][case]), tally(self.trials[-1][case])) for case in cases
        }
        return tuple(
            CaseCounts(
                id=case,
                baseline_passed=old.passed,
                baseline_trials=old.trials,
                candidate_passed=new.passed,
                candidate_trials=new.trials,
            )
            for case, (old, new) in tallies.items()
        )


def outcomes(arm: Results, cases: Sequence[str]) -> Outcomes:
    return [[r.passed for r in arm[case] if r.passed is not None] for case in cases]


def whole_rounds(arm: Results, cases: Collection[str]) -> Results:
    depths = (tally(arm[case]).trials for case in cases or arm)
    rounds = min(filter(None, depths), default=1)

    def first(results: Sequence[Result]) -> Sequence[Result]:
        graded = [place for place, result in enumerate(results) if result.passed is not None]
        return results[: graded[rounds]] if len(graded) > rounds else results

    return {case: first(results) for case, results in arm.items()}


def paired_tallies(*arms: Results) -> dict[str, tuple[PassCount, ...]]:
    """The cases that have a graded trial on every arm."""
    tallies = {case: tuple(tally(arm.get(case, ())) for arm in arms) for case in arms[0]}
    return {case: each for case, each in tallies.items() if all(t.trials for t in each)}


def is_given_up(lane: Lane, case: str) -> bool:
    """Whether more trials of this case would give no grade either."""
    results = lane.results[case]
    if results and (last := results[-1].ungraded) and not last.crashed:
        return True
    attempts = lane.attempts(case)
    if attempts < _ERRORS_BEFORE_GIVING_UP:
        return False
    return attempts - 2 * tally(results).trials >= _ERRORS_BEFORE_GIVING_UP


def inconclusive_reason(lane: Lane, results: Results) -> str | None:
    """Why the lane's results on these cases cannot be trusted, if they cannot."""
    if lane.stopped:
        return lane.stopped
    if not (lost := lost_trials(lane, results)):
        return None
    graded = sum(tally(trials).trials for trials in results.values())
    if not verdicts.too_many_errors(len(lost), graded):
        return None
    share = f"{len(lost)} of {count(len(lost) + graded, 'trial')}"
    return f"{share} on {lane.arm.target} gave no grade: {commonest(lost)}"


def errors_persist(lane: Lane, results: Results) -> bool:
    """Whether errors are clearly too frequent for more rounds to help.

    A few early errors in a small suite are a large share, which later rounds may dilute.
    """
    if (lost := len(lost_trials(lane, results))) < _ERRORS_BEFORE_GIVING_UP:
        return False
    graded = sum(tally(trials).trials for trials in results.values())
    return verdicts.clearly_too_many_errors(lost, graded)
