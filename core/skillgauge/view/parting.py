"""Two conversations step by step, and the step at which they part."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal, NamedTuple

from skillgauge.html.differences import Pieces, differences
from skillgauge.kernel import Message
from skillgauge.measure.show import steps_of

_MOST_CHARACTERS, _MOST_COMPARED = 100_000, 40
_FOLDERS = re.compile(r"(?<![\w.])/\S{1,500}/")
"""Each trial has a workspace of its own, so absolute paths differ where nothing else does."""


class Step(NamedTuple):
    message: int
    """Its index in the conversation."""
    kind: Literal["says", "calls", "result", "error"]
    who: str
    text: str

    @property
    def gist(self) -> str:
        """What makes two steps the same step, though their words differ."""
        if self.kind != "calls":
            return self.who.replace("error from", "result of")
        return f"{self.who} {self.plain.partition(chr(10))[0][:120]}"

    @property
    def plain(self) -> str:
        return _FOLDERS.sub("", self.text)


class Row(NamedTuple):
    steps: Sequence[Step | None]
    """One for each conversation. None if it has no such step."""
    texts: Sequence[Pieces]

    @property
    def is_alike(self) -> bool:
        return len({each and (each.who, each.plain) for each in self.steps}) == 1


class Aligned(NamedTuple):
    rows: Sequence[Row]
    parting: int | None
    """The row at which they part. None if there is one conversation, or they never do."""


def clipped(text: str) -> str:
    left = len(text) - _MOST_CHARACTERS
    return text if left <= 0 else f"{text[:_MOST_CHARACTERS]}\n({left:,} more characters)"


def aligned(conversations: Sequence[Sequence[Message]], blamed: int | None = None) -> Aligned:
    """`blamed` is the message of the last conversation that a judge named as its fault."""
    sides = [_steps(each) for each in conversations]
    if len(sides) == 1:
        return Aligned([Row([step], [[(step.text, False)]]) for step in sides[0]], None)
    left, right = sides
    matcher = SequenceMatcher(None, [s.gist for s in left], [s.gist for s in right])
    pairs: list[tuple[Step | None, Step | None]] = []
    for _, a, b, c, d in matcher.get_opcodes():
        pairs += zip_longest(left[a:b], right[c:d])
    rows, compared = [], 0
    for one, other in pairs:
        texts: Sequence[Pieces] = [[(each.text if each else "", False)] for each in (one, other)]
        is_close = one and other and one.who == other.who and one.plain != other.plain
        if one and other and is_close and (compared := compared + 1) <= _MOST_COMPARED:
            texts = differences(one.text, other.text)
        rows.append(Row((one, other), texts))
    return Aligned(rows, _parting(rows, blamed))


def _steps(messages: Sequence[Message]) -> list[Step]:
    steps = []
    for number, message in enumerate(messages):
        own = list(steps_of([message]))
        for place, (who, text) in enumerate(own):
            kind: Literal["says", "calls", "result", "error"] = "says"
            if message.role == "tool":
                kind = "error" if message.failed else "result"
            elif place >= len(own) - len(message.tool_calls):
                kind = "calls"
            steps.append(Step(number, kind, who, clipped(text)))
    return steps


def _parting(rows: Sequence[Row], blamed: int | None) -> int | None:
    """Models never use the same words twice, so what they did counts before what they said."""
    differing = [at for at, row in enumerate(rows) if not row.is_alike]
    last = max((row.steps[1].message for row in rows if row.steps[1]), default=None)

    def is_blamed(row: Row) -> bool:
        # A judge also names the last step for something that was never done.
        return row.steps[1] is not None and last != blamed == row.steps[1].message

    def is_other_deed(row: Row) -> bool:
        deeds = {(s.kind, s.gist) if s and s.kind != "says" else None for s in row.steps}
        return len(deeds) > 1

    named = [at for at in differing if is_blamed(rows[at])]
    deeds = [at for at in differing if is_other_deed(rows[at])]
    return next(iter([at for at in named if at in deeds] or named or deeds or differing[-1:]), None)
