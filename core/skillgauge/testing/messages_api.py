"""The wire format of Anthropic's Messages API."""

import json
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from skillgauge.testing.script import ModelRequest, Reply, text_of

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def parse(body: Mapping[str, Any], headers: Mapping[str, str]) -> ModelRequest:
    said = [m["content"] for m in body.get("messages", ()) if m["role"] == "user"]
    blocks = [block for content in said if isinstance(content, list) for block in content]
    return ModelRequest(
        body=body,
        headers=headers,
        prompt="\n".join(filter(None, map(text_of, said))),
        tools=[tool["name"] for tool in body.get("tools", ())],
        tool_results=[text_of(b.get("content")) for b in blocks if b["type"] == "tool_result"],
    )


def error(reply: Reply) -> dict[str, Any]:
    kind = _ERROR_TYPES.get(reply.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": reply.text or kind}}


def answer(request: ModelRequest, reply: Reply) -> dict[str, Any]:
    content: list[dict[str, Any]] = [{"type": "text", "text": reply.text}] if reply.text else []
    content += (
        {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": c.name, "input": c.input}
        for c in reply.tool_calls
    )
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": reply.model or request.model,
        "content": content,
        "stop_reason": reply.stop_reason or ("tool_use" if reply.tool_calls else "end_turn"),
        "stop_sequence": None,
        "usage": {
            "input_tokens": reply.usage.input_tokens,
            "output_tokens": reply.usage.output_tokens,
            "cache_read_input_tokens": reply.usage.cache_read_tokens,
            "cache_creation_input_tokens": reply.usage.cache_write_tokens,
        },
    }


def events(request: ModelRequest, reply: Reply) -> Iterator[dict[str, Any]]:
    message = answer(request, reply)
    usage = message["usage"]
    opening = message.copy()
    opening.update(content=[], stop_reason=None, usage=usage | {"output_tokens": 1})
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}
