"""What the user's transcripts tell a study: which models to compare, and which skills are used."""

import time
from collections.abc import Mapping

from skillgauge.discovery.hosts import choose_hosts
from skillgauge.discovery.models import model_state
from skillgauge.discovery.transcripts import catch_up
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.targets import Target
from skillgauge.replay.session import Session


def recent_uses(session: Session, days: float) -> Mapping[str, int] | None:
    """By a skill's name, the requests that used it. None if no transcript shows any use."""
    session.warnings += catch_up(session.context).warnings
    sums = session.context.store.sums
    return sums.episodes_by_skill(time.time() - days * 86_400) if sums.episodes_by_skill() else None


def audit_targets(
    session: Session, baseline: str | None, model: str | None, *, is_gate: bool
) -> tuple[Target | None, Target]:
    """The previous and the current model of the host that one target names, or was used last."""
    context = session.context
    old, new = (None if text is None else session.target(text) for text in (baseline, model))
    # Also when both are named: use decides the order of the skills.
    session.warnings += catch_up(context).warnings
    if new and (old or is_gate):
        return old, new
    named = new or old
    states = [
        (host.name, state)
        for host in choose_hosts(context, None)
        if host.name in context.kernel.runners and (not named or named.runner == host.name)
        if (state := model_state(context.store, host)).exact
    ]
    if states:
        runner, state = max(states, key=lambda each: [s.last for s in each[1].served[:1]])
        new = new or Target(runner, str(state.exact))
        # A model that the user is about to take is compared with the one in use.
        before = state.previous if new.model in (state.current, state.exact) else state.exact
        if before and not (old or is_gate):
            old = Target(runner, before)
    if new is None:
        raise InputError(
            "No transcript or setting tells which models to compare. Name them with "
            "--baseline RUNNER:MODEL and --model RUNNER:MODEL."
        )
    return old, new
