"""How a trial on a worker reaches its gate, and the models that play its user and its services.

The coordinator holds them all, so it collects each question and delivers the answer.
"""

import asyncio
import os
from collections.abc import Callable
from typing import Any

from attrs import frozen

from skillgauge.files.masking import Masker
from skillgauge.kernel import Gate, TrialError

RETRIES_TOPIC = "skillgauge-retries"
"""The Dask events by which a worker names a gate that has a question."""

_waiting: dict[str, tuple[object, asyncio.Future[Any]]] = {}


@frozen
class RemoteCall:
    """Stands in for a function of a request, which takes one question at a time."""

    key: str

    async def __call__(self, question: object) -> Any:
        reply: asyncio.Future[Any] = asyncio.Future()
        fixed = tuple(question) if isinstance(question, list) else question
        _waiting[self.key] = (Masker(os.environ).keys_only(fixed), reply)
        try:
            return await reply
        finally:
            if _waiting.get(self.key, (None, None))[1] is reply:
                del _waiting[self.key]


class RemoteGate(Gate):
    """Asks the study's gate only once a request has failed, so a sound trial sends no message."""

    def __init__(self, key: str, log_event: Callable[[str, str], object]) -> None:
        self._ask = RemoteCall(key)
        self._log_event = log_event
        self._one_at_a_time = asyncio.Lock()
        self._was_answered = False

    def note_answer(self) -> None:
        self._was_answered = True

    async def wait_to_retry(self, error: Exception) -> bool:
        if not isinstance(error, TrialError):
            return False
        async with self._one_at_a_time:
            was_answered, self._was_answered = self._was_answered, False
            self._log_event(RETRIES_TOPIC, self._ask.key)
            return bool(await self._ask((error.kind, error.retry_after, was_answered)))


async def wait_at(gate: Gate, question: Any) -> bool:
    """The coordinator's side of `RemoteGate`. It answers once the request may go."""
    kind, retry_after, was_answered = question
    if was_answered:
        gate.note_answer()
    if not await gate.wait_to_retry(TrialError("a worker's request failed", kind, retry_after)):
        return False
    try:
        await gate.admit()
    except TrialError:
        return False  # The money is spent, which the study finds out too.
    return True


async def collect(key: str) -> object:
    return _waiting[key][0] if key in _waiting else None


async def deliver(key: str, answer: object) -> None:
    if key in _waiting:
        _waiting.pop(key)[1].set_result(answer)
