"""One conversation with the Responses API. The server stores none of it."""

from collections.abc import Mapping, Sequence
from typing import Any

from skillgauge.kernel import Message, Request, TrialError, Usage
from skillgauge_adapters.models.loop import ModelReply
from skillgauge_adapters.models.openai.chat import read_call
from skillgauge_adapters.models.openai.cut_prompts import PromptGuard
from skillgauge_adapters.models.openai.server import FilteredError, Server, usage_in
from skillgauge_adapters.models.pictures import responses_content


class ResponsesChat:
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
        given = {"instructions": system, "tools": [*map(_function, tools)]}
        self._setup = {name: value for name, value in given.items() if value}
        self._items: list[dict[str, Any]] = []
        self._call_ids: list[str] = []

    async def say(self, text: str) -> ModelReply:
        content = text if self._items else responses_content(text, self._request)
        self._items.append({"role": "user", "content": content})
        return await self._send()

    async def report(self, results: Sequence[Message]) -> ModelReply:
        self._items += (
            {"type": "function_call_output", "call_id": key, "output": result.text}
            for key, result in zip(self._call_ids, results, strict=True)
        )
        return await self._send()

    async def _send(self) -> ModelReply:
        body = {"input": self._items, **self._setup}
        try:
            answer = await self._server.complete(self._request, body)
            await self._guard.require_whole(body, usage := usage_in(answer))
        except FilteredError as reason:
            return ModelReply("", (), self._server.model, Usage(), False, str(reason))
        ending = (answer.get("incomplete_details") or {}).get("reason")
        is_cut = ending == "max_output_tokens"
        if answer.get("status") == "incomplete" and not is_cut and ending != "content_filter":
            raise TrialError(f"the server left the answer incomplete: {ending or 'no reason'}")
        output = answer["output"]
        self._items += output  # Whole: the next step needs the reasoning, and each message's phase.
        calls = [item for item in output if item.get("type") == "function_call"]
        self._call_ids = [call["call_id"] for call in calls]
        messages = [item["content"] for item in output if item.get("type") == "message"]
        texts = ("".join(part.get("text", "") for part in parts) for parts in messages)
        refusals = (part["refusal"] for parts in messages for part in parts if "refusal" in part)
        return ModelReply(
            text="\n\n".join(filter(None, texts)),
            calls=[*map(read_call, calls)],
            model=answer.get("model") or self._server.model,
            usage=usage,
            truncated=is_cut,
            refusal=next(refusals, ending if ending == "content_filter" else None),
            met_default_limit=is_cut and not self._server.has_own_limit(self._request),
        )


def _function(tool: Mapping[str, Any]) -> dict[str, Any]:
    # This API is strict unless told otherwise, and would then make every argument required.
    own = {"name": tool["name"], "description": tool["description"], "strict": False}
    return own | {"type": "function", "parameters": tool["input_schema"]}
