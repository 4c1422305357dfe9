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


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
