"""The wire format of OpenAI's Chat Completions API."""

import json
import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from skillgauge.testing.script import ModelRequest, Reply, text_of


def parse(body: Mapping[str, Any], headers: Mapping[str, str]) -> ModelRequest:
    def texts(role: str) -> list[str]:
        return [text_of(m.get("content")) for m in body.get("messages", ()) if m["role"] == role]

    return ModelRequest(
        body=body,
        headers=headers,
        prompt="\n".join(texts("user")),
        tools=[tool[tool["type"]]["name"] for tool in body.get("tools", ())],
        tool_results=texts("tool"),
    )


def error(reply: Reply) -> dict[str, Any]:
    return {"error": {"type": "api_error", "message": reply.text or f"HTTP {reply.status}"}}


def answer(request: ModelRequest, reply: Reply) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text or None}
    if reply.tool_calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": f"call_{uuid.uuid4().hex}",
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.input)},
            }
            for index, call in enumerate(reply.tool_calls)
        ]
    reason = reply.stop_reason or ("tool_calls" if reply.tool_calls else "stop")
    usage = reply.usage
    sent = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": reply.model or request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": sent,
            "prompt_tokens_details": {"cached_tokens": usage.cache_read_tokens},
            "completion_tokens": usage.output_tokens,
            "total_tokens": sent + usage.output_tokens,
        },
    }


def events(request: ModelRequest, reply: Reply) -> Iterator[dict[str, Any] | str]:
    chunk: dict[str, Any] = answer(request, reply) | {"object": "chat.completion.chunk"}
    [choice], usage = chunk.pop("choices"), chunk.pop("usage")
    yield chunk | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    ending = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield chunk | {"choices": [ending], "usage": usage}
    yield "[DONE]"
