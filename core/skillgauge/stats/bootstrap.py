"""An interval for a mean that assumes nothing of the values' distribution."""

import random
from collections.abc import Sequence
from statistics import fmean, quantiles

MIN_VALUES = 10
RESAMPLES = 10_000


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """The 95% percentile bootstrap, seeded so that it repeats. None with too few values."""
    if len(values) < MIN_VALUES:
        return None
    ordered, draw = sorted(values), random.Random(0).choices
    cuts = quantiles([fmean(draw(ordered, k=len(ordered))) for _ in range(RESAMPLES)], n=40)
    return cuts[0], cuts[-1]
