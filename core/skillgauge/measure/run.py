"""`run`: each skill's suite on one model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from skillgauge.findings.records import Finding
from skillgauge.findings.report import finding_blocks
from skillgauge.kernel import Block, Heading, Item, Mode, Outcome, Rate, Table, Target, Tone, count
from skillgauge.store.conclusions import RunRecord, recast
from skillgauge.study import (
    Lane,
    PlannedArm,
    Recording,
    Session,
    StudyReport,
    Subject,
    conduct,
    load_skills_or_suites,
    summarise_lane,
    tally,
)
from skillgauge.study.cells import rate_with_count, ungraded_note
from skillgauge.study.comparison import inconclusive_reason
from skillgauge.study.examination import Examination
from skillgauge.study.harness_gaps import excuse_in, excused
from skillgauge.study.modes import mode_for
from skillgauge.study.summaries import Failure, first_failure, lane_warnings
from skillgauge.study.workbench import as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.measure.commands import RunRequest


@frozen(kw_only=True)
class RunCase:
    id: str
    should_trigger: bool
    passed: int
    failed: int
    errors: int
    failure: Failure | None


@frozen(kw_only=True)
class RunAsset:
    """`passed`, `failed` and `errors` count trials, negative cases' too."""

    name: str
    path: str
    fingerprint: str
    served: str | None = None
    passed: int = 0
    failed: int = 0
    errors: int = 0
    score: float | None = None
    inconclusive: bool = False
    note: str | None = None
    cases: tuple[RunCase, ...] = ()
    skipped_negatives: int = 0
    ungraded_cases: int = 0
    ungraded_criteria: int = 0
    findings: tuple[Finding, ...] = ()
    """The open findings on this model. A run can refute one, but proves none."""
    closed_findings: tuple[Finding, ...] = ()
    """The findings that this run refuted."""


@frozen(kw_only=True)
class RunReport(StudyReport):
    command = "run"
    model: str
    assets: tuple[RunAsset, ...] = ()

    @property
    def outcome(self) -> Outcome:
        if any(asset.failed for asset in self.assets):
            return "finding"
        graded = any(asset.passed for asset in self.assets)
        measured = graded and not any(asset.inconclusive for asset in self.assets)
        return "ok" if measured or self.has_plan else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        passed, failed, errors = (
            sum(getattr(asset, name) for asset in self.assets)
            for name in ("passed", "failed", "errors")
        )
        yield Heading(f"{passed} passed, {failed} failed, {count(errors, 'error')} on {self.model}")
        for asset in self.assets:
            yield from finding_blocks(asset.name, asset.findings, asset.closed_findings)
        yield Table(
            ("skill", "passed", "score", "errors", "note"),
            [
                (
                    asset.name,
                    _passed(asset),
                    "-" if asset.score is None else f"{asset.score:.2f}",
                    str(asset.errors),
                    ("inconclusive: " if asset.inconclusive else "") + (asset.note or ""),
                )
                for asset in self.assets
            ],
        )
        for asset in self.assets:
            if failing := [case for case in asset.cases if case.failure]:
                yield Heading(f"{asset.name}: {count(len(failing), 'case')} failed")
                rows = [(case.id, f"{case.passed}/{case.passed + case.failed}") for case in failing]
                yield Table(("case", "passed"), rows)
                for place, failure in enumerate(filter(None, (c.failure for c in failing))):
                    yield from failure.blocks(in_full_only=place > 0)
        yield from ungraded_note(
            sum(asset.ungraded_cases for asset in self.assets),
            sum(asset.ungraded_criteria for asset in self.assets),
        )
        yield from self.spend()

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            for case in asset.cases:
                name, message = f"{asset.name}/{case.id}", rate_with_count(case.passed, case.failed)
                if case.failure:
                    yield Item(name, "finding", f"passed {message}", str(case.failure))
                else:
                    yield Item(name, "ok") if case.passed else Item(name, "skipped", "not graded")
            if asset.note:
                yield Item(
                    asset.name, "unmeasured" if asset.inconclusive else "skipped", asset.note
                )


