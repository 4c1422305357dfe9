"""Where a comparison of lanes stands, and what forbids a verdict."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from attrs import field, frozen

from skillgauge.kernel.reports import count
from skillgauge.replay.lane import Lane
from skillgauge.replay.results import Result, Results, depth, tally
from skillgauge.stats import verdicts
from skillgauge.stats.estimates import check_drop_between, drop_between, fair_rounds
from skillgauge.stats.graded import WHOLE_CASE, Outcomes
from skillgauge.stats.rates import Estimate
from skillgauge.stats.verdicts import CheckEvidence, Decision, Rule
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


@frozen(kw_only=True)
class CheckCounts:
    """Counts over all the results of one check of one case, follow-ups included."""

    case: str
    check: str
    baseline_passed: int
    baseline_trials: int
    candidate_passed: int
    candidate_trials: int
    detail: str = ""
    """What the assertion found or the judge said, in the candidate's latest failure."""
    instruction: str | None = None
    """The place and the words of the instruction, if the check is one."""

    def __str__(self) -> str:
        check = "" if self.check == WHOLE_CASE else f", check {self.check!r}"
        check = f", {self.instruction}" if self.instruction else check
        return (
            f"case {self.case}{check}: passed {self.baseline_passed}/{self.baseline_trials} "
            f"before, {self.candidate_passed}/{self.candidate_trials} now"
        )


@frozen(slots=False)
class Comparison:
    """What the rule found on two arms."""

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
    on_older_host: "Comparison | None" = None
    """The comparison with the baseline's stored trials, if they were then taken again."""
    labels: Mapping[str, str] = field(factory=dict)
    """The place and the words of each instruction, by its check."""

    @cached_property
    def rounds(self) -> tuple[Results, ...]:
        """The trials without the follow-ups of failures, so that each case has as many."""
        if self.rule.design == "fixed":
            return self.trials
        return tuple(whole_rounds(arm, self.cases) for arm in self.trials)

    @cached_property
    def results(self) -> tuple[Results, ...]:
        """The trials that reported rates are made of: those that early stopping does not bias."""
        if self.rule.design == "fixed" or self.decision is None:
            return self.rounds
        first, *between, last = self.rounds
        ends = [outcomes(arm, self.cases) for arm in (first, last)]
        old, new = fair_rounds(ends, self.rule, self.decision)
        return first_rounds(first, old), *between, first_rounds(last, new)

    @property
    def baseline(self) -> Results:
        return self.results[0]

    @property
    def candidate(self) -> Results:
        return self.results[-1]

    @cached_property
    def drop(self) -> Estimate:
        """The drop in the share of trials that pass."""
        old, new = (outcomes(arm, self.cases) for arm in (self.baseline, self.candidate))
        return drop_between(old, new, self.rule.design)

    @cached_property
    def check_drop(self) -> Estimate:
        """The drop in the weighted share of checks that pass."""
        old, new = (outcomes(arm, self.cases) for arm in (self.baseline, self.candidate))
        return check_drop_between(old, new, self.rule.design)

    @cached_property
    def lead(self) -> float:
        """Which arm did better over all whole rounds: above 0 for the baseline."""
        old, new = (outcomes(self.trials[end], self.cases) for end in (0, -1))
        checks, cases = (f(old, new, self.rule.design) for f in (check_drop_between, drop_between))
        return float(checks.value or cases.value)

    @property
    def broken_checks(self) -> tuple[CheckCounts, ...]:
        return self._check_counts(self.decision.broken_checks if self.decision else ())

    @property
    def suspect_checks(self) -> tuple[CheckCounts, ...]:
        return self._check_counts(self.decision.suspect_checks if self.decision else ())

    @property
    def fails_now(self) -> tuple[CheckCounts, ...]:
        return self._check_counts(self.decision.fails_now if self.decision else ())

    def _check_counts(self, found: Iterable[CheckEvidence]) -> tuple[CheckCounts, ...]:
        return tuple(
            CheckCounts(
                case=self.cases[each.case],
                check=each.check,
                baseline_passed=each.old.passed,
                baseline_trials=each.old.trials,
                candidate_passed=each.new.passed,
                candidate_trials=each.new.trials,
                detail=_latest_failure(self.trials[-1][self.cases[each.case]], each.check),
                instruction=self.labels.get(each.check),
            )
            for each in found
        )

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


def _latest_failure(results: Sequence[Result], check: str) -> str:
    failures = (r for r in reversed(results) if r.graded and r.graded.result(check) is False)
    return next((result.detail(check) for result in failures), "")


def outcomes(arm: Results, cases: Sequence[str]) -> Outcomes:
    return [[result.graded for result in arm[case] if result.graded] for case in cases]


def whole_rounds(arm: Results, cases: Collection[str]) -> Results:
    depths = (depth(arm[case]) for case in cases or arm)
    return first_rounds(arm, min(filter(None, depths), default=1))


def first_rounds(arm: Results, rounds: int) -> Results:
    def first(results: Sequence[Result]) -> Sequence[Result]:
        graded = [place for place, result in enumerate(results) if result.graded]
        return results[: graded[rounds]] if len(graded) > rounds else results

    return {case: first(results) for case, results in arm.items()}


def is_given_up(lane: Lane, case: str) -> bool:
    """Whether more trials of this case would give no grade either."""
    results = lane.results[case]
    if results and results[-1].is_ungradable:
        return True
    attempts = lane.attempts(case)
    if attempts < _ERRORS_BEFORE_GIVING_UP:
        return False
    return attempts - 2 * depth(results) >= _ERRORS_BEFORE_GIVING_UP


def inconclusive_reason(lane: Lane, results: Results, *, has_proof: bool = False) -> str | None:
    """Why the lane's results on these cases cannot be trusted, if they cannot.

    The proof that a check broke needs no further trial, and no grade for the other checks.
    """
    if lane.stopped and (lane.connection.wrong_family or not has_proof):
        return lane.stopped
    graded = sum(depth(each) if has_proof else tally(each).trials for each in results.values())
    if has_proof:
        results = {case: [r for r in each if not r.graded] for case, each in results.items()}
    if not (lost := lost_trials(lane, results)):
        return None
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
