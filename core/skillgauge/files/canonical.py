"""One spelling of a JSON value, so that equal values have equal bytes and digests."""

import hashlib
import json
from typing import Any


def canonical(value: object) -> bytes:
    """UTF-8 with sorted keys, no spaces and no final newline."""
    return json.dumps(
        value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False
    ).encode()


def parse_strictly(text: str) -> Any:
    """Raises `ValueError` also for JSON that has no canonical spelling, such as NaN."""
    canonical(value := json.loads(text))
    return value


def is_same_json(one: Any, other: Any) -> bool:
    """Whether two JSON values are equal. To Python alone, true would equal 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same_json(one[k], other[k]) for k in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same_json, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
