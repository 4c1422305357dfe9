"""Putting a call's input, and files, into an answer. Both go in as text, and are not read again."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from skillgauge.suites.mock_format import FILE_MARK, INPUT_IN_PATH
from skillgauge_adapters.mocks.conditions import MISSING, as_text, part_of

_MARK = re.compile(rf"{FILE_MARK.pattern}|\{{\{{\s*input\.([^{{}}]+?)\s*\}}\}}")


class NoSuchFile(Exception):
    """The call's input names none of the mock's files."""


def expanded(text: str, given: Mapping[str, Any], files: Mapping[str, bytes]) -> bytes:
    def part(path: str) -> str:
        found = part_of(given, path.split("."))
        return "" if found is MISSING else as_text(found)

    def name(mark: re.Match[str]) -> str:
        if (piece := part(mark[1])) in ("", ".", "..") or re.search(r"[/\\]", piece):
            raise NoSuchFile(f"{piece!r} is not a valid {mark[1]}")
        return piece

    def content(mark: re.Match[str]) -> str:
        if mark[2]:
            return part(mark[2]).encode(errors="replace").decode()
        path = posixpath.normpath(INPUT_IN_PATH.sub(name, mark[1]))
        if path not in files:
            raise NoSuchFile(f"{posixpath.basename(path)} was not found")
        return files[path].decode(errors="surrogateescape")

    return _MARK.sub(content, text.encode(errors="replace").decode()).encode(
        errors="surrogateescape"
    )
