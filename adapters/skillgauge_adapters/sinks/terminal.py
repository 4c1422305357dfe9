"""A report for a person."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, TextIO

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

if TYPE_CHECKING:
    import rich.console
    import rich.segment
    import rich.text

_STYLES = {"plain": "", "good": "green", "bad": "bold red", "warning": "yellow", "muted": "dim"}
_EXCERPT_LINES = 8
_EXCERPT_CHARACTERS = 600
_WIDTH_IN_A_FILE = 140
_LONGEST_NAME = 70
_MOST_ROWS, _MOST_SECTIONS = 40, 12
_THE_REST = "To see all, add `| less`, or --output report.html."


class TerminalSink:
    name = "terminal"
    extensions = (".txt",)

    def write(self, report: Report, stream: TextIO) -> None:
        from rich.console import Console

        console = Console(file=stream, width=None if stream.isatty() else _WIDTH_IN_A_FILE)
        blocks = readable_blocks(report)
        if stream.isatty() and any(True for _ in report.items()):
            blocks = list(_first_screens(blocks))
        with console.capture() as capture:
            # A lone diff is printed bare, to be copied. The steps of a conversation need names.
            has_steps = sum(isinstance(each, Excerpt) and each.whole for each in blocks) > 1
            for previous, block in zip([None, *blocks], blocks, strict=False):
                if _needs_gap(previous, block):
                    console.print()
                if has_steps and isinstance(block, Excerpt) and block.whole:
                    console.print(_text(f"{block.title}:", "dim"))
                console.print(_render(block, console.width), soft_wrap=_is_unwrapped(block))
        stream.writelines(line.rstrip(" ") + "\n" for line in capture.get().split("\n")[:-1])


def _first_screens(blocks: Sequence[Block]) -> Iterator[Block]:
    """The start of a report on many things, and its closing lines.

    Such a report puts the worst first.
    """
    closing = max((at for at, b in enumerate(blocks) if not isinstance(b, Text)), default=0)
    headings, is_cut = 0, False
    for block in blocks[: closing + 1]:
        headings += isinstance(block, Heading)
        if headings > _MOST_SECTIONS:
            is_cut = True
        elif isinstance(block, Table) and len(block.rows) > _MOST_ROWS:
            yield Table(block.columns, block.rows[:_MOST_ROWS])
            yield Text(f"… and {len(block.rows) - _MOST_ROWS:,} more. {_THE_REST}", "muted")
        else:
            yield block
    if is_cut:
        yield Text(f"… and {headings - _MOST_SECTIONS:,} more sections. {_THE_REST}", "muted")
    yield from blocks[closing + 1 :]


def _is_unwrapped(block: Block) -> bool:
    """Whether wrapping is left to the terminal, so that a command or a diff can be copied."""
    return isinstance(block, Text) or (isinstance(block, Excerpt) and block.whole)


def _needs_gap(previous: Block | None, block: Block) -> bool:
    if previous is None or isinstance(previous, Heading):
        return isinstance(previous, Heading) and isinstance(block, Heading)
    return (
        isinstance(block, Heading | Table)
        or isinstance(block, Text) != isinstance(previous, Text)
        or isinstance(previous, Table)
    )


def _render(block: Block, width: int) -> "rich.console.RenderableType":
    import rich.console
    import rich.table

    if isinstance(block, Heading):
        return _text(block.text, "bold")
    if isinstance(block, Text):
        return _cell(block)
    if isinstance(block, Excerpt) and block.whole:
        return _text(block.text.rstrip("\n"))
    if isinstance(block, Excerpt):
        quote = rich.table.Table.grid(padding=(0, 1))
        quote.add_column()
        quote.add_column(overflow="fold")
        quote.add_row(_text(" "), _text(_shorten(block.text)))
        return rich.console.Group(_text(block.title, "dim"), quote)
    if aligned := _aligned(block, width):
        return aligned
    if (widths := _widths(block, width)) is None:
        return _stacked(block)
    table = rich.table.Table(box=None, pad_edge=False, header_style="dim")
    for column, room in zip(block.columns, widths, strict=True):
        table.add_column(_text(column), overflow="fold", width=room)
    for row in block.rows:
        table.add_row(*map(_cell, row))
    return table


def _widths(table: Table, width: int) -> list[int] | None:
    """Column widths that fit each column's longest word, or None if there is no room."""
    from rich.cells import cell_len

    cells = zip_longest(table.columns, *table.rows, fillvalue="")
    columns = [[printable(c if isinstance(c, str) else c.text) for c in each] for each in cells]
    columns = columns[: len(table.columns)]

    def longest(parts: Iterator[str]) -> int:
        return max(map(cell_len, parts), default=0) or 1

    least = [min(longest(w for c in each for w in c.split()), _LONGEST_NAME) for each in columns]
    most = [longest(line for c in each for line in c.split("\n")) for each in columns]
    spare = width - sum(least) - 2 * (len(least) - 1)
    if spare < 0:
        return None
    # The columns that need little get all of it, and the others share the rest.
    for left, at in enumerate(sorted(range(len(least)), key=lambda at: most[at] - least[at])):
        added = min(most[at] - least[at], spare // (len(least) - left))
        least[at], spare = least[at] + added, spare - added
    return least


def _stacked(table: Table) -> "rich.console.RenderableType":
    import rich.console

    lines = []
    for first, *cells in table.rows:
        lines.append(_cell(first))
        for column, cell in zip(table.columns[1:], map(_cell, cells), strict=False):
            lines += [_text(f"  {column}: ", "dim") + cell] if cell.plain else []
    return rich.console.Group(*lines)


def _aligned(table: Table, width: int) -> "rich.segment.Segments | None":
    """The table laid out directly, or None if a cell must wrap.

    Only that needs rich's layout, at half a millisecond a row.
    """
    from rich.cells import cell_len
    from rich.segment import Segment, Segments
    from rich.style import Style

    header = [Text(column, "muted") for column in table.columns]
    rows = [header, *([Text(c) if isinstance(c, str) else c for c in row] for row in table.rows)]
    if not all(len(row) == len(header) and all(c.text.isprintable() for c in row) for row in rows):
        return None
    widths = [max(cell_len(row[at].text) for row in rows) + 2 for at in range(len(header))]
    if sum(widths) - 2 > width:
        return None
    styles = {tone: Style.parse(style) if style else None for tone, style in _STYLES.items()}
    segments = []
    for row in rows:
        for cell, room in zip(row, widths, strict=True):
            segments.append(
                Segment(cell.text + " " * (room - cell_len(cell.text)), styles[cell.tone])
            )
        segments.append(Segment.line())
    return Segments(segments)


def _cell(cell: str | Text) -> "rich.text.Text":
    return _text(cell) if isinstance(cell, str) else _text(cell.text, _STYLES[cell.tone])


def _text(text: str, style: str = "") -> "rich.text.Text":
    import rich.text

    # A Text object, since rich would read a plain string's [brackets] as markup.
    return rich.text.Text(printable(text), style)


def _shorten(text: str) -> str:
    text = text.strip("\n")
    short = "\n".join(text[:_EXCERPT_CHARACTERS].split("\n")[:_EXCERPT_LINES])
    return short if short == text else short + " …"
