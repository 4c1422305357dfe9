"""Asking a provider when a model retires, while a study calls that model anyway."""

import asyncio
import time
from contextlib import suppress

from skillgauge.kernel.protocols import TellsLifecycle
from skillgauge.store import Store

_ASK_AGAIN_SECONDS = 24 * 3600
_PATIENCE_SECONDS = 3


async def note_lifecycle(store: Store, session: object, model: str) -> None:
    if not isinstance(session, TellsLifecycle):
        return
    # No study depends on the answer, and many servers have no such API.
    with suppress(Exception):
        if time.time() - store.retirements.asked_at(model) > _ASK_AGAIN_SECONDS:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                lifecycle = await session.lifecycle(model)
            store.retirements.put(model, lifecycle)
