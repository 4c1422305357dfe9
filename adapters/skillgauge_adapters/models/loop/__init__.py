"""The tool loop of a runner that calls a model's API. Such a runner supplies only a `Chat`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from attrs import evolve

from skillgauge.kernel import Feature, Message, Request, ToolCall, Trace, TrialError, Usage
from skillgauge_adapters.models.loop.files import TableOfFiles, ToolRefusal
from skillgauge_adapters.models.loop.toolbox import TrialTools

if TYPE_CHECKING:
    from skillgauge_adapters.mocks.services import MockedServices
    from skillgauge_adapters.workspace.staging import Workspace

MAX_STEPS = 12
MAX_SANDBOX_STEPS = 100
"""Model calls in one turn."""

SUPPORTS: tuple[Feature, ...] = ("system", "pictures", "turns", "sandbox", "mocks", "workdir")
TOOLS = ("Skill", "Read")


class ModelReply(NamedTuple):
    text: str
    calls: Sequence[ToolCall]
    model: str
    usage: Usage | None
    truncated: bool
    refusal: str | None = None
    met_default_limit: bool = False
    """Whether it was cut by a token limit that neither the case nor the target had set."""


class Chat(Protocol):
    """One conversation, in an API's own format."""

    async def say(self, text: str) -> ModelReply:
        """Send the user's message. The first comes with the request's pictures."""

    async def report(self, results: Sequence[Message]) -> ModelReply:
        """Send the results of the last reply's calls, in their order."""


StartChat = Callable[[str, str, Sequence[Mapping[str, Any]]], Chat]
"""Takes the system prompt that a skill's cases share, the case's own, and the tools."""


async def converse(request: Request, start: StartChat, *, has_tools: bool = True) -> Trace:
    if not has_tools:
        request = evolve(request, prompt=prompt_with_files(request), files=())
    messages = [Message("user", request.prompt)]
    request.progress.messages = messages
    if request.isolation is None:
        return await _with_mocks(
            request, None, partial(_on_table, request, start, messages, has_tools)
        )
    from skillgauge_adapters.workspace.layout import Layout
    from skillgauge_adapters.workspace.staging import open_workspace

    async with open_workspace(request, Layout()) as workspace:
        workspace.setup.resume()
        talk = partial(_in_sandbox, request, start, messages, workspace)
        trace = await _with_mocks(request, workspace, talk)
        left, written = await workspace.collect()
        return evolve(trace, workspace=left, files=written, prepared=workspace.prepared)


async def _with_mocks(
    request: Request,
    workspace: "Workspace | None",
    talk: Callable[["MockedServices | None"], Awaitable[Trace]],
) -> Trace:
    if not request.mocks:
        return await talk(None)
    from skillgauge_adapters.mocks.serving import serving
    from skillgauge_adapters.mocks.steps import with_mocked_calls

    async with serving(request, workspace, to_host=False) as mocks:
        trace = await talk(mocks.services)
    return with_mocked_calls(trace, mocks.services)


async def _on_table(
    request: Request,
    start: StartChat,
    messages: list[Message],
    has_tools: bool,
    services: "MockedServices | None",
) -> Trace:
    toolbox = TrialTools(request, TableOfFiles(request), messages, services)
    if not has_tools:
        toolbox.tools.clear()
    return await _talk(request, toolbox, start, messages)


async def _in_sandbox(
    request: Request,
    start: StartChat,
    messages: list[Message],
    workspace: "Workspace",
    services: "MockedServices | None",
) -> Trace:
    from skillgauge_adapters.models.loop.sandboxed import SandboxedFiles, plugin_variables
    from skillgauge_adapters.workspace.shell import shell_in

    async with shell_in(workspace, plugin_variables(request, workspace)) as shell:
        toolbox = TrialTools(request, SandboxedFiles(workspace, shell), messages, services)
        return await _talk(request, toolbox, start, messages)


def cut_by_default_limit() -> TrialError:
    return TrialError("the default token limit cut the answer (set max_tokens in the case)")


def prompt_with_files(request: Request) -> str:
    """The prompt followed by the case's files, for a model that has no tool to read them."""
    files = (
        f"\n\n{file.path}:\n{file.content.decode('utf-8-sig', errors='replace')}"
        for file in request.files
    )
    return request.prompt + "".join(files)


async def _talk(
    request: Request, toolbox: TrialTools, start: StartChat, messages: list[Message]
) -> Trace:
    chat = start(request.system or toolbox.system_prompt(), toolbox.workspace_note(), toolbox.tools)
    most = MAX_SANDBOX_STEPS if request.isolation or request.mocks else MAX_STEPS
    replies, steps = [await chat.say(request.prompt)], 1
    while True:
        reply = replies[-1]
        usages = [each.usage for each in replies if each.usage]
        request.progress.usage = sum(usages, Usage()) if len(usages) == len(replies) else None
        messages.append(Message("assistant", reply.text, tuple(reply.calls)))
        results = [await _answer(toolbox, call, messages) for call in reply.calls]
        is_chosen = request.skill is not None and request.skill.name in toolbox.skills_used
        is_stopped = (request.stop_on_trigger and is_chosen) or toolbox.has_failed_trial
        if reply.met_default_limit and not is_stopped:
            raise cut_by_default_limit()
        truncated = reply.truncated or (bool(results) and steps >= most and not is_stopped)
        if truncated or is_stopped or reply.refusal is not None:
            break
        if results:
            replies.append(await chat.report(results))
            steps += 1
        elif request.user and (text := await request.user(messages)) is not None:
            messages.append(Message("user", text))
            replies.append(await chat.say(text))
            steps = 1
        else:
            break
    trace = Trace(
        output="",
        model=reply.model,
        fell_back=len({reply.model for reply in replies}) > 1,
        tool_calls=tuple(call for reply in replies for call in reply.calls),
        tools_offered=tuple(tool["name"] for tool in toolbox.tools),
        assets_used=tuple(toolbox.skills_used) if request.mode == "offered" else None,
        usage=request.progress.usage,
        truncated=truncated and not (is_stopped and reply.met_default_limit),
        refusal=reply.refusal,
        messages=tuple(messages),
    )
    return evolve(trace, output="\n\n".join(trace.last_turn()))


async def _answer(toolbox: TrialTools, call: ToolCall, messages: list[Message]) -> Message:
    try:
        text, failed = await toolbox.call(call.name, call.input), False
    except ToolRefusal as refusal:
        text, failed = str(refusal), True
    messages.append(Message("tool", text, tool=call.name, failed=failed))
    return messages[-1]
