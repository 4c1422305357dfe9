"""The wire format of OpenAI's Responses API."""

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from skillgauge.kernel import ToolCall
from skillgauge.testing import chat_api
from skillgauge.testing.script import ModelRequest, Reply, text_of

error = chat_api.error


def parse(body: Mapping[str, Any], headers: Mapping[str, str]) -> ModelRequest:
    items = _items(body)
    results = (item for item in items if item.get("type", "").endswith("_call_output"))
    return ModelRequest(
        body=body,
        headers=headers,
        prompt="\n".join(text_of(item["content"]) for item in items if item.get("role") == "user"),
        tools=list(_tool_types(body)),
        tool_results=[text_of(item["output"]) for item in results],
    )


def answer(request: ModelRequest, reply: Reply) -> dict[str, Any]:
    output: list[dict[str, Any]] = []
    if reply.reasoning:
        thought = {"type": "reasoning", "id": f"rs_{uuid.uuid4().hex}", "summary": []}
        output.append(thought | {"encrypted_content": reply.reasoning})
    is_refusal = reply.stop_reason == "refusal"
    cut_by = None if is_refusal else reply.stop_reason
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        content = [{"type": "refusal", "refusal": reply.text}] if is_refusal else content
        message = {"type": "message", "role": "assistant", "content": content}
        output.append(message | {"id": f"msg_{uuid.uuid4().hex}"})
    output += (_call(call, request) for call in reply.tool_calls)
    usage = reply.usage
    sent = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    return {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "model": reply.model or request.model,
        "status": "incomplete" if cut_by else "completed",
        "incomplete_details": {"reason": cut_by} if cut_by else None,
        "output": output,
        "usage": {
            "input_tokens": sent,
            "input_tokens_details": {
                "cached_tokens": usage.cache_read_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "output_tokens": usage.output_tokens,
            "total_tokens": sent + usage.output_tokens,
        },
    }


def events(request: ModelRequest, reply: Reply) -> Iterator[dict[str, Any]]:
    response = answer(request, reply)
    opening: dict[str, Any] = response | {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": opening}
    for index, item in enumerate(response["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


def _items(body: Mapping[str, Any]) -> list[dict[str, Any]]:
    given = body.get("input", [])
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def _tool_types(body: Mapping[str, Any]) -> dict[str, str]:
    """Each tool's type, by name.

    Tools may also arrive as items of the input, and inside namespaces.
    """

    def within(holders: Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
        for tool in (tool for holder in holders for tool in holder.get("tools") or ()):
            if tool["type"] == "namespace":
                yield from within([tool])
            else:
                yield tool.get("name", tool["type"]), tool["type"]

    return dict(within([body, *_items(body)]))


def _call(call: ToolCall, request: ModelRequest) -> dict[str, Any]:
    """A tool call as an output item.

    A custom tool takes free text, which a script gives as `{"input": TEXT}`.
    """
    named = {"call_id": f"call_{uuid.uuid4().hex}", "name": call.name}
    if call.name.startswith("mcp__") and call.name not in request.tools:
        named["namespace"], _, named["name"] = call.name.rpartition("__")
    if _tool_types(request.body).get(call.name) == "custom":
        return named | {"type": "custom_tool_call", "input": call.input["input"]}
    return named | {"type": "function_call", "arguments": json.dumps(call.input)}
