"""`regress`: the stored matrix of fingerprint and model, with no new calls."""

import json
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from skillgauge.discovery.installed import survey_hosts
from skillgauge.discovery.snapshots import adopt_old_results
from skillgauge.findings.latest_verdict import (
    of_one_skill,
    same_cases,
    standing_audits,
    standing_on,
)
from skillgauge.kernel import Case, InputError, Target
from skillgauge.measure.audit.study import require_threshold
from skillgauge.measure.regress.arms import StoredArm, as_counted, graded_matrix
from skillgauge.measure.regress.matrix import (
    RECORDED,
    Cell,
    is_imported,
    judge,
    recorded_matrix,
)
from skillgauge.measure.regress.report import RegressAsset, RegressReport
from skillgauge.replay.options import Context
from skillgauge.store.conclusions import ACCEPTANCE, AUDITS, AuditRecord, SearchRecord
from skillgauge.study import Rule, StudyRecord, Verdict
from skillgauge.study.asset_paths import as_trials_get_it, find_assets
from skillgauge.study.cells import TONES
from skillgauge.study.subjects import suite_of
from skillgauge.suites.loading import require_sound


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
    chosen = _as_stored(context, baseline) if baseline else None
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
    last_baseline = audit.conclusion(AuditRecord).baseline.model if audit else None
    rule = usual = Rule(threshold or Rule().threshold_pp, family)
    if audit and (then := audit.how.rule):
        rule = Rule(threshold or then.threshold_pp, then.family)
    judges = next((s.how.judges for s in graded if s.how.judges is not None), ())
    others = {study.fingerprint for study in every} - {study.fingerprint for study in studies}
    left_out = (others - {fingerprint}) | _revisions_only_tried(every) | {""}
    arms = {
        (key, served): size
        for (key, served), size in store.trials.arms(name).items()
        if key.fingerprint not in left_out and "stop_on_trigger" not in json.loads(key.setup)
    }
    standing = cache(partial(standing_audits, studies))
    is_comparable = cache(lambda digest: same_cases(store.studies.suite(digest), suite))
    counted: dict[StoredArm, Cell] = {}
    if baseline is None and threshold is None:
        past = [
            each
            for version in {key.fingerprint for key, _ in arms}
            for each in standing(version)
            if each is standing_on(standing(version), each.asset.candidate.model)
            and each.study not in graded[:1]
            and each.study.how.judges == judges
            and is_comparable(each.study.suite)
        ]
        counted = as_counted(arms, past, last_baseline)
    matrix = await graded_matrix(context, name, suite, judges, studies, arms, counted)

    # A model that was only ever an earlier baseline says nothing against the skill.
    left_behind = {each.asset.baseline.model for each in standing(fingerprint)}
    left_behind -= {last_baseline, *(study.how.model for study in graded[:1])}

    def as_audited(cell: Cell) -> Cell:
        """The cell with its audit's verdict.

        An audit also weighed errors, hosts and earlier findings, which trials do not show.
        """
        if (audit := standing_on(standing(cell.fingerprint), cell.target)) is None:
            is_past = baseline is None and cell.target in left_behind
            return evolve(cell, verdict=None) if is_past or _was_accepted(studies, cell) else cell
        found = audit.asset
        is_asked = baseline in (None, found.baseline.model) and threshold is None
        if not (is_asked and is_comparable(audit.study.suite)):
            return cell
        return evolve(
            cell,
            verdict=found.verdict,
            broken_cases=tuple(case.id for case in found.broken_cases),
            drop_pp=found.drop_pp,
            interval_pp=found.interval_pp,
        )

    recorded = recorded_matrix(store.recorded.of_asset(name))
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


def _as_stored(context: Context, baseline: Target) -> str:
    store = context.store
    if baseline.runner == RECORDED:
        recorded = store.recorded
        models = {row.model for name in recorded.assets() for row in recorded.of_asset(name)}
        served = baseline.model if baseline.model in models else None
    else:
        served = store.trials.last_served(baseline)
    if served is None:
        raise InputError(f"No trial of {baseline} is stored. Leave out --baseline to see which.")
    return f"{baseline.runner}:{served}"


def _versions_at(context: Context, paths: Sequence[Path]) -> Iterator[_AssetVersion]:
    for asset in find_assets(context, paths):
        cases = suite_of(context, asset)
        require_sound(context.kernel, cases)
        shown = as_trials_get_it(context, asset, cases)
        adopt_old_results(shown, context.store)
        yield _AssetVersion(asset.name, shown.fingerprint, cases, str(asset.location.folder))


def _stored_versions(context: Context) -> Iterator[_AssetVersion]:
    """Every asset that has results, in its installed versions if it is installed."""
    store, recorded = context.store, context.store.recorded
    installed: dict[str, dict[str, str]] = {}
    for found in (found for survey in survey_hosts(context, None) for found in survey.found):
        if found.asset.loaded and found.asset.fingerprint:
            filed = store.fingerprints.filed_as(found.asset.fingerprint)
            installed.setdefault(found.filed_as, {}).setdefault(filed, str(found.location.folder))
    for name in sorted({*store.studies.assets(), *recorded.assets()}):
        dated = store.studies.versions(name)
        dated += [(row.recorded_at, row.fingerprint) for row in recorded.of_asset(name)]
        last = max(dated)[1]
        # Imported rows match no copy, and are all there is to show until the first replay.
        copies = {} if is_imported(last) else installed.get(name, {})
        measured = {fingerprint for _, fingerprint in dated}
        shown = [copy for copy in copies if copy in measured]
        yield from (
            _AssetVersion(name, each, (), copies.get(each))
            for each in shown or [*copies][:1] or [last]
        )


def _revisions_only_tried(studies: Sequence[StudyRecord]) -> set[str]:
    """The versions that `evolve` and `slim` replayed, and that the user never had."""
    searches = (s for s in studies if s.kind.endswith(("evolve", "slim")) and s.is_finished)
    tried = {step.fingerprint for study in searches for step in study.conclusion(SearchRecord).log}
    return tried - {study.fingerprint for study in studies}


def _current_verdict(cells: Sequence[Cell], fingerprint: str) -> Verdict:
    own = {cell.verdict for cell in cells if cell.fingerprint == fingerprint}
    if not own and any(not is_imported(cell.fingerprint) for cell in cells):
        return "drift"
    # A cell that has nothing to be compared with takes nothing from one that has.
    decided = own - {"drift", "unverified", None} or own
    return next((verdict for verdict in TONES if verdict in decided), "unverified")
