"""`diagnose`: why stored trials failed."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import evolve

from skillgauge.findings.present import InUse
from skillgauge.kernel import Case, InputError, NoAnswerError, Target
from skillgauge.repair.diagnose_report import DiagnosedAsset, DiagnosedCase, DiagnoseReport
from skillgauge.repair.diagnostics import CATEGORIES, Diagnostic, classify, is_among
from skillgauge.repair.experiment import design, experiment
from skillgauge.repair.skill_text import definition_of
from skillgauge.repair.verifier import Verifier
from skillgauge.replay.grading import stored_grading
from skillgauge.replay.results import grade_trial
from skillgauge.replay.reuse import by_case, since_restart
from skillgauge.store import Store
from skillgauge.store.inputs import case_inputs
from skillgauge.study import (
    Pair,
    PlannedArm,
    Rule,
    Session,
    StudyRecord,
    Subject,
    conduct,
    load_skills_or_suites,
    with_cases,
)
from skillgauge.study.concurrent_questions import together
from skillgauge.study.model_questions import Channel
from skillgauge.study.standings import Standings


async def diagnose(
    session: Session,
    paths: Sequence[Path],
    *,
    model: Target | None,
    verifier: Target | None,
    judges: Sequence[str],
    suite: Path | None,
    experiments: bool,
    repository: Path | None,
) -> DiagnoseReport:
    if model and session.context.store.trials.last_served(model) is None:
        raise InputError(
            f"No trial of {model} is stored. Take some with `skillgauge run`, or leave out "
            "--model. The model that explains failures is named by --verifier."
        )
    if verifier:
        session.connection(verifier)
    subjects = load_skills_or_suites(session, paths, suite, repository)
    found = [await _read_store(session, subject, model, judges) for subject in subjects]
    rule = Rule(family=sum(bool(asset.cases) for asset in found))
    studies = []
    for subject, asset in zip(subjects, found, strict=True):
        pair = _experiment_for(session, subject, asset, rule) if experiments else None
        explainer = None
        if verifier:
            failing = _failing(subject.suite, asset)
            explainer = Verifier(Channel(session, verifier, subject.name, "verifier", failing))
        studies.append(_Inquiry(session, subject, asset, explainer, pair))
    assets, fields = await conduct(session, studies)
    return DiagnoseReport(assets=assets, **fields)


async def _read_store(
    session: Session, subject: Subject, model: Target | None, judges: Sequence[str]
) -> DiagnosedAsset:
    """Grades the current version's stored trials by today's checks, and classifies the failures."""
    store, name, fingerprint = session.context.store, subject.name, subject.snapshot.fingerprint
    asset = DiagnosedAsset(name=name, path=str(subject.path), fingerprint=fingerprint)
    trials = (arm for arm in store.trials.arms(name) if "mode" in json.loads(arm[0].setup))
    arms = [(key, served) for key, served in trials if bool(key.fingerprint) == bool(fingerprint)]
    current = [(key, served) for key, served in arms if key.fingerprint == fingerprint]
    standings = Standings(store)
    if not model and (standing := standings.of_subject(subject)).findings and standing.target:
        # A later trial of another model, or an edit, must not hide what is broken.
        asset = evolve(asset, target=standing.target, findings=standing.findings)
    elif model:
        in_use = InUse(_served_name(_as_served(model, store.trials.last_served(model))))
        asset = evolve(asset, findings=standings.of_subject(subject, in_use).findings)
    if not current:
        edited = "it was edited after its last trial: `skillgauge check` takes new ones"
        unused = "no trial is stored: `skillgauge check` takes some"
        note = (edited if arms else unused) if subject.suite else subject.why_no_cases
        return evolve(asset, note=note)
    last = _last_study(store, subject)
    if model:
        target = _as_served(model, store.trials.last_served(model))
    elif asset.target:
        target = Target.parse(asset.target)
    elif last:
        target = _as_served(Target.parse(str(last.how.target)), last.how.served)
    else:
        target = Target.parse(f"{current[-1][0].runner}:{current[-1][1]}")

    standing = standings.of_subject(subject, InUse(_served_name(target)))
    findings = standing.findings
    broken = {each.instruction or each.check or "" for each in findings} - {""}
    definition = definition_of(subject)
    graded: Counter[str] = Counter()
    failures: dict[str, list[Diagnostic]] = {}
    for key, served in current:
        if (key.runner, served) != (target.runner, target.model + target.variant):
            continue
        setup = json.loads(key.setup)
        choice_only = bool(setup.get("stop_on_trigger"))
        grading = stored_grading(session.context, name, choice_only, judges or None)
        cases = [
            c for c in subject.suite if grading.can_grade(c) and (choice_only or c.should_trigger)
        ]
        inputs = case_inputs(cases)
        by_input = {inputs[case.id]: case for case in cases}
        stored = store.trials.headings(key, served, store.trials.latest_id())
        for trial in store.trials.read(
            t for each in by_case(stored).values() for t in since_restart(each)
        ):
            if not (case := by_input.get(trial.input)):
                continue
            result = await grade_trial(grading, case, trial)
            graded[case.id] += bool(result.passed or result.failed_checks)
            if result.failed_checks:
                offered = setup["mode"] == "offered"
                diagnostic = classify(
                    name, definition, case, result, trial.trace, offered=offered, first=broken
                )
                failures.setdefault(case.id, []).append(diagnostic)

    if failures and last and last.how.doubt:
        session.warn(f"{name} may have failed for what its trials lacked: {last.how.doubt}.")
    diagnostics = (each for found in failures.values() for each in found)
    every = Counter(
        kind for each in diagnostics for kind in {c.category for c in each.failed_checks}
    )
    diagnosed = [
        DiagnosedCase(
            id=c.id, trials=graded[c.id], failed=len(found), diagnostic=_typical(found, broken)
        )
        for c in subject.suite
        if (found := failures.get(c.id))
    ]
    diagnosed.sort(key=lambda each: not is_among(each.diagnostic.failed_checks[0], broken))
    return evolve(
        asset,
        target=str(target),
        trials=graded.total(),
        failed=sum(map(len, failures.values())),
        note=None if graded.total() else f"no stored trial on {target} can be graded",
        categories={category: every[category] for category in CATEGORIES if every[category]},
        findings=findings,
        model_findings=standing.model_findings,
        cases=tuple(diagnosed),
    )


def _last_study(store: Store, subject: Subject) -> StudyRecord | None:
    """This version's last `run` or comparison."""
    studies, fingerprint = store.studies.of_asset(subject.name), subject.snapshot.fingerprint
    return next((s for s in studies if s.fingerprint == fingerprint and s.how.model), None)


