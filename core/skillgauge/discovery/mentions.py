"""Which files and folders a text names. A folder's own listing says where a name ends."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

_GOES_ON = re.compile(r"[\w-]|\.\w", re.ASCII)
_STARTS_PATH = re.compile(r"""(?:\A|[^\w./-]|(?:[.}")]|ROOT|DIR)/)\Z""", re.ASCII)
_IN_CODE = re.compile(r"""(?:["'/]|\b(?:import|from) \.*)\Z""")
_UPWARDS = re.compile(r"(?<![\w.])(?:\.\./)+")
_PLUGIN_ROOT = re.compile(r"""PLUGIN_ROOT\}?"?/""")
_MAX_MENTIONS = 2_000


class Folders:
    """Listings, read once. Its keys are every folder that was looked into."""

    def __init__(self) -> None:
        self.listed: dict[str, list[str]] = {}

    def children(self, folder: str) -> list[str]:
        """A folder's names, longest first, so that `a.md.tmpl` is not taken for `a.md`."""
        if folder not in self.listed:
            try:
                self.listed[folder] = sorted(os.listdir(folder), key=len, reverse=True)
            except OSError:
                self.listed[folder] = []
        return self.listed[folder]

    def path_at(self, text: str, position: int, folder: str) -> str | None:
        """The path under `folder` that is spelt at this position.

        Where a placeholder follows a folder, as in `docs/<topic>.md`, it is that folder.
        """
        for child in self.children(folder):
            for spelling in (child, quote(child, errors="replace")):
                end = position + len(spelling)
                if not text.startswith(spelling, position) or _GOES_ON.match(text, end):
                    continue
                path = os.path.join(folder, child)
                if not (text.startswith("/", end) and os.path.isdir(path)):
                    return path
                deeper = self.path_at(text, end + 1, path)
                return deeper or (None if _GOES_ON.match(text, end + 1) else path)
        return None

    def beginning_with(self, name: str, text: str, folder: str, *, is_code: bool) -> Iterator[str]:
        """The paths in `text` that start with this child of `folder`."""
        for start in _occurrences(name, text):
            before = text[max(0, start - 12) : start]
            is_imported = is_code and _IN_CODE.search(before)
            if is_imported and not re.match(r"[\w/-]", text[start + len(name) :][:1]):
                yield os.path.join(folder, name)
                continue
            path = self.path_at(text, start, folder) if _STARTS_PATH.search(before) else None
            # In prose, a folder's bare name is just a word.
            if path and (text.startswith("/", start + len(name)) or not os.path.isdir(path)):
                yield path

    def above(self, text: str, folder: str) -> Iterator[str]:
        """The paths in `text` that start with `../`, as seen from `folder`."""
        for count, found in enumerate(_UPWARDS.finditer(text) if "../" in text else ()):
            if count == _MAX_MENTIONS:
                return
            start = os.path.normpath(os.path.join(folder, found[0]))
            if path := self.path_at(text, found.end(), start):
                yield path

    def under_plugin_root(self, text: str, root: str) -> Iterator[str]:
        for found in _PLUGIN_ROOT.finditer(text):
            if path := self.path_at(text, found.end(), root):
                yield path


def names_file(name: str, text: str) -> bool:
    return any(
        not _GOES_ON.match(text, start + len(name))
        and not re.match(r"[\w.-]", text[start - 1 : start], re.ASCII)
        for start in _occurrences(name, text)
    )


def names_folder(name: str, text: str) -> bool:
    """Whether the text names the folder itself, not just as part of a path to one of its files."""
    if name not in text:
        return False
    return re.search(rf"""(?<![\w.-]){re.escape(name)}(?:/(?!\w)|["'`])""", text) is not None


def _occurrences(name: str, text: str) -> Iterator[int]:
    start = -1
    for _ in range(_MAX_MENTIONS):
        if (start := text.find(name, start + 1)) < 0:
            return
        yield start
