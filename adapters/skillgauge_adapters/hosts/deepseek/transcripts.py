"""DeepSeek Harness's sessions: events, in one zstd frame after another."""

import re

import msgspec

from skillgauge.kernel import Ending, listing_tokens
from skillgauge_adapters.hosts.transcripts.parser import (
    Parser,
    Part,
    Shape,
    parsed_arguments,
    result_text,
    text_of,
)
from skillgauge_adapters.hosts.transcripts.skill_loads import version_of_load
from skillgauge_adapters.hosts.transcripts.turns import Load, Turn

_EXIT_CODE = re.compile(r"\[exit code: [1-9]\d*\]\s*\Z")
_ENDINGS: dict[str, Ending] = {"completed": "answered", "error": "error", "aborted": "interrupted"}


class _DeepSeekEntry(Shape):
    name: str
    description: str = ""


class _DeepSeekSource(Shape, rename="camel"):
    kind: str = ""
    name: str = ""
    model: str | None = None
    call_id: str = ""
    entries: tuple[_DeepSeekEntry, ...] = ()


class _DeepSeekBlock(Part, rename="camel"):
    type: str = ""
    id: str = ""
    name: str = ""
    arguments: str = ""
    content: msgspec.Raw = msgspec.Raw()
    is_error: bool = False


class _DeepSeekMessage(Shape, rename="camel"):
    id: str | None = None
    content: tuple[_DeepSeekBlock, ...] = ()
    source: _DeepSeekSource = msgspec.field(default_factory=_DeepSeekSource)
    is_error: bool = False


class _DeepSeekUsage(Shape, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class _Data(_DeepSeekMessage):
    message: _DeepSeekMessage | None = None
    usage: _DeepSeekUsage | None = None
    reason: _DeepSeekSource | None = None


class _DeepSeekRow(Shape, rename="camel"):
    type: str = ""
    seq: int = 0
    time: float | None = None
    data: _Data = msgspec.field(default_factory=_Data)
    id: str | None = None
    cwd: str | None = None
    created_at: float = 0
    parent_session: str | None = None
    delegation_depth: int = 0


class DeepSeekTranscript(Parser[_DeepSeekRow]):
    host = "deepseek"
    decoder = msgspec.json.Decoder(_DeepSeekRow)
    types = ("session", "user/message", "assistant/message", "tool/result", "turn/end")
    noise = re.compile(rb'\{"type":"(?!(?:%b)")' % "|".join(types).encode())

    def take(self, row: _DeepSeekRow) -> None:
        data, delegated_at = row.data, self.state.notes.get("delegated_at")
        if row.type == "session":
            parent = row.parent_session if row.delegation_depth else None
            self.state.conversation = parent or row.id or self.path.parent.name
            self.state.folder = row.cwd
            self.state.notes = {"delegated_at": row.created_at if row.delegation_depth else None}
        elif row.type == "user/message" and data.source.kind == "skill-catalog":
            entries = {
                each.name: f"- `{each.name}`: {each.description}" for each in data.source.entries
            }
            self.offer({name: listing_tokens(entry) for name, entry in entries.items()}, entries)
        elif delegated_at and row.time and row.time < delegated_at:
            return  # A forked subagent starts from a copy of its parent's events.
        elif row.type == "user/message" and delegated_at is None:
            if data.source.kind == "user":
                self.prompt(data.id, row.time, text_of(data.content))
            elif data.source.kind == "skill-invocation" and self.turn:
                version = version_of_load(text_of(data.content))
                self.turn.add_load(Load(data.source.name, typed=True, version=version))
        elif row.type == "assistant/message" and data.message:
            self._answer(row, data.message, data.usage)
        elif row.type == "tool/result" and self.turn and data.message:
            _end_call(self.turn, data.message)
        elif row.type == "turn/end" and self.turn and data.reason:
            self.turn.ending = _ENDINGS.get(data.reason.kind, "unfinished")

    def _answer(
        self, row: _DeepSeekRow, message: _DeepSeekMessage, usage: _DeepSeekUsage | None
    ) -> None:
        name = message.id or f"{self.path.parent.name}/{row.seq}"
        tokens = msgspec.structs.astuple(usage) if usage else None
        turn = self.message(name, row.time, message.source.model, tokens)
        text = text_of(block for block in message.content if block.type == "text")
        turn.say(text)
        turn.output = text or turn.output
        for call in (block for block in message.content if block.type == "tool-call"):
            turn.call(call.id, call.name, parsed_arguments(call.arguments), name)


def _end_call(turn: Turn, result: _DeepSeekMessage) -> None:
    # The first format wraps a result's parts in one block.
    text = text_of(result.content) or "".join(result_text(b.content) for b in result.content)
    failed = result.is_error or any(block.is_error for block in result.content)
    turn.result(result.source.call_id, text, failed or bool(_EXIT_CODE.search(text[-30:])))
