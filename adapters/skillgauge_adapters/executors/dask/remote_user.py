"""How a trial on a worker reaches the model that plays its user, which the coordinator pays."""

import asyncio
import os
from collections.abc import Sequence

from attrs import frozen

from skillgauge.files.masking import Masker
from skillgauge.kernel import Message

_waiting: dict[str, tuple[tuple[Message, ...], asyncio.Future[str | None]]] = {}


@frozen
class RemoteUser:
    """The user in a remote request, who leaves the conversation for the coordinator to collect."""

    key: str

    async def __call__(self, messages: Sequence[Message]) -> str | None:
        reply: asyncio.Future[str | None] = asyncio.Future()
        _waiting[self.key] = (Masker(os.environ).keys_only(tuple(messages)), reply)
        try:
            return await reply
        finally:
            if _waiting.get(self.key, (None, None))[1] is reply:
                del _waiting[self.key]


async def collect(key: str) -> tuple[Message, ...] | None:
    return _waiting[key][0] if key in _waiting else None


async def deliver(key: str, text: str | None) -> None:
    if key in _waiting:
        _waiting.pop(key)[1].set_result(text)
