"""The JSON in a model's answer."""

import json
import re
from typing import Any

_OBJECT_START = re.compile(r'\{\s*"')
_MAX_STARTS = 1000


def json_in_answer(answer: str) -> dict[str, Any]:
    """The last whole JSON object in an answer: models add fences, and think aloud first."""
    return objects_in_answer(answer)[-1]


def objects_in_answer(answer: str) -> list[dict[str, Any]]:
    """The whole objects, in order. Raises `ValueError` if there is none, or the last is broken."""
    decoder = json.JSONDecoder(strict=False)
    found: list[dict[str, Any]] = []
    position, ends_whole = 0, False
    for _ in range(_MAX_STARTS):
        if not (start := _OBJECT_START.search(answer, position)):
            break
        try:
            value, position = decoder.raw_decode(answer, start.start())
            found.append(value)
            ends_whole = True
        except json.JSONDecodeError as error:
            # Past the fault, so that a piece of a broken object is not taken for a whole one.
            position, ends_whole = max(error.pos, start.end()), False
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
    if not ends_whole:
        raise ValueError("it does not end with a whole JSON object")
    return found
