"""A user's globs, matched against the paths of a workspace."""

import functools
import re
from collections.abc import Iterable
from typing import Literal, get_args

from skillgauge.files.patterns import search

Syntax = Literal["loose", "shell", "plain"]
"""`loose`: `*` also matches `/`. `shell`: only `**` does, as a whole part of the path. `plain`:
`**` and `?` do anywhere, and brackets and braces are ordinary characters."""

_PLAIN = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "."}

SYNTAXES: tuple[Syntax, ...] = get_args(Syntax)


def matching(glob: str, paths: Iterable[str], syntax: Syntax = "loose") -> list[str]:
    """Raises `TimeoutError` for a glob that takes too long."""
    pattern = as_pattern(glob, syntax)
    return [path for path in paths if search(pattern, path)]


@functools.lru_cache(maxsize=256)
def as_pattern(glob: str, syntax: Syntax) -> str:
    """Raises `ValueError` if the glob's braces make too many choices."""
    if syntax == "plain":
        parts = re.split(r"(\*\*/?|[*?])", glob)
        return rf"\A{''.join(_PLAIN.get(part) or re.escape(part) for part in parts)}\Z"
    from wcmatch import fnmatch
    from wcmatch import glob as shell
    from wcmatch._wcparse import PatternLimitException

    flags = shell.DOTGLOB | shell.FORCEUNIX | shell.CASE
    try:
        if syntax == "loose":
            glob = glob.replace("\\", "\\\\").replace("**/", "{*/,}")
            choices, _ = fnmatch.translate(glob, flags=flags | fnmatch.BRACE)
        else:
            choices, _ = shell.translate(glob, flags=flags | shell.GLOBSTAR | shell.BRACE)
    except PatternLimitException:
        raise ValueError(f"the braces of {glob[:80]!r} make too many choices") from None
    return "|".join(choices) or "(?!)"
