"""A report for a pull-request comment."""

import re
from collections.abc import Iterable
from typing import TextIO

from skillgauge.kernel import (
    Block,
    Excerpt,
    Heading,
    Report,
    Table,
    Text,
    printable,
    readable_blocks,
)

MAX_CHARACTERS = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_EXCERPT_CHARACTERS = 1500
_CUT = "_Cut to fit a comment. The HTML and JSON formats have everything._\n"

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#]|^(?:[-+=]|(?P<digits>\d+)(?=[.)]))")
# GitHub links these even in escaped text, and a mention notifies someone. Code is left alone.
_LINKED = r"\S*(?:@|://|www\.|#\d)\S*"
# Any other backtick may be a user's, and is shown as it is.
_COMMAND = r"`skillgauge [\w ./:=-]*\w`(?=[.,;:)]*(?!\S))"
_CODE = re.compile(rf"(?<!\S)({_COMMAND}|{_LINKED})", re.IGNORECASE)


class MarkdownSink:
    name = "markdown"
    extensions = (".md", ".markdown")

    def write(self, report: Report, stream: TextIO) -> None:
        room = MAX_CHARACTERS
        for block in readable_blocks(report):
            for piece in (*_render(block), ""):
                room -= len(piece) + 1
                if room < 0:
                    stream.write("\n" + _CUT)
                    return
                stream.write(piece + "\n")


def _render(block: Block) -> Iterable[str]:
    """Pieces after any of which the page may end."""
    if isinstance(block, Heading):
        return [f"### {_inline(block.text)}"]
    if isinstance(block, Table):
        head = f"{_row(block.columns)}\n|{'---|' * len(block.columns)}"
        return [head, *map(_row, block.rows)]
    if isinstance(block, Excerpt):
        kept = block.text if block.whole else block.text[:_EXCERPT_CHARACTERS]
        text = printable(kept).strip("\n") + (" …" if kept != block.text else "")
        fence = _backticks(text, 3)
        return [f"{_inline(block.title)}:\n\n{fence}text\n{text}\n{fence}"]
    return [_cell(block)]


def _row(cells: Iterable[str | Text]) -> str:
    return f"| {' | '.join(_cell(cell, in_table=True) for cell in cells)} |"


def _cell(cell: str | Text, *, in_table: bool = False) -> str:
    cell = Text(cell) if isinstance(cell, str) else cell
    text = _inline(cell.text, in_table=in_table)
    return f"<b>{text}</b>" if cell.tone == "bad" and in_table else text


def _inline(text: str, *, in_table: bool = False) -> str:
    lines = (_CODE.split(line.strip()) for line in printable(text).split("\n"))
    return "<br>".join(
        "".join(
            _code(part, in_table) if index % 2 else _MARKUP.sub(_escape, part)
            for index, part in enumerate(parts)
        )
        for parts in lines
    )


def _escape(found: re.Match[str]) -> str:
    return f"{found[0]}\\" if found["digits"] else f"\\{found[0]}"


def _code(text: str, in_table: bool) -> str:
    if re.fullmatch(_COMMAND, text):
        return text
    ticks = _backticks(text, 1)
    # Even in code, a bare | ends a table's cell.
    text = text.replace("|", "\\|") if in_table else text
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
