"""Cordis patch files, which add and override the rows that DeepSeek Harness boots.

A `!!js` value is kept as text, so it is never run and never equals `True`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillgauge.files.text import read_text
from skillgauge.kernel import InputError
from skillgauge_adapters.manifests.untyped_json import dig, tables

Row = dict[str, Any]


def read_yaml(path: Path) -> Any:
    from skillgauge.files.yaml import YamlError, parse_yaml

    try:
        return parse_yaml(read_text(path))
    except YamlError as error:
        raise InputError(f"{path}:{error.line}: this is not valid YAML: {error.reason}.") from error


def read_patch(path: Path) -> list[Row]:
    entries = read_yaml(path)
    if entries is not None and not isinstance(entries, list):
        raise InputError(f"{path} must hold a list of patch entries.")
    return tables(entries)


def inserted(patch: list[Row]) -> Iterator[Row]:
    """The rows that a patch adds. An entry with only an `id` overrides a row, and adds none."""
    for entry in patch:
        yield from _with_members(tables(entry, "insert"))


def _with_members(rows: list[Row]) -> Iterator[Row]:
    for row in rows:
        yield row
        if row.get("group") and isinstance(dig(row, "config"), list):
            yield from _with_members(tables(row, "config"))
