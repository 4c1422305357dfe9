"""The other skills that a skill invokes by name."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from skillgauge.files.frontmatter import declared_name
from skillgauge.kernel.assets import SKILL_FILE

_NAME = r"(?:[\w-]+:)?([a-z0-9][\w-]*)"
_MARK = r"""[`*"'\]]"""
_IN_WORDS = re.compile(
    rf"""{_NAME}{_MARK}*\s+(?:sub-?)?skill\b
       | \bskill(?:\ tool\ \w+|\ named|\ called)?{_MARK}*(?:\s*[:(=]\s*|\s+(?={_MARK}|\w+[-:]\w))
           (?:\w+\s*[:=]\s*)??{_MARK}*{_NAME}\b(?!\s*[:=])
       | \binvok\w+\s+(?:the\s+)?{_MARK}*{_NAME}""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(rf"{_MARK}{_NAME}{_MARK}")
# By the character with which each opens. That is what makes `re` quick on a long text.
_MARKED = {
    "/": re.compile(rf"/(?<![^\s`(\"']/){_NAME}(?![\w/-]|\.\w)"),
    "$": re.compile(rf"\$(?<![^\s`]\$){_NAME}"),
    "`": re.compile(r"`(?:(?<=[Uu]se `)|(?<=[Rr]un `)|(?<=[Cc]all `)|(?<=[Ll]oad `))([\w-]+)`"),
    ":": re.compile(r":(?<=[a-z]:)([a-z][\w-]*)"),
}
_MOST_LINES = 500
_LONGEST_LINE = 600


def invoked_names(text: str, *, is_definition: bool) -> set[str]:
    """The words that may be such names. Only the skills around it can tell which are."""
    names: set[str] = set()
    for line in _lines_with(text, "kill", *(("KILL", "nvok") if is_definition else ())):
        # As a verb's object and as a noun's name, one word can match twice.
        for start in {0, *(found.start() for found in re.finditer(r"(?i)\bskill", line))}:
            names.update(n for groups in _IN_WORDS.findall(line, start) for n in groups if n)
        if re.search(r"(?i)\bskills\b|\binvok", line):
            names.update(_QUOTED.findall(line))
    for mark, pattern in _MARKED.items() if is_definition else ():
        if mark in text:
            names.update(pattern.findall(text, text.index(mark), text.rindex(mark) + _LONGEST_LINE))
    return names


def _lines_with(text: str, *words: str) -> Iterator[str]:
    for word in words:
        end = 0
        for _ in range(_MOST_LINES):
            if (at := text.find(word, end)) < 0:
                break
            before = text[max(0, at - _LONGEST_LINE) : at].rpartition("\n")[2]
            after = text[at : at + _LONGEST_LINE].partition("\n")[0]
            end = at + len(after)
            yield before + after


class Neighbours:
    """The skills of each folder, by their folders' names and their own. Remembers its answers."""

    def __init__(self) -> None:
        self._skills: dict[str, dict[str, str]] = {}

    def within(self, folder: str) -> dict[str, str]:
        if folder not in self._skills:
            paths: dict[str, str] = {}
            with suppress(OSError):
                paths = {name: os.path.join(folder, name) for name in sorted(os.listdir(folder))}
            declared = {
                name: declared_name(os.path.join(path, SKILL_FILE))
                for name, path in paths.items()
                if not name.startswith(".")
            }
            found = [name for name in declared if declared[name] is not None]
            self._skills[folder] = {name: paths[name] for name in found} | {
                declared[name] or name: paths[name] for name in found
            }
        return self._skills[folder]
