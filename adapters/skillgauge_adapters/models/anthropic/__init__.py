"""`anthropic:MODEL`: the Messages API, or any endpoint that speaks it."""

import functools
import os
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from attrs import evolve

from skillgauge.kernel import Mode, ModelInfo, Runner, RunTrial, hookimpl
from skillgauge_adapters.models.catalogue import endpoint_name, look_up


class AnthropicRunner:
    name = "anthropic"
    modes: Sequence[Mode] = ("loaded", "offered")

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        from skillgauge_adapters.models import loop

        url = endpoint_name(os.environ.get("ANTHROPIC_BASE_URL", ""))
        return evolve(
            look_up("anthropic", model),
            supports=loop.SUPPORTS,
            tools=loop.TOOLS,
            setup={} if url in ("", "https://api.anthropic.com") else {"endpoint": url},
        )

    @asynccontextmanager
    async def open(self, model: str, options: Mapping[str, Any]) -> AsyncIterator[RunTrial]:
        import anthropic

        from skillgauge_adapters.models.anthropic.chat import MessagesChat
        from skillgauge_adapters.models.anthropic.failures import check_setup
        from skillgauge_adapters.models.loop import converse

        # The replay owns retries and the trial's timeout, for every runner alike.
        timeout = anthropic.Timeout(None, connect=10)
        async with anthropic.AsyncAnthropic(max_retries=0, timeout=timeout) as client:
            check_setup(client, model)
            yield lambda request: converse(
                request, functools.partial(MessagesChat, client, model, request.max_tokens)
            )


@hookimpl
def skillgauge_runners() -> Iterable[Runner]:
    return [AnthropicRunner()]
