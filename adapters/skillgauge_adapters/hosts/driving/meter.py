"""Running a trial behind a gateway of its own."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack

from skillgauge.kernel import Request, Trace
from skillgauge_adapters.hosts.driving.driver import Driver
from skillgauge_adapters.hosts.driving.gateway import Gateway, gateway_to


class Meter:
    def __init__(self, driver: Driver, stack: ExitStack) -> None:
        self._driver = driver
        self._stack = stack

    async def run(
        self, request: Request, trial: Callable[[Request, Gateway | None], Awaitable[Trace]]
    ) -> Trace:
        """The trial gets no gateway if only the host itself can log in."""
        if (endpoint := self._driver.endpoint) is None:
            return await trial(request, None)
        with gateway_to(endpoint) as gateway:
            return await trial(request, gateway)
