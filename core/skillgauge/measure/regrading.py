"""A stored audit, read again with people's grades. No model is called."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.files.records import to_json_value
from skillgauge.kernel import Case
from skillgauge.store.conclusions import AUDITS, ArmRecord, AuditRecord, CaseRecord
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


async def revise_audits(stored: Stored, name: str, trial: int) -> None:
    """Regrade the audits that used this trial, so `status` and `regress` match the next audit."""
    for study in stored.studies(name):
        if study.kind in AUDITS and trial in study.trial_ids:
            asset = _revised(study.conclusion(AuditRecord), await graded(stored, name, study))
            stored.context.store.studies.finish(study.id, to_json_value(asset), study.how)


def _revised(asset: AuditRecord, now: GradedStudy) -> AuditRecord:
    by_choice = asset.triggering is not None and asset.triggering.verdict == "degraded"
    if asset.verdict == "inconclusive" or by_choice or (decision := now.decision()) is None:
        return asset
    old, new = now.outcomes(BASELINE), now.outcomes(CANDIDATE)
    if len(_compared(old, new)) > asset.cases:
        return asset  # The audit left cases out, as for a gap in the harness. They must not count.

    def counts(case: str) -> CaseRecord:
        return CaseRecord(
            id=case,
            baseline_passed=sum(old[case]),
            baseline_trials=len(old[case]),
            candidate_passed=sum(new[case]),
            candidate_trials=len(new[case]),
        )

    def summary(before: ArmRecord, arm: Mapping[str, list[bool]]) -> ArmRecord:
        is_fixed = now.study.how.rule is not None and now.study.how.rule.design == "fixed"
        rounds = None if is_fixed else min(filter(None, map(len, arm.values())))
        flat = [passed for own in arm.values() for passed in own[:rounds]]
        return evolve(
            before, passed=sum(flat), failed=flat.count(False), rate=sum(flat) / len(flat)
        )

    verdict, broken, _ = decision
    return evolve(
        asset,
        verdict=verdict,
        reason="That is with people's grades. Run the audit again to bring the rest up to date.",
        baseline=summary(asset.baseline, old),
        candidate=summary(asset.candidate, new),
        broken_cases=tuple(map(counts, broken)),
        drop_pp=None,
        interval_pp=None,
    )
