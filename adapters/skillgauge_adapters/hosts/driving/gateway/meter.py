"""Running a trial behind a gateway of its own, and billing it for all that went through."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import cached_property

import httpx2
from attrs import evolve

from skillgauge.kernel import Price, Request, Trace, TrialError
from skillgauge_adapters.hosts.driving.driver import Driver
from skillgauge_adapters.hosts.driving.gateway.account import Account
from skillgauge_adapters.hosts.driving.gateway.billing import billed, larger
from skillgauge_adapters.hosts.driving.gateway.own_models import OwnModels
from skillgauge_adapters.hosts.driving.gateway.server import Gateway, gateway_to
from skillgauge_adapters.models.catalogue import look_up
from skillgauge_adapters.workspace.limits import stoppable

_LAST_ANSWERS_SECONDS = 5


class Meter:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    async def run(
        self, request: Request, trial: Callable[[Request, Gateway | None], Awaitable[Trace]]
    ) -> Trace:
        """The trial gets no gateway if only the host itself can log in."""
        driver = self._driver
        if (endpoint := driver.endpoint) is None:
            return await trial(request, None)
        models = OwnModels(driver.model_habits, driver.model, driver.setup, request)
        try:
            async with stoppable() as stop:
                account = Account(request, models, stop)
                with closing(account), gateway_to(endpoint, account, self._certificates) as gateway:
                    trace = await trial(request, gateway)
                    # A command may have left without its answer, which is paid for all the same.
                    if gateway.is_busy and not (request.stop_on_trigger or trace.truncated):
                        await asyncio.to_thread(gateway.wait, _LAST_ANSWERS_SECONDS)
        except TrialError as error:
            account.report_progress()
            error.usage = larger(error.usage, request.progress.usage)
            raise
        finally:
            account.report_progress()  # All that is left of a trial that timed out.
        trace = evolve(trace, truncated=trace.truncated or account.was_cut)
        if not driver.names_served_model:
            trace = evolve(trace, model=account.served_for(driver.model) or trace.model)
        return billed(trace, account.spent, [*map(self._price, account.models_paid)])

    def _price(self, model: str) -> Price | None:
        return look_up(self._driver.provider, model).price if self._driver.provider else None

    @cached_property
    def _certificates(self) -> ssl.SSLContext:
        """The TLS certificates, which take longer to load than all the rest of a gateway."""
        return httpx2.create_ssl_context()
