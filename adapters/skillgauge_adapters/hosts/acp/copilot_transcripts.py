"""Copilot CLI's sessions: one event a row, those of subagents among the rest."""

import hashlib
import re
from typing import Any

import msgspec

from skillgauge.kernel import listing_tokens
from skillgauge_adapters.hosts.transcripts.gathering import Time
from skillgauge_adapters.hosts.transcripts.parser import Parser, Shape
from skillgauge_adapters.hosts.transcripts.skill_loads import version_of
from skillgauge_adapters.hosts.transcripts.turns import Load, Turn

_ENTRY = re.compile(r"<skill>\s*<name>([^<]+)</name>.*?</skill>", re.DOTALL)


class _CopilotUsage(Shape, rename="camel"):
    model: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class _Request(Shape, rename="camel"):
    tool_call_id: str = ""
    name: str = ""
    arguments: Any = None


class _Detail(Shape, rename="camel"):
    """The keys of an event's small objects: its context, result, error or shell."""

    cwd: str | None = None
    content: str = ""
    message: str = ""
    code: str | None = None
    exit_code: int | None = None


class _Event(Shape, rename="camel"):
    session_id: str | None = None
    copilot_version: str | None = None
    context: _Detail | None = None
    content: str = ""
    content_id: str = ""
    source: str | None = None
    delivery: str | None = None
    is_autopilot_continuation: bool = False
    model: str | None = None
    usage: _CopilotUsage | None = None
    tool_requests: tuple[_Request, ...] = ()
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    success: bool = True
    result: _Detail | None = None
    error: _Detail | None = None
    shell_execution: _Detail | None = None
    name: str = ""
    path: str = ""
    trigger: str | None = None


class _CopilotRow(Shape, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: Time = None
    agent_id: str | None = None
    data: _Event = msgspec.field(default_factory=_Event)


class CopilotTranscript(Parser[_CopilotRow]):
    host = "copilot"
    decoder = msgspec.json.Decoder(_CopilotRow)
    types = (
        *("session.start", "session.usage_record", "session.error", "abort"),
        *("system.message", "user.message", "assistant.message", "tool.execution_complete"),
        *("skill.invoked", "skill.invoked_ref"),
    )
    noise = re.compile(rb'\{"type":"(?!(?:%b)")' % "|".join(types).encode())

    def take(self, row: _CopilotRow) -> None:
        data, turn = row.data, self.turn
        is_aside = bool(row.agent_id or data.parent_tool_call_id)
        match row.type:
            case "session.start":
                self.state.conversation = data.session_id or self.path.parent.name
                self.state.host_version = data.copilot_version
                self.state.folder = data.context.cwd if data.context else None
            case "system.message" if not is_aside:
                self._listing(data.content)
            case "user.message" if not is_aside:
                self._user(row, data)
            case "session.usage_record" if usage := data.usage:
                cache = (usage.cache_read_tokens, usage.cache_write_tokens)
                tokens = (max(0, usage.input_tokens - sum(cache)), usage.output_tokens, *cache)
                # The model is taken from the answers, since helpers' calls are recorded here too.
                self.message(f"usage {row.id}", row.timestamp, None, tokens)
            case "assistant.message":
                self._answer(row, data, is_aside)
            case "tool.execution_complete" if turn:
                _end_call(turn, data, is_aside)
            case "skill.invoked" | "skill.invoked_ref":
                self._skill(data)
            case "abort" if turn and turn.ending != "rejected":
                turn.ending = "interrupted"
            case "session.error" if turn and not is_aside:
                turn.ending = "error"

    def _listing(self, system_prompt: str) -> None:
        if listing := system_prompt.partition("<available_skills>")[2]:
            entries = list(_ENTRY.finditer(listing.partition("</available_skills>")[0]))
            self.offer(
                {entry[1]: listing_tokens(entry[0]) for entry in entries},
                {entry[1]: entry[0].partition("</description>")[0] for entry in entries},
            )

    def _user(self, row: _CopilotRow, data: _Event) -> None:
        if data.source not in (None, "user") or data.is_autopilot_continuation:
            return
        if data.delivery == "steering" and self.turn:
            self.turn.interject(data.content)
        else:
            self.prompt(row.id, row.timestamp, data.content)

    def _answer(self, row: _CopilotRow, data: _Event, is_aside: bool) -> None:
        name = row.id or f"{self.state.conversation}/{row.timestamp}"
        turn = self.message(name, row.timestamp, None if is_aside else data.model, None)
        turn.say(data.content, is_aside)
        for call in data.tool_requests:
            turn.call(call.tool_call_id, call.name, call.arguments, name, is_aside)
        if not is_aside:
            turn.output = data.content or turn.output
            turn.ending = "unfinished" if data.tool_requests else "answered"

    def _skill(self, data: _Event) -> None:
        """A skill's text is recorded once in a session. Later loads name it by its digest."""
        versions = self.state.notes.get("versions", {})
        if data.content:
            version = version_of(data.content, data.path.rpartition("/")[0])
            digest = f"sha256:{hashlib.sha256(data.content.encode()).hexdigest()}"
            self.state.notes = {"versions": versions | {digest: version}}
        else:
            version = versions.get(data.content_id)
        turn, typed = self.turn, data.trigger == "user-invoked"
        if turn is None or (typed and turn.ending != "unfinished"):
            self.preload(data.name, version, typed=typed)
            return
        loads = (load for loads in turn.loads.values() for load in loads if not load.failed)
        if not typed and (asked := [load for load in loads if load.asset == data.name]):
            asked[-1].version = version
        else:
            turn.add_load(Load(data.name, typed=typed, version=version))


def _end_call(turn: Turn, data: _Event, is_aside: bool) -> None:
    text = data.error.message if data.error else data.result.content if data.result else ""
    failed = not data.success or bool(data.shell_execution and data.shell_execution.exit_code)
    rejected = data.error is not None and data.error.code == "rejected"
    turn.result(data.tool_call_id, text, failed, is_aside, rejected=rejected)
    if rejected:
        turn.reject(text.partition("User feedback:")[2])
