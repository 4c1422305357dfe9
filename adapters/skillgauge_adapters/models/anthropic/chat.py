"""One conversation with the Messages API."""

from collections.abc import Mapping, Sequence
from typing import Any

import anthropic
import httpx2
from anthropic import types

from skillgauge.kernel import Message, ToolCall, TrialError, Usage
from skillgauge_adapters.models.access import THINKING_TOKENS, Access
from skillgauge_adapters.models.anthropic.clients import Client, is_login_fault, translate
from skillgauge_adapters.models.anthropic.parameters import AnthropicParameters
from skillgauge_adapters.models.loop import ModelReply

DEFAULT_MAX_TOKENS = 8192
_MOST_UNSTREAMED = 21_333
"""The SDK's own limit: a longer reply may outlast an idle connection."""
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded")
_CACHED: types.CacheControlEphemeralParam = {"type": "ephemeral"}


class MessagesChat:
    def __init__(
        self,
        client: Client,
        access: Access,
        chosen: AnthropicParameters,
        max_tokens: int | None,
        shared: str,
        own: str,
        tools: Sequence[Mapping[str, Any]],
    ) -> None:
        self._client = client
        self._access = access
        self._model = access.target.model
        self._fields = chosen.request_fields()
        answer = max_tokens or DEFAULT_MAX_TOKENS
        self._max_tokens = chosen.max_tokens or answer + (chosen.thinking_budget or 0)
        # A limit that is large enough to stream has that room already.
        room = max(0, min(THINKING_TOKENS, _MOST_UNSTREAMED - self._max_tokens))
        self._room = 0 if chosen.max_tokens or chosen.thinking_budget else room
        self._tools: Any = tools
        self._system: list[types.TextBlockParam] = []
        if shared:
            self._system.append({"type": "text", "text": shared, "cache_control": _CACHED})
        if own:
            self._system.append({"type": "text", "text": own})
        self._messages: list[types.MessageParam] = []
        self._call_ids: list[str] = []

    async def say(self, text: str) -> ModelReply:
        return await self._send({"role": "user", "content": text})

    async def report(self, results: Sequence[Message]) -> ModelReply:
        blocks: list[types.ToolResultBlockParam] = [
            {"type": "tool_result", "tool_use_id": key, "content": r.text, "is_error": r.failed}
            for key, r in zip(self._call_ids, results, strict=True)
        ]
        return await self._send({"role": "user", "content": blocks})

    async def _send(self, message: types.MessageParam) -> ModelReply:
        try:
            reply = await self._create([*self._messages, message])
        except Exception as error:
            if isinstance(error, anthropic.AnthropicError) or is_login_fault(error):
                raise translate(error, self._access) from None
            raise
        # The SDK hands back whatever a gateway sent with a 200, an HTML page included.
        if not isinstance(reply, types.Message) or not isinstance(reply.content, list):
            raise TrialError("the endpoint's answer is not a message", "unavailable")
        self._messages.append(message)
        if reply.content:  # The API refuses an empty message in a later call.
            self._messages.append({"role": "assistant", "content": reply.content})
        uses = [block for block in reply.content if block.type == "tool_use"]
        self._call_ids = [use.id for use in uses]
        return ModelReply(
            text="".join(block.text for block in reply.content if block.type == "text"),
            calls=[ToolCall(use.name, dict(use.input)) for use in uses],
            model=reply.model or self._model,
            usage=_usage(reply),
            truncated=reply.stop_reason in _CUT_SHORT,
            refusal=_refusal(reply),
        )

    async def _create(self, messages: Sequence[types.MessageParam]) -> object:
        request: dict[str, Any] = {
            "model": self._model,
            "max_tokens": self._max_tokens + self._room,
            "system": self._system or anthropic.omit,
            "tools": self._tools or anthropic.omit,
            "messages": messages,
            **self._fields,
        }
        try:
            if request["max_tokens"] <= _MOST_UNSTREAMED:
                return await self._client.messages.create(**request)
            async with self._client.messages.stream(**request) as stream:
                return await stream.get_final_message()
        except anthropic.BadRequestError as error:
            if not (self._room and "max_tokens" in error.message):
                raise
        except (httpx2.HTTPError, AssertionError) as error:
            raise TrialError(
                f"the reply broke off: {type(error).__name__}", "unavailable"
            ) from None
        self._room = 0  # An older model allows fewer, and does not think.
        return await self._create(messages)


def _refusal(reply: types.Message) -> str | None:
    if reply.stop_reason != "refusal":
        return None
    return getattr(reply.stop_details, "category", None) or ""


def _usage(reply: types.Message) -> Usage | None:
    counts: Any = reply.usage  # A compatible endpoint may leave it out.
    if counts is None or None in (counts.input_tokens, counts.output_tokens):
        return None
    return Usage(
        counts.input_tokens,
        counts.output_tokens,
        counts.cache_read_input_tokens or 0,
        counts.cache_creation_input_tokens or 0,
    )