def _passed(asset: RunAsset) -> str | Rate:
    text, graded = rate_with_count(asset.passed, asset.failed), asset.passed + asset.failed
    tone: Tone = "bad" if asset.failed else "warning" if asset.note else "good"
    return Rate(text, tone, value=asset.passed / graded) if graded else text


async def run(session: Session, request: "RunRequest", model: Target) -> RunReport:
    paths, suite = as_paths(request.paths), as_path(request.cases)
    mode = session.mode(model)
    subjects = load_skills_or_suites(session, paths, suite, as_path(request.dossier_root), [model])
    runs = [Run(session, subject, model, mode) for subject in subjects]
    if skipped := sum(each.skipped_negatives for each in runs):
        session.warn(
            f"{count(skipped, 'negative case')} skipped: the {model.runner} runner has no offered "
            "mode, so it cannot show whether a skill triggers."
        )
    assets, fields = await conduct(session, runs)
    return RunReport(model=str(model), assets=assets, **fields)


class Run:
    def __init__(self, session: Session, subject: Subject, model: Target, mode: Mode) -> None:
        self._session = session
        self._subject = subject
        self._examination = Examination(session, subject, "run", model)
        self._repeats = session.options.repeats or 1
        mode = mode_for(session, subject, [model], mode)
        can_offer = "offered" in session.connection(model).modes
        cases = subject.gradable if can_offer else subject.positives
        self._lane = session.lane(subject.arm(model, mode), cases) if cases else None
        self.skipped_negatives = len(subject.gradable) - len(cases)

    async def plan(self) -> list[PlannedArm]:
        if self._lane is None:
            return []
        return await self._session.plan(self._lane, self._repeats, self._repeats)

    async def measure(self) -> RunAsset:
        subject, lane = self._subject, self._lane
        asset = RunAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            skipped_negatives=self.skipped_negatives,
            ungraded_cases=subject.ungraded_cases,
            ungraded_criteria=subject.ungraded_criteria,
        )
        if lane is None:
            return evolve(
                asset, note=subject.why_no_cases, inconclusive=subject.instructions is None
            )
        recording = Recording(self._session, "run", subject)
        await self._session.fill([lane], self._repeats)
        asset = _conclude(self._session, asset, lane, self._repeats)
        recording.finish(recast(asset, RunRecord), lane, {"candidate": lane.latest(self._repeats)})
        examination = self._examination
        was_open = {each.id for each in examination.standing().findings}
        [results] = excused([lane.latest(self._repeats)], lane.arm.doubt)
        examination.measured(lane, results, doubt=asset.note)
        examination.file()
        standing = examination.standing()
        closed = tuple(each for each in standing.closed if each.id in was_open)
        return evolve(asset, findings=standing.findings, closed_findings=closed)


def _conclude(session: Session, asset: RunAsset, lane: Lane, repeats: int) -> RunAsset:
    [results] = excused([lane.latest(repeats)], lane.arm.doubt)
    # A run gives each case's verdict, so it also shows a failure that no rate could count.
    results = {
        case: [r._replace(passed=False) if r.fails_anyway and r.graded else r for r in own]
        for case, own in results.items()
    }
    summary = summarise_lane(lane, results)
    cases = []
    unmeasured = []
    for case in lane.cases:
        passed, graded = tally(results[case.id])
        crashed = any(result.ungraded and result.ungraded.crashed for result in results[case.id])
        if not graded and (crashed or lane.errors[case.id]):
            unmeasured.append(case.id)
        elif not graded and results[case.id]:
            asset = evolve(asset, ungraded_cases=asset.ungraded_cases + 1)
        cases.append(
            RunCase(
                id=case.id,
                should_trigger=case.should_trigger,
                passed=passed,
                failed=graded - passed,
                errors=len(lane.errors[case.id]),
                failure=first_failure(session.context.store, case, results[case.id]),
            )
        )
    note = inconclusive_reason(lane, results)
    if note is None:
        session.warnings += lane_warnings(lane, results)
        note = f"no result for {', '.join(unmeasured)}" if unmeasured else None
        note = note or excuse_in(results)
    return evolve(
        asset,
        served=summary.served,
        passed=summary.passed,
        failed=summary.failed,
        errors=summary.errors,
        score=summary.score,
        inconclusive=note is not None,
        note=note,
        cases=tuple(cases),
    )
