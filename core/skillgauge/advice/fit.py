"""`fit`: whether an asset suits this machine and this user."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from attrs import evolve

from skillgauge.advice.earlier_results import last_trigger_rates, trigger_rates
from skillgauge.advice.environment import Environment, Readiness, Reconciled
from skillgauge.advice.fit_report import AssetFit, FitReport
from skillgauge.advice.style import PROFILE, StyleMatch, Styling, read_taste
from skillgauge.discovery.assets import Asset, read_asset
from skillgauge.discovery.hosts import manifest_names
from skillgauge.discovery.installed import Survey, survey_hosts
from skillgauge.discovery.search import search
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import InputError, Target
from skillgauge.measure.triggers.report import TriggerAsset
from skillgauge.measure.triggers.study import Triggering
from skillgauge.study import Rule, Session, Study, Subject, conduct, load_subjects


async def fit(
    session: Session,
    paths: Sequence[Path],
    *,
    host: str | None,
    model: Target | None,
    waivers: Mapping[str, bool],
    verbose: bool,
) -> FitReport:
    if session.judges and model is None:
        raise InputError("--judge needs --model: without that, `fit` calls no model.")
    surveys, environment = surroundings(session, host, model)
    assets = list(_at(session, paths) if paths else _installed(session, surveys))
    for name, is_waived in waivers.items():
        having = [a for a, on in assets if _has_need(environment.reconcile(a, on), name)]
        if not having:
            raise InputError(f"Nothing needs {name!r}. Give a need's name, as `fit` shows it.")
        for asset in having:
            session.context.store.waivers.put(asset.name, name.casefold(), is_waived=is_waived)
    fits = [
        AssetFit(
            name=asset.name,
            kind=asset.manifest.kind,
            host=on,
            path=str(asset.location.folder),
            fingerprint=asset.fingerprint,
            environment=environment.reconcile(asset, on),
            triggers=last_trigger_rates(session.context.store, asset.name, asset.fingerprint),
        )
        for asset, on in assets
    ]
    skills = [asset for asset, _ in assets if asset.manifest.kind == "skill"]
    studies = _studies(session, skills, model, surveys, named=bool(paths)) if model else []
    results, fields = await conduct(session, [study for _, study in studies])
    versions = [(f.name, session.context.store.fingerprints.filed_as(f.fingerprint)) for f in fits]
    for (subject, _), result in zip(studies, results, strict=False):
        for index, each in enumerate(fits):
            if versions[index] != (subject.name, subject.snapshot.fingerprint):
                continue
            if isinstance(result, StyleMatch):
                fits[index] = evolve(each, style=result)
            else:
                fits[index] = evolve(each, triggers=trigger_rates(result, str(model)))
    return FitReport(
        model=str(model) if model else None,
        assets=tuple(sorted(fits, key=_rank)),
        verbose=verbose,
        **fields,
    )


def _has_need(environment: Reconciled, name: str) -> bool:
    return any(need.name.casefold() == name.casefold() for need in environment.needs)


def surroundings(
    session: Session, host: str | None, model: Target | None
) -> tuple[list[Survey], Environment]:
    """Survey the hosts and the environment. A target that runs in a host names that host too."""
    context = session.context
    if host is None and model and model.runner in context.kernel.host_adapters:
        host = model.runner
    surveys = survey_hosts(context, host)
    return surveys, Environment(context, surveys, session.connection(model).info if model else None)


def can_choose(session: Session, model: Target) -> bool:
    return "offered" in session.connection(model).modes


def _at(session: Session, paths: Sequence[Path]) -> Iterator[tuple[Asset, None]]:
    kernel, seen = session.context.kernel, set()
    for path in paths:
        if not (locations := list(search(path, manifest_names(kernel)))):
            raise InputError(
                f"There is no skill or plugin under {path.absolute()}. "
                "Name a folder that holds one."
            )
        for location in locations:
            if (folder := os.path.realpath(location.folder)) not in seen:
                seen.add(folder)
                yield read_asset(location, kernel.manifest_readers), None


def _installed(session: Session, surveys: Sequence[Survey]) -> Iterator[tuple[Asset, str]]:
    for survey in surveys:
        for problem in survey.problems:
            if problem.severity == "error":
                session.warn(f"{survey.host.name}: {problem}.")
        for found in (found for found in survey.found if found.asset.enabled):
            if found.reading.manifest is None:
                session.warn(f"{found.asset.name} cannot be read: see `skillgauge scan`.")
                continue
            asset = read_asset(found.location, session.context.kernel.manifest_readers)
            # What one host forgives, another rejects.
            manifest = evolve(asset.manifest, problems=found.asset.problems)
            yield evolve(asset, manifest=manifest, file_problems=()), survey.host.name


def _studies(
    session: Session,
    skills: Sequence[Asset],
    model: Target,
    surveys: Sequence[Survey],
    *,
    named: bool,
) -> list[tuple[Subject, Study[TriggerAsset | StyleMatch]]]:
    folders = [skill.location.folder for skill in skills] if named else []
    targets = [model] if can_choose(session, model) else []
    loaded = (
        load_subjects(session, folders, None, targets=targets, choice_only=True) if skills else []
    )
    wanted = {session.context.store.fingerprints.filed_as(skill.fingerprint) for skill in skills}
    subjects = [subject for subject in loaded if subject.snapshot.fingerprint in wanted]
    studies: list[tuple[Subject, Study[TriggerAsset | StyleMatch]]] = []
    if targets:
        studies += [(s, Triggering(session, s, model, (), None, Rule())) for s in subjects]
    else:
        session.warn(f"{model} cannot be offered a skill, so triggering is not measured.")
    if session.judges:
        session.warnings += catch_up(session.context).warnings
        folders = [root for survey in surveys for root in survey.host.roots]
        if taste := read_taste(session.context, folders):
            studies += [(s, Styling(session, s.snapshot, taste)) for s in subjects]
        else:
            session.warn(f"There is no adopted answer and no {PROFILE}, so style is not judged.")
    return studies


def _rank(fit: AssetFit) -> tuple[int, float, float, str]:
    """A sort key that puts the best fit first. What was not measured comes after what was."""
    f1 = fit.triggers.f1 if fit.triggers else None
    style = fit.style.score if fit.style else None
    return (
        get_args(Readiness).index(fit.environment.verdict),
        1 if f1 is None else -f1,
        1 if style is None else -style,
        fit.name,
    )
