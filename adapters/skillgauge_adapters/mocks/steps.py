"""Putting the log of mocked calls into a trace, so that it reads the same on every runner.

A host shows a mocked program only as a shell command, and has a name of its own for an MCP tool.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from attrs import define, evolve, field

from skillgauge.kernel import Message, MockedCall, ToolCall, Trace, usual_tool_name
from skillgauge_adapters.mocks.services import MockedServices


@define
class _Step:
    """A call that the model made."""

    call: ToolCall
    made: int
    ended: int
    """The places of its message and of its result's."""
    is_logged: bool = False
    """Whether the call is itself in the log."""
    caused: list[MockedCall] = field(factory=list)


def with_mocked_calls(trace: Trace, services: MockedServices) -> Trace:
    messages = [_renamed(each, services.tools) for each in trace.messages or ()]
    steps, loose = _steps_in(messages), defaultdict[int, list[MockedCall]](list)
    for logged, place in zip(services.log, services.places, strict=True):
        if (step := _cause(logged, place, steps)) is None:
            loose[min(place, len(messages)) - 1].append(logged)
        elif step.call.name == logged.call.name and logged.call.kind == "mcp":
            step.is_logged = True
        else:
            step.caused.append(logged)
    # A host may run calls side by side, so the log alone says in which order they came.
    in_order = iter(_as_tool_call(each) for each in services.log)
    whole = []
    for place, message in enumerate(messages):
        calls = []
        for step in (step for step in steps if step.made == place):
            calls.append(next(in_order) if step.is_logged else step.call)
            calls += (next(in_order) for _ in step.caused)
        whole.append(evolve(message, tool_calls=tuple(calls)))
        caused = (each for step in steps if step.ended == place for each in step.caused)
        whole += (_result(each, message.subagent) for each in caused)
        for each in loose[place]:
            whole += (Message("assistant", tool_calls=(next(in_order),)), _result(each, False))
    whole += (_result(each, False) for s in steps if s.ended == len(messages) for each in s.caused)
    offered = (usual_name(each, services.tools) for each in trace.tools_offered or ())
    return evolve(
        trace,
        messages=tuple(whole),
        tool_calls=tuple(call for message in whole for call in message.tool_calls),
        tools_offered=tuple(dict.fromkeys((*offered, *services.names))),
        mocked=tuple(services.log),
    )


def usual_name(name: str, mocked_tools: Collection[str]) -> str:
    """`mcp__SERVER__TOOL` for a mocked tool, however a host spells it. Other names stay."""
    if name in mocked_tools or usual_tool_name(name) != name:
        return name
    return next((tool for tool in mocked_tools if _letters(tool) == _letters(name)), name)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name).removeprefix("mcp_")


def _renamed(message: Message, tools: Collection[str]) -> Message:
    calls = tuple(evolve(call, name=usual_name(call.name, tools)) for call in message.tool_calls)
    return evolve(message, tool_calls=calls, tool=message.tool and usual_name(message.tool, tools))


def _steps_in(messages: Sequence[Message]) -> list[_Step]:
    steps: list[_Step] = []
    for place, message in enumerate(messages):
        steps += (_Step(call, place, len(messages)) for call in message.tool_calls)
        waiting = (s for s in steps if s.ended == len(messages) and s.call.name == message.tool)
        if step := next(waiting, None):
            step.ended = place
    return steps


def _cause(logged: MockedCall, place: int, steps: Sequence[_Step]) -> _Step | None:
    """The step during which this call was made. Some hosts tell of a step only once it ends."""
    later = [step for step in steps if step.ended >= place]
    if logged.call.kind == "mcp":
        return next((s for s in later if s.call.name == logged.call.name and not s.is_logged), None)
    under_way = [step for step in later if step.made <= max(place, later[0].made)]
    shells = (step for step in under_way if usual_tool_name(step.call.name) == "Bash")
    return next(shells, under_way[0] if under_way else None)


def _as_tool_call(logged: MockedCall) -> ToolCall:
    call = logged.call
    if call.kind != "command":
        return ToolCall(call.name, call.input)
    stdin = {key: value for key, value in call.input.items() if key == "stdin"}
    return ToolCall(call.name, {"command": str(call), **stdin})


def _result(logged: MockedCall, subagent: bool) -> Message:
    return Message("tool", logged.output, (), logged.call.name, logged.failed, subagent)
