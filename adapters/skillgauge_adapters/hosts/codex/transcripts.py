"""Codex's rollouts. It has no skill tool: a skill is used by reading its SKILL.md in a shell."""

import re
from typing import Any

import msgspec

from skillgauge.kernel import listing_tokens
from skillgauge_adapters.hosts.transcripts.parser import Parser, Part, Shape, Time, text_of
from skillgauge_adapters.hosts.transcripts.turns import Call, Tokens, Turn

_ROOT = re.compile(r"^- `(r\d+)` = `(.*)`$", re.MULTILINE)
_ENTRY = re.compile(r"^- (\S+?): .*\(file: (.*)\)$", re.MULTILINE)
_TYPED = re.compile(r"<skill>\s*<name>([^<]+)</name>")
_READS = re.compile(r"\b(?:cat|sed|head|tail|nl|bat|less|type|Get-Content)\b")
_SKILL_PATH = re.compile(r"""[^\s"'\\]*/SKILL\.md""")
_NOT_TOOLS = frozenset({"Reasoning", "ContextCompaction", "Plan"})


class _CodexStep(Shape):
    type: str = ""
    path: str | None = None


class _CodexItem(Shape):
    type: str = ""
    id: str | None = None
    content: msgspec.Raw = msgspec.Raw()
    cwd: str | None = None
    parsed_cmd: tuple[_CodexStep, ...] = ()
    exit_code: int | None = None
    status: str | None = None


class _CodexUsage(Shape):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0


class _Counted(Shape):
    total_token_usage: _CodexUsage | None = None
    last_token_usage: _CodexUsage | None = None


class _Payload(Shape):
    type: str = ""
    id: str | None = None
    session_id: str | None = None
    thread_source: str | None = None
    subagent_history_start_ordinal: int | None = None
    cwd: str | None = None
    model: str | None = None
    role: str | None = None
    content: list[Part] | None = None
    item: _CodexItem | None = None
    response_id: str | None = None
    usage: _CodexUsage | None = None
    reason: str | None = None
    error: msgspec.Raw = msgspec.Raw(b"null")
    message: Any = None
    name: str | None = None
    arguments: Any = None
    info: _Counted | None = None


class _CodexRow(Shape):
    payload: _Payload
    type: str = ""
    timestamp: Time = None
    ordinal: int | None = None
    """Older versions number no row, and report no completed items."""


_PARTS = msgspec.json.Decoder(list[Part])


