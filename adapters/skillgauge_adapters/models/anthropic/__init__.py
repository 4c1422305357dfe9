"""`anthropic:MODEL`: the Messages API, at Anthropic, Bedrock, Vertex or any other endpoint."""

import functools
import os
from collections.abc import AsyncIterator, Awaitable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from attrs import evolve

from skillgauge.kernel import Mode, ModelInfo, Request, Runner, RunTrial, Target, Trace, hookimpl
from skillgauge_adapters.models.anthropic.parameters import AnthropicParameters
from skillgauge_adapters.models.catalogue import look_up, newest_like

_PRICE_LISTS = {"anthropic": "anthropic", "bedrock": "aws", "vertex": "google"}


class AnthropicRunner:
    name = "anthropic"
    modes: Sequence[Mode] = ("loaded", "offered")
    parameters = AnthropicParameters

    def usual_model(self, liked: Sequence[str]) -> str | None:
        if not any(map(os.environ.get, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"))):
            return None
        own = (name.partition("[")[0] for name in liked if name.startswith("claude-"))
        return os.environ.get("ANTHROPIC_MODEL") or next(
            own, newest_like("anthropic", "claude-sonnet")
        )

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        from skillgauge_adapters.models import loop

        chosen = AnthropicParameters(**options)
        return evolve(
            look_up(_PRICE_LISTS[chosen.provider], model),
            supports=loop.SUPPORTS,
            tools=loop.TOOLS,
            setup=chosen.setup(),
        )

    @asynccontextmanager
    async def open(self, model: str, options: Mapping[str, Any]) -> AsyncIterator[RunTrial]:
        from skillgauge_adapters.models.anthropic.chat import MessagesChat
        from skillgauge_adapters.models.anthropic.clients import connect, lifecycle
        from skillgauge_adapters.models.loop import converse
        from skillgauge_adapters.models.session import ApiSession

        chosen = AnthropicParameters(**options)
        client, access = connect(Target(self.name, model), chosen)
        async with client:
            access.require_usable()
            chat = functools.partial(MessagesChat, client, access, chosen)

            def run(request: Request) -> Awaitable[Trace]:
                return converse(request, functools.partial(chat, request))

            yield ApiSession(run, functools.partial(lifecycle, client))


@hookimpl
def skillgauge_runners() -> Iterable[Runner]:
    return [AnthropicRunner()]
