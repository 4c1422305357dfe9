"""Claude Code's transcripts: a row for each content block, among many of bookkeeping."""

import re

import msgspec

from skillgauge.kernel import listing_tokens
from skillgauge_adapters.hosts.transcripts.parser import Parser, Part, Shape, Time, skill_call
from skillgauge_adapters.hosts.transcripts.turns import TYPED_COMMAND, Turn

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
    input: msgspec.Raw = msgspec.Raw()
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


class _ClaudeRow(Shape, rename="camel"):
    type: str = ""
    uuid: str | None = None
    timestamp: Time = None
    session_id: str | None = None
    cwd: str | None = None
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
        rb'|\{"parentUuid":[^{]*+(?:(?<="attachment":)\{"type":"(?!skill_listing")'
        rb'|(\{"role":"user","content":\[\{"(?:tool_use_id|type":"tool_result)"))'
    )
    unless = b'is_error":true'

    def take(self, row: _ClaudeRow) -> None:
        if row.type == "assistant" and row.message:
            self._answer(row, row.message)
        elif row.type == "user" and row.message:
            self._user(row, row.message.content)
        elif row.attachment and row.attachment.type == "skill_listing":
            self._listing(row.attachment)

    def _place(self, row: _ClaudeRow) -> None:
        self.state.conversation = row.session_id or self.state.conversation
        self.state.folder = row.cwd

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
                if block.name == "Skill":
                    turn.calls[block.id] = skill_call(block.input, name, "skill", "command")
                else:
                    turn.tools[block.name] = None
            elif block.text and not is_aside:
                turn.output = f"{turn.output}\n{block.text}" if goes_on else block.text
                turn.ending, goes_on = "answered", True

    def _user(self, row: _ClaudeRow, content: str | list[_ClaudeBlock]) -> None:
        if isinstance(content, str):
            content = [_ClaudeBlock(text=content)]
        elif content and content[0].type == "tool_result":
            for result in content:
                if result.is_error and self.turn:
                    _refused(self.turn, row, result)
            return
        if row.is_meta or row.is_sidechain or row.is_compact_summary:
            return
        parts = (_REMINDER.sub("", block.text).strip() for block in content)
        text = "\n".join(part for part in parts if part and not _HOST_WRITTEN.match(part))
        if text.startswith(_INTERRUPTED):
            if self.turn and self.turn.ending != "rejected":
                self.turn.ending = "interrupted"
        elif row.prompt_source != "system" and (text or any(b.type == "image" for b in content)):
            command = TYPED_COMMAND.fullmatch(text)
            turn = self.prompt(row.uuid, row.timestamp, (command[2] or "") if command else text)
            self._place(row)
            if command:
                turn.typed(command[1])

    def _listing(self, listing: _Attachment) -> None:
        content = msgspec.json.decode(listing.content or b'""', type=str)
        offered = {} if listing.is_initial else dict(self.state.offered or {})
        offered |= dict.fromkeys(listing.names or (), 0)
        name = None
        for entry in f"\n{content}".split("\n- ")[1:]:
            # A description may hold a list of its own.
            first = entry.partition(" ")[0].rstrip(":\n")
            name = first if listing.names is None or first in offered else name
            if name:
                offered[name] = (
                    (offered.get(name, 0) if name != first else 0) + listing_tokens(entry) + 1
                )
        self.state.offered = offered


def _refused(turn: Turn, row: _ClaudeRow, result: _ClaudeBlock) -> None:
    turn.fail(result.tool_use_id)
    said = msgspec.json.decode(row.tool_use_result or b"null")
    said = said if isinstance(said, str) else ""
    if row.tool_denial_kind == "user-rejected" or said == "User rejected tool use":
        turn.ending = "rejected"
        turn.correction = said.partition(_REASON_GIVEN)[2].strip() or None
