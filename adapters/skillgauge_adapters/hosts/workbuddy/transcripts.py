"""The sessions of WorkBuddy and CodeBuddy. They do not record which skills were offered."""

import re

import msgspec

from skillgauge_adapters.hosts.transcripts.gathering import Time
from skillgauge_adapters.hosts.transcripts.parser import (
    Parser,
    Part,
    Shape,
    parsed_arguments,
    result_text,
    text_of,
)
from skillgauge_adapters.hosts.transcripts.skill_loads import version_of_load
from skillgauge_adapters.hosts.transcripts.turns import TYPED_COMMAND, Load, Turn

_EXIT_CODE = re.compile(r"\nExit Code: [1-9]\d*\nSignal: ")
_QUERY = re.compile(r".*<user_query>(.*?)</user_query>", re.DOTALL)
_HOST_WRITTEN = re.compile(
    r"<(command-name|local-command-\w+|bash-\w+|[\w-]*(notification|reminder|summary))\b"
)


class _Cached(Shape):
    cached_tokens: int = 0


class _LateUsage(Shape, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: tuple[_Cached, ...] = ()


class _Provider(Shape, rename="camel"):
    message_id: str | None = None
    model: str | None = None
    is_meta: bool = False
    is_compact_internal: bool = False
    skip_run: bool = False
    usage: msgspec.Raw = msgspec.Raw(b"null")
    error: msgspec.Raw = msgspec.Raw(b"null")


class _WorkBuddyUsage(Shape):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class _WorkBuddyMessage(Shape):
    usage: _WorkBuddyUsage | None = None


class _WorkBuddyRow(Shape, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: Time = None
    cwd: str | None = None
    role: str | None = None
    status: str | None = None
    content: str | list[Part] | None = None
    name: str = ""
    call_id: str = ""
    arguments: str = ""
    output: msgspec.Raw = msgspec.Raw()
    provider_data: _Provider = msgspec.field(default_factory=_Provider)
    message: _WorkBuddyMessage | None = None


class WorkBuddyTranscript(Parser[_WorkBuddyRow]):
    host = "workbuddy"
    decoder = msgspec.json.Decoder(_WorkBuddyRow)
    types = ("message", "function_call", "function_call_result", "reasoning", "model-usage")
    noise = re.compile(rb'\{[^{]{0,100}"type":"file-history-snapshot')

    def take(self, row: _WorkBuddyRow) -> None:
        if row.type == "function_call_result":
            if self.turn:
                text = result_text(row.output)
                failed = text.startswith("Error:") or bool(_EXIT_CODE.search(text[-200:]))
                self.turn.result(row.call_id, text, failed)
        elif row.type == "model-usage":
            self._late_usage(row)
        elif row.type == "message" and row.role == "user":
            self._user(row)
        elif row.type in self.types and row.role in (None, "assistant"):
            self._answer(row)

    def _late_usage(self, row: _WorkBuddyRow) -> None:
        """The tokens of a message that was written before they were known."""
        provider = row.provider_data
        usage = msgspec.json.decode(provider.usage, type=_LateUsage | None)
        if usage and self.turn and (name := provider.message_id or "") in self.turn.messages:
            cached = sum(each.cached_tokens for each in usage.input_tokens_details)
            self.turn.messages[name] = (usage.input_tokens - cached, usage.output_tokens, cached, 0)

    def _user(self, row: _WorkBuddyRow) -> None:
        self.state.folder = self.state.folder or row.cwd
        if self.path.parent.name == "subagents":
            self.state.conversation = self.path.parents[1].name
            return
        provider, text = row.provider_data, text_of(row.content).strip()
        if provider.is_meta or provider.is_compact_internal or provider.skip_run:
            return
        # The desktop app wraps what the human wrote in a great deal of its own.
        if query := _QUERY.match(text):
            text = query[1].strip()
        if command := TYPED_COMMAND.match(text):
            arguments = command[2] or ""
            version = version_of_load(text[command.end() :].lstrip(), arguments)
            turn = self.prompt(row.id, row.timestamp, arguments)
            turn.add_load(Load(command[1], typed=True, version=version))
        elif text and not _HOST_WRITTEN.match(text):
            self.prompt(row.id, row.timestamp, text)

    def _answer(self, row: _WorkBuddyRow) -> None:
        provider = row.provider_data
        if bytes(provider.error) != b"null" or row.status == "incomplete":
            if self.turn:
                _cut_short(self.turn, row)
            return
        # Rows of different messages can share an `id`, which is the model provider's.
        name = provider.message_id or f"{row.id}/{row.timestamp}"
        tokens = None
        if usage := row.message and row.message.usage:
            cache = (usage.cache_read_input_tokens, usage.cache_creation_input_tokens)
            tokens = (usage.input_tokens - sum(cache), usage.output_tokens, *cache)
        turn = self.message(name, row.timestamp, provider.model, tokens)
        if row.type == "message":
            turn.output, turn.ending = text_of(row.content), "answered"
            turn.say(turn.output)
        elif row.type == "function_call":
            turn.ending = "unfinished"
            turn.call(row.call_id, row.name, parsed_arguments(row.arguments), name)


def _cut_short(turn: Turn, row: _WorkBuddyRow) -> None:
    by_user = text_of(row.content).startswith("Interrupted by user")
    turn.ending = "interrupted" if by_user else "error"
