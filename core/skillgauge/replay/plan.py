"""What a study will probably cost, and what it could cost."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil
from typing import Literal

from attrs import astuple, frozen

from skillgauge.kernel.reports import Block, Table, Text, count
from skillgauge.kernel.trials import Request, Usage

ASSUMED_OUTPUT_TOKENS = 500
ASSUMED_SECONDS = 10
_MOST_ROWS = 12
_TOKENS_PER_PICTURE = 1600
_BYTES_PER_TOKEN = 4
TYPICAL_OUTPUT = "x" * ASSUMED_OUTPUT_TOKENS * _BYTES_PER_TOKEN
"""A placeholder for an answer that is not known yet, in a question whose cost is estimated."""


@frozen(kw_only=True)
class PlannedArm:
    """One row of a plan."""

    asset: str
    target: str
    purpose: str = "replay"
    """What sets this row apart for its skill and target: `replay`, `judge`, `old version`."""
    cases: int
    stored: int
    likely_calls: int
    worst_calls: int
    """The most calls that the row can take, if no limit stops it first."""
    cost_per_call_usd: float | None
    tokens_per_call: int | None = None
    seconds_per_call: float = ASSUMED_SECONDS

    @property
    def is_paid(self) -> bool:
        return self.cost_per_call_usd != 0


@frozen(kw_only=True)
class Plan:
    """Costs are estimates, and None where a price is unknown."""

    likely_calls: int
    worst_calls: int
    """The most calls that the run makes."""
    likely_cost_usd: float | None
    worst_cost_usd: float | None
    arms: tuple[PlannedArm, ...]
    history_to: tuple[str, ...] = ()
    """The targets that may be sent something from the user's history."""
    likely_tokens: int | None = None
    likely_seconds: int = 0
    calls_made: int = 0
    """Above 0 if a run has reached its limit. `worst_calls` is then the next one."""
    is_full: bool = False
    """Whether `blocks` shows every row, however many there are."""
    limit_on: Literal["calls", "paid calls", "cost"] = "calls"
    """What the run limits. Unless that is `calls`, `worst_calls` may be far too high."""

    def __str__(self) -> str:
        if self.calls_made:
            worst = f"{self.worst_calls:,} ({self._cost(self.worst_cost_usd)})"
            return (
                f"The limit is reached after {count(self.calls_made, 'call')}, and not every skill "
                f"is settled. The next limit is {worst} in all."
            )
        sizes = [self._cost(self.likely_cost_usd)]
        if self.likely_calls:
            sizes += (f"{_tokens(self.likely_tokens)} tokens", _duration(self.likely_seconds))
        cost = f"Likely {count(self.likely_calls, 'call')} ({', '.join(sizes)}){self._worst()}."
        if not self.history_to:
            return cost
        return f"{cost} They send text from your history to {' and '.join(self.history_to)}."

    def _worst(self) -> str:
        """The limit that the run keeps. A ceiling that no run comes near would tell nothing."""
        cost = self._cost(self.worst_cost_usd)
        if self.limit_on == "calls" or not self.worst_calls:
            return f", at worst {self.worst_calls:,} ({cost})"
        paid = self.worst_calls - sum(arm.worst_calls for arm in self.arms if not arm.is_paid)
        if not paid:
            return ". Free calls have no limit"
        if self.limit_on == "cost":
            return f", at worst {cost}"
        return f", at worst {count(paid, 'paid call')} ({cost}). Free calls have no limit"

    def _cost(self, usd: float | None) -> str:
        """A cost in words. If it is unknown, that of the likely calls whose price is known."""
        known = sum(arm.likely_calls * (arm.cost_per_call_usd or 0) for arm in self.arms)
        is_cut_short = self.worst_calls < self.likely_calls
        return cost_text(usd, known if usd is None and not is_cut_short else None)

    def blocks(self) -> Iterator[Block]:
        yield Text(f"Dry run: no model was called. {self}")
        if not self.arms:
            yield Text("There is no case to run.")
            return
        is_whole = self.is_full or len(self.arms) <= _MOST_ROWS
        groups: dict[object, list[PlannedArm]] = {}
        for place, arm in enumerate(self.arms):
            groups.setdefault(place if is_whole else (arm.target, arm.purpose), []).append(arm)
        yield Table(
            ("skill", "target", "cases", "stored", "likely calls", "tokens", "cost"),
            [_row(arms) for arms in groups.values()],
        )
        yield Text(
            "These are estimates from stored trials. With none, a call counts as one turn with "
            f"{ASSUMED_OUTPUT_TOKENS} output tokens in {ASSUMED_SECONDS} s."
            + ("" if is_whole else " --full-plan shows each skill."),
            "muted",
        )


