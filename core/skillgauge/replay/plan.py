"""What a study will probably cost, and what it could cost."""

from collections.abc import Iterable, Iterator

from attrs import frozen

from skillgauge.kernel.reports import Block, Table, Text, count
from skillgauge.kernel.trials import Request, Usage

ASSUMED_OUTPUT_TOKENS = 500
_BYTES_PER_TOKEN = 4
TYPICAL_OUTPUT = "x" * ASSUMED_OUTPUT_TOKENS * _BYTES_PER_TOKEN
"""A placeholder for an answer that is not known yet, in a question whose cost is estimated."""


@frozen(kw_only=True)
class PlannedArm:
    asset: str
    target: str
    purpose: str = "replay"
    """What sets this row apart for its skill and target: `replay`, `judge`, `old version`."""
    cases: int
    stored: int
    likely_calls: int
    worst_calls: int
    cost_per_call_usd: float | None


@frozen(kw_only=True)
class Plan:
    """Costs are estimates, and None where a price is unknown."""

    likely_calls: int
    worst_calls: int
    likely_cost_usd: float | None
    worst_cost_usd: float | None
    arms: tuple[PlannedArm, ...]
    history_to: tuple[str, ...] = ()
    """The targets that may be sent something from the user's history."""

    @property
    def worst_paid_calls(self) -> int:
        return sum(arm.worst_calls for arm in self.arms if arm.cost_per_call_usd != 0)

    def __str__(self) -> str:
        cost = (
            f"Likely {count(self.likely_calls, 'call')} ({dollars(self.likely_cost_usd)}), "
            f"at worst {self.worst_calls:,} ({dollars(self.worst_cost_usd)})."
        )
        if not self.history_to:
            return cost
        return f"{cost} They send text from your history to {' and '.join(self.history_to)}."

    def blocks(self) -> Iterator[Block]:
        yield Text(f"Dry run: no model was called. {self}")
        yield Table(
            ("skill", "target", "cases", "stored", "likely", "worst", "a call"),
            [
                (
                    arm.asset,
                    arm.target + (f" ({arm.purpose})" if arm.purpose != "replay" else ""),
                    *map(str, (arm.cases, arm.stored, arm.likely_calls, arm.worst_calls)),
                    dollars(arm.cost_per_call_usd),
                )
                for arm in self.arms
            ],
        )
        yield Text(
            "A call's cost is the mean of its stored trials, or else assumes one turn with "
            f"{ASSUMED_OUTPUT_TOKENS} output tokens.",
            "muted",
        )


def make_plan(arms: Iterable[PlannedArm], *, holds_history: bool = False) -> Plan:
    arms = tuple(arms)
    # Every target, since what one model says of a prompt is passed on to judges and generators.
    called = dict.fromkeys(arm.target for arm in arms if arm.worst_calls)
    return Plan(
        likely_calls=sum(arm.likely_calls for arm in arms),
        worst_calls=sum(arm.worst_calls for arm in arms),
        likely_cost_usd=_cost((arm.likely_calls, arm.cost_per_call_usd) for arm in arms),
        worst_cost_usd=_cost((arm.worst_calls, arm.cost_per_call_usd) for arm in arms),
        arms=arms,
        history_to=tuple(called) if holds_history else (),
    )


def _cost(items: Iterable[tuple[int, float | None]]) -> float | None:
    return total([None if price is None else calls * price for calls, price in items if calls])


def total(values: Iterable[float | None]) -> float | None:
    """The sum, or None if any value is unknown."""
    result = 0.0
    for value in values:
        if value is None:
            return None
        result += value
    return result


def estimate_usage(request: Request, overhead_tokens: int) -> Usage:
    texts = [request.prompt, request.system, *(rival.description for rival in request.rivals)]
    if request.skill:
        texts.append(request.skill.description if request.stop_on_trigger else request.skill.body)
    size = sum(len(text.encode(errors="replace")) for text in texts)
    size += sum(len(file.content) for file in request.files)
    output = min(ASSUMED_OUTPUT_TOKENS, request.max_tokens or ASSUMED_OUTPUT_TOKENS)
    return Usage(overhead_tokens + size // _BYTES_PER_TOKEN, output)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "cost unknown"
    if amount == 0:
        return "free"
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"
