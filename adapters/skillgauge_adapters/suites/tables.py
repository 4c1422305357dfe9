"""A table of cases, as a spreadsheet saves it: a header of names, then one row for each case."""

import csv
import io
import re

from skillgauge.files.yaml import YamlList, YamlMap
from skillgauge_adapters.suites.fields import FieldError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_FLAG = re.compile(r"(should|expect)[_ -](trigger|activate|fire)|trigger")
_CRITERIA = re.compile(r"expected[_ -]behaviou?rs?|expectations|assertions|criteria|rubric")


def rows_of(text: str) -> list[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line. The names are in lower case."""
    # A spreadsheet's separator depends on its user's language.
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    try:
        filled = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise FieldError(reader.line_num, f"this is not valid CSV: {error}") from None
    header = [name.strip().lower() for name in filled[0][1]] if filled else []
    for line, row in filled[1:]:
        if "".join(row[len(header) :]).strip():
            raise FieldError(line, "this row has too many cells; quote those with commas")
    return [
        (line, dict(zip(header, map(str.strip, row), strict=False))) for line, row in filled[1:]
    ]


def entries_of(text: str) -> list[YamlMap]:
    """The rows, as a JSON file would list the same cases."""
    return [_entry(line, row) for line, row in rows_of(text)]


def _entry(line: int, row: dict[str, str]) -> YamlMap:
    entry = YamlMap(line)
    entry.spelling = {name: cell for name, cell in row.items() if cell}
    for name, cell in entry.spelling.items():
        if _CRITERIA.fullmatch(name):
            entry[name] = items = YamlList()
            items += map(str.strip, cell.split("|"))
            items.spelling = dict(enumerate(items))
        else:
            entry[name] = _TRUTH.get(cell.lower(), cell) if _FLAG.fullmatch(name) else cell
    return entry
