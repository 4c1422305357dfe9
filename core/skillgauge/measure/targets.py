"""The models that hosts use, and so those that `audit` compares when they are not named."""

from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from skillgauge.findings.records import Baseline
from skillgauge.history.host_models import ModelState, model_states
from skillgauge.kernel import InputError, Target
from skillgauge.store.fact_records import Side
from skillgauge.study import Session, recent_uses


class HostTarget(NamedTuple):
    current: Target
    state: ModelState


def host_models(session: Session) -> list[HostTarget]:
    """A target for each host that has a runner and reports its model, the last used first."""
    states = model_states(session.context).items()
    known = [
        HostTarget(Target(name, state.exact), state)
        for name, state in states
        if state.exact and name in session.context.kernel.runners
    ]
    return sorted(known, key=lambda each: [s.last for s in each.state.served[:1]], reverse=True)


def audit_targets(
    session: Session,
    baseline: str | None,
    model: str | None,
    *,
    is_gate: bool,
    last_checked: Callable[[], Target | None],
) -> tuple[Target | None, Target]:
    """The previous and the current model of the host that one target names, or was used last."""
    old, new = (None if text is None else session.target(text) for text in (baseline, model))
    recent_uses(session, 0)  # It reads new transcripts, whose use also orders the skills.
    if new and (old or is_gate):
        return old, new
    named = new or old
    own = (
        each for each in host_models(session) if not named or named.runner == each.current.runner
    )
    if host := next(own, None):
        new, state = new or host.current, host.state
        # A model that the user is about to take is compared with the one in use.
        before = state.previous if new.model in (state.current, state.exact) else state.exact
        if before and not (old or is_gate):
            old = Target(new.runner, before)
    if (new := new or last_checked()) is None:
        raise InputError(
            "No transcript or setting tells which models to compare. Name them with "
            "--baseline RUNNER:MODEL and --model RUNNER:MODEL."
        )
    return old, new


def target_as_then(session: Session, baseline: Baseline | Side, today: Target) -> Target:
    """The baseline's target by the name that it was asked by, unless that now means another."""
    asked, served = Target.parse(baseline.asked), baseline.target.partition(":")[2]
    if asked != today and session.context.store.trials.last_served(asked) == served:
        return asked
    return evolve(asked, model=served.removesuffix(asked.variant))
