"""Sending one request to a model: admitted by the gate, charged, and repeated if it fails."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import httpx2

from skillgauge.kernel import Charge, Request, TrialError, Usage

T = TypeVar("T")


async def send(request: Request, attempt: Callable[[Charge], Awaitable[T]]) -> T:
    """The answer. `attempt` sends the request once, and fills in its charge as it learns more."""
    while True:
        await request.gate.admit()
        request.progress.charges.append(charge := Charge())
        try:
            answer = await attempt(charge)
        except TrialError as error:
            if not await request.gate.wait_to_retry(error):
                raise
        else:
            request.gate.note_answer()
            return answer


def waive(charge: Charge) -> None:
    """Note that the request cost nothing, since the server turned it away or never saw it."""
    charge.usage, charge.is_whole = Usage(), True


def was_never_sent(error: BaseException | None) -> bool:
    return isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
