"""The client's side of one session. The protocol knows no skills, so profiles add those."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from acp import PROTOCOL_VERSION, schema
from attrs import define, field
from pydantic import BaseModel, ValidationError

from skillgauge.kernel import Message, TargetError, ToolCall, TrialError, Usage, usual_tool_name
from skillgauge_adapters.driver import Activity, HostFailure, Site, ToolStep
from skillgauge_adapters.manifests.untyped_json import table

_BY_KIND = {
    "read": "Read",
    "edit": "Edit",
    "delete": "Edit",
    "move": "Edit",
    "search": "Grep",
    "execute": "Bash",
    "fetch": "WebFetch",
}
_NEEDS_LOGIN, _NO_SUCH_METHOD = -32000, -32601
_GO_ON = "That call is not allowed here. Go on without it."
_RECORD_SECONDS = 3.0


@define
class ReportedCall:
    """A tool call, as far as its updates have told it."""

    id: str
    title: str
    kind: str = "other"
    input: dict[str, Any] = field(factory=dict)
    paths: list[str] = field(factory=list)
    output: str = ""
    has_ended: bool = False


def _line(**fields: Any) -> str:
    def spelled(value: BaseModel) -> Any:
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)

    return json.dumps({"jsonrpc": "2.0", **fields}, default=spelled) + "\n"


def opening() -> str:
    params = schema.InitializeRequest(protocol_version=PROTOCOL_VERSION)
    return _line(id="initialize", method="initialize", params=params)


class AcpActivity(Activity):
    def __init__(self, model: str, site: Site) -> None:
        super().__init__(model)
        self.site = site
        self.said: list[str] = []
        """The pieces of the message that is being written."""
        self._calls: dict[str, ReportedCall] = {}
        self._waiting = ""
        self._was_refused = False

    def tool_call(self, reported: ReportedCall) -> ToolCall:
        is_skill = usual_tool_name(reported.title) == "Skill" or "skill" in reported.input
        name = "Skill" if is_skill else _BY_KIND.get(reported.kind, reported.title)
        return ToolCall(name, reported.input)

    def read_record(self) -> bool:
        """Take from the agent's own files what the protocol leaves out. False if they lag."""
        return True

    def _count(self, usage: Mapping[str, Any]) -> None:
        """Add a usage report, which is not yet part of the protocol.

        Agents differ on whether the input includes cached tokens. The output includes thoughts.
        """
        read, written, said, thought, total = (
            usage.get(f"{name}Tokens") or 0
            for name in ("cachedRead", "cachedWrite", "output", "thought", "total")
        )
        said = max(said, thought)
        fresh = max(0, total - said - read - written)
        self.usage = (self.usage or Usage()) + Usage(fresh, said, read, written)

    def take_text(self) -> str:
        text, self.said = "".join(self.said), []
        return text

    def outgoing(self, text: str) -> str:
        if self.session is None:
            self._waiting = text
            return ""
        # An agent would take it for one of its own commands, and never call the model.
        block = schema.TextContentBlock(type="text", text=f" {text}" if text[:1] == "/" else text)
        params = schema.PromptRequest(session_id=self.session, prompt=[block])
        return _line(id="prompt", method="session/prompt", params=params)

    def read(self, event: Mapping[str, Any]) -> None:
        """Every event may need an answer, so `answer` takes them in."""

    async def answer(self, event: Mapping[str, Any]) -> str | None:
        try:
            return await (self._on_call(event) if "method" in event else self._on_reply(event))
        except ValidationError as error:
            raise TrialError(f"the agent sent a malformed {error.title}", "crash") from None

    async def _on_call(self, event: Mapping[str, Any]) -> str | None:
        method, params = event["method"], event.get("params") or {}
        if method == "session/update":
            await self._on_update(params.get("update") or {})
        elif method == "session/request_permission":
            asked = schema.RequestPermissionRequest.model_validate(params)
            return _line(id=event["id"], result={"outcome": self._decide(asked)})
        elif "id" in event:
            return _line(id=event["id"], error={"code": _NO_SUCH_METHOD, "message": "not offered"})
        return None

    async def _on_reply(self, event: Mapping[str, Any]) -> str | None:
        if error := event.get("error"):
            code = error.get("code") or 0
            status = 401 if code == _NEEDS_LOGIN else code if 400 <= code < 600 else None
            self.failure, self.ended = HostFailure(str(error.get("message")), status), True
            await self._await_record()
        elif event.get("id") == "initialize":
            cwd = self.site.workspace.shown(self.site.workspace.cwd)
            params = schema.NewSessionRequest(cwd=cwd, mcp_servers=self._servers(event["result"]))
            return _line(id="session", method="session/new", params=params)
        elif event.get("id") == "session":
            self.session = str(event["result"]["sessionId"])
            return self.outgoing(self._waiting)
        elif event.get("id") == "prompt":
            self._count(event["result"].get("usage") or {})
            return await self._end_turn(schema.PromptResponse.model_validate(event["result"]))
        return None

    def _servers(self, agent: Mapping[str, Any]) -> list[Any]:
        mocked = self.site.mocked_servers
        if mocked and not table(agent, "agentCapabilities", "mcpCapabilities").get("http"):
            raise TargetError(
                f"This agent takes no MCP server over HTTP, so {min(mocked)} cannot be mocked for "
                "it. Use another target."
            )
        return [
            schema.HttpMcpServer(type="http", name=name, url=url, headers=[])
            for name, url in mocked.items()
        ]

    async def _end_turn(self, response: schema.PromptResponse) -> str | None:
        self.truncated |= response.stop_reason in ("max_tokens", "max_turn_requests")
        self.refusal = "" if response.stop_reason == "refusal" else None
        await self._await_record()
        text, was_refused, self._was_refused = self.take_text(), self._was_refused, False
        if was_refused and not (text or self.failure):
            # Some agents end the turn there, and that would look like an empty answer.
            return self.outgoing(_GO_ON)
        if response.stop_reason == "cancelled":
            self.failure = self.failure or HostFailure("the agent cancelled its turn")
        self.messages.append(Message("assistant", text))
        self.ended = True
        return None

    async def _on_update(self, update: Mapping[str, Any]) -> None:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            content = schema.AgentMessageChunk.model_validate(update).content
            self.said += [content.text] if content.type == "text" else []
        elif kind in ("tool_call", "tool_call_update"):
            told = schema.ToolCallUpdate.model_validate(update)
            reported = self._merged(told)
            if told.status in ("completed", "failed") and not reported.has_ended:
                reported.has_ended = True
                await self._end_call(reported, told.status == "completed")

    def _merged(self, told: schema.ToolCallUpdate) -> ReportedCall:
        key = told.tool_call_id
        call = self._calls.setdefault(key, ReportedCall(key, told.title or ""))
        call.kind = told.kind or call.kind
        call.input = told.raw_input if isinstance(told.raw_input, dict) else call.input
        call.paths = [each.path for each in told.locations or ()] or call.paths
        blocks = (each.content for each in told.content or () if each.type == "content")
        raw = told.raw_output.values() if isinstance(told.raw_output, dict) else [told.raw_output]
        texts = [b.text for b in blocks if b.type == "text"] or [*raw][:1]
        call.output = "\n".join(text for text in texts if isinstance(text, str)) or call.output
        return call

    async def _end_call(self, reported: ReportedCall, succeeded: bool) -> None:
        if self.site.request.stop_on_trigger:  # The trial may be stopped here, with its tokens.
            await self._await_record()
        else:
            self.read_record()
        call = self.tool_call(reported)
        if reported.paths and usual_tool_name(call.name) in ("Read", "Write", "Edit"):
            call = ToolCall(call.name, {"file_path": reported.paths[0], **call.input})
        is_skill = usual_tool_name(call.name) == "Skill"
        skill = str(call.input.get("skill") or call.input.get("name")) if is_skill else None
        self.messages.append(Message("assistant", self.take_text(), (call,)))
        self.add_step(ToolStep(call, reported.output, succeeded, skill))

    async def _await_record(self) -> None:
        for _ in range(int(_RECORD_SECONDS / 0.02)):
            if self.read_record():
                return
            await asyncio.sleep(0.02)

    def _decide(self, asked: schema.RequestPermissionRequest) -> dict[str, str]:
        told = asked.tool_call
        reported = self._calls.get(told.tool_call_id) or self._merged(told)
        self.read_record()
        paths = [*reported.paths, *(each.path for each in told.locations or ())]
        is_allowed = self.site.allows_everything or self._allows(self.tool_call(reported), paths)
        self._was_refused |= not is_allowed
        wanted = "allow_once" if is_allowed else "reject_once"
        chosen = next((each.option_id for each in asked.options if each.kind == wanted), None)
        return {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}

    def _allows(self, call: ToolCall, paths: list[str]) -> bool:
        if self.site.is_mocked(call.name):
            return True
        name = usual_tool_name(call.name)
        granted, workspace = self.site.granted, self.site.workspace
        if name in ("Skill", "Bash"):
            return name == "Skill" or name in granted
        places = [(workspace.cwd / path).resolve() for path in paths]
        if name in ("Write", "Edit"):
            may_write = not {"Write", "Edit"}.isdisjoint(granted)
            return (
                may_write and bool(places) and all(p.is_relative_to(workspace.cwd) for p in places)
            )
        is_reading = name in ("Read", "Glob", "Grep")
        return is_reading and bool(places) and all(p.is_relative_to(workspace.root) for p in places)
