"""A skill's own text: marked line by line, and compared between versions."""

import difflib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.discovery.lineage import Identity
from skillgauge.discovery.listing import is_suite
from skillgauge.findings.records import InstructionStanding, InstructionState
from skillgauge.kernel import InputError
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.store import Store
from skillgauge.store.snapshots import files_in
from skillgauge.suites.quotes import find_quote, skill_texts

STATES: tuple[InstructionState, ...] = ("broken", "not_followed", "followed", "untested")
_LONGEST_QUOTE, _MOST_LINES, _LARGEST_FILE, _CONTEXT = 40, 5000, 500_000, 2


class Line(NamedTuple):
    number: int
    text: str
    kind: str
    """`meta`, `heading`, `code`, or empty."""
    starting: Sequence[InstructionStanding]
    """The instructions that begin on it, the worst first."""
    worst: InstructionStanding | None
    """The worst of the instructions that it is part of."""


class Document(NamedTuple):
    name: str
    lines: Sequence[Line]
    left_out: int
    """How many unmarked lines of a very long file are not shown."""


class Source(NamedTuple):
    documents: Sequence[Document]
    others: Sequence[str]
    """The names of its other files, which hold no instruction."""


def source_of(
    store: Store, skill: Identity, instructions: Sequence[InstructionStanding], *, is_public: bool
) -> Source:
    """The skill as it is now, or else as it was last studied."""
    kept = store.snapshots.find(skill.version) if skill.version else None
    files = files_in(kept) if kept else {}
    folder = Path(skill.path) if os.path.exists(skill.path) else files.get(SKILL_FILE)
    texts: Mapping[str, str] = {}
    with suppress(InputError, OSError):
        texts = (
            skill_texts(folder.parent if folder.name == SKILL_FILE else folder) if folder else {}
        )
    if is_public:  # A snapshot has no file that is private, or ignored by git.
        texts = {name: text for name, text in texts.items() if name in (*files, SKILL_FILE)}
    return Source(
        [_marked(name, text, instructions) for name, text in texts.items()],
        [name for name in files if name not in texts and not is_suite(name)],
    )


def _marked(name: str, text: str, instructions: Sequence[InstructionStanding]) -> Document:
    lines = text.rstrip("\r\n").split("\n")
    own = [each for each in instructions if each.file == name and each.state in STATES]
    covering: dict[int, list[InstructionStanding]] = {}
    for each in sorted(own, key=lambda each: STATES.index(each.state)):
        for number in _span(each, lines):
            covering.setdefault(number, []).append(each)
    shown = [
        Line(n, line.rstrip("\r"), kind, [e for e in on if e.line == n], on[0] if on else None)
        for n, (line, kind) in enumerate(zip(lines, _kinds(lines), strict=True), 1)
        if (on := covering.get(n, [])) or n <= _MOST_LINES
    ]
    return Document(name, shown, len(lines) - len(shown))


def _span(instruction: InstructionStanding, lines: Sequence[str]) -> range:
    """The numbers of the lines over which its quote runs."""
    start = instruction.line or 1
    for end in range(start, start + _LONGEST_QUOTE):
        if find_quote(instruction.quote, {"": "\n".join(lines[start - 1 : end])}):
            return range(start, end + 1)
    return range(start, start + 1)


def _kinds(lines: Sequence[str]) -> Iterator[str]:
    block = ""
    for number, line in enumerate(each.strip() for each in lines):
        is_fence = line.startswith(("```", "~~~"))
        if block:
            yield block
            block = "" if (line == "---" if block == "meta" else is_fence) else block
        else:
            block = "meta" if (number, line) == (0, "---") else "code" if is_fence else ""
            yield block or ("heading" if line.startswith("#") else "")


class EditedFile(NamedTuple):
    name: str
    lines: Sequence[tuple[str, int | None, str]]
    """Each line's sign, its number in its own version, and its text. A gap has no number."""


def edit_between(store: Store, old: str, new: str) -> list[EditedFile] | None:
    """The files that differ. None if the store lacks one of the versions."""
    kept = [store.snapshots.find(each) if each else None for each in (old, new)]
    if not (kept[0] and kept[1]):
        return None
    sides = [files_in(kept[0]), files_in(kept[1])]
    found = []
    for name in sorted({*sides[0], *sides[1]}):
        before, after = (own[name].read_bytes() if name in own else b"" for own in sides)
        if before != after:
            found.append(EditedFile(name, list(_changed_lines(before, after))))
    return found


def _changed_lines(before: bytes, after: bytes) -> Iterator[tuple[str, int | None, str]]:
    if b"\0" in before + after or len(before + after) > _LARGEST_FILE:
        yield "", None, "It differs, but is too large to show, or is not text."
        return
    was, now = (each.decode(errors="replace").splitlines() for each in (before, after))
    groups = difflib.SequenceMatcher(None, was, now).get_grouped_opcodes(_CONTEXT)
    for number, group in enumerate(groups):
        if number:
            yield "", None, "…"
        for kind, a, b, c, d in group:
            yield from (("-", n + 1, was[n]) for n in range(a, b) if kind != "equal")
            yield from (("" if kind == "equal" else "+", n + 1, now[n]) for n in range(c, d))
