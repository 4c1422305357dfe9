"""Stored results as the rule reads them, with people's grades in place of the judges'."""

from collections.abc import Mapping, Sequence

from skillgauge.findings.present import Grades
from skillgauge.kernel.cases import instruction_id
from skillgauge.kernel.trials import TRIGGER
from skillgauge.stats.graded import WHOLE_CASE, Graded, weighted_share
from skillgauge.store.fact_records import PASSED, UNGRADED, Aspect, CaseTrials, Side, TrialFact

Trials = Sequence[Graded]
SIZES: tuple[Aspect, ...] = ("tokens", "length")


def graded_side(side: Side, grades: Grades) -> dict[str, Trials]:
    return {name: graded_case(case, grades) for name, case in side.cases.items()}


def graded_case(case: CaseTrials, grades: Grades) -> Trials:
    every = (graded(case, trial, grades.get(trial.id, {})) for trial in case.trials)
    return [trial for trial in every if trial.checks or trial.fails_all]


def graded(case: CaseTrials, trial: TrialFact, people: Mapping[str, bool]) -> Graded:
    results = zip(case.checks, trial.results, strict=True)
    judged = {check: result == PASSED for check, result in results if result != UNGRADED}
    ruled = {check: people[check] for check in case.checks if check in people}
    checks = {} if trial.fails_all else judged | ruled
    return Graded(
        passed=trial.passed if checks in (judged, {}) else passes(case, checks),
        checks=checks,
        weights=(weights := dict(zip(case.checks, case.weights, strict=True))),
        share=weighted_share(checks, weights) if checks else 0.0,
        fails_all=trial.fails_all,
        is_near_miss=not case.is_positive,
        tokens=trial.tokens,
        length=trial.length,
        is_task=case.is_task,
    )


def passes(case: CaseTrials, checks: Mapping[str, bool]) -> bool | None:
    """Whether a trial with these results passes its case. None if a check is ungraded."""
    # An instruction has no result in a trial to which it did not apply.
    if any(each not in checks and not instruction_id(each) for each in case.checks):
        return None
    share = weighted_share(checks, dict(zip(case.checks, case.weights, strict=True)))
    return all(checks.values()) or (
        case.pass_mark is not None and round(share, 9) >= case.pass_mark
    )


def values(trials: Trials, check: str, aspect: Aspect = "") -> list[float]:
    """Each trial's size, if the aspect is one, or else 1 or 0 for the check, where it is known."""
    if check != TRIGGER:
        trials = [trial for trial in trials if not trial.is_unchosen]
    if aspect in SIZES:
        found = [getattr(trial, aspect) for trial in trials]
    else:
        found = [_result(trial, check) for trial in trials]
    return [float(each) for each in found if each is not None]


def _result(trial: Graded, check: str) -> bool | None:
    if check == WHOLE_CASE and trial.passed is None:
        return all(trial.checks.values())  # As the rule does: by the checks that are graded.
    return trial.result(check)


def passed_and_failed(side: Side, grades: Grades) -> tuple[int, int]:
    """The counts of its pass rate. They leave out follow-up trials."""
    if not any(trial.id in grades for case in side.cases.values() for trial in case.trials):
        return side.passed, side.failed
    cases = [trials for trials in graded_side(side, grades).values() if trials]
    rounds = max(1, (side.passed + side.failed) // len(cases))
    results = [trial.passed for trials in cases for trial in trials[:rounds]]
    return results.count(True), results.count(False)


def share_of(side: Side, grades: Grades) -> float | None:
    """The weighted share of checks that pass, with every case counting the same."""
    every = graded_side(side, grades).values()
    cases = [chosen for own in every if (chosen := [t for t in own if not t.is_unchosen])]
    if any(every) and not cases:
        return None
    if cases:
        return sum(sum(t.share for t in own) / len(own) for own in cases) / len(cases)
    return side.passed / (side.passed + side.failed) if side.passed or side.failed else None
