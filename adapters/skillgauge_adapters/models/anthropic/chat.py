"""One conversation with the Messages API.

The tools, the skill's text and the conversation are cached. A cache write costs extra, so the
conversation is cached only from the third request, or the second with a sandbox.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeGuard

import anthropic
import httpx2
from anthropic import types

from skillgauge.kernel import Charge, Message, Request, ToolCall, TrialError, Usage
from skillgauge_adapters.models.access import THINKING_TOKENS, Access, thinking_tokens
from skillgauge_adapters.models.anthropic.clients import Client, is_login_fault, translate
from skillgauge_adapters.models.anthropic.parameters import AnthropicParameters
from skillgauge_adapters.models.loop import ModelReply
from skillgauge_adapters.models.pictures import anthropic_content
from skillgauge_adapters.models.sending import send, waive, was_never_sent

DEFAULT_MAX_TOKENS = 8192
_MOST_UNSTREAMED = 21_333
"""The SDK's own limit: a longer reply may outlast an idle connection."""
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded")
_CACHED: types.CacheControlEphemeralParam = {"type": "ephemeral"}
_NO_CACHING = re.compile(r"(?i)cache_control|prompt caching")
_MAX_PAUSES = 10

Reply = dict[str, Any]
"""A message as plain JSON. The SDK's objects for it take an eighth of a request's CPU to build."""


