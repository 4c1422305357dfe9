"""One conversation with a Chat Completions server."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from skillgauge.kernel import Message, Request, ToolCall, Usage
from skillgauge_adapters.models.loop import ModelReply
from skillgauge_adapters.models.openai.cut_prompts import PromptGuard
from skillgauge_adapters.models.openai.server import FilteredError, Server, usage_in
from skillgauge_adapters.models.pictures import completions_content

_THOUGHTS = re.compile(r"\A\s*<think>.*?(</think>\s*|\Z)", re.DOTALL)
"""A model's thoughts, which a server with no parser for them leaves in the answer."""


class CompletionsChat:
    def __init__(
        self,
        server: Server,
        request: Request,
        shared: str,
        own: str,
        tools: Sequence[Mapping[str, Any]],
    ) -> None:
        self._server = server
        self._request = request
        self._guard = PromptGuard(server, request)
        system = "\n\n".join(filter(None, (shared, own)))
        self._messages: list[dict[str, Any]] = []
        if system:
            self._messages.append({"role": "system", "content": system})
        self._tools = {"tools": [*map(_function, tools)]} if tools else {}
        self._call_ids: list[str] = []

    async def say(self, text: str) -> ModelReply:
        is_first = all(each["role"] == "system" for each in self._messages)
        content = completions_content(text, self._request) if is_first else text
        self._messages.append({"role": "user", "content": content})
        return await self._send()

    async def report(self, results: Sequence[Message]) -> ModelReply:
        self._messages += (
            {"role": "tool", "tool_call_id": key, "content": result.text}
            for key, result in zip(self._call_ids, results, strict=True)
        )
        return await self._send()

    async def _send(self) -> ModelReply:
        body = {"messages": self._messages, **self._tools}
        try:
            answer = await self._server.complete(self._request, body)
            await self._guard.require_whole(body, usage := usage_in(answer))
        except FilteredError as reason:
            return ModelReply("", (), self._server.model, Usage(), False, str(reason))
        message, ending = answer["choices"][0]["message"], answer["choices"][0].get("finish_reason")
        calls = message.get("tool_calls") or ()
        self._call_ids = [call.get("id") or "" for call in calls]
        # Whole, since DeepSeek and OpenRouter refuse a later call that lacks its reasoning.
        kept = {key: value for key, value in message.items() if value not in (None, [])}
        self._messages.append({"role": "assistant", "content": ""} | kept)
        return ModelReply(
            text=_THOUGHTS.sub("", _text(message.get("content"))),
            calls=[read_call(call["function"]) for call in calls],
            model=answer.get("model") or self._server.model,
            usage=usage,
            truncated=ending == "length",
            refusal=message.get("refusal") or (ending if ending == "content_filter" else None),
            met_default_limit=ending == "length" and not self._server.has_own_limit(self._request),
        )


def _function(tool: Mapping[str, Any]) -> dict[str, Any]:
    own = {"name": tool["name"], "description": tool["description"]}
    return {"type": "function", "function": own | {"parameters": tool["input_schema"]}}


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def read_call(function: Mapping[str, Any]) -> ToolCall:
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
