"""`fit`: whether an asset suits this machine and this user."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from attrs import evolve

from skillgauge.advice.environment import Environment, Readiness
from skillgauge.advice.fit_report import AssetFit, FitReport
from skillgauge.advice.measured import last_trigger_rates, trigger_rates
from skillgauge.advice.style import PROFILE, StyleMatch, Styling, read_taste
from skillgauge.history.reading import catch_up
from skillgauge.inventory.assets import Asset, read_asset
from skillgauge.inventory.hosts import manifest_names
from skillgauge.inventory.search import search
from skillgauge.inventory.survey import Survey, survey_hosts
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.trials import Target
from skillgauge.replay.engine import Replay
from skillgauge.stats.verdicts import Rule
from skillgauge.studies.conduct import Study, conduct
from skillgauge.studies.subjects import Subject, load_subjects
from skillgauge.studies.triggers import Triggering
from skillgauge.studies.triggers_report import TriggerAsset


async def fit(
    replay: Replay, paths: Sequence[Path], *, host: str | None, model: Target | None
) -> FitReport:
    if replay.judges and model is None:
        raise InputError("--judge needs --model: without that, `fit` calls no model.")
    surveys, environment = surroundings(replay, host, model)
    assets = list(_at(replay, paths) if paths else _installed(replay, surveys))
    fits = [
        AssetFit(
            name=asset.name,
            kind=asset.manifest.kind,
            host=on,
            path=str(asset.location.folder),
            fingerprint=asset.fingerprint,
            environment=environment.reconcile(asset, on),
            triggers=last_trigger_rates(replay.context.store, asset.name, asset.fingerprint),
        )
        for asset, on in assets
    ]
    skills = [asset for asset, _ in assets if asset.manifest.kind == "skill"]
    studies = _studies(replay, skills, model, surveys, named=bool(paths)) if model else []
    results, fields = await conduct(replay, [study for _, study in studies])
    for (subject, _), result in zip(studies, results, strict=False):
        for index, each in enumerate(fits):
            if (each.name, each.fingerprint) != (subject.name, subject.snapshot.fingerprint):
                continue
            if isinstance(result, StyleMatch):
                fits[index] = evolve(each, style=result)
            else:
                fits[index] = evolve(each, triggers=trigger_rates(result, str(model)))
    return FitReport(
        model=str(model) if model else None, assets=tuple(sorted(fits, key=_rank)), **fields
    )


def surroundings(
    replay: Replay, host: str | None, model: Target | None
) -> tuple[list[Survey], Environment]:
    """A target that runs in a host names that host too."""
    context = replay.context
    if host is None and model and model.runner in context.kernel.host_adapters:
        host = model.runner
    surveys = survey_hosts(context, host)
    return surveys, Environment(context, surveys, replay.connection(model).info if model else None)


def can_choose(replay: Replay, model: Target) -> bool:
    return "offered" in replay.connection(model).runner.modes


def _at(replay: Replay, paths: Sequence[Path]) -> Iterator[tuple[Asset, None]]:
    kernel, seen = replay.context.kernel, set()
    for path in paths:
        if not (locations := list(search(path, manifest_names(kernel)))):
            raise InputError(f"There is no skill or plugin under {path.absolute()}.")
        for location in locations:
            if (folder := os.path.realpath(location.folder)) not in seen:
                seen.add(folder)
                yield read_asset(location, kernel.manifest_readers), None


def _installed(replay: Replay, surveys: Sequence[Survey]) -> Iterator[tuple[Asset, str]]:
    for survey in surveys:
        for problem in survey.problems:
            if problem.severity == "error":
                replay.warn(f"{survey.host.name}: {problem}.")
        for found in (found for found in survey.found if found.asset.enabled):
            if found.reading.manifest is None:
                replay.warn(f"{found.asset.name} cannot be read: see `skillgauge scan`.")
                continue
            asset = read_asset(found.location, replay.context.kernel.manifest_readers)
            # What one host forgives, another rejects.
            manifest = evolve(asset.manifest, problems=found.asset.problems)
            yield evolve(asset, manifest=manifest, file_problems=()), survey.host.name


def _studies(
    replay: Replay,
    skills: Sequence[Asset],
    model: Target,
    surveys: Sequence[Survey],
    *,
    named: bool,
) -> list[tuple[Subject, Study[TriggerAsset | StyleMatch]]]:
    folders = [skill.location.folder for skill in skills] if named else []
    targets = [model] if can_choose(replay, model) else []
    loaded = (
        load_subjects(replay, folders, None, targets=targets, choice_only=True) if skills else []
    )
    wanted = {replay.context.store.fingerprints.filed_as(skill.fingerprint) for skill in skills}
    subjects = [subject for subject in loaded if subject.snapshot.fingerprint in wanted]
    studies: list[tuple[Subject, Study[TriggerAsset | StyleMatch]]] = []
    if can_choose(replay, model):
        studies += [(s, Triggering(replay, s, model, (), None, Rule())) for s in subjects]
    else:
        replay.warn(f"{model} cannot be offered a skill, so triggering is not measured.")
    if replay.judges:
        replay.warnings += catch_up(replay.context).warnings
        folders = [root for survey in surveys for root in survey.host.roots]
        if taste := read_taste(replay.context, folders):
            studies += [(s, Styling(replay, s.snapshot, taste)) for s in subjects]
        else:
            replay.warn(f"There is no adopted answer and no {PROFILE}, so style is not judged.")
    return studies


def _rank(fit: AssetFit) -> tuple[int, float, float, str]:
    """The best first. What was not measured comes after what was."""
    f1 = fit.triggers.f1 if fit.triggers else None
    style = fit.style.score if fit.style else None
    return (
        get_args(Readiness).index(fit.environment.verdict),
        1 if f1 is None else -f1,
        1 if style is None else -style,
        fit.name,
    )
