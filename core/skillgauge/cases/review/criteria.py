"""A judge's verdicts, for a person to agree or disagree with."""

from collections.abc import Iterator
from typing import NamedTuple

from skillgauge.findings.proofs import read
from skillgauge.findings.trials import graded_case, values
from skillgauge.kernel import Case, InputError
from skillgauge.stats.checks import looks_broken
from skillgauge.stats.rates import PassCount
from skillgauge.store.conclusions import AUDITS
from skillgauge.store.fact_records import Side
from skillgauge.study import Stored, StudyRecord
from skillgauge.study.graded_trials import GradedStudy, graded

STAKES = ("It could change the verdict.", "Its case is broken or suspect.", "The judges split.", "")


class JudgedCriterion(NamedTuple):
    stake: int
    """An index into `STAKES`."""
    skill: str
    case: Case
    trial: int
    criterion: str
    met: bool
    reason: str
    by_person: bool


def last_judged(stored: Stored, name: str) -> StudyRecord | None:
    """The skill's last audit that had a judge, or else any study that had one."""
    judged = [study for study in stored.studies(name) if study.how.judges and study.how.trials]
    judged = [study for study in judged if study.kind != "triggers"]
    return min(judged, key=lambda study: study.kind not in AUDITS, default=None)


async def judged_criteria(stored: Stored, name: str) -> list[JudgedCriterion]:
    """The judged criteria of the skill's last judged study, the most important first."""
    if (study := last_judged(stored, name)) is None:
        return []
    found = _criteria(stored, name, await graded(stored, name, study))
    return sorted(found, key=lambda each: (each.stake, each.met))


class _Stakes:
    """What one grade decides in the comparison that the study made."""

    def __init__(self, stored: Stored, name: str, study: StudyRecord) -> None:
        store, used = stored.context.store, study.trial_ids
        self._grades = store.rulings.all()
        seen = (o for each in reversed(store.facts.named([name])) for o in each.fact.observations)
        self._comparison = next((o for o in seen if o.baseline and used & _ids(o.candidate)), None)
        self._reading = self._comparison and read(self._comparison, self._grades)

    def looks_worse(self, case: str, criterion: str) -> bool:
        sides = (self._comparison.baseline, self._comparison.candidate) if self._comparison else ()
        arms = [side.cases[case] for side in sides if side and case in side.cases]
        results = [values(graded_case(arm, self._grades), criterion) for arm in arms]
        if len(results) < 2 or not all(results):
            return False
        return looks_broken(*(PassCount(round(sum(each)), len(each)) for each in results))

    def could_change(self, case: str, trial: int, criterion: str, met: bool) -> bool:
        """Whether the other grade would give another verdict."""
        if not (self._comparison and self._reading) or (
            met and not self.looks_worse(case, criterion)
        ):
            return False
        flipped = {trial: self._grades.get(trial, {}) | {criterion: not met}}
        other = read(self._comparison, self._grades | flipped)
        return other is not None and other.verdict != self._reading.verdict


def _ids(side: Side) -> set[int]:
    return {trial.id for case in side.cases.values() for trial in case.trials}


def _criteria(stored: Stored, name: str, now: GradedStudy) -> Iterator[JudgedCriterion]:
    stakes = _Stakes(stored, name, now.study)
    trials = (
        (now.cases[case], trial, grade)
        for arm in now.grades.values()
        for case, own in arm.items()
        for trial, grade in own.items()
    )
    for case, trial, grade in trials:
        people = stored.context.store.rulings.of_trial(trial)
        for score in (each for each in grade.scores if each.votes or each.dimension in people):
            tips = stakes.could_change(case.id, trial, score.dimension, score.passed)
            is_doubted = stakes.looks_worse(case.id, score.dimension)
            at_stake = (tips, is_doubted, len(set(score.votes)) > 1, True)
            yield JudgedCriterion(
                stake=at_stake.index(True),
                skill=name,
                case=case,
                trial=trial,
                criterion=score.dimension,
                met=score.passed,
                reason=score.detail,
                by_person=score.dimension in people,
            )


async def rule_on(
    stored: Stored, name: str, case: Case, trial: int, criterion: str, met: bool | None
) -> None:
    """Stores a person's grade. None takes it back."""
    study = last_judged(stored, name)
    if study is None or criterion not in case.rubric:
        raise InputError(
            f"No judge has graded that criterion of {name}. Run the skill with --judge first."
        )
    grade = await stored.grading(name, study).grade(case, stored.trace(trial), trial)
    votes = next((each.votes for each in grade.scores if each.dimension == criterion), ())
    judges = study.how.judges or ()
    # With a vote missing, it is not known whose the others are.
    by_judge = dict(zip(judges, votes, strict=True)) if len(votes) == len(judges) else {}
    stored.context.store.rulings.set(trial, criterion, met, by_judge)
