"""A skill's prose, and where a quote stands in it."""

import os
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

from skillgauge.discovery.listing import MAX_FILES, TOOLING_FOLDERS, is_suite
from skillgauge.discovery.mentions import names_file, names_folder
from skillgauge.files.text import read_text
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.errors import InputError

_PROSE = re.compile(r"(?i)(?!licen[cs]e|changelog|notice|requirements|\.).*\.(md|markdown|txt|rst)")
_LINE_MARKS = re.compile(r"^(?:\s*(?:>|(?:[-+*]|\d+[.)]|#+|\[[ x]\])(?=\s)))+")
_LAYOUT = re.compile(r"\]\([^()\s]*\)|(?<!\S)[-\u2013](?!\S)|[\s*_`~\\\[\]\u2014]")
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013", "''\"\"-")
_ENDINGS = ".,;:!?\u3002\uff01\uff1f\u2026"


class QuotePlace(NamedTuple):
    file: str
    line: int


def skill_texts(folder: Path) -> dict[str, str]:
    """SKILL.md, then the documents in the skill's folder that it leads to, nearest first."""
    is_one_file = folder.is_file()
    first = folder if is_one_file else folder / SKILL_FILE
    if not first.is_file():
        return {}
    texts = {first.name: read_text(first)}
    left = [] if is_one_file else list(islice(_documents(folder), MAX_FILES))
    unread = list(texts.values())
    for text in unread:
        by_name = [name for name in left if names_file(posixpath.basename(name), text)]
        by_folder = [name for name in left if _is_in_named_folder(name, text)]
        for name in dict.fromkeys([*by_name, *by_folder]):
            left.remove(name)
            with suppress(InputError):  # A file that is no text holds no instruction.
                texts[name] = read_text(folder / name)
                unread.append(texts[name])
    return texts


def _documents(folder: Path) -> Iterator[str]:
    for parent, folders, files in islice(os.walk(folder, followlinks=True), MAX_FILES):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in TOOLING_FOLDERS)
        for file in sorted(filter(_PROSE.fullmatch, files)):
            name = Path(parent, file).relative_to(folder).as_posix()
            if file != SKILL_FILE and not is_suite(name):
                yield name


def _is_in_named_folder(name: str, text: str) -> bool:
    parent = posixpath.basename(posixpath.dirname(name))
    return bool(parent) and names_folder(parent, text)


def wording(text: str) -> str:
    """A text without its white space, Markdown marks, letter case and closing punctuation."""
    return "".join(_lines(text)).rstrip(_ENDINGS)


def find_quote(quote: str, texts: Mapping[str, str]) -> QuotePlace | None:
    """The first place that has the quote's `wording`.

    In that file, a line that holds nothing else comes first: an item of a list may be so short that
    other sentences hold its words too.
    """
    if wanted := wording(quote):
        for name, text in texts.items():
            words, line_ends, whole_lines = _indexed(text)
            if (start := words.find(wanted)) >= 0:
                return QuotePlace(name, whole_lines.get(wanted, bisect_right(line_ends, start) + 1))
    return None


def _lines(text: str) -> list[str]:
    lines = text.casefold().split("\n")
    return [_LAYOUT.sub("", _LINE_MARKS.sub("", line)).translate(_PLAIN) for line in lines]


@lru_cache(maxsize=64)
def _indexed(text: str) -> tuple[str, list[int], dict[str, int]]:
    lines = _lines(text)
    whole_lines: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        whole_lines.setdefault(line.rstrip(_ENDINGS), number)
    return "".join(lines), list(accumulate(map(len, lines))), whole_lines
