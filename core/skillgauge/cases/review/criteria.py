"""A judge's verdicts, for a person to agree or disagree with."""

from collections.abc import Iterator
from typing import NamedTuple

from skillgauge.kernel import Case, InputError
from skillgauge.measure.regrading import GradedStudy, graded
from skillgauge.store.conclusions import AUDITS
from skillgauge.study import Stored, StudyRecord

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


def _criteria(stored: Stored, name: str, now: GradedStudy) -> Iterator[JudgedCriterion]:
    decision = now.decision()
    doubted = (*decision[1], *decision[2]) if decision else ()
    trials = (
        (now.cases[case], trial, grade)
        for arm in now.grades.values()
        for case, own in arm.items()
        for trial, grade in own.items()
    )
    for case, trial, grade in trials:
        people = stored.context.store.rulings.of_trial(trial)
        for score in (each for each in grade.scores if each.votes or each.dimension in people):
            decides_trial = all(each is score for each in grade.failures)
            tips = (
                decision and decides_trial and (now.decision(trial) or decision)[0] != decision[0]
            )
            stakes = (tips, decides_trial and case.id in doubted, len(set(score.votes)) > 1, True)
            yield JudgedCriterion(
                stake=[*map(bool, stakes)].index(True),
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
