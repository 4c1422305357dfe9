"""A skill's paragraphs and list items, by which an edit is told from what was read before."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from skillgauge.files.canonical import sha256
from skillgauge.suites.quotes import wording

_FRONTMATTER = re.compile(r"\A---[ \t]*\n.*?^---[ \t]*$", re.DOTALL | re.MULTILINE)
_BREAK = re.compile(r"\n[ \t]*\n|\n(?=[ \t]*(?:[-+*] |\d+[.)] |#+ |\|))|(?<=\n)(#+ .*)\n")
_HEADING = re.compile(r"\s*#+ ")


class Passage(NamedTuple):
    file: str
    text: str
    context: tuple[str, ...]
    """The heading above it, and the line that introduces its list."""

    @property
    def digest(self) -> str:
        return sha256(wording(self.text).encode(errors="replace"))[:12]


def passages_of(texts: Mapping[str, str]) -> Iterator[Passage]:
    for file, text in texts.items():
        heading = lead_in = ""
        for piece in filter(None, _BREAK.split("\n" + _FRONTMATTER.sub("", text))):
            if _HEADING.match(piece := piece.strip("\n")):
                heading, lead_in = piece, ""
            if wording(piece):
                context = (each for each in (heading, lead_in) if each not in ("", piece))
                yield Passage(file, piece, tuple(context))
            if piece.rstrip("*_ ").endswith((":", "\uff1a")):
                lead_in = piece.rpartition("\n")[2]


def changed_since(read: Collection[str], texts: Mapping[str, str]) -> list[Passage]:
    """The passages whose words are new. One that has only moved or been wrapped is not."""
    known = set(read)
    return [passage for passage in passages_of(texts) if passage.digest not in known]


def excerpts(passages: Sequence[Passage]) -> dict[str, str]:
    """The passages of each file as one text, each below its context."""
    return {
        file: "\n\n".join(dict.fromkeys(t for each in own for t in (*each.context, each.text)))
        for file, own in groupby(passages, key=lambda passage: passage.file)
    }
