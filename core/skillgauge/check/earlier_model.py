"""The model that a skill's first check is compared with: the one that the user had before."""

import math
import re
import time
from contextlib import suppress

from attrs import evolve

from skillgauge.check.model_choice import learn_what_is_served
from skillgauge.kernel import NoAnswerError, Target, TargetError
from skillgauge.measure.targets import host_models
from skillgauge.study import Question, Session
from skillgauge.study.inheriting import is_available

_DAY = 24 * 3600
_RECENT = 90 * _DAY
_OVERLAP = 3 * _DAY
"""A model that stays in use for longer beside today's was not replaced by it."""


async def earlier_model(session: Session, model: Target) -> Target | None:
    """The model that the transcripts name before this one, if it is still served."""
    earlier = _named_before(session, model)
    return earlier if earlier and await still_answers(session, earlier, model) else None


async def still_answers(session: Session, earlier: Target, model: Target) -> bool:
    """Whether an earlier model is still served, and not by `model`."""
    if not is_available(session, earlier):
        return False
    if session.options.dry_run:
        return True
    await learn_what_is_served(session, model)
    question = Question(asset="", purpose="alias", target=earlier, prompt="Say ok.", reuse=False)
    with suppress(NoAnswerError, TargetError), session.connection(earlier).probed():
        await session.drive([session.questions.ask(question, str)])
        # One name may be an alias of the other.
        return session.connection(earlier).served != session.connection(model).served
    session.say(f"{earlier}, which you used before, does not answer. It is not compared with.")
    return False


def _named_before(session: Session, model: Target) -> Target | None:
    is_host = model.runner in session.context.kernel.host_adapters
    for host in host_models(session):
        state = host.state
        if is_host and host.current.runner != model.runner:
            continue
        today = state.exact if model.model == state.current else model.model
        began = next((each.first for each in state.served if each.model == today), math.inf)
        for each in state.served:
            is_left = each.first < began and time.time() - _RECENT < each.last < began + _OVERLAP
            # An API serves only its own vendor's models.
            if is_left and (is_host or began < math.inf or _line(each.model) == _line(model.model)):
                return evolve(model, model=each.model)
    return None


def _line(model: str) -> str:
    """The first word of a model's name, which its successors keep."""
    return re.split(r"[\W\d_]", model)[0]
