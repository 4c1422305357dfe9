"""Whether the candidate takes clearly more tokens, money or time, from trials already paid for."""

from collections.abc import Callable, Iterator
from math import exp, log, sqrt
from statistics import NormalDist, fmean, stdev
from typing import Literal

from attrs import frozen

from skillgauge.measure.ablation.benefit import all_tokens, money
from skillgauge.study import Comparison, Result

Measure = Literal["tokens", "cost_usd", "seconds"]

MIN_PAIRS = 3
_Z = NormalDist().inv_cdf(0.995)
_MEASURES: dict[Measure, tuple[Callable[[Result], float | None], float, float]] = {
    "tokens": (all_tokens, 20, 0),
    "cost_usd": (lambda result: result.cost_usd, 20, 0),
    # Time also depends on the day's load.
    "seconds": (lambda result: result.seconds, 50, 0.5),
}
"""How to read each measure, and its least rise worth reporting: in percent, and in its own unit."""


@frozen(kw_only=True)
class Rise:
    measure: Measure
    baseline: float
    """The baseline's mean for one trial."""
    candidate: float
    percent: float

    def __str__(self) -> str:
        spell: Callable[[float], str] = {
            "tokens": "{:,.0f} tokens".format,
            "cost_usd": money,
            "seconds": "{:.1f} s".format,
        }[self.measure]
        return f"{spell(self.baseline)} to {spell(self.candidate)} (+{self.percent:,.0f}%)"


def clear_rises(comparison: Comparison, cost_limit: float | None) -> Iterator[Rise]:
    """The clear rises, from pairing each candidate trial with the baseline's of the same case and
    number."""
    pairs = [
        pair
        for case in comparison.cases
        for pair in zip(comparison.baseline[case], comparison.candidate[case], strict=False)
    ]
    for measure, (read, least_percent, least) in (
        _MEASURES.items() if len(pairs) >= MIN_PAIRS else ()
    ):
        values = [(read(old), read(new)) for old, new in pairs]
        known = [(old, new) for old, new in values if old and new]
        if len(known) < len(values):
            continue
        before, after = map(fmean, zip(*known, strict=True))
        if measure == "cost_usd" and cost_limit is not None:
            least_percent = min(least_percent, cost_limit)
        percent = 100 * (after / before - 1)
        if percent > least_percent and after - before > least and _least_ratio(known) > 1:
            yield Rise(measure=measure, baseline=before, candidate=after, percent=round(percent, 1))


def _least_ratio(pairs: list[tuple[float, float]]) -> float:
    """The lower end of a 99% interval for the typical ratio."""
    logs, freedom = [log(new / old) for old, new in pairs], len(pairs) - 1
    student = (
        sqrt(freedom * (exp(_Z**2 * (freedom - 1.5) / (freedom - 1) ** 2) - 1))
        if freedom > 2
        else 10
    )
    return exp(fmean(logs) - student * stdev(logs) / sqrt(len(logs)))
