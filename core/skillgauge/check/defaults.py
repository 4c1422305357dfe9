"""What `check` decides for the user: the model, the judge, the sandbox, and what has changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from skillgauge import ReplayOptions
from skillgauge.findings.records import LastCheck
from skillgauge.kernel import HasUsualModel, InputError, SkillgaugeError, Target, TargetError
from skillgauge.measure.targets import host_models
from skillgauge.study import Session, Subject, load_subjects, recent_uses
from skillgauge.study.examination import served_target
from skillgauge.study.standings import Standings
from skillgauge.study.workbench import as_paths

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest

RECENT_DAYS = 90


@frozen(kw_only=True)
class Choices:
    model: Target
    options: ReplayOptions
    said: tuple[str, ...]
    """What was chosen, and why."""
    uses: Mapping[str, int]
    changes: Mapping[Path, str]
    """What is new in each skill that has not been checked in its current state."""


def choose(session: Session, request: "CheckRequest", options: ReplayOptions) -> Choices:
    uses = recent_uses(session, RECENT_DAYS) or {}
    subjects = load_subjects(session, as_paths(request.paths), None)
    standings = list(map(Standings(session.context.store).of_subject, subjects))
    checks = {s.path: own.last_check for s, own in zip(subjects, standings, strict=True)}
    earlier = sorted(filter(None, checks.values()), key=lambda each: -each.at)
    model, why = (session.target(request.model), "") if request.model else _model(session, earlier)
    changes = {s.path: new for s in subjects if (new := _change(s, checks[s.path], model, session))}
    said = [f"Checking on {model}, {why}."] if why else []
    if request.if_changed and not changes:
        return Choices(model=model, options=options, said=(), uses=uses, changes=changes)

    baselines = [Target.parse(each.asked) for each in earlier if not each.reason]
    references = {Target.parse(each.reference.asked) for each in standings if each.reference}
    baselines += (each for each in references if _is_available(session, each))
    targets = [model, *([session.target(request.baseline)] if request.baseline else baselines)]
    if not options.judges:
        # The same one as before, since with another every stored trial is judged again.
        judges = next((each.judges for each in earlier if each.judges), None)
        options = evolve(options, judges=judges or str(targets[-1] if request.baseline else model))
        said.append(f"Prose criteria are judged by {' and '.join(options.judges)}.")
    if options.mode is None and all("loaded" in session.connection(t).modes for t in targets):
        options = evolve(options, mode="loaded")  # Whether it is chosen is measured apart.
    if request.sandbox_if_any and not (options.sandbox or options.unconfined):
        obstacle = _why_no_sandbox(session, targets)
        options = evolve(options, sandbox=obstacle is None)
        said.append(f"Trials have no shell: {obstacle}" if obstacle else "Trials run in a sandbox.")
    return Choices(model=model, options=options, said=tuple(said), uses=uses, changes=changes)


def _model(session: Session, earlier: Sequence[LastCheck]) -> tuple[Target, str]:
    for target, why in _candidates(session, earlier):
        if _is_available(session, target):
            return target, why
    raise InputError(
        "No host or key was found to check with. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, install "
        "a host such as Claude Code, or name a model with --model RUNNER:MODEL."
    )


def _is_available(session: Session, target: Target) -> bool:
    with suppress(SkillgaugeError):  # Such as a host whose program is not on PATH.
        return bool(session.connection(target).info)
    return False


def _candidates(session: Session, earlier: Sequence[LastCheck]) -> Iterator[tuple[Target, str]]:
    context, in_use = session.context, host_models(session)
    yield from ((each.current, f"the model that {each.current.runner} uses") for each in in_use)
    liked, runners = [each.current.model for each in in_use], context.kernel.runners
    usual = [
        Target(name, model)
        for name, runner in runners.items()
        if isinstance(runner, HasUsualModel) and (model := runner.usual_model(liked))
    ]
    usual.sort(key=lambda each: each.runner not in context.kernel.host_adapters)
    yield from ((each, "the model that your host uses") for each in usual if each.model in liked)
    yield from ((Target.parse(each.asked), "as last time") for each in earlier[:1])
    yield from ((each, "since no setting or transcript names a model") for each in usual)


def _change(
    subject: Subject, last: LastCheck | None, model: Target, session: Session
) -> str | None:
    if last is None:
        return "was never checked"
    if not last.is_current:
        return "was edited"
    return None if last.target == served_target(session, model) else f"was not checked on {model}"


def _why_no_sandbox(session: Session, targets: Sequence[Target]) -> str | None:
    for target in dict.fromkeys(targets):
        if "sandbox" not in session.connection(target).info.supports:
            return f"{target.runner} cannot run in a sandbox."
    try:
        session.try_sandbox()
    except TargetError as error:
        return str(error)
    return None
