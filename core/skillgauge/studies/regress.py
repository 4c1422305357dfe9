"""`regress`: the stored matrix of fingerprint and model, with no new calls."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from attrs import evolve

from skillgauge.inventory.survey import survey_hosts
from skillgauge.inventory.upgrade import refile_results
from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.trials import Target
from skillgauge.replay.arms import case_inputs
from skillgauge.replay.engine import Replay
from skillgauge.replay.options import Context, ReplayOptions
from skillgauge.replay.results import Result, grade_trial, tally
from skillgauge.stats.verdicts import Rule, Verdict
from skillgauge.store import Store
from skillgauge.studies.audit import require_threshold
from skillgauge.studies.excuses import excused
from skillgauge.studies.locating import find_assets, without_answers
from skillgauge.studies.matrix import (
    RECORDED,
    Cell,
    Counts,
    Matrix,
    Place,
    is_imported,
    judge,
    recorded_matrix,
)
from skillgauge.studies.regress_report import RegressAsset, RegressReport
from skillgauge.studies.subjects import suite_of
from skillgauge.studies.summaries import TONES
from skillgauge.suites.loading import require_sound

__all__ = ["RegressReport", "regress"]


class _Version(NamedTuple):
    name: str
    fingerprint: str
    suite: Sequence[Case] = ()


async def regress(
    context: Context, paths: Sequence[Path], *, baseline: Target | None, threshold: float | None
) -> RegressReport:
    if threshold is not None:
        require_threshold(threshold)
    store = context.store
    chosen = _as_stored(store, baseline) if baseline else None
    versions = list(_versions_at(context, paths) if paths else _stored_versions(context))
    namesakes = Counter(version.name for version in versions)
    assets = []
    for name, fingerprint, suite in versions:
        studies = store.studies.of_asset(name)
        if namesakes[name] > 1:
            # Each has its own suite and its own last audit.
            studies.sort(key=lambda study: study.fingerprint != fingerprint)
        graded = [study for study in studies if study.kind in ("audit", "run")] or studies
        suite = suite or (store.studies.suite(graded[0].suite) if graded else ())
        # The last audit's baseline, judges and rule, so that the two commands agree.
        audits = [study.result for study in studies if study.kind == "audit" and study.result]
        audit = audits[0] if audits else {}
        usual = Rule(family=len(versions))
        rule, recorded_rule = (
            evolve(each, threshold_pp=threshold or each.threshold_pp)
            for each in (Rule(**audit["rule"]) if audit else usual, usual)
        )
        judges = next((s.result["judges"] for s in graded if s.result and "judges" in s.result), ())
        matrix = await _matrix(context, name, suite, judges, audit.get("doubt"))
        measured = judge(matrix, chosen or _served(audit.get("baseline")), rule)
        recorded = recorded_matrix(store.recorded.of_asset(name))
        own_baseline = chosen if baseline and baseline.runner == RECORDED else None
        cells = (
            *(_heeding_errors(cell, audits) for cell in measured),
            *judge(recorded, own_baseline, recorded_rule),
        )
        verdict = _current_verdict(cells, fingerprint)
        assets.append(
            RegressAsset(name=name, fingerprint=fingerprint, verdict=verdict, cells=cells)
        )
    return RegressReport(assets=tuple(assets))


def _as_stored(store: Store, baseline: Target) -> str:
    if baseline.runner == RECORDED:
        rows = (row for name in store.recorded.assets() for row in store.recorded.of_asset(name))
        served = next((row.model for row in rows if row.model == baseline.model), None)
    else:
        served = store.trials.last_served(baseline)
    if served is None:
        raise InputError(f"No trial of {baseline} is stored. Leave out --baseline to see which.")
    return f"{baseline.runner}:{served}"


def _versions_at(context: Context, paths: Sequence[Path]) -> Iterator[_Version]:
    for asset in find_assets(context, paths):
        cases = suite_of(context, asset)
        require_sound(context.kernel, cases)
        refile_results(asset, context.store)
        yield _Version(asset.name, without_answers(asset, cases).fingerprint, cases)


def _stored_versions(context: Context) -> Iterator[_Version]:
    """Every asset that has results, in its installed versions if it is installed."""
    store = context.store
    installed: dict[str, list[str]] = {}
    for found in (found for survey in survey_hosts(context, None) for found in survey.found):
        if found.asset.loaded and found.asset.fingerprint:
            installed.setdefault(found.filed_as, []).append(
                store.fingerprints.filed_as(found.asset.fingerprint)
            )
    for name in sorted({*store.studies.assets(), *store.recorded.assets()}):
        dated = [(study.started_at, study.fingerprint) for study in store.studies.of_asset(name)]
        dated += [(row.recorded_at, row.fingerprint) for row in store.recorded.of_asset(name)]
        last = max(dated)[1]
        # Imported rows match no copy, and are all there is to show until the first replay.
        copies = [] if is_imported(last) else installed.get(name, [])
        measured = {fingerprint for _, fingerprint in dated}
        shown = [copy for copy in dict.fromkeys(copies) if copy in measured]
        yield from (_Version(name, each) for each in shown or copies[:1] or [last])


def _served(arm: Mapping[str, Any] | None) -> str | None:
    if not arm or not arm["served"]:
        return None
    return f"{Target.parse(arm['target']).runner}:{arm['served']}"


def _heeding_errors(cell: Cell, audits: Sequence[Mapping[str, Any]]) -> Cell:
    """The trials that survived an outage or a stop prove no more here than they did there.

    Nor do they undo what another audit of the same cell did conclude.
    """
    verdicts = {
        audit["verdict"]
        for audit in audits
        if (cell.fingerprint, cell.target) == (audit["fingerprint"], _served(audit["candidate"]))
    }
    if verdicts != {"inconclusive"} or cell.drop_pp is None:
        return cell
    return evolve(cell, verdict="inconclusive", drop_pp=None, interval_pp=None)


async def _matrix(
    context: Context, asset: str, suite: Sequence[Case], judges: Sequence[str], doubt: str | None
) -> Matrix:
    """Every stored arm, graded again by one suite: rates from different checks never meet."""
    # A replay that is never driven has only the verdicts that its judges gave before.
    grading = Replay(context, ReplayOptions(judges=judges)).grading(asset)
    positives = [case for case in suite if case.should_trigger and grading.can_grade(case)]
    inputs = case_inputs(positives)
    cases = {inputs[case.id]: case for case in positives}
    trials = context.store.trials
    matrix: dict[Place, Counts] = {}
    first_arms: dict[tuple[str, str], dict[str, list[Result]]] = {}
    drafts = _revisions_only_tried(context, asset)
    for key, served in trials.arms(asset):
        setup = json.loads(key.setup)
        if not key.fingerprint or key.fingerprint in drafts or setup.get("stop_on_trigger"):
            continue
        results: dict[str, list[Result]] = {}
        for trial in trials.of_arm(key, served, trials.latest_id()):
            if case := cases.get(trial.input):
                result = await grade_trial(grading, case, trial)
                if result.passed is not None:
                    results.setdefault(case.id, []).append(result)
        # As in an audit, the first model decides whether a case needs turns.
        is_equipped = "sandbox" in setup or "tools" in setup
        first = first_arms.setdefault((key.fingerprint, key.setup), results)
        results = {
            case: list(found)
            for case, found in excused([first, results], None if is_equipped else doubt)[1].items()
            if tally(found).trials
        }
        if results:
            # Whole rounds, as an audit counts them.
            rounds = median_low(map(len, results.values()))
            label = ", ".join([setup["mode"], *setup.get("tools", ())])
            label += ", sandbox" if "sandbox" in setup else ""
            label += f" {setup['sandbox']}" if setup.get("sandbox", "default") != "default" else ""
            label += f", rivals {setup['rivals'][:6]}" if "rivals" in setup else ""
            matrix[Place(key.fingerprint, f"{key.runner}:{served}", label)] = Counts(
                {case: tally(found[:rounds]) for case, found in results.items()},
                min(found[0].ended_at for found in results.values()),
            )
    return matrix


def _revisions_only_tried(context: Context, asset: str) -> set[str]:
    """`evolve` replays dozens of versions that the user never had."""
    studies = context.store.studies.of_asset(asset)
    logs = (study.result["log"] for study in studies if study.kind == "evolve" and study.result)
    tried = {step["fingerprint"] for log in logs for step in log}
    return tried - {study.fingerprint for study in studies}


def _current_verdict(cells: Sequence[Cell], fingerprint: str) -> Verdict:
    own = {cell.verdict for cell in cells if cell.fingerprint == fingerprint}
    if not own and any(not is_imported(cell.fingerprint) for cell in cells):
        return "drift"
    # A cell that has nothing to be compared with takes nothing from one that has.
    decided = own - {"drift", "unverified", None} or own
    return next((verdict for verdict in TONES if verdict in decided), "unverified")
