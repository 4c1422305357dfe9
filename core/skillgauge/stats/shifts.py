"""Whether a row of values, one for each conversation, is worse after some place than before it.

The tests only count the values on each side of a middle, so they assume no distribution.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from math import log
from statistics import fmean, median
from typing import Literal, NamedTuple

from skillgauge.stats.permutation import p_value_of_drop
from skillgauge.stats.rates import PassCount

Scale = Literal["fault", "more", "fewer", "rate"]
"""`fault`: 1 if something went wrong, else 0. `more` and `fewer`: a size, and which way is worse.
`rate`: a share that is often 0, and worse when higher."""

FEWEST = 4
"""The fewest values on a side that are tested at all."""
NEAR, FAR = 30, 100
"""How many values before a place are compared. The near ones show a drop that follows a gain, and
the far ones a smaller drop. The far number also bounds the values after it, and so the looks."""
_LEAST_SHARE = 0.2
_LEAST_FACTOR = 1.8
"""A little under two, so that a size that truly doubles is mostly seen."""
LEAST_Z = 2.5
"""A rise in the faults or the ranks of fewer standard errors is not tested."""
_STRONGEST = log(4)
"""The most that one conversation can say about a recovery."""
_RECOVERED, _ONCE_RECOVERED = log(100), log(1e6)
_BROKEN_AT_FIRST = 30


class Shift(NamedTuple):
    """`values[start:place]` are better than `values[place:end]`."""

    p_value: float
    start: int
    place: int
    end: int
    limit: float
    """A value is bad if its `badness` is at least this."""


def badness(value: float, scale: Scale) -> float:
    return -value if scale == "fewer" else value


def typical(values: Sequence[float], scale: Scale) -> float:
    return median(values) if scale in ("more", "fewer") else fmean(values)


def shifts(
    values: Sequence[float], places: Iterable[int], scale: Scale, level: float
) -> Iterator[Shift]:
    """The places at which the values get much worse, with a p-value of at most `level`."""
    bad = [-value for value in values] if scale == "fewer" else values
    scores = bad if scale == "fault" else _ranks(bad)
    sums = [0.0, *accumulate(scores)]
    squares = sums if scale == "fault" else [0.0, *accumulate(each * each for each in scores)]
    for place in places:
        end = min(len(values), place + FAR)
        starts = (place - NEAR, max(0, place - FAR)) if place > 1.5 * NEAR else (0,)
        for start in starts:
            old, new, both = place - start, end - place, end - start
            rise = (sums[end] - sums[place]) / new - (sums[place] - sums[start]) / old
            if rise <= 0:
                continue
            # Most places show nothing, and running sums tell that without a sort.
            mean = (sums[end] - sums[start]) / both
            variance = (squares[end] - squares[start]) / both - mean * mean
            if rise * rise * old * new < LEAST_Z**2 * variance * both:
                continue
            limit = 1.0 if scale == "fault" else _middle(bad[start:end], old)
            before, after = (
                round(sums[to] - sums[at])
                if scale == "fault"
                else sum(each >= limit for each in bad[at:to])
                for at, to in ((start, place), (place, end))
            )
            p_value = len(starts) * _p_value(before, old, after, new) / _weight_of_look(new)
            if p_value <= level and _is_large(values[start:place], values[place:end], scale):
                yield Shift(p_value, start, place, end, limit)


def log_likelihood(before: Sequence[bool], after: Sequence[bool]) -> float:
    """How well a rise of faults between these two sides explains them."""
    if not (before and after) or fmean(after) <= fmean(before):
        return _fit([*before, *after])
    return _fit(before) + _fit(after)


def has_recovered(before: Sequence[bool], after: Sequence[bool]) -> bool:
    """Whether the newest faults are as rare as before a rise, or were so for a long time.

    `after` is oldest first.
    """
    old, new = ((sum(each) + 0.5) / (len(each) + 1) for each in (before, after[:_BROKEN_AT_FIRST]))
    if new <= old:
        return False
    steps = [max(-_STRONGEST, min(_STRONGEST, log(r))) for r in ((1 - old) / (1 - new), old / new)]
    evidence = list(accumulate(after, lambda had, bad: max(0, had + steps[bad]), initial=0.0))
    return evidence[-1] >= _RECOVERED or max(evidence) >= _ONCE_RECOVERED


def _weight_of_look(after: int) -> float:
    """The test is repeated after each conversation, so most looks get less than the whole level.

    An early look need only see a glaring change, and a late one has evidence to spare.
    """
    return min(after / NEAR, (NEAR / after) ** 3)


def _ranks(values: Sequence[float]) -> list[float]:
    rank = {value: float(number) for number, value in enumerate(sorted(values))}
    return [rank[value] for value in values]


def _middle(values: Sequence[float], below: int) -> float:
    """The value that comes closest to having this many under it. It ignores their order."""
    pooled = sorted(values)
    above = bisect_left(pooled, True, key=lambda value: value > pooled[below])
    at = bisect_left(pooled, pooled[below])
    use_above = above < len(pooled) and (at == 0 or above - below < below - at)
    return pooled[above if use_above else at]


@lru_cache(maxsize=65_536)
def _p_value(old_bad: int, old: int, new_bad: int, new: int) -> float:
    return p_value_of_drop([PassCount(old - old_bad, old)], [PassCount(new - new_bad, new)])


def _is_large(before: Sequence[float], after: Sequence[float], scale: Scale) -> bool:
    old, new = typical(before, scale), typical(after, scale)
    if scale == "fault":
        return new - old >= _LEAST_SHARE - 1e-9
    less, more = (new, old) if scale == "fewer" else (old, new)
    return more > less and more >= _LEAST_FACTOR * less


def _fit(faults: Sequence[bool]) -> float:
    bad = sum(faults)
    return sum(number * log(number / len(faults)) for number in (bad, len(faults) - bad) if number)
