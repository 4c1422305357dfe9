"""`regress`: the stored matrix of fingerprint and model, with no new calls."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve, frozen

from skillgauge.discovery.survey import survey_hosts
from skillgauge.discovery.upgrade import refile_results
from skillgauge.kernel import Case, InputError, Target
from skillgauge.replay.arms import case_inputs
from skillgauge.replay.options import Context
from skillgauge.replay.results import grade_trial
from skillgauge.replay.reuse import by_case, since_restart
from skillgauge.store import Store
from skillgauge.store.trials import TrialHeader
from skillgauge.study import Results, Rule, StudyRecord, Verdict
from skillgauge.study.cells import TONES
from skillgauge.study.excuses import excused
from skillgauge.study.locating import find_assets, without_answers
from skillgauge.study.query import stored_grading
from skillgauge.study.subjects import suite_of
from skillgauge.suites.loading import require_sound
from skillgauge_features.measure.audit.report import AuditedAsset
from skillgauge_features.measure.audit.study import require_threshold
from skillgauge_features.measure.baselines.stored import RecordedVerdicts
from skillgauge_features.measure.regress.matrix import (
    RECORDED,
    ArmCounts,
    Cell,
    Matrix,
    Place,
    is_imported,
    judge,
    recorded_matrix,
)
from skillgauge_features.measure.regress.report import RegressAsset, RegressReport
from skillgauge_features.measure.standing import (
    ACCEPTANCE,
    AUDITS,
    of_one_skill,
    same_cases,
    standing_audits,
    standing_on,
)


class _AssetVersion(NamedTuple):
    name: str
    fingerprint: str
    suite: Sequence[Case] = ()
    path: str | None = None


async def regress(
    context: Context, paths: Sequence[Path], *, baseline: Target | None, threshold: float | None
) -> RegressReport:
    if threshold is not None:
        require_threshold(threshold)
    store = context.store
    chosen = _as_stored(store, baseline) if baseline else None
    versions = list(_versions_at(context, paths) if paths else _stored_versions(context))
    assets = [await _regress(context, each, chosen, threshold, len(versions)) for each in versions]
    return RegressReport(assets=tuple(assets))


async def _regress(
    context: Context,
    version: _AssetVersion,
    baseline: str | None,
    threshold: float | None,
    family: int,
) -> RegressAsset:
    store, (name, fingerprint, suite, path) = context.store, version
    every = store.studies.of_asset(name)
    studies = of_one_skill(every, path, fingerprint) if path else every
    graded = [study for study in studies if study.kind in (*AUDITS, "run")] or studies
    suite = suite or (store.studies.suite(graded[0].suite) if graded else ())
    # The last audit's baseline, judges and rule, so that the two commands agree.
    audit = next((s for s in studies if s.kind == "audit" and s.is_finished), None)
    last_baseline = audit.conclusion(AuditedAsset).baseline.model if audit else None
    rule = usual = Rule(threshold or Rule().threshold_pp, family)
    if audit and (then := audit.how.rule):
        rule = Rule(threshold or then.threshold_pp, then.family)
    judges = next((s.how.judges for s in graded if s.how.judges is not None), ())
    others = {study.fingerprint for study in every} - {study.fingerprint for study in studies}
    matrix = await _matrix(context, name, suite, judges, studies, others - {fingerprint})

    # A model that was only ever an earlier baseline says nothing against the skill.
    left_behind = {each.asset.baseline.model for each in standing_audits(studies, fingerprint)}
    left_behind -= {last_baseline, *(study.how.model for study in graded[:1])}

    def as_audited(cell: Cell) -> Cell:
        """An audit also weighed errors, hosts and earlier findings, which trials do not show."""
        standing = standing_audits(studies, cell.fingerprint)
        if (audit := standing_on(standing, cell.target)) is None:
            is_past = baseline is None and cell.target in left_behind
            return evolve(cell, verdict=None) if is_past or _was_accepted(studies, cell) else cell
        found = audit.asset
        is_asked = baseline in (None, found.baseline.model) and threshold is None
        if not (is_asked and same_cases(store.studies.suite(audit.study.suite), suite)):
            return cell
        return evolve(
            cell,
            verdict=found.verdict,
            broken_cases=tuple(case.id for case in found.broken_cases),
            drop_pp=found.drop_pp,
            interval_pp=found.interval_pp,
        )

    recorded = recorded_matrix(RecordedVerdicts(store.database).of_asset(name))
    is_recorded = baseline is not None and baseline.startswith(f"{RECORDED}:")
    cells = (
        *map(as_audited, judge(matrix, baseline or last_baseline, rule)),
        *judge(recorded, baseline if is_recorded else None, usual),
    )
    verdict = _current_verdict(cells, fingerprint)
    return RegressAsset(name=name, fingerprint=fingerprint, verdict=verdict, cells=cells)


def _was_accepted(studies: Sequence[StudyRecord], cell: Cell) -> bool:
    acceptances = (study for study in studies if study.kind == ACCEPTANCE)
    return any((s.fingerprint, s.how.model) == (cell.fingerprint, cell.target) for s in acceptances)


def _as_stored(store: Store, baseline: Target) -> str:
    if baseline.runner == RECORDED:
        rows = (
            row
            for name in RecordedVerdicts(store.database).assets()
            for row in RecordedVerdicts(store.database).of_asset(name)
        )
        served = next((row.model for row in rows if row.model == baseline.model), None)
    else:
        served = store.trials.last_served(baseline)
    if served is None:
        raise InputError(f"No trial of {baseline} is stored. Leave out --baseline to see which.")
    return f"{baseline.runner}:{served}"


def _versions_at(context: Context, paths: Sequence[Path]) -> Iterator[_AssetVersion]:
    for asset in find_assets(context, paths):
        cases = suite_of(context, asset)
        require_sound(context.kernel, cases)
        refile_results(asset, context.store)
        yield _AssetVersion(
            asset.name, without_answers(asset, cases).fingerprint, cases, str(asset.location.folder)
        )


def _stored_versions(context: Context) -> Iterator[_AssetVersion]:
    """Every asset that has results, in its installed versions if it is installed."""
    store = context.store
    installed: dict[str, dict[str, str]] = {}
    for found in (found for survey in survey_hosts(context, None) for found in survey.found):
        if found.asset.loaded and found.asset.fingerprint:
            filed = store.fingerprints.filed_as(found.asset.fingerprint)
            installed.setdefault(found.filed_as, {}).setdefault(filed, str(found.location.folder))
    for name in sorted({*store.studies.assets(), *RecordedVerdicts(store.database).assets()}):
        dated = [(study.started_at, study.fingerprint) for study in store.studies.of_asset(name)]
        dated += [
            (row.recorded_at, row.fingerprint)
            for row in RecordedVerdicts(store.database).of_asset(name)
        ]
        last = max(dated)[1]
        # Imported rows match no copy, and are all there is to show until the first replay.
        copies = {} if is_imported(last) else installed.get(name, {})
        measured = {fingerprint for _, fingerprint in dated}
        shown = [copy for copy in copies if copy in measured]
        yield from (
            _AssetVersion(name, each, (), copies.get(each))
            for each in shown or [*copies][:1] or [last]
        )


async def _matrix(
    context: Context,
    asset: str,
    suite: Sequence[Case],
    judges: Sequence[str],
    studies: Sequence[StudyRecord],
    left_out: set[str],
) -> Matrix:
    """Every stored arm, graded again by one suite: rates from different checks never meet."""
    grading = stored_grading(context, asset, judges=judges)
    positives = [case for case in suite if case.should_trigger and grading.can_grade(case)]
    inputs = case_inputs(positives)
    trials = context.store.trials
    audits = (study for study in studies if study.kind in AUDITS and study.is_finished)
    doubt = next((study.how.doubt for study in audits), None)
    adaptive = {
        trial
        for study in studies
        if study.how.rule and study.how.rule.design != "fixed"
        for arm in study.how.trials.values()
        for case in arm.values()
        for trial in case
    }

    async def graded(headings: Mapping[str, Sequence[TrialHeader]]) -> Results:
        return {
            case.id: [
                await grade_trial(grading, case, trial)
                for trial in trials.read(headings.get(inputs[case.id], ()))
            ]
            for case in positives
        }

    matrix: dict[Place, ArmCounts] = {}
    first_arms: dict[tuple[str, str], Results] = {}
    left_out = left_out | _revisions_only_tried(context, asset) | {""}
    for key, served in trials.arms(asset):
        setup = json.loads(key.setup)
        if key.fingerprint in left_out or setup.get("stop_on_trigger"):
            continue
        stored = by_case(trials.headings(key, served, trials.latest_id()))
        current = {case: since_restart(each) for case, each in stored.items()}
        pinned = {case: [t for t in each if t.pinned] for case, each in stored.items()}
        place = Place(key.fingerprint, f"{key.runner}:{served}", _label(setup))
        arms = [await graded(current)]
        if pinned != current and any(pinned.values()):
            arms.append(await graded(pinned))
        # As in an audit, the first model decides whether a case needs turns.
        first = first_arms.setdefault((place.fingerprint, place.setup), arms[-1])
        is_equipped = "sandbox" in setup or "tools" in setup
        _, own, *before = excused([first, *arms], None if is_equipped else doubt)
        if counts := _counts(own, adaptive):
            baseline = _counts(before[0], adaptive) if before else None
            is_later = not any(trial.pinned for each in current.values() for trial in each)
            # Of several endpoints for one model, the one that was added last is shown.
            matrix[place] = counts._replace(
                pinned=baseline, has_restarted=bool(baseline) and is_later
            )
    return matrix


def _counts(results: Results, adaptive: Collection[int]) -> ArmCounts | None:
    kept = {case: [r for r in each if r.passed is not None] for case, each in results.items()}
    if not (every := [result for each in kept.values() for result in each]):
        return None
    return ArmCounts(
        {case: [bool(result.passed) for result in each] for case, each in kept.items() if each},
        min(result.ended_at for result in every),
        "adaptive" if any(result.trial in adaptive for result in every) else "fixed",
    )


def _label(setup: Mapping[str, Any]) -> str:
    parts = [setup["mode"], *setup.get("tools", ())]
    if "sandbox" in setup:
        parts.append(f"sandbox {setup['sandbox']}".removesuffix(" default"))
    if "rivals" in setup:
        parts.append(f"rivals {setup['rivals'][:6]}")
    return ", ".join(parts)


@frozen
class _Revision:
    fingerprint: str


@frozen
class _EvolveLog:
    log: tuple[_Revision, ...]


def _revisions_only_tried(context: Context, asset: str) -> set[str]:
    """`evolve` and `slim` replay versions that the user never had."""
    studies = context.store.studies.of_asset(asset)
    searches = (s for s in studies if s.kind.endswith(("evolve", "slim")) and s.is_finished)
    tried = {step.fingerprint for study in searches for step in study.conclusion(_EvolveLog).log}
    return tried - {study.fingerprint for study in studies}


def _current_verdict(cells: Sequence[Cell], fingerprint: str) -> Verdict:
    own = {cell.verdict for cell in cells if cell.fingerprint == fingerprint}
    if not own and any(not is_imported(cell.fingerprint) for cell in cells):
        return "drift"
    # A cell that has nothing to be compared with takes nothing from one that has.
    decided = own - {"drift", "unverified", None} or own
    return next((verdict for verdict in TONES if verdict in decided), "unverified")
