"""Episodes as the trace that a trial has, so that the same checks and pages read both."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from skillgauge.kernel import Episode, Message, Trace, Usage
from skillgauge.kernel.tools import usual_tool_name
from skillgauge.store import Store
from skillgauge.store.steps import StoredSteps

_DELEGATING = ("Agent", "spawn_agent", "invoke_agent", "subagent", "subagent_fork")
_CODEX_DELEGATING = "CollabAgentToolCall"


def trace_of(store: Store, episode_ids: Sequence[str]) -> Trace | None:
    """One trace of these episodes, with their subagents' work. None if any lacks its steps."""
    messages: list[Message] = []
    episodes: list[Episode] = []
    has_all = True
    model = host_version = None
    for name in episode_ids:
        episode, steps = store.episodes.get(name), store.steps.get(name)
        if episode is None or steps is None:
            return None
        delegated = store.episodes.delegated_by(episode)
        asides = [each for e in delegated if (each := store.steps.get(e.id))]
        has_all &= len(asides) == len(delegated) and all(e.has_all for e in (steps, *asides))
        messages += _interleaved(steps.messages, asides)
        episodes += (episode, *delegated)
        model, host_version = episode.model or model, episode.host_version or host_version
    usages = [episode.usage for episode in episodes if episode.usage]
    loaded = (use.asset for episode in episodes for use in episode.uses if not use.failed)
    trace = Trace(
        output="",
        model=model or "",
        tool_calls=tuple(call for m in messages for call in m.tool_calls) if has_all else None,
        assets_used=tuple(dict.fromkeys(loaded)),
        usage=sum(usages, Usage()) if usages else None,
        host_version=host_version,
        messages=tuple(messages),
    )
    return evolve(trace, output="\n\n".join(trace.last_turn())) if episodes else None


def delegates(tool: str) -> bool:
    """Whether this tool starts a subagent."""
    return tool == _CODEX_DELEGATING or usual_tool_name(tool) in _DELEGATING


def _interleaved(own: Sequence[Message], asides: Sequence[StoredSteps]) -> Iterator[Message]:
    """Put each subagent's steps after the call that started it."""
    waiting = iter(asides)
    for message in own:
        yield message
        for call in message.tool_calls:
            if delegates(call.name):
                yield from _aside(next(waiting, None))
    for steps in waiting:
        yield from _aside(steps)


def _aside(steps: StoredSteps | None) -> Iterator[Message]:
    return (evolve(message, subagent=True) for message in (steps.messages if steps else ()))
