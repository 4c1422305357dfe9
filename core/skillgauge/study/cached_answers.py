"""Noticing a server that repeats stored answers. The rule needs each trial to be a new draw."""

from collections.abc import Iterator, Sequence

from skillgauge.replay.lane import Lane
from skillgauge.replay.results import Result

_LONG_CHARACTERS = 200
"""A model that samples almost never writes this much twice."""
_SLOW_SECONDS = 0.25
_SPEED_UP = 4


def caching_warnings(lanes: Sequence[Lane]) -> Iterator[str]:
    repeated: dict[str, list[Sequence[Result]]] = {}
    for lane in (lane for lane in lanes if not lane.has_phases):
        own = (results for results in lane.results.values() if len(results) > 2)
        repeated.setdefault(str(lane.arm.target), []).extend(own)
    for target, cases in repeated.items():
        are_identical = all(len({each.answer for each in results}) == 1 for results in cases)
        is_long = any(results[0].answer[0] >= _LONG_CHARACTERS for results in cases)
        # One slow first answer may only be a new connection, or a busy machine.
        are_faster = 2 * sum(map(_is_faster_when_repeated, cases)) > len(cases)
        if are_identical and (is_long or are_faster):
            yield (
                f"{target} gave the very same answer in every repeat, so the server may cache "
                "answers. Repeats then prove nothing, and a finding may be false: switch the "
                "cache off, and add --fresh."
            )


def _is_faster_when_repeated(results: Sequence[Result]) -> bool:
    first, *later = (each.seconds for each in results)
    return first >= _SLOW_SECONDS and _SPEED_UP * max(later) < first
