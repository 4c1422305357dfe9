"""Claude Code's transcripts: a row for each content block, among many of bookkeeping."""

import re
from typing import Any

import msgspec

from skillgauge.kernel import SKILL_FILE, listing_tokens
from skillgauge_adapters.hosts.transcripts.gathering import Time
from skillgauge_adapters.hosts.transcripts.parser import Parser, Part, Shape, result_text
from skillgauge_adapters.hosts.transcripts.skill_loads import (
    BASE_FOLDER,
    version_of_file,
    version_of_load,
)
from skillgauge_adapters.hosts.transcripts.turns import TYPED_COMMAND, Load, Turn

# A row that begins with the command's name is one that the host ran itself, such as /usage.
_HOST_WRITTEN = re.compile(
    r"<(command-name|local-command-\w+|bash-\w+|task-notification|system-reminder|ide_\w+)>"
)
_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)
_INTERRUPTED = "[Request interrupted by user"
_REASON_GIVEN = "the user said:"


class _ClaudeBlock(Part):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    content: msgspec.Raw = msgspec.Raw()
    tool_use_id: str = ""
    is_error: bool | None = None


class _ClaudeUsage(Shape):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _ClaudeMessage(Shape):
    id: str | None = None
    model: str | None = None
    content: str | list[_ClaudeBlock] = ""
    usage: _ClaudeUsage | None = None


class _Attachment(Shape, rename="camel"):
    type: str = ""
    content: msgspec.Raw = msgspec.Raw()
    names: list[str] | None = None
    is_initial: bool = True
    prompt: str | list[_ClaudeBlock] = ""
    command_mode: str | None = None
    is_meta: bool = False
    filename: str = ""


class _File(Shape):
    content: str = ""


class _Attached(Shape):
    file: _File = msgspec.field(default_factory=_File)


class _ClaudeRow(Shape, rename="camel"):
    type: str = ""
    uuid: str | None = None
    timestamp: Time = None
    session_id: str | None = None
    cwd: str | None = None
    version: str | None = None
    source_call: str | None = msgspec.field(default=None, name="sourceToolUseID")
    message: _ClaudeMessage | None = None
    attachment: _Attachment | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    prompt_source: str | None = None
    tool_denial_kind: str | None = None
    tool_use_result: msgspec.Raw = msgspec.Raw()


