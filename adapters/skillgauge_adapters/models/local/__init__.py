"""`local:HUB_ID_OR_FOLDER`: a small Hugging Face chat model on this machine's CPU."""

import importlib.metadata
import threading
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from attrs import field, frozen
from attrs.validators import ge, le, optional

from skillgauge.kernel import (
    Message,
    Mode,
    ModelInfo,
    Price,
    Request,
    Runner,
    RunTrial,
    TargetError,
    Trace,
    TrialError,
    hookimpl,
)
from skillgauge_adapters.models.local import weights
from skillgauge_adapters.workspace.placeholders import instructions_for

DEFAULT_MAX_TOKENS = 1024


@frozen(kw_only=True)
class LocalParameters:
    temperature: float | None = field(default=None, validator=optional([ge(0), le(2)]))
    max_tokens: int | None = field(default=None, validator=optional(ge(1)))


class LocalRunner:
    name = "local"
    parameters = LocalParameters
    # Small models' chat templates drop tools, so they cannot be offered a skill.
    modes: Sequence[Mode] = ("loaded",)

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        return ModelInfo(
            price=Price(0, 0),
            max_jobs=1,  # One trial already uses every core.
            host_version=_library_version(),
            context_tokens=weights.context_tokens(model),
            images=False,
            tools=(),
            supports=("system",),
        )

    @asynccontextmanager
    async def open(self, model: str, options: Mapping[str, Any]) -> AsyncIterator[RunTrial]:
        import asyncio

        from skillgauge_adapters.models.local.engine import Engine
        from skillgauge_adapters.models.local.thread import ModelThread
        from skillgauge_adapters.models.loop import cut_by_default_limit, prompt_with_files

        # A mistralrs model cannot be shared between threads.
        thread = ModelThread()
        served, chosen = weights.served_name(model), LocalParameters(**options)

        async def run(request: Request) -> Trace:
            if request.allowed_tools:
                raise TargetError("The local runner cannot grant tools. Use a host's runner.")
            cancelled = threading.Event()
            system = (
                instructions_for(request.skill, request.prompt, "", "")
                if request.skill
                else request.system
            )
            prompt = prompt_with_files(request)
            limit = chosen.max_tokens or request.max_tokens or DEFAULT_MAX_TOKENS
            try:
                output, usage, truncated = await asyncio.wrap_future(
                    thread.submit(
                        lambda: engine.complete(
                            system, prompt, limit, chosen.temperature, cancelled
                        )
                    )
                )
            except ValueError as error:
                raise TrialError(str(error)) from error
            finally:
                cancelled.set()
            if truncated and not (chosen.max_tokens or request.max_tokens):
                request.progress.messages = (Message("user", prompt), Message("assistant", output))
                raise cut_by_default_limit()
            return Trace(
                output=output,
                model=served,
                tool_calls=(),
                tools_offered=(),
                usage=usage,
                truncated=truncated,
            )

        try:
            engine = await asyncio.wrap_future(thread.submit(lambda: Engine(weights.fetch(model))))
            yield run
        finally:
            thread.close()


def _library_version() -> str:
    try:
        return f"mistralrs {importlib.metadata.version('mistralrs')}"
    except importlib.metadata.PackageNotFoundError:
        raise TargetError(
            "Local models need skillgauge's `local` extra. In a checkout: pip install '.[local]'"
        ) from None


@hookimpl
def skillgauge_runners() -> Iterable[Runner]:
    return [LocalRunner()]
