"""The model that `check` is about, and which model answers to its name."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from skillgauge.findings.records import LastCheck
from skillgauge.kernel import HasUsualModel, InputError, NoAnswerError, Target
from skillgauge.measure.targets import host_models
from skillgauge.study import Question, Session
from skillgauge.study.inheriting import is_available


def choose_model(
    session: Session, earlier: Sequence[LastCheck], unprobed: Collection[str] = ()
) -> tuple[Target, str]:
    """The model, and why. `earlier` is newest first. No host is started for one in `unprobed`."""
    for target, why in _candidates(session, earlier):
        if str(target) in unprobed or is_available(session, target):
            return target, why
    raise InputError(
        "No host or key was found to check with. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, install "
        "a host such as Claude Code, or name a model with --model RUNNER:MODEL."
    )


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


async def learn_what_is_served(session: Session, model: Target) -> None:
    """Ask which model is served: the last check's name may be an alias that has moved since."""
    if session.connection(model).served or session.options.dry_run:
        return
    question = Question(asset="", purpose="alias", target=model, prompt="Say ok.", reuse=False)
    with suppress(NoAnswerError):
        await session.drive([session.questions.ask(question, str)])
