"""How one JSON answer differs from another, by RFC 6901 pointers. Lists are compared by place."""

from collections.abc import Iterator
from typing import Any, Literal

from attrs import frozen

from skillgauge.files.answers import json_in_answer
from skillgauge.files.canonical import canonical

_DEEPEST = 32


@frozen
class FieldChange:
    pointer: str
    change: Literal["added", "removed", "changed"]
    before: Any = None
    after: Any = None


def field_changes(recorded: str, candidate: str) -> tuple[FieldChange, ...] | None:
    """The fields that differ, or None unless both answers hold a JSON object."""
    try:
        old, new = json_in_answer(recorded), json_in_answer(candidate)
        canonical([old, new])  # Refuses NaN, which the report's JSON could not hold.
        return tuple(_between(old, new, ""))
    except (ValueError, RecursionError):
        return None


def _between(old: Any, new: Any, pointer: str) -> Iterator[FieldChange]:
    if pointer.count("/") > _DEEPEST:
        raise ValueError("it is nested too deeply")
    if type(old) is type(new) and isinstance(old, dict | list):
        was, now = (
            each if isinstance(each, dict) else dict(enumerate(each)) for each in (old, new)
        )
        for key in {**was, **now}:
            place = f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"
            if key not in now:
                yield FieldChange(place, "removed", before=was[key])
            elif key not in was:
                yield FieldChange(place, "added", after=now[key])
            else:
                yield from _between(was[key], now[key], place)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield FieldChange(pointer, "changed", old, new)
