"""Where a scatter's ticks and points go, in percent of its plot area."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from skillgauge.kernel import Interval, Scatter

_TICKS = 5


class Axis(NamedTuple):
    ticks: Sequence[float]

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


class ChartLayout(NamedTuple):
    x: Axis
    y: Axis
    points: Sequence[tuple[float, Interval]]


def lay_out(chart: Scatter) -> ChartLayout:
    heights = [bound for _, point in chart.points for bound in (point.low, point.high)]
    return ChartLayout(_axis([x for x, _ in chart.points]), _axis(heights), chart.points)


def _axis(values: Sequence[float]) -> Axis:
    """Round steps that span the values and zero."""
    least, most = min(0, *values), max(0, *values)
    rough = (most - least) / _TICKS or 1
    unit = 10.0 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = floor(least / step)
    return Axis([n * step for n in range(first, max(first + 1, ceil(most / step)) + 1)])
