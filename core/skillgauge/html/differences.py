"""Where two texts differ, word by word."""

import re
from difflib import SequenceMatcher

Pieces = list[tuple[str, bool]]
"""A text in parts, each with whether the other text lacks it."""

_MOST_WORDS = 4000
_LEAST_SHARED = 0.2


def differences(left: str, right: str) -> tuple[Pieces, Pieces]:
    """Both texts, with their differences marked.

    Nothing is marked in texts that are very long, or that share almost nothing.
    """
    one, other = (re.findall(r"\w+|\s+|.", text, re.DOTALL) for text in (left, right))
    matcher = SequenceMatcher(None, one, other) if len(one + other) <= 2 * _MOST_WORDS else None
    if matcher is None or matcher.ratio() < _LEAST_SHARED:
        return [(left, False)], [(right, False)]
    steps = matcher.get_opcodes()
    return (
        [("".join(one[a:b]), kind != "equal") for kind, a, b, _, _ in steps if b > a],
        [("".join(other[c:d]), kind != "equal") for kind, _, _, c, d in steps if d > c],
    )
