"""Whether a skill earns its tokens."""

from collections.abc import Callable, Iterator, Sequence
from math import isfinite
from statistics import fmean

from attrs import asdict, frozen

from skillgauge.kernel import Block, InputError, Table, Text
from skillgauge.measure.ablation.lift import margin_of_means
from skillgauge.replay.results import depth
from skillgauge.stats.rates import Estimate
from skillgauge.study import Result, Results

ASSUMED_FREQUENCY = 30.0
ASSUMED_VALUE_USD = 1.0


@frozen(kw_only=True)
class Extra:
    """The mean of one task, on each arm."""

    with_skill: float
    without_skill: float
    extra: float
    interval: tuple[float, ...] | None

    def cells(self, spell: Callable[[float], str]) -> tuple[str, str, str]:
        span = f" ({' to '.join(map(spell, self.interval))})" if self.interval else ""
        return spell(self.with_skill), spell(self.without_skill), spell(self.extra) + span


def extra(
    having: Results, lacking: Results, measure: Callable[[Result], float | None]
) -> Extra | None:
    """How much the skill adds to a measure, over the trials that the lift rests on.

    None if any value is unknown.
    """
    cases = [case for case in having if depth(having[case]) and depth(lacking[case])]
    arms: list[list[list[float]]] = []
    for results in (having, lacking):
        read = [[measure(r) for r in results[case] if r.graded] for case in cases]
        if any(None in values for values in read):
            return None
        arms.append([[value for value in values if value is not None] for values in read])
    more, less = (fmean(map(fmean, arm)) for arm in arms)
    margin = margin_of_means(*arms)
    return Extra(
        with_skill=more,
        without_skill=less,
        extra=more - less,
        interval=None if margin is None else (more - less - margin, more - less + margin),
    )


def all_tokens(result: Result) -> int | None:
    return result.graded.tokens if result.graded else None


@frozen(kw_only=True)
class Stakes:
    """What the user says of the task. None leaves it to be assumed or measured."""

    frequency: float | None = None
    value: float | None = None
    marginal_cost: float | None = None

    def __attrs_post_init__(self) -> None:
        for name, number in asdict(self).items():
            if number is not None and not (isfinite(number) and number >= 0):
                raise InputError(f"--{name.replace('_', '-')} must be at least 0: {number:g}.")


@frozen(kw_only=True)
class NetBenefit:
    frequency: float
    """Tasks a month."""
    value_usd: float
    """The value of one success."""
    marginal_cost_usd: float | None
    """The extra cost of one task."""
    given: tuple[str, ...]
    """The inputs that the user set. The cost is otherwise measured, and the others assumed."""
    monthly_usd: float | None
    interval_usd: tuple[float, ...] | None
    """The interval of the net benefit, from the lift's interval alone."""

    def blocks(self, lift_pp: float) -> Iterator[Block]:
        def origin(name: str, otherwise: str) -> str:
            return "given" if name in self.given else f"{otherwise}; --{name.replace('_', '-')}"

        cost, net = self.marginal_cost_usd, "unknown"
        if self.monthly_usd is not None and self.interval_usd:
            net = f"{money(self.monthly_usd)} ({' to '.join(map(money, self.interval_usd))})"
        costed = "no price is known" if cost is None else "measured"
        rows: Sequence[Sequence[str | Text]] = [
            ("lift", f"{round(lift_pp)} pp", "measured"),
            ("tasks a month", f"{self.frequency:,g}", origin("frequency", "assumed")),
            ("value of a success", money(self.value_usd), origin("value", "assumed")),
            (
                "marginal cost of a task",
                "unknown" if cost is None else money(cost),
                origin("marginal_cost", costed),
            ),
            ("net benefit a month", net, "(lift x value - marginal cost) x tasks"),
        ]
        yield Table(("net benefit", "amount", "from"), rows)


def net_benefit(lift: Estimate, cost: Extra | None, stakes: Stakes) -> NetBenefit:
    frequency = ASSUMED_FREQUENCY if stakes.frequency is None else stakes.frequency
    value = ASSUMED_VALUE_USD if stakes.value is None else stakes.value
    marginal = stakes.marginal_cost
    if marginal is None and cost:
        marginal = cost.extra
    net = [] if marginal is None else [(float(x) * value - marginal) * frequency for x in lift]
    return NetBenefit(
        frequency=frequency,
        value_usd=value,
        marginal_cost_usd=marginal,
        given=tuple(name for name, number in asdict(stakes).items() if number is not None),
        monthly_usd=net[0] if net else None,
        interval_usd=tuple(net[1:]) or None,
    )


def money(amount: float) -> str:
    """Format an amount. Unlike a spend, it may be negative, and 0 is not "free"."""
    digits = 4 if 0 < abs(amount) < 0.1 else 2
    return f"{'-' if round(amount, digits) < 0 else ''}${abs(amount):,.{digits}f}"