def _row(arms: Sequence[PlannedArm]) -> Sequence[str]:
    first, skills = arms[0], len({arm.asset for arm in arms})
    return (
        first.asset if skills == 1 else count(skills, "skill"),
        first.target + (f" ({first.purpose})" if first.purpose != "replay" else ""),
        f"{sum(arm.cases for arm in arms):,}",
        f"{sum(arm.stored for arm in arms):,}",
        f"{sum(arm.likely_calls for arm in arms):,}",
        _tokens(_likely(arms, lambda arm: arm.tokens_per_call)),
        dollars(_likely(arms, lambda arm: arm.cost_per_call_usd))
        if any(arm.likely_calls for arm in arms)
        else "-",
    )


def make_plan(
    arms: Sequence[PlannedArm],
    *,
    jobs: int,
    most_calls: int | None,
    most_usd: float | None,
    holds_history: bool,
    is_full: bool,
) -> Plan:
    """The plan of these rows, for a run that stops at `most_calls` or `most_usd`."""
    likely, unlimited = sum(a.likely_calls for a in arms), sum(a.worst_calls for a in arms)
    worst = unlimited if most_calls is None else min(unlimited, most_calls)
    likely_cost = _likely(arms, lambda arm: arm.cost_per_call_usd)
    worst_cost = _sum((arm.worst_calls, arm.cost_per_call_usd) for arm in arms)
    if worst < unlimited and likely_cost is not None and worst_cost is not None:
        if worst < likely:
            worst_cost = likely_cost * worst / likely
        else:
            share = (worst - likely) / (unlimited - likely)
            worst_cost = likely_cost + share * (worst_cost - likely_cost)
    if most_usd is not None and worst_cost is not None and worst_cost > most_usd:
        worst_cost = most_usd
    tokens = _likely(arms, lambda arm: arm.tokens_per_call)
    # Every target, since what one model says of a prompt is passed on to judges and generators.
    called = dict.fromkeys(arm.target for arm in arms if arm.worst_calls)
    return Plan(
        likely_calls=likely,
        worst_calls=worst,
        likely_cost_usd=likely_cost,
        worst_cost_usd=worst_cost,
        arms=tuple(arms),
        history_to=tuple(called) if holds_history else (),
        likely_tokens=None if tokens is None else round(tokens),
        likely_seconds=ceil(
            sum(arm.likely_calls * arm.seconds_per_call for arm in arms) / min(jobs, likely or 1)
        ),
        is_full=is_full,
    )


def _likely(
    arms: Iterable[PlannedArm], per_call: Callable[[PlannedArm], float | None]
) -> float | None:
    return _sum((arm.likely_calls, per_call(arm)) for arm in arms)


def _sum(items: Iterable[tuple[int, float | None]]) -> float | None:
    return total([None if each is None else calls * each for calls, each in items if calls])


def _tokens(number: float | None) -> str:
    if number is None:
        return "unknown"
    rounded = float(f"{number:.2g}")
    return f"{rounded / 1e6:,g} million" if rounded >= 1e6 else f"{rounded:,.0f}"


def _duration(seconds: int) -> str:
    minutes = max(1, round(seconds / 60))
    return count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")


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
    pictures = _TOKENS_PER_PICTURE * len(request.pictures)
    return Usage(overhead_tokens + size // _BYTES_PER_TOKEN + pictures, output)


def tokens_of(usage: Usage) -> int:
    return sum(astuple(usage))


def dollars(amount: float | None) -> str:
    if amount is None:
        return "cost unknown"
    if amount == 0:
        return "free"
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"


def cost_text(cost_usd: float | None, at_least_usd: float | None) -> str:
    """A cost in words. `at_least_usd` is the known part of one that is not known in full."""
    if at_least_usd is None:
        return dollars(cost_usd)
    return f"at least {dollars(at_least_usd)}" if at_least_usd else dollars(None)
