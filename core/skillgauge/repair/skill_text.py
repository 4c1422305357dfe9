"""A skill's SKILL.md as text: its sections, where it makes a promise, and what fits a prompt."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from attrs import field, frozen

from skillgauge.files.text import read_text
from skillgauge.kernel import SKILL_FILE
from skillgauge.study import Subject
from skillgauge.study.prompts import size_of

DESCRIPTION, INSTRUCTIONS = "description", "instructions"
"""The names of the frontmatter, and of the text that is under no heading."""

FORMAT_NAMES = {
    "json": ("json",),
    "yaml": ("yaml", "yml"),
    "markdown_table": ("table", "---|", "--- |"),
    "numbered_list": ("numbered", "ordered"),
    "code_block": ("code block", "fence"),
}
"""How a skill asks for each `output_format`."""

_FRONTMATTER = re.compile(r"---[ \t]*\n.*?^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ESSENTIAL = re.compile(r"workflow|step|phase|procedure|process|output|format|template", re.I)
MAX_QUOTE = 200
_CUT = "\n[cut]\n"

_Words = tuple[str, ...]


@frozen(kw_only=True)
class Promise:
    """The line of the skill that asks for what a check looks for."""

    section: str
    line: int
    text: str
    file: str = SKILL_FILE

    def __str__(self) -> str:
        return f'{self.file}:{self.line} ({self.section}) "{self.text}"'


class Section(NamedTuple):
    titles: tuple[str, ...]
    """The titles of the enclosing sections, then this section's own."""
    lines: range
    heading: int
    """How many of its lines are its heading."""

    def is_above(self, other: "Section") -> bool:
        return len(other.titles) > len(self.titles)


@frozen
class Definition:
    text: str
    _promises: dict[tuple[_Words, _Words], Promise | None] = field(
        factory=dict, init=False, eq=False
    )

    @property
    def frontmatter(self) -> str:
        found = _FRONTMATTER.match(self.text)
        return found[0] if found else ""

    @property
    def description(self) -> Promise | None:
        lines = enumerate(self.frontmatter.split("\n"))
        found = next((number for number, line in lines if line.startswith("description")), None)
        return None if found is None else self._promise(DESCRIPTION, found)

    def mentions(self, words: Iterable[str]) -> bool:
        return any(_holds(self.text.casefold(), word.casefold()) for word in words)

    def promise_of(self, words: _Words, hints: _Words = ()) -> Promise | None:
        """The instruction that has most of `words`, if a third or more. `hints` break ties."""
        # Every failing trial of a case asks the same.
        if (words, hints) not in self._promises:
            self._promises[words, hints] = self._find_promise(words, hints)
        return self._promises[words, hints]

    def _find_promise(self, words: _Words, hints: _Words) -> Promise | None:
        best, best_rank = None, (0, 0, 0)
        for section in self.sections:
            for number in section.lines:
                line = self._lines[number].casefold()
                found, hinted = (sum(_holds(line, w) for w in each) for each in (words, hints))
                # Of equals the shortest: a template's "## Context", not a sentence about context.
                if 3 * found >= len(words) and (rank := (found, hinted, -len(line))) > best_rank:
                    best, best_rank = self._promise(section.titles[-1], number), rank
        return best

    def within(self, size: int) -> str:
        """The whole text if it fits in `size` bytes, else its workflow and output format."""
        if size_of(self.text) <= size:
            return self.text
        # A title over the whole document, such as "Release process", marks no part of it.
        titled = len({section.titles[0] for section in self.sections[1:]}) == 1
        essential = [
            self._lines[number]
            for section in self.sections
            if any(map(_ESSENTIAL.search, section.titles[titled:]))
            for number in section.lines
        ]
        return clip(self.frontmatter + "\n".join(essential) if essential else self.text, size)

    def text_of(self, section: Section) -> str:
        return "\n".join(self._lines[section.lines.start : section.lines.stop])

    def has_text(self, section: Section) -> bool:
        """Whether the section has text besides its heading."""
        return any(self._lines[number].strip() for number in section.lines[section.heading :])

    def without(self, cut: Collection[Section]) -> str:
        """The text without these sections.

        A heading stays while anything under it does, or if nothing under it was cut.
        """
        gone: set[int] = set()
        for place, section in enumerate(self.sections):
            later = self.sections[place + 1 :] if section.heading else ()
            below = takewhile(section.is_above, later)
            own = [each for each in (section, *below) if self.has_text(each)]
            if own and all(each in cut for each in own):
                gone.update(section.lines)
            elif section in cut:
                gone.update(section.lines[section.heading :])
        text = "\n".join(line for number, line in enumerate(self._lines) if number not in gone)
        return text.rstrip("\n") + "\n" if len(self._lines) - 1 in gone else text

    def _promise(self, section: str, number: int) -> Promise:
        text = self._lines[number].strip()[:MAX_QUOTE]
        return Promise(section=section, line=number + 1, text=text)

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def sections(self) -> list[Section]:
        from markdown_it import MarkdownIt

        skipped = self.frontmatter.count("\n")
        tokens = MarkdownIt("commonmark").disable("inline").parse("\n".join(self._lines[skipped:]))
        starts: list[tuple[int, tuple[str, ...], int]] = [(skipped, (INSTRUCTIONS,), 0)]
        outline: dict[str, str] = {}
        for token, title in pairwise(tokens):
            if token.type == "heading_open" and token.map and not token.level:
                outline = {tag: text for tag, text in outline.items() if tag < token.tag}
                outline[token.tag] = title.content
                first, after = token.map
                starts.append((skipped + first, tuple(outline.values()), after - first))
        ends = [start for start, *_ in starts[1:]] + [len(self._lines)]
        return [
            Section(t, range(start, end), size)
            for (start, t, size), end in zip(starts, ends, strict=True)
        ]


def definition_of(subject: Subject) -> Definition:
    """The skill's definition, read from the snapshot so it is the text that the trials saw."""
    path = subject.snapshot.folder / SKILL_FILE
    return Definition(read_text(path) if path.is_file() else "")


def clip(text: str, size: int) -> str:
    """Cut a text to `size` bytes, keeping the start and the end, where conclusions tend to be."""
    content = text.encode(errors="replace")
    if len(content) <= size:
        return text
    if size <= len(_CUT):
        return ""
    tail = (size - len(_CUT)) // 4
    parts = (content[: size - len(_CUT) - tail], content[len(content) - tail :])
    return _CUT.join(part.decode(errors="ignore") for part in parts)


def _holds(line: str, word: str) -> bool:
    """Whether the line has the word.

    In scripts that put spaces between words, the match must be at a word's start.
    """
    if word not in line:
        return False
    return not word[0].isascii() or re.search(rf"(?<![a-z]){re.escape(word)}", line) is not None
