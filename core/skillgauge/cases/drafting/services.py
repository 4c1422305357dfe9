"""The mocks of a drafted task: the drafter's, and the answers in the user's own conversation."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from attrs import evolve

from skillgauge.kernel import Case, Condition, Message, Mock, MockReply, MockTool, Service, ToolCall
from skillgauge.kernel.episodes import NOT_KEPT, PROVENANCE
from skillgauge.kernel.mocks import ServiceKind
from skillgauge.kernel.tools import usual_tool_name
from skillgauge.suites.mock_format import merged, require_name
from skillgauge.suites.stated_needs import stated_needs

T = TypeVar("T")

_WITHOUT_TOOLS: dict[str, ServiceKind] = {"service": "command", "web-api": "http"}
_SHELL_SYNTAX = frozenset("|&;<>$`\n")


def with_services(task: Case, shared: Sequence[Service]) -> Case:
    """The task with the mocks that all tasks share, and with every service that it needs.

    A program or a web host needs no drafted answer, since a model plays it. A server needs tools.
    """
    if not task.should_trigger:
        return task
    task, bare = evolve(task, mocks=_at_the_start([*task.mocks, *shared])), []
    for need in stated_needs(task):
        if (kind := _WITHOUT_TOOLS.get(need.kind)) and not need.is_mocked(task):
            with suppress(ValueError):  # The task is then skipped, and the need is named.
                require_name(kind, name := need.name.lower() if kind == "http" else need.name)
                bare.append(Service(kind, name))
    return evolve(task, mocks=(*task.mocks, *bare))


def shared_by(cases: Sequence[Case]) -> tuple[Service, ...]:
    """The mocks that a skill's tasks have in common, whether they were drafted or written.

    Each round of drafting shares its own, so two tasks are enough. A mined task's are private.
    """
    tasks = [case for case in cases if case.should_trigger and PROVENANCE not in case.extra]
    services = [service for task in tasks for service in task.mocks]

    def common(every: list[T]) -> tuple[T, ...]:
        fewest = min(2, len(tasks))
        firsts = (each for place, each in enumerate(every) if every.index(each) == place)
        return tuple(each for each in firsts if every.count(each) >= fewest)

    shared = []
    for key in common([(each.kind, each.name) for each in services]):
        own = [each for each in services if (each.kind, each.name) == key]
        mocks = common([mock for each in own for mock in each.mocks])
        shared.append(evolve(merged(own)[0], mocks=mocks))
    return tuple(shared)


def with_real_answers(task: Case, steps: Sequence[Message]) -> Case:
    """The task, whose services first answer as they did in the conversation that it came from."""
    programs = {each.name for each in task.mocks if each.kind == "command"}
    seen = (_as_service(call, result, programs) for call, result in _answered_calls(steps))
    real = map(_in_sequences, merged([*filter(None, seen)]))
    return evolve(task, mocks=_at_the_start([*real, *task.mocks]))


def _at_the_start(services: Sequence[Service]) -> tuple[Service, ...]:
    """The services, whose answers end once a trial changes them: it must see what it wrote."""
    return tuple(
        evolve(each, mocks=tuple(evolve(m, until_changed=bool(m.replies)) for m in each.mocks))
        for each in merged(services)
    )


def _in_sequences(service: Service) -> Service:
    """A call that was made again gets its answers in their order, as when a build ends."""
    mocks: dict[str, Mock] = {}
    for mock in service.mocks:
        first = mocks.get(call := repr((mock.tool, mock.when)))
        mocks[call] = evolve(first, replies=first.replies + mock.replies) if first else mock
    return evolve(service, mocks=tuple(mocks.values()))


def _answered_calls(steps: Sequence[Message]) -> Iterator[tuple[ToolCall, Message]]:
    waiting: list[ToolCall] = []
    for step in (each for each in steps if not each.subagent):
        waiting += step.tool_calls
        same = [call for call in waiting if step.role == "tool" and call.name == step.tool]
        if same:
            waiting.remove(same[0])
            if step.text != NOT_KEPT:
                yield same[0], step


def _as_service(call: ToolCall, result: Message, programs: set[str]) -> Service | None:
    replies = (MockReply(text=result.text, verbatim=True, code=int(result.failed)),)
    with suppress(ValueError):  # A name or a command line that cannot be mocked.
        if call.name.startswith("mcp__"):
            _, server, tool = call.name.split("__")
            require_name("mcp", server, tool)
            mock = Mock(
                tool=tool, when=(Condition((), "equals", dict(call.input)),), replies=replies
            )
            return Service("mcp", server, (mock,), (MockTool(tool),))
        command = str(call.input.get("command", ""))
        # The output of a pipeline is not that of its first program.
        if usual_tool_name(call.name) == "Bash" and _SHELL_SYNTAX.isdisjoint(command):
            program, *words = shlex.split(command)
            mock = Mock(when=(Condition(("args",), "equals", words),), replies=replies)
            return Service("command", program, (mock,)) if program in programs else None
    return None