def _as_served(target: Target, served: str | None) -> Target:
    return evolve(target, model=(served or target.model).removesuffix(target.variant))


def _served_name(target: Target) -> str:
    return f"{target.runner}:{target.model}{target.variant}"


def _typical(failures: Sequence[Diagnostic], broken: Collection[str]) -> Diagnostic:
    """The earliest of the failures that fail in the most common way, if possible a finding's."""

    def way(diagnostic: Diagnostic) -> frozenset[str]:
        checks = diagnostic.failed_checks
        return frozenset(each.instruction or each.check.partition(": ")[0] for each in checks)

    failures = [each for each in failures if is_among(each.failed_checks[0], broken)] or failures
    [(commonest, _)] = Counter(map(way, failures)).most_common(1)
    return next(each for each in failures if way(each) == commonest)


def _failing(cases: Sequence[Case], asset: DiagnosedAsset) -> list[Case]:
    ids = {case.id for case in asset.cases}
    return [case for case in cases if case.id in ids]


def _experiment_for(
    session: Session, subject: Subject, asset: DiagnosedAsset, rule: Rule
) -> Pair | None:
    if not subject.snapshot.fingerprint:
        raise InputError(f"--experiment offers a skill, and {subject.name} is none. Leave it out.")
    if not (asset.cases and asset.target):
        return None
    target = Target.parse(asset.target)
    # The stored trials may have had a sandbox or tools that this command does not give.
    subject = with_cases(session, subject, _failing(subject.suite, asset), [target])
    for case in subject.suite:
        if case.blocker:
            session.warn(f"{asset.name}: case {case.id!r} is not replayed: {case.blocker}.")
    if subject.positives:
        return design(session, subject, subject.positives, target, rule)
    session.warn(
        f"{asset.name}: no experiment, since that takes a failing positive case with "
        "assertions, or with prose and --judge."
    )
    return None


class _Inquiry:
    """The part of a diagnosis that calls models."""

    def __init__(
        self,
        session: Session,
        subject: Subject,
        asset: DiagnosedAsset,
        verifier: Verifier | None,
        pair: Pair | None,
    ) -> None:
        self._session = session
        self._definition = definition_of(subject)
        self._asset = asset
        self._verifier = verifier
        self._pair = pair

    async def plan(self) -> list[PlannedArm]:
        arms = await self._pair.plan() if self._pair else []
        if self._verifier and (cases := len(self._asset.cases)):
            arms.append(self._verifier.plan(self._definition, cases, cases))
        return arms

    async def measure(self) -> DiagnosedAsset:
        return evolve(
            self._asset,
            cases=tuple(await together(map(self._explain, self._asset.cases))),
            experiment=await experiment(self._pair) if self._pair else None,
        )

    async def _explain(self, case: DiagnosedCase) -> DiagnosedCase:
        if self._verifier is None:
            return case
        try:
            diagnostic = await self._verifier.explain(self._definition, case.diagnostic)
        except NoAnswerError as error:
            self._session.warn(f"{self._asset.name}: case {case.id!r} is not explained: {error}")
            return case
        return evolve(case, diagnostic=diagnostic)
