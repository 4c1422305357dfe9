"""What a study takes from the last check of its skills, where the user names nothing."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from skillgauge.discovery.lineage import Identity
from skillgauge.kernel.errors import InputError, SkillgaugeError, TargetError
from skillgauge.kernel.targets import Target
from skillgauge.replay.options import Context
from skillgauge.replay.session import Session
from skillgauge.store.fact_records import Fact
from skillgauge.study.asset_paths import find_assets, installed_skills
from skillgauge.study.standings import Standings

Choice = Literal["model", "judge", "sandbox", "generator"]


class Inherited(NamedTuple):
    """The models of a study: those that were named, or else those of the last check."""

    named_model: Target | None
    generator: Target | None

    @property
    def model(self) -> Target:
        if self.named_model is None:
            raise InputError(
                "Name the model with --model RUNNER:MODEL. After a `skillgauge check`, it is "
                "taken from there."
            )
        return self.named_model


def inherit(
    session: Session,
    paths: Sequence[Path],
    choices: Collection[Choice],
    *,
    model: str | None = None,
    generator: str | None = None,
    others: Sequence[Target] = (),
) -> Inherited:
    """Give the session the last check's `choices`, where its options leave them open, and say so.

    Of several skills, the one that was checked last counts. `others` also take trials.
    """
    options, taken = session.options, []
    last = last_check(session.context, paths) if choices else None
    judges, sandbox = options.judges, options.sandbox
    if last and "model" in choices and not model:
        taken.append(f"--model {(model := last.asked)}")
    if last and "generator" in choices and last.generator and not generator:
        taken.append(f"--generator {(generator := last.generator)}")
    found = Inherited(*(session.target(each) if each else None for each in (model, generator)))
    if last is None:
        if "model" in choices and not model:  # A misspelt name is not a missing --model.
            find_assets(session.context, [each for each in paths if not os.path.lexists(each)])
        return found
    if "judge" in choices and not judges:
        if all(is_available(session, Target.parse(each)) for each in last.judges):
            taken += (f"--judge {each}" for each in last.judges)
            judges = last.judges
        else:
            session.warn(f"The last check's judge cannot be used: {', '.join(last.judges)}.")
    if "sandbox" in choices and last.sandbox and not (sandbox or options.unconfined):
        if obstacle := why_no_sandbox(session, [*filter(None, [found.named_model]), *others]):
            session.warn(f"The last check had a sandbox, and these trials get none: {obstacle}")
        else:
            taken.append("--sandbox")
            sandbox = True
    if taken:
        session.say(
            f"Using {' '.join(taken)}, as in the last check of {last.name}. "
            "--no-inherit turns this off."
        )
        session.start_over(judges=judges, mode=options.mode, sandbox=sandbox)
    return found


def last_check(context: Context, paths: Sequence[Path]) -> Fact | None:
    """The newest check with a result, of any skill under these paths or of any installed one."""
    store = context.store
    if not store.facts.latest_places():
        return None
    assets = []
    with suppress(InputError):  # It may be a suite with no skill. The study reports a bad path.
        assets = find_assets(context, paths) if paths else list(installed_skills(context))
    skills = (
        Identity(
            asset.name,
            asset.location.folder,
            store.fingerprints.filed_as(asset.fingerprint),
            asset.manifest.description,
        )
        for asset in assets
    )
    return newest_check(context, skills)


def newest_check(context: Context, skills: Iterable[Identity]) -> Fact | None:
    facts = (fact for skill in skills for fact in Standings(context.store).facts(skill))
    checks = (fact for fact in facts if fact.command == "check" and not fact.is_partial)
    return max(checks, key=lambda fact: (_has_result(fact), fact.at), default=None)


def _has_result(fact: Fact) -> bool:
    """A model that gave only errors, such as a misspelt one, is not the model in use."""
    return any(each.candidate.passed or each.candidate.failed for each in fact.observations)


def is_available(session: Session, target: Target) -> bool:
    with suppress(SkillgaugeError):  # Such as a host whose program is not on PATH.
        return bool(session.connection(target).info)
    return False


def why_no_sandbox(session: Session, targets: Sequence[Target]) -> str | None:
    for target in dict.fromkeys(targets):
        if "sandbox" not in session.connection(target).info.supports:
            return f"{target.runner} cannot run in a sandbox."
    try:
        session.try_sandbox()
    except TargetError as error:
        return str(error)
    return None
