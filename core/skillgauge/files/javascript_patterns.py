"""JavaScript's regular expressions, within the time limit of a user's pattern.

`search` and `count` raise `TimeoutError`, which leaves the trial ungraded.
"""

import functools
import itertools
import re

from skillgauge.files import patterns

_FLAGS = set("dgimsuvy")
_WIDE = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")
_ESCAPE = re.compile(r"\\u([dD][89a-fA-F][0-9a-fA-F]{2})|\\.", re.DOTALL)
_SHIFT = 0x800
_STAND_IN = re.compile("[\ue000-\ue7ff]")


@functools.lru_cache(maxsize=1024)
def validate(pattern: str, flags: str = "") -> None:
    """Raise `ValueError` if `new RegExp(pattern, flags)` would throw."""
    if set(flags) - _FLAGS or len(set(flags)) < len(flags) or {"u", "v"} <= set(flags):
        raise ValueError(f"{flags!r} are not valid flags of a JavaScript pattern")
    try:
        _matches(pattern, "", flags, 0)
    except (ValueError, TimeoutError) as error:
        raise ValueError(f"{pattern[:80]!r} is not a valid JavaScript pattern: {error}") from None


def split_flags(pattern: str) -> tuple[str, str]:
    """A pattern and its flags, for tools that let it start with `(?i)`."""
    found = re.match(r"\(\?([ims]+)\)", pattern)
    return (pattern[found.end() :], found[1]) if found else (pattern, "")


def search(pattern: str, text: str, flags: str = "") -> bool:
    return _matches(pattern, text, flags, 1) > 0


def count(pattern: str, text: str, flags: str = "") -> int:
    return _matches(pattern, text, flags, None)


def _matches(pattern: str, text: str, flags: str, most: int | None) -> int:
    from skillgauge.files.time_limit import within

    if not {"u", "v"} & set(flags):
        pattern, text = _in_code_units(pattern, text)
    return within(patterns.REGEX_TIMEOUT_SECONDS, _run, pattern, text, flags, most)


def _in_code_units(pattern: str, text: str) -> tuple[str, str]:
    """Without the flag `u`, JavaScript sees an emoji as two characters, and regress as one.

    regress takes no surrogates, so characters for private use stand in for them.
    """

    def halves(found: re.Match[str]) -> str:
        units = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(chr(int(unit, 16) + _SHIFT) for unit in units)

    def escaped(found: re.Match[str]) -> str:
        return chr(int(found[1], 16) + _SHIFT) if found[1] else found[0]

    own = _WIDE.sub(halves, _ESCAPE.sub(escaped, pattern))
    if own != pattern and _STAND_IN.search(pattern + text):
        raise ValueError("a pattern with emoji cannot be matched beside private-use characters")
    return own, _WIDE.sub(halves, text)


def _run(pattern: str, text: str, flags: str, most: int | None) -> int:
    import regress

    compiled = regress.Regex(pattern, re.sub("[dgy]", "", flags))
    if most == 1:
        found = compiled.find(text)
        return int(found is not None and ("y" not in flags or found.range().start == 0))
    total = end = 0
    for found in itertools.islice(compiled.find_iter(text) or (), most):
        if "y" in flags and found.range().start != end:
            break
        total, end = total + 1, found.range().stop
    return total
