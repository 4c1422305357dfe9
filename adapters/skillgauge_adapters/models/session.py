"""An open runner that calls an API: it takes trials, and asks when a model retires."""

from collections.abc import Awaitable, Callable

from attrs import frozen

from skillgauge.kernel import Lifecycle, Request, RunTrial, Trace


@frozen
class ApiSession:
    _run: RunTrial
    _ask: Callable[[str], Awaitable[Lifecycle]]

    async def __call__(self, request: Request) -> Trace:
        return await self._run(request)

    async def lifecycle(self, model: str) -> Lifecycle:
        return await self._ask(model)
