"""Gemini CLI's chats. A message is written again, whole, each time that it changes."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import msgspec

from skillgauge.kernel import InputError
from skillgauge_adapters.hosts.transcripts.gathering import Time
from skillgauge_adapters.hosts.transcripts.parser import Parser, Part, Shape, text_of
from skillgauge_adapters.hosts.transcripts.skill_loads import version_of_load
from skillgauge_adapters.hosts.transcripts.turns import Turn

_HOST_WRITTEN = re.compile(r"<(?:session_context|hook_context|state_snapshot)>|System: ")
_TYPED_CALL = re.compile(r"activate_skill-\d+-")
"""How the id begins of the call that the host makes for a typed `/name`."""
_SKILL_NAME = re.compile(r'<activated_skill name="([^"]+)"')
_EXIT_CODE = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)


class _Response(Shape):
    id: str = ""
    response: dict[str, Any] = {}  # noqa: RUF012

    @property
    def text(self) -> str:
        return str(self.response.get("output") or self.response.get("error") or "")


class _GeminiPart(Part, rename="camel"):
    thought: bool = False
    function_response: _Response | None = None


class _GeminiCall(Shape):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    result: list[_GeminiPart] | None = None


class _GeminiTokens(Shape):
    input: int = 0
    output: int = 0
    cached: int = 0
    thoughts: int = 0


class _GeminiRow(Shape, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: Time = None
    session_id: str | None = None
    kind: str | None = None
    content: str | list[_GeminiPart] = ""
    display_content: str | list[_GeminiPart] | None = None
    model: str | None = None
    tokens: _GeminiTokens | None = None
    tool_calls: tuple[_GeminiCall, ...] = ()


class GeminiTranscript(Parser[_GeminiRow]):
    host = "gemini"
    decoder = msgspec.json.Decoder(_GeminiRow)
    types = ("user", "gemini", "info", "error")
    noise = re.compile(rb'\{"\$')

    def lines(self, file: BinaryIO) -> Iterator[bytes]:
        if self.path.suffix == ".jsonl":
            return super().lines(file)
        # Older versions keep a chat as one document.
        try:
            chat = json.load(file)
            rows = [chat, *chat.pop("messages")]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError("it is damaged, or is not a chat that this version reads") from None
        return (json.dumps(row).encode() + b"\n" for row in rows)

    def take(self, row: _GeminiRow) -> None:
        turn = self.turn
        if row.session_id:
            self._header(row.session_id, is_delegated=row.kind == "subagent")
        elif row.type == "user":
            self._user(row)
        elif row.type == "gemini":
            self._answer(row)
        elif turn and row.type == "error" and turn.ending == "unfinished":
            turn.ending = "error"
        elif turn and turn.ending != "rejected" and "Request cancelled" in text_of(row.content):
            turn.ending = "interrupted"

    def _header(self, session: str, *, is_delegated: bool) -> None:
        folder = self.path.parent
        # A subagent's chat lies in a folder that is named for its parent's session.
        is_nested = folder.name != "chats"
        self.state.conversation = folder.name if is_nested else session
        self.state.notes = {"delegated": is_delegated}
        with suppress(OSError, ValueError):
            marker = folder.parents[is_nested] / ".project_root"
            self.state.folder = marker.read_text("utf-8").strip() if marker.is_file() else None

    def _user(self, row: _GeminiRow) -> None:
        parts = () if isinstance(row.content, str) else row.content
        if responses := [part.function_response for part in parts if part.function_response]:
            for response in responses:
                self._typed(response)
            return
        # `content` also holds the files that the prompt names with @.
        text = text_of(row.display_content or row.content).strip()
        is_repeated = self.turn is not None and self.turn.id == f"{self.host}:{row.id}"
        if not (is_repeated or self.state.notes.get("delegated") or _HOST_WRITTEN.match(text)):
            self.prompt(row.id, row.timestamp, text)

    def _typed(self, response: _Response) -> None:
        if _TYPED_CALL.match(response.id) and (name := _SKILL_NAME.match(response.text)):
            self.preload(name[1], version_of_load(response.text), typed=True)

    def _answer(self, row: _GeminiRow) -> None:
        calls = [call for call in row.tool_calls if not _TYPED_CALL.match(call.id)]
        content = row.content
        text = text_of(
            content if isinstance(content, str) else (p for p in content if not p.thought)
        )
        if not (text or calls or row.tokens):
            return
        name = row.id or f"{self.state.conversation}/{row.timestamp}"
        tokens = None
        if own := row.tokens:
            tokens = (own.input - own.cached, own.output + own.thoughts, own.cached, 0)
        is_new = self.turn is None or name not in self.turn.messages
        turn = self.message(name, row.timestamp, row.model, tokens)
        if is_new:
            turn.say(text)
            turn.output, turn.ending = text or turn.output, "answered"
        for call in calls:
            if call.id not in turn.called:
                turn.ending = "unfinished"
                turn.call(call.id, call.name, call.args, name)
            if call.status in ("success", "error", "cancelled"):
                _end_call(turn, call)


def _end_call(turn: Turn, call: _GeminiCall) -> None:
    if (mark := f"ended {call.id}") in turn.called:
        return
    turn.called[mark] = call.name
    responses = (part.function_response for part in call.result or ())
    text = "\n".join(response.text for response in responses if response)
    has_exited = call.name == "run_shell_command" and _EXIT_CODE.search(text) is not None
    failed = call.status != "success" or has_exited
    turn.result(call.id, text, failed, rejected=call.status == "cancelled")
