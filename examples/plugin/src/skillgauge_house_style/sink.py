"""`--format csv`."""

import csv
from typing import TYPE_CHECKING, TextIO

from skillgauge.kernel import (
    Report,
    Table,
    Text,
)

if TYPE_CHECKING:
    pass


class CsvSink:
    """Writes the first table of any command's report as CSV."""

    name = "csv"
    extensions = (".csv",)

    def write(self, report: Report, stream: TextIO) -> None:
        table = next((block for block in report.blocks() if isinstance(block, Table)), None)
        if table:
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerows(map(_inert, row) for row in (table.columns, *table.rows))


def _inert(cell: str | Text) -> str:
    text = cell if isinstance(cell, str) else cell.text
    # A terminal would obey a control character, and a spreadsheet would run a formula.
    text = "".join(char if char.isprintable() else " " for char in text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
