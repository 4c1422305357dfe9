"""The wire format of Google's Gemini API."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from skillgauge.testing.script import ModelRequest, Reply, text_of


def parse(body: Mapping[str, Any], headers: Mapping[str, str]) -> ModelRequest:
    said = [p for c in body.get("contents", ()) if c.get("role") == "user" for p in c["parts"]]
    declared = (f for tool in body.get("tools", ()) for f in tool.get("functionDeclarations", ()))
    results = (part["functionResponse"]["response"] for part in said if "functionResponse" in part)
    return ModelRequest(
        body=body,
        headers=headers,
        prompt=text_of(said),
        tools=[function["name"] for function in declared],
        tool_results=[str(each.get("output") or json.dumps(each)) for each in results],
    )


def error(reply: Reply) -> dict[str, Any]:
    return {"error": {"code": reply.status, "message": reply.text or f"HTTP {reply.status}"}}


def answer(request: ModelRequest, reply: Reply) -> dict[str, Any]:
    parts: list[dict[str, Any]] = [{"text": reply.text}] if reply.text else []
    parts += ({"functionCall": {"name": c.name, "args": c.input}} for c in reply.tool_calls)
    sent = reply.usage.input_tokens + reply.usage.cache_read_tokens
    return {
        "candidates": [
            {
                "content": {"role": "model", "parts": parts},
                "finishReason": reply.stop_reason or "STOP",
            }
        ],
        "modelVersion": reply.model or request.model,
        "usageMetadata": {
            "promptTokenCount": sent,
            "cachedContentTokenCount": reply.usage.cache_read_tokens,
            "candidatesTokenCount": reply.usage.output_tokens,
            "totalTokenCount": sent + reply.usage.output_tokens,
        },
    }


def events(request: ModelRequest, reply: Reply) -> Iterator[dict[str, Any] | str]:
    yield answer(request, reply)
