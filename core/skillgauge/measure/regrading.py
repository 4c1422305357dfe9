"""A stored audit, read again with people's grades. No model is called."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgauge.kernel import Case
from skillgauge.study import Stored, StudyRecord, TraceGrade, Verdict, decide

BASELINE, CANDIDATE = "baseline", "candidate"


class GradedStudy(NamedTuple):
    study: StudyRecord
    cases: Mapping[str, Case]
    grades: Mapping[str, Mapping[str, Mapping[int, TraceGrade]]]
    """Grades by arm, case and trial."""

    def has(self, case: str) -> bool:
        return any(case in own for own in self.grades.values())

    def outcomes(self, arm: str, flipped: int | None = None) -> dict[str, list[bool]]:
        return {
            case: [bool(g.passed) != (trial == flipped) for trial, g in own.items() if g.complete]
            for case, own in self.grades.get(arm, {}).items()
        }

    def decision(self, flipped: int | None = None) -> tuple[Verdict, list[str], list[str]] | None:
        """The verdict, the broken cases and the suspects. None if it is no audit."""
        old, new = self.outcomes(BASELINE, flipped), self.outcomes(CANDIDATE, flipped)
        cases = _compared(old, new)
        if not (cases and (rule := self.study.how.rule)):
            return None
        found = decide([old[c] for c in cases], [new[c] for c in cases], rule)
        verdict: Verdict = (
            "watch" if found.wanted and found.verdict != "degraded" else found.verdict
        )
        return verdict, [cases[at] for at in found.broken], [cases[at] for at in found.suspects]


def _compared(old: Mapping[str, list[bool]], new: Mapping[str, list[bool]]) -> list[str]:
    return [case for case in new if new[case] and old.get(case)]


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
