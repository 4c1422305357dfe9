"""`openai:MODEL`: the Responses API at OpenAI, and Chat Completions at other servers."""

import functools
import os
from collections.abc import AsyncIterator, Awaitable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from attrs import evolve

from skillgauge.kernel import Mode, ModelInfo, Request, Runner, RunTrial, Target, Trace, hookimpl
from skillgauge_adapters.models.catalogue import look_up, newest_like, provider_at
from skillgauge_adapters.models.openai.parameters import USUAL_URL, OpenAIParameters


class OpenAIRunner:
    name = "openai"
    modes: Sequence[Mode] = ("loaded", "offered")
    parameters = OpenAIParameters

    def usual_model(self, liked: Sequence[str]) -> str | None:
        if not os.environ.get("OPENAI_API_KEY"):
            return None
        own = (name for name in liked if name.startswith("gpt-"))
        return os.environ.get("OPENAI_MODEL") or next(own, newest_like("openai", "gpt"))

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        from skillgauge_adapters.models import loop

        chosen = OpenAIParameters(**options)
        return evolve(
            look_up(provider_at(chosen.url) or "openai", model),
            supports=loop.SUPPORTS if chosen.tools else ("system", "pictures", "turns"),
            tools=loop.TOOLS if chosen.tools else (),
            modes=None if chosen.tools else ("loaded",),
            setup={} if chosen.url == USUAL_URL else {"endpoint": chosen.url},
        )

    @asynccontextmanager
    async def open(self, model: str, options: Mapping[str, Any]) -> AsyncIterator[RunTrial]:
        from skillgauge_adapters.models.loop import converse
        from skillgauge_adapters.models.openai.chat import CompletionsChat
        from skillgauge_adapters.models.openai.responses import ResponsesChat
        from skillgauge_adapters.models.openai.server import Server
        from skillgauge_adapters.models.session import ApiSession

        chosen = OpenAIParameters(**options)
        server = Server(Target(self.name, model), chosen)
        chat = ResponsesChat if server.uses_responses else CompletionsChat

        def run(request: Request) -> Awaitable[Trace]:
            start = functools.partial(chat, server, request)
            return converse(request, start, has_tools=chosen.tools)

        async with server.client:
            yield ApiSession(run, server.lifecycle)


@hookimpl
def skillgauge_runners() -> Iterable[Runner]:
    return [OpenAIRunner()]