class MessagesChat:
    def __init__(
        self,
        client: Client,
        access: Access,
        chosen: AnthropicParameters,
        request: Request,
        shared: str,
        own: str,
        tools: Sequence[Mapping[str, Any]],
    ) -> None:
        self._client = client
        self._access = access
        self._model = access.target.model
        self._fields = chosen.request_fields()
        self._request = request
        self._has_own_limit = bool(chosen.max_tokens or request.max_tokens)
        answer = request.max_tokens or DEFAULT_MAX_TOKENS
        self._max_tokens = chosen.max_tokens or answer + (chosen.thinking_budget or 0)
        is_fixed = chosen.max_tokens or chosen.thinking_budget
        self._rooms = [0] if is_fixed else _rooms(self._max_tokens, chosen.effort)
        self._tools: Any = tools
        self._shared, self._own = shared, own
        self._caches = True
        # A write to the cache costs a quarter more, and only a later request gains from it. Most
        # trials with no sandbox end by their second request.
        self._uncached_requests = 1 if request.isolation else 2
        self._messages: list[Any] = []
        self._call_ids: list[str] = []

    async def say(self, text: str) -> ModelReply:
        return await self._send(text if self._messages else anthropic_content(text, self._request))

    async def report(self, results: Sequence[Message]) -> ModelReply:
        blocks: list[types.ToolResultBlockParam] = [
            {"type": "tool_result", "tool_use_id": key, "content": r.text, "is_error": r.failed}
            for key, r in zip(self._call_ids, results, strict=True)
        ]
        return await self._send(blocks)

    async def _send(self, content: object) -> ModelReply:
        self._messages.append({"role": "user", "content": content})
        parts: list[Reply] = []
        while not parts or parts[-1].get("stop_reason") == "pause_turn":
            if len(parts) > _MAX_PAUSES:
                raise TrialError(f"the API paused one turn over {_MAX_PAUSES} times")
            parts.append(reply := await send(self._request, self._attempt))
            if reply["content"]:  # The API refuses an empty message in a later call.
                self._messages.append({"role": "assistant", "content": reply["content"]})
        blocks = [block for part in parts for block in part["content"]]
        uses = [block for block in blocks if block.get("type") == "tool_use"]
        self._call_ids = [use.get("id") for use in uses]
        usages = [usage for part in parts if (usage := _usage(part))]
        ending = reply.get("stop_reason")
        return ModelReply(
            text="".join(block["text"] for block in blocks if block.get("type") == "text"),
            calls=[ToolCall(use["name"], dict(use["input"])) for use in uses],
            model=reply.get("model") or self._model,
            usage=sum(usages, Usage()) if len(usages) == len(parts) else None,
            truncated=ending in _CUT_SHORT,
            refusal=_refusal(reply) if ending == "refusal" else None,
            met_default_limit=ending == "max_tokens" and not self._has_own_limit,
        )

    async def _attempt(self, charge: Charge) -> Reply:
        try:
            reply = await self._create(charge)
        except (httpx2.HTTPError, AssertionError) as error:
            reason = f"the reply broke off: {type(error).__name__}"
            raise TrialError(reason, "unavailable") from None
        except Exception as error:
            is_refused = isinstance(error, anthropic.APIStatusError) and error.status_code != 200
            if is_refused or was_never_sent(error.__cause__):
                waive(charge)
            if isinstance(error, anthropic.AnthropicError) or is_login_fault(error):
                raise translate(error, self._access) from None
            raise
        # The SDK hands back whatever a gateway sent with a 200, an HTML page included.
        if not _is_message(reply):
            raise TrialError("the endpoint's answer is not a message", "unavailable")
        charge.model, charge.usage, charge.is_whole = reply.get("model"), _usage(reply), True
        if reply.get("stop_reason") == "schema_enforcement_failed":
            raise TrialError("the API discarded the answer: it did not fit a tool's schema")
        return reply

    async def _create(self, charge: Charge) -> object:
        charge.max_output_tokens = self._max_tokens + self._rooms[0]
        request: dict[str, Any] = {
            "model": self._model,
            "max_tokens": charge.max_output_tokens,
            "system": self._system() or anthropic.omit,
            "tools": self._tools or anthropic.omit,
            "messages": self._conversation(),
            **self._fields,
        }
        try:
            if request["max_tokens"] <= _MOST_UNSTREAMED:
                return await self._post(request)
            return await self._stream(request, charge)
        except anthropic.BadRequestError as error:
            if self._rooms[1:] and "max_tokens" in error.message:
                del self._rooms[0]  # An older model allows fewer.
            elif self._caches and _NO_CACHING.search(error.message):
                self._caches = False
            else:
                raise
        return await self._create(charge)

    async def _post(self, request: Mapping[str, Any]) -> object:
        response = await self._client.messages.with_raw_response.create(**request)
        try:
            return await response.json()
        except ValueError:
            return None

    async def _stream(self, request: Mapping[str, Any], charge: Charge) -> Reply:
        async with self._client.messages.stream(**request) as stream:
            try:
                reply = await stream.get_final_message()
            finally:
                with suppress(AssertionError):  # No event has come.
                    charge.usage = _usage(_as_json(stream.current_message_snapshot))
        if reply.stop_reason is None:
            raise TrialError("the reply broke off before its end", "unavailable")
        return _as_json(reply)

    def _system(self) -> list[dict[str, Any]]:
        mark: dict[str, Any] = {"cache_control": _CACHED} if self._caches else {}
        parts: list[tuple[str, dict[str, Any]]] = [(self._shared, mark), (self._own, {})]
        return [{"type": "text", "text": text, **more} for text, more in parts if text]

    def _conversation(self) -> list[Any]:
        """The messages, with the user's last two marked for the cache.

        The marks are on blocks, which every server that caches takes. The earlier one finds the
        last request's entry, however many blocks have come since.
        """
        messages = list(self._messages)
        asked = [index for index, each in enumerate(messages) if each["role"] == "user"]
        for index in asked[self._uncached_requests :][-2:] if self._caches else ():
            content = messages[index]["content"]
            *rest, last = [_text(content)] if isinstance(content, str) else content
            marked = [*rest, last | {"cache_control": _CACHED}]
            messages[index] = {"role": "user", "content": marked}
        return messages


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _rooms(answer_tokens: int, effort: str | None) -> list[int]:
    """The tokens to add for thinking, and then fewer, to try if the model refuses that many."""
    # A limit that is large enough to stream has the usual room already.
    usual = max(0, min(THINKING_TOKENS, _MOST_UNSTREAMED - answer_tokens))
    wanted = thinking_tokens(effort)
    return sorted({wanted if wanted > THINKING_TOKENS else usual, usual, 0}, reverse=True)


def _as_json(streamed: types.Message) -> Reply:
    # The SDK adds this key to a streamed text, and the API would refuse it in a later call.
    added = {"content": {"__all__": {"parsed_output"}}}
    return streamed.model_dump(
        mode="json", by_alias=True, exclude_unset=True, exclude=added, warnings=False
    )


def _is_message(reply: object) -> TypeGuard[Reply]:
    blocks = reply.get("content") if isinstance(reply, dict) else None
    return isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks)


def _refusal(reply: Reply) -> str:
    details = reply.get("stop_details")
    return (details.get("category") if isinstance(details, dict) else None) or ""


def _usage(reply: Reply) -> Usage | None:
    counts = reply.get("usage") or {}  # A compatible endpoint may leave it out.
    if None in (counts.get("input_tokens"), counts.get("output_tokens")):
        return None
    return Usage(
        counts["input_tokens"],
        counts["output_tokens"],
        counts.get("cache_read_input_tokens") or 0,
        counts.get("cache_creation_input_tokens") or 0,
    )
