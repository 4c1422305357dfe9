"""A stored study's trials, graded again to be shown. No model is called."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgauge.kernel.cases import Case
from skillgauge.store.studies import StudyRecord
from skillgauge.study.stored import Stored
from skillgauge.suites.trace_grades import TraceGrade


class GradedStudy(NamedTuple):
    study: StudyRecord
    cases: Mapping[str, Case]
    grades: Mapping[str, Mapping[str, Mapping[int, TraceGrade]]]
    """Grades by arm, case and trial."""

    def has(self, case: str) -> bool:
        return any(case in own for own in self.grades.values())


async def graded(
    stored: Stored,
    name: str,
    study: StudyRecord,
    only: Mapping[str, Mapping[str, Sequence[int]]] | None = None,
) -> GradedStudy:
    """Grade a study's trials again, or only those in `only`."""
    cases = {case.id: case for case in stored.cases(study)}
    grading = stored.grading(name, study)
    grades = {
        arm: {
            case: {t: await grading.grade(cases[case], stored.trace(t), t) for t in trials}
            for case, trials in own.items()
            if case in cases
        }
        for arm, own in (only or study.how.trials).items()
    }
    return GradedStudy(study, cases, grades)
