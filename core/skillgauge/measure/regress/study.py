"""`regress`: each skill's standing, and its stored pass rates by version and model."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.lineage import Identity
from skillgauge.findings.present import InUse, shapes_of
from skillgauge.findings.records import WORST_FIRST, Standing
from skillgauge.findings.rows import row_of
from skillgauge.kernel import Case, InputError, Target
from skillgauge.measure.audit.study import require_threshold
from skillgauge.measure.regress.arms import StoredArm, as_counted, graded_matrix
from skillgauge.measure.regress.matrix import RECORDED, Cell, is_imported, judge, recorded_matrix
from skillgauge.measure.regress.report import RegressAsset, RegressReport
from skillgauge.replay.options import Context
from skillgauge.store.conclusions import AUDITS, AuditRecord, SearchRecord
from skillgauge.study import Rule, StudyRecord, Verdict
from skillgauge.study.standings_today import Skill, StandingsToday


async def regress(
    context: Context, paths: Sequence[Path], *, baseline: Target | None, threshold: float | None
) -> RegressReport:
    if threshold is not None:
        require_threshold(threshold)
    chosen = _as_stored(context, baseline) if baseline else None
    today = StandingsToday(context)
    copies = list(_skills_at(today, paths) if paths else _studied_skills(context, today))
    assets = []
    for skill, standing in map(today.worst, copies):
        suite = today.cases(skill.identity) or ()
        cells = await _cells(context, today, skill, suite, chosen, threshold, len(copies))
        if chosen is None and threshold is None:
            cells = [_as_it_stands(today, skill, cell) for cell in cells]
        assets.append(_asset(skill.identity, standing, cells, is_asked=bool(chosen or threshold)))
    return RegressReport(assets=tuple(assets))


def _asset(
    skill: Identity, standing: Standing, cells: Sequence[Cell], *, is_asked: bool
) -> RegressAsset:
    """With `is_asked`, the user has named a comparison. It hides no finding."""
    name, path, version = skill.name, str(skill.path) or None, skill.version
    own = {"name": name, "path": path, "fingerprint": version, "cells": tuple(cells)}
    asset = row_of(RegressAsset, standing, **own)
    if is_asked and not standing.is_finding:
        reason = "its stored trials are compared as you asked"
        return evolve(asset, verdict=_worst_of(cells, version), reason=reason)
    recorded = [cell for cell in cells if cell.recorded and cell.fingerprint == version]
    if recorded and standing.gives_way_to(verdict := _worst_of(recorded, version)):
        return evolve(asset, verdict=verdict, reason="its results were written down")
    return asset


def _as_it_stands(today: StandingsToday, skill: Skill, cell: Cell) -> Cell:
    """The cell with the verdict that its version has on its model."""
    if cell.recorded:
        return cell
    if cell.fingerprint == skill.identity.version:
        standing = today.of(skill._replace(in_use=InUse(cell.target)))
    else:
        standing = today.standings.when_left(skill.identity, cell.fingerprint, cell.target)
    if standing.verdict == "unverified" and cell.verdict in (None, "drift"):
        return cell
    if standing.verdict == "inconclusive":  # The trials that survive an outage give no drop.
        cell = evolve(cell, drop_pp=None, interval_pp=None)
    broken = dict.fromkeys(case for each in standing.findings for case in each.cases)
    return evolve(cell, verdict=standing.verdict, broken_cases=tuple(broken))


async def _cells(
    context: Context,
    today: StandingsToday,
    skill: Skill,
    suite: Sequence[Case],
    baseline: str | None,
    threshold: float | None,
    family: int,
) -> list[Cell]:
    store, name = context.store, skill.identity.name
    lineage = today.standings.lineage(skill.identity)
    every = store.studies.of_asset(name)
    studies = [study for study in every if study.fingerprint not in lineage.foreign_versions]
    graded = [study for study in studies if study.kind in (*AUDITS, "run")] or studies
    last_suite = store.studies.suite(graded[0].suite) if graded else ()
    # The judges' stored answers are about the instructions as they were then.
    told = {case.id: case.instructions for case in last_suite}
    suite = [evolve(case, instructions=told.get(case.id, ())) for case in suite] or last_suite
    # The last audit's baseline, judges and rule, so that the two commands show the same drop.
    audit = next((s for s in studies if s.kind == "audit" and s.is_finished), None)
    last_baseline = audit.conclusion(AuditRecord).baseline.model if audit else None
    rule = usual = Rule(threshold or Rule().threshold_pp, family)
    if audit and (then := audit.how.rule):
        rule = Rule(threshold or then.threshold_pp, then.family, screens=then.screens)
    judges = next((s.how.judges for s in graded if s.how.judges is not None), ())
    left_out = lineage.foreign_versions | _revisions_only_tried(every) | {""}
    arms = {
        (key, served): size
        for (key, served), size in store.trials.arms(name).items()
        if key.fingerprint not in left_out and "stop_on_trigger" not in json.loads(key.setup)
    }
    counted: dict[StoredArm, Cell] = {}
    if baseline is None and threshold is None:
        shapes, ruled_on = shapes_of(suite), store.rulings.all().keys()
        is_as_today = cache(lambda digest: shapes_of(store.studies.suite(digest)) == shapes)
        past = [
            each
            for each in graded[1:]
            if each.kind in AUDITS and each.is_finished and each.how.judges == judges
            if is_as_today(each.suite) and ruled_on.isdisjoint(each.trial_ids)
        ]
        counted = as_counted(arms, past, last_baseline)
    matrix = await graded_matrix(context, name, suite, judges, studies, arms, counted)
    is_recorded = baseline is not None and baseline.startswith(f"{RECORDED}:")
    recorded = recorded_matrix(store.recorded.of_asset(name))
    return [
        *judge(matrix, baseline or last_baseline, rule),
        *judge(recorded, baseline if is_recorded else None, usual),
    ]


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


def _skills_at(today: StandingsToday, paths: Sequence[Path]) -> Iterator[list[Skill]]:
    """Each named skill, on the model of each host that has it."""
    hosts: dict[str, list[InUse]] = {}
    for each in today.installed(is_routine=False):
        hosts.setdefault(os.path.realpath(each.identity.path), []).append(each.in_use)
    for skill in today.at(paths):
        own = hosts.get(os.path.realpath(skill.identity.path), [skill.in_use])
        yield [skill._replace(in_use=each) for each in own]


def _studied_skills(context: Context, today: StandingsToday) -> Iterator[list[Skill]]:
    """The copies of each version that has results, or whose earlier versions have."""
    store, installed = context.store, today.installed(is_routine=False)
    others = [today.read_again(each, {}) for each in today.not_installed(installed)]
    named: dict[str, dict[str, list[Skill]]] = {}
    for skill in (*installed, *others):
        versions = named.setdefault(skill.identity.name, {})
        versions.setdefault(skill.identity.version, []).append(skill)

    def is_known(copies: Sequence[Skill]) -> bool:
        return any(today.standings.lineage(each.identity).is_known for each in copies)

    lineages = (today.standings.lineage(each.identity) for each in (*installed, *others))
    former = {name for each in lineages for name in each.names[1:]}
    for name in sorted({*store.studies.assets(), *store.recorded.assets(), *named}):
        versions = named.get(name, {})
        if known := [*filter(is_known, versions.values())]:
            yield from known
            continue
        dated = [] if name in former else store.studies.versions(name)
        dated += [(row.recorded_at, row.fingerprint) for row in store.recorded.of_asset(name)]
        if dated:
            last = [Skill(Identity(name, "", version := max(dated)[1]))]
            measured = [versions[each] for each in versions.keys() & {each for _, each in dated}]
            # Imported rows match no copy, and are all there is to show until the first replay.
            edited = [] if is_imported(version) else [*versions.values()][:1]
            yield from measured or edited or [last]


def _revisions_only_tried(studies: Sequence[StudyRecord]) -> set[str]:
    """The versions that `evolve` and `slim` replayed, and that the user never had."""
    searches = (s for s in studies if s.kind.endswith(("evolve", "slim")) and s.is_finished)
    tried = {step.fingerprint for study in searches for step in study.conclusion(SearchRecord).log}
    return tried - {study.fingerprint for study in studies}


def _worst_of(cells: Sequence[Cell], fingerprint: str) -> Verdict:
    own = {cell.verdict for cell in cells if cell.fingerprint == fingerprint}
    if not own and any(not is_imported(cell.fingerprint) for cell in cells):
        return "drift"
    # A cell that has nothing to be compared with takes nothing from one that has.
    decided = own - {"drift", "unverified", None} or own
    return next((verdict for verdict in WORST_FIRST if verdict in decided), "unverified")
