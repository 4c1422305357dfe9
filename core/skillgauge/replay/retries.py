"""When a failed request is sent again, and how the calls to one target wait together."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar

from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Gate
from skillgauge.replay.budget import Budget

PATIENCE_SECONDS = 600.0
"""How long one request waits for a server that is busy."""
FIRST_BACKOFF_SECONDS = 0.25
MAX_BACKOFF_SECONDS = 30.0
MAX_ATTEMPTS = 9
"""The tries after a fault that is no overload. Their waits add up to most of a minute."""
MAX_ATTEMPTS_UNANSWERED = 6
"""The same for a server that has never answered, whose address is probably wrong."""
MAX_INTERRUPTED_ATTEMPTS = 2
_NOTICE_AFTER_SECONDS = 5.0
_CONDITIONS = {"rate_limit": "is at its rate limit", "overloaded": "is overloaded"}

_current: ContextVar["CallGate | None"] = ContextVar("gate", default=None)


async def _sleep(seconds: float) -> None:
    await asyncio.sleep(seconds)


def _backoff(failures: int) -> float:
    doubled = FIRST_BACKOFF_SECONDS * 2.0 ** min(failures, 20)
    return min(MAX_BACKOFF_SECONDS, doubled) * random.uniform(0.5, 1)


class Server:
    """What all the calls to one target know about its server."""

    def __init__(self, target: Target, say: Callable[[str], object]) -> None:
        self.has_answered = False
        self.outage: str | None = None
        """Why no more calls should be made, once waiting is of no use."""
        self.pause: asyncio.Task[None] | None = None
        """Every request waits for this."""
        self._target = target
        self._say = say
        self._pause_ends_at = 0.0
        self._pauses = 0
        self._paused_seconds = 0.0
        self._has_told = False

    def note_answer(self) -> None:
        if self._has_told:
            self._say(f"{self._target} answers again.")
        self.has_answered, self._has_told = True, False
        self._pauses, self._paused_seconds = 0, 0.0

    def hold_back(self, error: TrialError) -> float:
        """Make every request wait, unless that is of no use. Returns the seconds to wait."""
        asked = error.retry_after or 0
        is_paused = self.pause is not None and not self.pause.done()
        left = max(0.0, self._pause_ends_at - time.monotonic()) if is_paused else 0.0
        if is_paused and asked <= left:
            return left  # It was sent before the pause began.
        seconds = asked if is_paused else max(asked, _backoff(self._pauses))
        condition = f"{self._target} {_CONDITIONS.get(error.kind, 'is unavailable')}"
        if asked > PATIENCE_SECONDS:
            self.outage = f"{condition}, and asks for a wait of {asked / 60:,.0f} minutes"
        elif self._paused_seconds >= PATIENCE_SECONDS:
            self.outage = f"{condition}, even after {self._paused_seconds / 60:.0f} minutes"
        else:
            self._pauses += not is_paused
            self._paused_seconds += seconds - left
            self._pause_ends_at = time.monotonic() + seconds
            self.pause = asyncio.create_task(_sleep(seconds))
            if self._paused_seconds >= _NOTICE_AFTER_SECONDS and not self._has_told:
                self._has_told = True
                self._say(
                    f"{condition}. All jobs wait {seconds:.0f} s, and then keep trying for up to "
                    f"{PATIENCE_SECONDS / 60:.0f} minutes."
                )
        return seconds


class CallGate(Gate):
    """One call's gate. It also keeps the call's time, in which waiting does not count."""

    def __init__(self, server: Server, budget: Budget) -> None:
        self.seconds = 0.0
        """How long the last attempt took, without its waits."""
        self._server = server
        self._budget = budget
        self._failures: Counter[str] = Counter()
        self._held_seconds = 0.0
        self._has_given_up = False
        self._outer = _current.get()
        """The gate of the trial that waits for this call, as for its simulated user's message."""
        self._timeout: asyncio.Timeout | None = None
        self._waiters = 0
        self._running_since = 0.0
        self._limit = 0.0

    def require_money(self) -> None:
        self._budget.require_money()

    async def admit(self) -> None:
        while (pause := self._server.pause) and not pause.done():
            with self._clock_stopped():
                await asyncio.shield(pause)
        self.require_money()

    async def wait_to_retry(self, error: Exception) -> bool:
        if not isinstance(error, TrialError) or self._has_given_up or self._server.outage:
            return False
        if error.kind == "interrupted":
            self._failures[error.kind] += 1
            return self._failures[error.kind] < MAX_INTERRUPTED_ATTEMPTS
        if error.kind not in (*_CONDITIONS, "unavailable"):
            return False
        if error.retry_after or (error.kind in _CONDITIONS and error.retry_after is None):
            # Other requests may get through while this one never does.
            self._has_given_up = self._held_seconds >= 2 * PATIENCE_SECONDS
            self._held_seconds += self._server.hold_back(error)
            return not (self._has_given_up or self._server.outage)
        self._failures["request"] += 1
        failures = self._failures["request"]
        is_patient = self._server.has_answered and error.retry_after is None
        self._has_given_up = failures >= (MAX_ATTEMPTS if is_patient else MAX_ATTEMPTS_UNANSWERED)
        if error.retry_after is None and not self._has_given_up:
            with self._clock_stopped():
                await _sleep(_backoff(failures - 1))
        return not self._has_given_up

    def note_answer(self) -> None:
        self._server.note_answer()
        self._failures["request"], self._held_seconds, self._has_given_up = 0, 0.0, False

    async def wait_to_start_over(self, error: TrialError) -> bool:
        """Like `wait_to_retry`, for a whole trial."""
        # Each answered request resets the other counts, so a trial could start over for ever.
        self._failures["trial"] += not (self._failures["request"] or self._held_seconds)
        return self._failures["trial"] < MAX_ATTEMPTS_UNANSWERED and await self.wait_to_retry(error)

    @asynccontextmanager
    async def timing(self, limit: float) -> AsyncIterator[None]:
        """Time one attempt, and raise `TimeoutError` once it has worked for `limit` seconds."""
        self.seconds, self._limit, self._running_since = 0.0, limit, time.monotonic()
        token = _current.set(self)
        try:
            async with asyncio.timeout(limit) as self._timeout:
                yield
        finally:
            _current.reset(token)
            self._timeout = None
            if not self._waiters:
                self.seconds += time.monotonic() - self._running_since

    @contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        self._waiters += 1
        if self._waiters == 1 and self._timeout and not self._timeout.expired():
            self.seconds += time.monotonic() - self._running_since
            self._timeout.reschedule(None)
        try:
            with ExitStack() as stack:
                if self._outer:
                    stack.enter_context(self._outer._clock_stopped())
                yield
        finally:
            self._waiters -= 1
            if not self._waiters and self._timeout and not self._timeout.expired():
                self._running_since = time.monotonic()
                left = self._limit - self.seconds
                self._timeout.reschedule(asyncio.get_running_loop().time() + left)
