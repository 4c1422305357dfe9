"""A runner that answers from a function, in process."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from skillgauge.kernel import Mode, ModelInfo, Price, Request, Runner, RunTrial, Trace, hookimpl

_FREE = ModelInfo(price=Price(0, 0))


class ScriptedRunner:
    """A runner that follows a script.

    It is also a plugin: `Kernel([ScriptedRunner(script)])` serves the targets `scripted:ANYTHING`.

    `script(model, request)` gives the output or a whole trace, or raises as a runner may. It may
    be a coroutine function.
    """

    def __init__(
        self,
        script: Callable[[str, Request], str | Trace | Awaitable[str | Trace]],
        *,
        name: str = "scripted",
        modes: Sequence[Mode] = ("loaded", "offered"),
        info: ModelInfo = _FREE,
    ) -> None:
        self.name = name
        self.modes = modes
        self._script = script
        self._info = info

    @hookimpl
    def skillgauge_runners(self) -> Iterable[Runner]:
        return [self]

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        return self._info

    @asynccontextmanager
    async def open(self, model: str, options: Mapping[str, Any]) -> AsyncIterator[RunTrial]:
        async def run(request: Request) -> Trace:
            answer = self._script(model, request)
            if inspect.isawaitable(answer):
                answer = await answer
            return Trace(output=answer, model=model) if isinstance(answer, str) else answer

        yield run