class ClaudeTranscript(Parser[_ClaudeRow]):
    host = "claude-code"
    decoder = msgspec.json.Decoder(_ClaudeRow)
    types = ("user", "assistant", "attachment")
    noise = re.compile(
        rb'\{"type":"(?!user"|assistant"|attachment")'
        rb'|\{"parentUuid":[^{]*+(?:(?<="attachment":)\{"type":"'
        rb'(?!skill_listing"|queued_command"|file")'
        rb'|\{"role":"user","content":\[\{(?:"type":"tool_result",)?"tool_use_id":"([\w-]+)")'
    )

    def skim(self, row: re.Match[bytes]) -> bool:
        """Most of a transcript is results of which only their success matters."""
        turn, call, line = self.turn, row[1].decode(), row.string
        if turn is None or turn.needs_text(call) or b'is_error":true' in line:
            return False
        if len(turn.called) - turn.answered > 1 or b'"isSidechain":true' in row[0]:
            return False  # The row may hold several results.
        turn.result(call, "")
        return True

    def take(self, row: _ClaudeRow) -> None:
        if row.type == "assistant" and row.message:
            self._answer(row, row.message)
        elif row.type == "user" and row.message:
            self._user(row, row.message.content)
        elif attachment := row.attachment:
            if attachment.type == "skill_listing":
                self._listing(attachment)
            elif attachment.type == "queued_command" and self.turn and not row.is_sidechain:
                _queued(self.turn, attachment)
            elif attachment.type == "file" and self.turn:
                self._mentioned(self.turn, attachment)

    def _place(self, row: _ClaudeRow) -> None:
        self.state.conversation = row.session_id or self.state.conversation
        self.state.folder = row.cwd
        self.state.host_version = row.version

    def _answer(self, row: _ClaudeRow, message: _ClaudeMessage) -> None:
        if message.model == "<synthetic>" or row.is_api_error_message:
            if self.turn and row.is_api_error_message:
                self.turn.ending = "error"
            return
        if self.turn is None:
            self._place(row)
        name = message.id or row.uuid or f"{self.state.conversation}/{row.timestamp}"
        tokens = None
        if usage := message.usage:
            cache = (usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0)
            tokens = (usage.input_tokens, usage.output_tokens, *cache)
        turn = self.turn
        goes_on = turn is not None and turn.ending == "answered" and name in turn.messages
        # Older versions put a subagent's rows among those of its parent.
        is_aside = row.is_sidechain and turn is not None and turn.prompt is not None
        turn = self.message(name, row.timestamp, None if is_aside else message.model, tokens)
        content = message.content
        for block in [_ClaudeBlock(text=content)] if isinstance(content, str) else content:
            if block.type == "tool_use":
                turn.ending = "unfinished"
                turn.call(block.id, block.name, block.input, name, is_aside)
            elif block.text:
                turn.say(block.text, is_aside)
                if not is_aside:
                    turn.output = f"{turn.output}\n{block.text}" if goes_on else block.text
                    turn.ending, goes_on = "answered", True

    def _user(self, row: _ClaudeRow, content: str | list[_ClaudeBlock]) -> None:
        if isinstance(content, str):
            content = [_ClaudeBlock(text=content)]
        elif content and content[0].type == "tool_result":
            if self.turn:
                _end_calls(self.turn, row, content)
            return
        if row.is_meta:
            self._instructions(row, content)
        if row.is_meta or row.is_sidechain or row.is_compact_summary:
            return
        text = _human_text(content)
        if text.startswith(_INTERRUPTED):
            if self.turn and self.turn.ending != "rejected":
                self.turn.ending = "interrupted"
        elif row.prompt_source != "system" and (text or any(b.type == "image" for b in content)):
            command = TYPED_COMMAND.fullmatch(text)
            turn = self.prompt(row.uuid, row.timestamp, (command[2] or "") if command else text)
            self._place(row)
            if command:
                turn.add_load(Load(command[1], typed=True, arguments=command[2] or ""))

    def _instructions(self, row: _ClaudeRow, content: list[_ClaudeBlock]) -> None:
        """A skill's text, which follows its call or its command, or comes with a subagent."""
        text = next((block.text for block in content if block.text.startswith(BASE_FOLDER)), None)
        if text is None:
            return
        turn = self.turn
        if preloaded := TYPED_COMMAND.match(content[0].text):
            if turn and turn.prompt is not None:
                turn.add_load(Load(preloaded[1], version=version_of_load(text)))
            else:
                self.preload(preloaded[1], version_of_load(text), typed=False)
        elif turn:
            every = [load for loads in turn.loads.values() for load in loads if not load.path]
            for load in turn.loads.get(row.source_call or "") or every[-1:]:
                load.version = load.version or version_of_load(text, load.arguments)

    def _mentioned(self, turn: Turn, attachment: _Attachment) -> None:
        """A file that the prompt names with @. After a compaction, files are only read back."""
        path = attachment.filename.replace("\\", "/")
        if path.endswith(SKILL_FILE) and not turn.messages and (asset := self.skill_at(path)):
            text = msgspec.json.decode(attachment.content, type=_Attached).file.content
            turn.add_load(Load(asset, typed=True, version=version_of_file(text, path), path=path))

    def _listing(self, listing: _Attachment) -> None:
        content = msgspec.json.decode(listing.content or b'""', type=str)
        offered = dict.fromkeys(listing.names or (), 0)
        entries: dict[str, str] = {}
        name = None
        for entry in f"\n{content}".split("\n- ")[1:]:
            # A description may hold a list of its own.
            first = entry.partition(" ")[0].rstrip(":\n")
            name = first if listing.names is None or first in offered else name
            if name:
                if name == first:
                    offered[name], entries[name] = 0, ""
                offered[name] += listing_tokens(entry) + 1
                entries[name] += f" {entry}"
        self.offer(offered, entries, adds=not listing.is_initial)


def _human_text(content: list[_ClaudeBlock]) -> str:
    parts = (_REMINDER.sub("", block.text).strip() for block in content)
    return "\n".join(part for part in parts if part and not _HOST_WRITTEN.match(part))


def _queued(turn: Turn, queued: _Attachment) -> None:
    """What the user typed while the model was at work. Notifications arrive the same way."""
    if queued.command_mode in (None, "prompt") and not queued.is_meta:
        said = queued.prompt
        turn.interject(_human_text([_ClaudeBlock(text=said)] if isinstance(said, str) else said))


def _end_calls(turn: Turn, row: _ClaudeRow, results: list[_ClaudeBlock]) -> None:
    is_aside = row.is_sidechain and turn.prompt is not None
    for result in results:
        if not (call := result.tool_use_id):
            continue
        text = result_text(result.content) if turn.needs_text(call) else ""
        if not result.is_error:
            turn.result(call, text, False, is_aside)
            continue
        said = result_text(row.tool_use_result)
        rejected = row.tool_denial_kind == "user-rejected" or said == "User rejected tool use"
        turn.result(call, text, True, is_aside, rejected=rejected)
        if rejected:
            turn.reject(said.partition(_REASON_GIVEN)[2])
