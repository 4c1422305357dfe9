"""What the hosts' log formats have in common."""

import glob
import os
import re
from pathlib import Path

from skillgauge.kernel import LogLevel

_LEVELS: dict[str, LogLevel] = {"e": "error", "f": "error", "w": "warning", "i": "info"}


def level(word: str) -> LogLevel:
    """The log level that a word such as `ERROR`, `Warning` or `I` means."""
    return _LEVELS.get(word[:1].lower(), "debug")


def under(folder: Path, pattern: str) -> str:
    return os.path.join(glob.escape(str(folder)), pattern)


def subject(pattern: re.Pattern[str], message: str) -> str | None:
    """The name that one of the pattern's alternatives captures."""
    found = pattern.search(message)
    return found[found.lastindex or 0] if found else None
