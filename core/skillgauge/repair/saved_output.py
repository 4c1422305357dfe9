"""`diagnose --response`: why one saved output is wrong."""

from pathlib import Path

from attrs import evolve

from skillgauge.kernel import Case, InputError, NoAnswerError, Target, Trace
from skillgauge.repair.diagnose_report import DiagnosedAsset, DiagnosedCase, DiagnoseReport
from skillgauge.repair.diagnostics import classify
from skillgauge.repair.skill_text import definition_of
from skillgauge.repair.verifier import Verifier
from skillgauge.study import PlannedArm, Result, Session, Subject, conduct, load_subjects
from skillgauge.study.model_questions import Channel


async def diagnose_saved(
    session: Session,
    paths: list[Path],
    response: str,
    *,
    prompt: str | None,
    verifier: Target | None,
    suite: Path | None,
) -> DiagnoseReport:
    subject, *others = load_subjects(session, paths, suite)
    if others:
        raise InputError(f"--response needs one skill, but {len(others) + 1} were found. Name it.")
    cases = [c for c in subject.positives if prompt is None or c.prompt.strip() == prompt.strip()]
    if len(cases) != 1 and not (prompt and verifier):
        raise InputError(
            "Say which task this output is for: --case ID for a case that has checks, or "
            "--prompt TEXT with a --verifier that writes them."
        )
    case = cases[0] if len(cases) == 1 else Case(id="your prompt", prompt=str(prompt))
    assets, fields = await conduct(session, [_Saved(session, subject, case, response, verifier)])
    return DiagnoseReport(assets=assets, is_saved=True, **fields)


class _Saved:
    def __init__(
        self, session: Session, subject: Subject, case: Case, output: str, verifier: Target | None
    ) -> None:
        self._session, self._subject, self._case = session, subject, case
        self._trace, self._definition = Trace(output=output, model=""), definition_of(subject)
        channel = verifier and Channel(session, verifier, subject.name, "verifier", [case])
        self._verifier = Verifier(channel) if channel else None

    async def plan(self) -> list[PlannedArm]:
        return [self._verifier.plan(self._definition, 1, 2)] if self._verifier else []

    async def measure(self) -> DiagnosedAsset:
        subject, case, verifier = self._subject, self._case, self._verifier
        asset = DiagnosedAsset(
            name=subject.name, path=str(subject.path), fingerprint=subject.snapshot.fingerprint
        )
        if verifier and case not in subject.positives:
            try:
                checks = await verifier.write_checks(self._definition, case.prompt)
            except NoAnswerError as error:
                return evolve(asset, note=f"no checks were written: {error}")
            case = evolve(case, assertions=tuple(checks))
        grade = await self._session.grading(subject.name).grade(case, self._trace)
        for each in grade.ungraded:
            self._session.warn(f"{each.dimension} is ungraded: {each.reason}.")
        if not grade.failures:
            note = "it passes its checks" if grade.passed else "no check that could be graded fails"
            return evolve(asset, trials=int(bool(grade.passed)), note=note)
        result = Result.of(grade, self._trace)
        found = classify(subject.name, self._definition, case, result, self._trace, offered=False)
        try:
            found = await verifier.explain(self._definition, found) if verifier else found
        except NoAnswerError as error:
            self._session.warn(f"{subject.name}: it is not explained: {error}")
        return evolve(
            asset,
            trials=1,
            failed=1,
            categories={check.category: 1 for check in found.failed_checks if check.category},
            cases=(DiagnosedCase(id=case.id, trials=1, failed=1, diagnostic=found),),
        )
