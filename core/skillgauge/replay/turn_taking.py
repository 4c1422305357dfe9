"""Several commands on one store take turns at each asset. The later one finds its trials there."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from skillgauge.kernel.errors import StoreError
from skillgauge.store.claims import Claims

T = TypeVar("T")

_POLL_SECONDS = 0.2
_held: ContextVar[set[str]] = ContextVar("held")
"""The assets claimed by the study that the current task belongs to."""


class Sharing:
    def __init__(self, claims: Claims, on_turn: Callable[[str], None]) -> None:
        self._claims = claims
        self._on_turn = on_turn
        self._holders: Counter[str] = Counter()

    async def study(self, work: Coroutine[Any, Any, T]) -> T:
        """Run one study, then release the assets that it claimed.

        If claims were held for longer, two commands could wait for each other.
        """
        held: set[str] = set()
        _held.set(held)
        try:
            return await work
        finally:
            self._holders.subtract(held)
            for asset in (asset for asset in held if not self._holders[asset]):
                with suppress(StoreError):  # The claim ends with this process anyway.
                    self._claims.release(asset)

    async def wait_for(self, asset: str, targets: Callable[[], Collection[str]]) -> None:
        held = _held.get()
        while asset not in held:
            if not self._holders[asset]:
                if not self._claims.take(asset, targets()):
                    await asyncio.sleep(_POLL_SECONDS)
                    continue
                self._on_turn(asset)
            self._holders[asset] += 1
            held.add(asset)
