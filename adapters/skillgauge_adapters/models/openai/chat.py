"""One conversation with a Chat Completions server."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from skillgauge.kernel import Message, ToolCall, TrialError, Usage
from skillgauge_adapters.models.loop import ModelReply
from skillgauge_adapters.models.openai.server import CompletionsServer, FilteredError

_THOUGHTS = re.compile(r"\A\s*<think>.*?(</think>\s*|\Z)", re.DOTALL)
"""A model's thoughts, which a server with no parser for them leaves in the answer."""
_AT_LEAST_A_TOKEN = re.compile(r"[a-zA-Z]{1,16}|\d{1,3}|[^\x00-\x7f]{1,8}")
_SMALLEST_CONTEXT = 2048


class CompletionsChat:
    def __init__(
        self,
        server: CompletionsServer,
        max_tokens: int | None,
        shared: str,
        own: str,
        tools: Sequence[Mapping[str, Any]],
    ) -> None:
        self._server = server
        self._max_tokens = max_tokens
        system = "\n\n".join(filter(None, (shared, own)))
        self._messages: list[dict[str, Any]] = []
        if system:
            self._messages.append({"role": "system", "content": system})
        self._tools = {"tools": [*map(_function, tools)]} if tools else {}
        self._call_ids: list[str] = []

    async def say(self, text: str) -> ModelReply:
        self._messages.append({"role": "user", "content": text})
        return await self._send()

    async def report(self, results: Sequence[Message]) -> ModelReply:
        self._messages += (
            {"role": "tool", "tool_call_id": key, "content": result.text}
            for key, result in zip(self._call_ids, results, strict=True)
        )
        return await self._send()

    async def _send(self) -> ModelReply:
        request = {"messages": self._messages, **self._tools}
        try:
            answer = await self._server.complete(request, self._max_tokens)
        except FilteredError as reason:
            return ModelReply("", (), self._server.model, None, False, str(reason))
        if usage := _usage(answer.get("usage") or {}):
            self._require_whole_prompt(usage)
        message, ending = answer["choices"][0]["message"], answer["choices"][0].get("finish_reason")
        calls = message.get("tool_calls") or ()
        self._call_ids = [call.get("id") or "" for call in calls]
        # Whole, since DeepSeek and OpenRouter refuse a later call that lacks its reasoning.
        kept = {key: value for key, value in message.items() if value not in (None, [])}
        self._messages.append({"role": "assistant", "content": ""} | kept)
        return ModelReply(
            text=_THOUGHTS.sub("", _text(message.get("content"))),
            calls=[_call(call["function"]) for call in calls],
            model=answer.get("model") or self._server.model,
            usage=usage,
            truncated=ending == "length",
            refusal=message.get("refusal") or (ending if ending == "content_filter" else None),
        )

    def _require_whole_prompt(self, usage: Usage) -> None:
        """Require that the server read the whole prompt.

        Ollama silently cuts a prompt to fit its context, and the skill is the part that is lost.
        """
        read = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        texts = [_text(each["content"]) for each in self._messages if each["role"] != "assistant"]
        if sum(map(len, texts)) <= max(read, _SMALLEST_CONTEXT):
            return
        least = sum(len(_AT_LEAST_A_TOKEN.findall(text)) for text in texts)
        if least > max(1.1 * read, _SMALLEST_CONTEXT):
            raise TrialError(
                f"the server cut the prompt: it read {read:,} tokens of at least {least:,}. "
                "Give it a longer context (in Ollama, OLLAMA_CONTEXT_LENGTH)"
            )


def _function(tool: Mapping[str, Any]) -> dict[str, Any]:
    own = {"name": tool["name"], "description": tool["description"]}
    return {"type": "function", "function": own | {"parameters": tool["input_schema"]}}


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _call(function: Mapping[str, Any]) -> ToolCall:
    """Read a tool call.

    Arguments that are not JSON are the model's mistake, which the tool then reports to it.
    """
    written = function.get("arguments") or {}
    try:
        arguments = json.loads(written) if isinstance(written, str) else written
    except ValueError:
        arguments = None
    return ToolCall(
        function["name"], arguments if isinstance(arguments, dict) else {"malformed": written}
    )


def _usage(counts: Mapping[str, Any]) -> Usage | None:
    if not (sent := counts.get("prompt_tokens")) or counts.get("completion_tokens") is None:
        return None
    details = counts.get("prompt_tokens_details") or {}
    read = details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or 0
    written = details.get("cache_write_tokens") or 0
    # Most servers count reasoning as part of the completion. The others have it only in the total.
    output = max(counts["completion_tokens"], (counts.get("total_tokens") or 0) - sent)
    return Usage(max(0, sent - read - written), output, read, written)
