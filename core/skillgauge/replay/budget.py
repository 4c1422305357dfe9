"""`--max-calls` and `--max-cost`, and what a study has spent."""

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import evolve

from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.trials import Progress, Request, Trace, Usage
from skillgauge.replay.billing import PriceOf, bill
from skillgauge.replay.options import ReplayOptions
from skillgauge.replay.plan import total

_TURNED_AWAY = ("rate_limit", "overloaded", "unavailable", "setup", "usage_limit")
"""The errors after which no work is assumed, if the runner reported none."""


class Tab:
    """One call's spending, over all its attempts."""

    def __init__(self, estimate: float | None, real: PriceOf, assumed: PriceOf) -> None:
        self.estimate = estimate or 0.0
        self.known_usd = 0.0
        self.counted_usd: float | None = 0.0
        """What the finished attempts count for against `--max-cost`."""
        self.is_whole = True
        """Whether `known_usd` is all that the call cost."""
        self.is_unknown = False
        """Whether a price, or the cost of a trace, is unknown."""
        self.is_uncosted = False
        """Whether the call failed, and reported no tokens."""
        self.is_withdrawn = False
        """Whether a limit kept the call from being made. What it spent by then still counts."""
        self._real = real
        self._assumed = assumed
        self._running: Progress | None = None

    def so_far(self) -> float:
        """What the call counts for by now, with the requests of a running attempt."""
        running = self._running
        live = self._counted(running, running.usage, is_over=False) if running else 0.0
        return (self.counted_usd or 0) + live

    def begin_attempt(self) -> Progress:
        self._running = Progress()
        return self._running

    def end_attempt(self, request: Request, ending: Trace | TrialError) -> None:
        progress, self._running = request.progress, None
        real = bill(progress.charges, ending.usage, self._real)
        known, is_whole = real.known_usd, not (real.lacks_counts or real.lacks_price)
        counted: float | None = known
        if not is_whole:
            counted = self._counted(progress, ending.usage, is_over=True)
        is_silent = ending.usage is None and not any(each.usage for each in progress.charges)
        if isinstance(ending, TrialError):
            has_worked = any(each.role == "assistant" for each in ending.messages)
            is_unsent = ending.kind == "setup" or (ending.kind == "usage_limit" and not has_worked)
            self.is_uncosted = is_silent and not is_unsent
            self.is_unknown |= real.lacks_price
            is_followed = bool(progress.charges) or ending.kind != "timeout"
            is_whole = (is_whole and is_followed) or (is_silent and is_unsent)
            # The model may have worked for long, unseen.
            if not is_whole and not real.lacks_price and ending.kind not in _TURNED_AWAY:
                counted = (counted or 0) + self.estimate
        elif ending.cost_usd is None:
            self.is_uncosted, self.is_unknown, is_whole = False, True, False
            if ending.usage is None:
                # A host that is stopped as it chooses the skill may not have counted yet.
                counted = max(counted or 0, self.estimate) if request.stop_on_trigger else None
        else:
            self.is_uncosted = False
            known, counted = max(known, ending.cost_usd), max(counted or 0, ending.cost_usd)
            is_whole = not (progress.charges and real.lacks_counts)
        self.known_usd += known
        self.counted_usd = total((self.counted_usd, counted))
        self.is_whole &= is_whole

    def close(self) -> None:
        """Count an attempt that was cancelled, or that ended the study, for what it had spent."""
        if (progress := self._running) and (progress.charges or progress.usage):
            stop = TrialError("stopped", "unavailable", usage=progress.usage)
            self.end_attempt(Request(prompt="", progress=progress), stop)

    def _counted(self, progress: Progress, reported: Usage | None, *, is_over: bool) -> float:
        charges = list(progress.charges)
        # A request that was lost counts for the most that it can have cost. Until the attempt is
        # over, the last one is only on its way.
        for index, charge in enumerate(charges if is_over else charges[:-1]):
            if not charge.is_whole and charge.max_output_tokens:
                usage = evolve(charge.usage or Usage(), output_tokens=charge.max_output_tokens)
                charges[index] = evolve(charge, usage=usage)
        return bill(charges, reported, self._assumed).known_usd


class Budget:
    """Tracks calls and cost against their limits.

    A running call counts for its estimate, or for its requests so far if those cost more.
    """

    def __init__(self, options: ReplayOptions) -> None:
        self.calls = 0
        self.uncosted_calls = 0
        """Paid calls that failed, and reported no tokens."""
        self.counted_usd: float | None = 0.0
        """Like `cost_usd`, but with assumptions in place of what is unknown."""
        self._max_calls = options.max_calls
        self._max_cost = options.max_cost
        self.is_bounded = (options.max_calls, options.max_cost) != (None, None)
        self.limits_cost = options.max_cost is not None
        self._known_usd = 0.0
        self._is_whole = True
        self._is_unknown = False
        self._running: set[Tab] = set()

    @property
    def cost_usd(self) -> float | None:
        return None if self._is_unknown else self._known_usd

    @property
    def cost_at_least_usd(self) -> float | None:
        """The known part of the cost, or None if all of it is known."""
        return None if self._is_whole else self._known_usd

    def refusal(self, estimate: float | None) -> str | None:
        """Why no call with this estimate may start, if none may."""
        if self._max_calls is not None and self.calls >= self._max_calls:
            return f"stopped at --max-calls {self._max_calls}"
        if self._max_cost is not None:
            held = (max(tab.estimate, tab.so_far()) for tab in self._running)
            after = total((self.counted_usd, *held, estimate))
            if after is None:
                return "stopped, since a trial of unknown cost makes --max-cost unenforceable"
            if after > self._max_cost:
                return f"stopped at --max-cost {self._max_cost:g}"
        return None

    def require_money(self) -> None:
        """Raise `TrialError` if a running call may send no more requests."""
        if self._max_cost is not None:
            spent = sum((tab.so_far() for tab in self._running), self.counted_usd or 0)
            if spent and spent >= self._max_cost:
                raise TrialError(f"stopped at --max-cost {self._max_cost:g}")

    def remainder(self, options: ReplayOptions) -> ReplayOptions:
        """The options, with their limits reduced to what is left."""
        calls, cost = options.max_calls, options.max_cost
        return evolve(
            options,
            max_calls=calls and max(0, calls - self.calls),
            max_cost=cost
            and max(0, cost - (cost if self.counted_usd is None else self.counted_usd)),
        )

    @contextmanager
    def spending(self, tab: Tab, *, is_paid: bool) -> Iterator[None]:
        """Count a call while it runs, and add up its tab however it ends."""
        self.calls += 1
        self._running.add(tab)
        try:
            yield
        finally:
            self._running.remove(tab)
            tab.close()
            self.calls -= tab.is_withdrawn
            self._known_usd += tab.known_usd
            self.counted_usd = total((self.counted_usd, tab.counted_usd))
            if is_paid:
                self.uncosted_calls += tab.is_uncosted
                self._is_whole &= tab.is_whole
                self._is_unknown |= tab.is_unknown
