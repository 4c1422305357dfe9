"""Go's regular expressions. Their engine, RE2, takes linear time, so it needs no time limit."""

import functools
from typing import Any


def validate(pattern: str, flags: str = "") -> None:
    """Raise `ValueError` if the pattern is invalid."""
    _compiled(pattern, flags)


def search(pattern: str, text: str, flags: str = "") -> bool:
    return _compiled(pattern, flags).search(text.encode(errors="replace")) is not None


def count(pattern: str, text: str, flags: str = "") -> int:
    return sum(1 for _ in _compiled(pattern, flags).finditer(text.encode(errors="replace")))


@functools.lru_cache(maxsize=1024)
def _compiled(pattern: str, flags: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile((f"(?{flags}){pattern}" if flags else pattern).encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"{pattern[:80]!r} is not a valid Go pattern: {reason}") from None
