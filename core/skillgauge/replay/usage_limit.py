"""A subscription's usage limit: stopping before it or at it, or waiting until it resets.

One limit holds back all of a session's calls. Trials that cannot be judged would only be followed
by more trials.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from math import ceil, inf

from attrs import evolve, frozen

from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Trace
from skillgauge.replay.options import Context, Notice, ReplayOptions

Ending = tuple[Trace | TrialError, float]
"""How a call ended, and the seconds that it took."""

_NAP_SECONDS = 30.0
"""A long sleep would not count the time for which a laptop is shut."""
_MAX_BACKOFF_SECONDS = 600.0


@frozen(kw_only=True)
class LimitReached:
    reason: str
    """A few words, for each skill that is left unfinished."""
    description: str
    resets_at: float | None
    is_provider_limit: bool
    """False if only the share that skillgauge may use is spent."""

    def __str__(self) -> str:
        if self.resets_at is None:
            return f"{self.description} No time of reset is known."
        reset = datetime.fromtimestamp(60 * ceil(self.resets_at / 60)).astimezone()
        return f"{self.description} It resets at {reset:%H:%M %Z on %Y-%m-%d}."


class UsageLimit:
    def __init__(self, context: Context, options: ReplayOptions) -> None:
        self.stop: LimitReached | None = None
        """The limit that has kept a call from being made, if one has."""
        self._emit = context.emit
        self._waits = options.wait
        percent = options.max_usage or context.settings.max_usage
        self._percent = inf if options.extra_usage else percent
        self._reached: LimitReached | None = None
        self._wake_at = 0.0
        self._has_told = False
        self._backoff = 1.0
        self._trials_cut = 0

    async def call(
        self, target: Target, attempt: Callable[[], Awaitable[Ending]], *, within_trial: bool
    ) -> Ending | str:
        """Make a call, and again after each reset. A text says why the call is not made."""
        while not (refusal := await self.refusal(within_trial=within_trial)):
            trials_cut = self._trials_cut
            ending, seconds = await attempt()
            if isinstance(ending, Trace):
                self._backoff = 1.0
                self._note_use(target, ending)
                return (evolve(ending, windows=()) if ending.windows else ending), seconds
            if ending.kind == "usage_limit":
                self._note_refusal(target, ending)
            elif within_trial or trials_cut == self._trials_cut:
                return ending, seconds
        return refusal

    async def refusal(self, *, within_trial: bool) -> str | None:
        """Why no call may be made now. With `--wait`, it sleeps through a limit that resets."""
        while reached := self._reached:
            if within_trial and not reached.is_provider_limit:
                break  # The rest of the window is there for a trial that has begun.
            if not self._waits or reached.resets_at is None:
                self.stop = reached
            elif (left := self._wake_at - time.time()) <= 0:
                self._reached, self._has_told = None, False
                break
            elif not within_trial:
                self._tell(reached)
                await asyncio.sleep(min(left, _NAP_SECONDS))
                continue
            # A trial cannot wait for its simulated user. Its error is then the limit's too.
            self._trials_cut += within_trial
            return reached.reason
        return None

    def _tell(self, reached: LimitReached) -> None:
        if not self._has_told:
            self._has_told = True
            self._emit(Notice(f"{reached} Waiting until then.", is_warning=False))

    def _note_refusal(self, target: Target, error: TrialError) -> None:
        self._note(
            LimitReached(
                reason=f"stopped at the usage limit of {target}",
                description=f"{target} has reached its usage limit ({error}).",
                resets_at=error.resets_at,
                is_provider_limit=True,
            )
        )

    def _note_use(self, target: Target, trace: Trace) -> None:
        for window in trace.windows:
            if window.percent_used < self._percent or (window.resets_at or inf) <= time.time():
                continue
            flag = "--max-usage" if window.percent_used < 100 else "--extra-usage"
            self._note(
                LimitReached(
                    reason=f"stopped at {self._percent:g}% of the {window.name} limit of {target}",
                    description=(
                        f"{window.percent_used:.0f}% of the {window.name} limit of {target} is "
                        f"used, and skillgauge stops at {self._percent:g}% ({flag} allows more)."
                    ),
                    resets_at=window.resets_at,
                    is_provider_limit=False,
                )
            )

    def _note(self, reached: LimitReached) -> None:
        if self._reached and _strictness(self._reached) >= _strictness(reached):
            return
        self._reached = reached
        self.stop = self.stop and reached
        # The provider's clock may be behind ours, and then its reset seems to be past.
        self._wake_at = max(reached.resets_at or 0, time.time()) + self._backoff
        self._backoff = min(2 * self._backoff, _MAX_BACKOFF_SECONDS)


def _strictness(reached: LimitReached) -> tuple[float, bool]:
    return reached.resets_at or inf, reached.is_provider_limit
