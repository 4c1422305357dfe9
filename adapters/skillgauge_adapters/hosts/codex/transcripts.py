"""Codex's rollouts. It has no skill tool: a skill is used by reading its SKILL.md in a shell."""

import re

import msgspec

from skillgauge.kernel import listing_tokens
from skillgauge_adapters.hosts.reading.parser import Parser, Part, Shape, Time, text_of
from skillgauge_adapters.hosts.reading.turns import Call, Turn

_ROOT = re.compile(r"^- `(r\d+)` = `(.*)`$", re.MULTILINE)
_ENTRY = re.compile(r"^- (\S+?): .*\(file: (.*)\)$", re.MULTILINE)
_TYPED = re.compile(r"<skill>\s*<name>([^<]+)</name>")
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


class _CodexRow(Shape):
    payload: _Payload
    type: str = ""
    timestamp: Time = None
    ordinal: int = 0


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
        elif row.ordinal >= notes.get("own_from", 0):
            self._own(row, payload)

    def _own(self, row: _CodexRow, payload: _Payload) -> None:
        if row.type == "token_usage_record" and (usage := payload.usage):
            cache = (usage.cached_input_tokens, usage.cache_write_input_tokens)
            tokens = (usage.input_tokens - sum(cache), usage.output_tokens, *cache)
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


def _read(turn: Turn, skill: str, *, failed: bool) -> None:
    """A file that is read in parts, or once more after the user named it, is one use."""
    if not any(call.asset == skill and not call.failed for call in turn.calls.values()):
        turn.calls[skill] = Call(skill, skill, failed)