class CodexTranscript(Parser[_CodexRow]):
    host = "codex"
    decoder = msgspec.json.Decoder(_CodexRow)
    types = ("session_meta", "turn_context", "response_item", "event_msg", "token_usage_record")
    noise = re.compile(
        rb'\{"timestamp":"[^"]*","ordinal":\d+,"type":"(?:world_state|compacted'
        rb'|response_item","payload":\{"type":"(?!message")'
        rb'|event_msg","payload":\{"type":"(?:token_count|thread_settings_applied))'
    )

    def take(self, row: _CodexRow) -> None:
        payload, notes = row.payload, self.state.notes
        if row.type == "session_meta" and "own_from" not in notes:
            self.state.conversation = payload.session_id or payload.id or self.state.conversation
            self.state.folder = payload.cwd
            self.state.notes = notes | {
                "delegated": payload.thread_source == "subagent",
                "own_from": payload.subagent_history_start_ordinal or 0,
            }
        elif row.type == "turn_context":
            self.state.notes = notes | {"model": payload.model}
        elif row.type == "response_item" and payload.role == "developer":
            for part in payload.content or ():
                if part.text.startswith("<skills_instructions>"):
                    self._listing(part.text)
        # A subagent's file begins with its parent's history, and an abort that never happened.
        elif (row.ordinal or 0) >= notes.get("own_from", 0):
            if row.ordinal is None:
                self._older(row, payload)
            self._own(row, payload)

    def _older(self, row: _CodexRow, payload: _Payload) -> None:
        notes, turn, counted = self.state.notes, self.turn, payload.info
        if payload.type == "user_message" and not notes.get("delegated"):
            self.prompt(None, row.timestamp, str(payload.message or ""))
        elif counted and counted.total_token_usage and counted.last_token_usage:
            # A count is repeated until the next answer, so the running total names it.
            name = f"{self.state.conversation}/{sum(_tokens(counted.total_token_usage))}"
            self.message(name, row.timestamp, notes.get("model"), _tokens(counted.last_token_usage))
        elif turn and payload.type == "agent_message":
            turn.output, turn.ending = str(payload.message or ""), "answered"
        elif turn and payload.type in ("function_call", "custom_tool_call"):
            command = str(payload.arguments or "").replace("\\\\", "/")
            paths = _SKILL_PATH.findall(command) if _READS.search(command) else ()
            skills = list(filter(None, map(self._skill_at, paths)))
            for skill in skills:
                _read(turn, skill, failed=False)
            if not skills:
                turn.tools[payload.name or payload.type] = None

    def _own(self, row: _CodexRow, payload: _Payload) -> None:
        if row.type == "token_usage_record" and (usage := payload.usage):
            tokens = _tokens(usage)
            name = payload.response_id or f"{self.path.stem}/{row.ordinal}"
            self.message(
                name, row.timestamp, payload.model or self.state.notes.get("model"), tokens
            )
        elif payload.type == "item_completed" and payload.item:
            self._item(row, payload.item)
        elif turn := self.turn:
            if payload.type == "turn_aborted":
                turn.ending = "interrupted" if payload.reason == "interrupted" else "unfinished"
            elif payload.type == "task_complete":
                turn.ending = "answered" if bytes(payload.error) == b"null" else "error"
            elif payload.role == "user" and (typed := _TYPED.match(text_of(payload.content))):
                turn.typed(typed[1])

    def _item(self, row: _CodexRow, item: _CodexItem) -> None:
        if item.type == "UserMessage":
            if not self.state.notes.get("delegated"):
                self.prompt(item.id, row.timestamp, text_of(_PARTS.decode(item.content)))
        elif item.type == "AgentMessage":
            if self.turn:
                self.turn.output = text_of(_PARTS.decode(item.content))
        elif item.type not in _NOT_TOOLS:
            turn = self.turn or self.message(item.id or self.path.stem, row.timestamp, None, None)
            skills = [self._skill_at(step.path) for step in item.parsed_cmd if step.type == "read"]
            for skill in filter(None, skills):
                _read(turn, skill, failed=item.exit_code != 0)
            if not (skills and all(skills)):
                turn.tools[item.type] = None

    def _listing(self, text: str) -> None:
        roots = dict(_ROOT.findall(text))
        offered, files = {}, {}
        for entry in _ENTRY.finditer(text):
            offered[entry[1]] = listing_tokens(entry[0])
            root, _, rest = entry[2].partition("/")
            files[f"{roots.get(root, root)}/{rest}".replace("\\", "/")] = entry[1]
        self.state.offered = offered
        self.state.notes = self.state.notes | {"files": files}

    def _skill_at(self, path: str | None) -> str | None:
        *folders, filename = (path := (path or "").replace("\\", "/")).split("/")
        if filename != "SKILL.md" or not folders:
            return None
        files: dict[str, str] | None = self.state.notes.get("files")
        if files is None:
            return folders[-1]
        # The path may be relative, or lead through a link. A file that is not listed is only read.
        ending = f"/{folders[-1]}/{filename}"
        return files.get(path) or next((files[f] for f in files if f.endswith(ending)), None)


def _tokens(usage: _CodexUsage) -> Tokens:
    cache = (usage.cached_input_tokens, usage.cache_write_input_tokens)
    return (usage.input_tokens - sum(cache), usage.output_tokens, *cache)


def _read(turn: Turn, skill: str, *, failed: bool) -> None:
    """Record that a skill's file was read.

    A file that is read in parts, or once more after the user named it, is one use.
    """
    if not any(call.asset == skill and not call.failed for call in turn.calls.values()):
        turn.calls[skill] = Call(skill, skill, failed)
