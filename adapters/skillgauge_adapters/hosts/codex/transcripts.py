"""Codex's rollouts. It has no skill tool: a skill is used by reading its SKILL.md in a shell."""

import re
import shlex
from typing import Any

import msgspec

from skillgauge.kernel import SKILL_FILE, listing_tokens, usual_tool_name
from skillgauge_adapters.hosts.codex.forks import replayed_turns
from skillgauge_adapters.hosts.transcripts.gathering import Time
from skillgauge_adapters.hosts.transcripts.parser import (
    Parser,
    Part,
    Shape,
    parsed_arguments,
    result_text,
    text_of,
)
from skillgauge_adapters.hosts.transcripts.skill_loads import version_of_file
from skillgauge_adapters.hosts.transcripts.turns import Load, Tokens, Turn

_ROOT = re.compile(r"^- `(r\d+)` = `(.*)`$", re.MULTILINE)
_ENTRY = re.compile(r"^- (\S+?): (.*)\(file: (.*)\)$", re.MULTILINE)
_TYPED = re.compile(r"<skill>\s*<name>([^<]+)</name>\s*(?:<path>([^<]*)</path>\n)?")
_EXIT_CODE = re.compile(r'(?:^Process exited with code |^Exit code: |"exit_code": ?)(\d+)', re.M)
_PATCHED = re.compile(r"^\*\*\* (?:Update|Add) File: (.*)", re.MULTILINE)
_NOT_TOOLS = frozenset({"Reasoning", "ContextCompaction", "Plan"})


class _CodexStep(Shape):
    type: str = ""
    path: str | None = None


class _CodexItem(Shape):
    type: str = ""
    id: str | None = None
    content: msgspec.Raw = msgspec.Raw()
    command: str | list[str] = ""
    parsed_cmd: tuple[_CodexStep, ...] = ()
    aggregated_output: str | None = None
    changes: Any = None
    server: str | None = None
    tool: str | None = None
    arguments: Any = None
    result: msgspec.Raw = msgspec.Raw()
    query: Any = None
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
    forked_from_id: str | None = None
    cli_version: str | None = None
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
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    output: msgspec.Raw = msgspec.Raw()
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
            self.state.host_version = payload.cli_version
            parent = payload.forked_from_id if row.ordinal is None else None
            self.state.notes = notes | {
                "parent": parent,
                "replayed": replayed_turns(self.path, parent) if parent else 0,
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
            if row.ordinal is not None:
                self._own(row, payload)
            elif not self._is_replayed(payload):
                self._older(row, payload)
                self._own(row, payload)

    def _is_replayed(self, payload: _Payload) -> bool:
        state, notes = self.state, self.state.notes
        if payload.type == "user_message" and (notes.get("replayed") or notes.get("replaying")):
            left = notes["replayed"]
            state.notes = notes | {"replayed": max(0, left - 1), "replaying": left > 0}
            if left and not notes["delegated"]:
                self.reading.withdraw(f"{self.host}:{state.conversation}/{state.position}")
                state.previous = f"{self.host}:{notes['parent']}/{state.position}"
                state.position += 1
        return bool(state.notes.get("replaying"))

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
            turn.say(turn.output)
        elif turn and payload.type in ("function_call", "custom_tool_call"):
            _older_call(turn, payload)
        elif turn and payload.type in ("function_call_output", "custom_tool_call_output"):
            text = result_text(payload.output)
            code = _EXIT_CODE.search(text[:300]) or _EXIT_CODE.search(text[-100:])
            shown = text.partition("\nOutput:\n")[2] or text
            turn.result(payload.call_id or "", shown, bool(code and int(code[1])))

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
                text = typed.string[typed.end() :].rpartition("</skill>")[0]
                version = version_of_file(text, typed[2] or "")
                turn.add_load(Load(typed[1], typed=True, version=version))

    def _item(self, row: _CodexRow, item: _CodexItem) -> None:
        if item.type == "UserMessage":
            if not self.state.notes.get("delegated"):
                self.prompt(item.id, row.timestamp, text_of(_PARTS.decode(item.content)))
        elif item.type == "AgentMessage":
            if self.turn:
                self.turn.output = text_of(_PARTS.decode(item.content))
                self.turn.say(self.turn.output)
        elif item.type not in _NOT_TOOLS:
            turn = self.turn or self.message(item.id or self.path.stem, row.timestamp, None, None)
            _add_tool(turn, item, item.id or str(row.ordinal))

    def _listing(self, text: str) -> None:
        roots = dict(_ROOT.findall(text))
        offered, descriptions, files = {}, {}, {}
        for entry in _ENTRY.finditer(text):
            offered[entry[1]] = listing_tokens(entry[0])
            descriptions[entry[1]] = entry[2]
            root, _, rest = entry[3].partition("/")
            files[f"{roots.get(root, root)}/{rest}".replace("\\", "/")] = entry[1]
        self.offer(offered, descriptions)
        self.state.notes = self.state.notes | {"files": files}

    def skill_at(self, path: str) -> str | None:
        *folders, filename = path.split("/")
        if filename != SKILL_FILE or not folders:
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


def _add_tool(turn: Turn, item: _CodexItem, call: str) -> None:
    """Record a tool's call and its result, under the names that a trial's trace has."""
    failed = item.status in ("failed", "declined")
    tool, arguments = item.tool or item.type, item.arguments
    if item.type == "CommandExecution":
        tool, arguments = "Bash", {"command": _script(item.command)}
        failed = item.exit_code != 0
    elif item.type == "FileChange":
        tool, arguments = "Edit", {"changes": item.changes}
        for path in item.changes if isinstance(item.changes, dict) else ():
            turn.note_edit(path)
    elif item.server:
        tool = f"mcp__{item.server}__{item.tool}"
    elif item.query:
        arguments = {"query": item.query}
    turn.call(call, tool, arguments, None, listed_as=item.type)
    if call not in turn.loads:  # Codex's own parser of commands knows more ways to read a file.
        paths = (
            step.path.replace("\\", "/")
            for step in item.parsed_cmd
            if step.type == "read" and step.path
        )
        if read := [(asset, path) for path in paths if (asset := turn.skill_at(path))]:
            turn.loads[call] = [Load(asset, path=path, most_lines=0) for asset, path in read]
    text = item.aggregated_output or ""
    if not text and turn.keeps_results:
        text = bytes(item.result).decode(errors="replace")
    turn.result(call, text, failed, rejected=item.status == "declined")


def _older_call(turn: Turn, payload: _Payload) -> None:
    name, given = payload.name or payload.type, payload.arguments or payload.input
    arguments = parsed_arguments(given) if isinstance(given, str) else given
    tool = name
    if usual_tool_name(name) == "Bash" and isinstance(arguments, dict):
        tool, arguments = (
            "Bash",
            {"command": _script(arguments.get("cmd") or arguments.get("command"))},
        )
    elif name == "apply_patch":
        for path in _PATCHED.findall(str(given)):
            turn.note_edit(path)
    turn.call(payload.call_id or str(turn.tool_calls), tool, arguments, None, listed_as=name)


def _script(command: Any) -> str:
    """The command as the model wrote it, without the shell that runs it."""
    if not isinstance(command, list):
        return str(command or "")
    is_in_shell = len(command) > 2 and command[-2] in ("-c", "-lc", "-Command")
    return str(command[-1]) if is_in_shell else shlex.join(map(str, command))
