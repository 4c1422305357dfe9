"""How a trial on a worker reaches the models that play its user and its services.

The coordinator pays for them, so it collects each question and delivers the answer.
"""

import asyncio
import os
from typing import Any

from attrs import frozen

from skillgauge.files.masking import Masker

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


async def collect(key: str) -> object:
    return _waiting[key][0] if key in _waiting else None


async def deliver(key: str, answer: object) -> None:
    if key in _waiting:
        _waiting.pop(key)[1].set_result(answer)
