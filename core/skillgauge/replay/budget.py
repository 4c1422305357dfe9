"""`--max-calls` and `--max-cost`."""

from attrs import evolve

from skillgauge.kernel.errors import TrialError
from skillgauge.replay.options import ReplayOptions
from skillgauge.replay.plan import total


class Budget:
    """Tracks calls and cost against their limits.

    A trial's cost is known only when it ends, so an estimate is held while it runs.
    """

    def __init__(self, options: ReplayOptions) -> None:
        self.calls = 0
        self.paid_calls = 0
        self.cost_usd: float | None = 0.0
        self.uncosted_calls = 0
        """Paid calls that failed, and reported no tokens."""
        self._max_calls = options.max_calls
        self._max_cost = options.max_cost
        self.is_bounded = (options.max_calls, options.max_cost) != (None, None)
        self.limits_cost = options.max_cost is not None
        self.counted_usd: float | None = 0.0
        """Like `cost_usd`, but with an assumed price where the real one is unknown."""
        self._held = 0.0

    def refusal(self, estimate: float | None) -> str | None:
        if self._max_calls is not None and self.calls >= self._max_calls:
            return f"stopped at --max-calls {self._max_calls}"
        if self._max_cost is not None:
            after = total((self.counted_usd, self._held, estimate))
            if after is None:
                return "stopped, since a trial of unknown cost makes --max-cost unenforceable"
            if after > self._max_cost:
                return f"stopped at --max-cost {self._max_cost:g}"
        return None

    def remainder(self, options: ReplayOptions) -> ReplayOptions:
        """The options, with their limits reduced to what is left."""
        calls, cost = options.max_calls, options.max_cost
        return evolve(
            options,
            max_calls=calls and max(0, calls - self.calls),
            max_cost=cost
            and max(0, cost - (cost if self.counted_usd is None else self.counted_usd)),
        )

    def start(self, estimate: float | None, *, is_paid: bool) -> None:
        self.calls += 1
        self.paid_calls += is_paid
        self._held += estimate or 0

    def end(self, estimate: float | None, cost_usd: float | None, assumed: float | None) -> None:
        self._held -= estimate or 0
        self.bill(cost_usd, assumed)

    def bill(self, cost_usd: float | None, assumed: float | None) -> None:
        self.cost_usd = total((self.cost_usd, cost_usd))
        self.counted_usd = total((self.counted_usd, assumed if cost_usd is None else cost_usd))

    def fail(self, estimate: float | None, error: TrialError) -> None:
        self.uncosted_calls += error.kind != "setup" and error.usage is None
        is_billed = error.usage is not None and error.kind != "timeout"
        # Otherwise the model may have worked for long, unseen: the estimate stays held.
        if is_billed or error.kind in ("rate_limit", "unavailable", "setup"):
            self._held -= estimate or 0
