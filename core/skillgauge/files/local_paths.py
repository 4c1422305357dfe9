"""Taking this machine's paths out of a page or a message."""

import html
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePath
from urllib.parse import quote

_SEPARATOR = r"(?:\\{0,3}/|\\{1,4}|%2[Ff]|%5[Cc])"
"""Each repeat is bounded, so that a long run of slashes takes no long search."""
_NAME = r"(?:(?!%2[Ff]|%5[Cc])[^\s/\\<>\"'`&:;,|()\[\]{}*?]|&amp;(?=\w))+"
_HOMES = ("home", "users")
_USUAL = (*_HOMES, "root", "tmp", "var", "private", "mnt", "media", "Volumes", "opt", "srv")
_SYSTEM = ("bin", "dev", "etc", "lib", "lib32", "lib64", "libx32", "proc", "sbin", "sys", "usr")
"""These are alike on every machine, and a skill may well name them."""
_TRIAL = re.compile(r"skillgauge-trial-")
_INSIDE_A_WORD = re.compile(r"(</?(?:mark|wbr)>)")


class LocalPaths:
    """An absolute path keeps only its last name, as in `…/main.py`.

    Inside a skill or a trial's folder, it keeps its place there too.
    """

    def __init__(self, private: Iterable[PurePath], skills: Mapping[PurePath, str]) -> None:
        """`private` are folders of which no name may show. `skills` gives each one's name."""
        named: dict[PurePath, str | None] = {**dict.fromkeys(private), **skills}
        named = {PurePath(os.path.realpath(path)): name for path, name in named.items()} | named
        # Hosts name folders after paths, with a dash for each slash.
        self._dashed = re.compile(
            "|".join(
                re.sub(r"[^A-Za-z0-9]", "-", str(path)) + r"[\w-]*"
                for path, name in named.items()
                if path.parts[2:] and name is None
            )
            or r"(?!)"
        )
        self._skills = {path.parts[1:]: name for path, name in named.items() if name is not None}
        self._private = {path.parts[1:n] for path in named for n in range(len(path.parts) + 1)}
        # Only a known folder can be told to have a space or a quote in its name.
        odd = {n for path in named for n in path.parts[1:] if not re.fullmatch(_NAME, n)}
        self._odd = {spelt: name for name in odd for spelt in _spellings(name)}
        name = "|".join([*map(re.escape, sorted(self._odd, key=len, reverse=True)), _NAME])
        tops = {*_USUAL, "Users", *(path.parts[1] for path in named if path.parts[1:])}
        with suppress(OSError):
            tops.update(each for each in os.listdir(os.sep) if each not in _SYSTEM)
        top = "|".join(re.escape(each) for each in tops if each not in _SYSTEM)
        below = {path.parts[1:3] for path in named if path.parts[2:]}
        known = (
            "|".join(rf"{re.escape(a)}{_SEPARATOR}{{1,2}}{re.escape(b)}" for a, b in below)
            or "(?!)"
        )
        self._name = re.compile(rf"{_SEPARATOR}{{1,2}}({name})")
        self._path = re.compile(
            # After a word it may be part of an address, unless the word is a flag or an escape.
            rf"(?:(?<![\w.~…\\-])|(?<=\\[nrt])|(?<=-[A-Z])|(?={_SEPARATOR}(?:{known})))"
            rf"(?:[A-Za-z]:(?=\\|/[^/])|(?={_SEPARATOR}(?:(?:{top}){_SEPARATOR}|{known})))"
            rf"(?P<names>(?:{_SEPARATOR}{{1,2}}(?:{name}))+)"
        )

    def removed_from(self, page: str) -> str:
        for pattern, shorten in ((self._path, self._shortened), (self._dashed, lambda _: "…")):
            # A mark of where two texts differ may stand in the middle of a path.
            parts = _INSIDE_A_WORD.split(page)
            text = "".join(parts[::2])
            changes = [(m.start(), m.end(), shorten(m)) for m in pattern.finditer(text)]
            page = _with_tags(text, changes, parts) if changes else page
        return page

    def _shortened(self, found: re.Match[str]) -> str:
        written: list[str] = self._name.findall(found["names"])
        stop = written[-1][len(written[-1].rstrip(".!")) :]  # That of the sentence.
        written[-1] = written[-1].removesuffix(stop)
        names = tuple(self._odd.get(each, html.unescape(each)) for each in written)
        kept = written[-1:]
        if names in self._private or (names[0].casefold() in _HOMES and len(names) == 2):
            kept = []
        for depth in range(1, len(names) + 1):
            if _TRIAL.match(names[depth - 1]):
                kept = written[depth:]
            elif (skill := self._skills.get(names[:depth])) is not None:
                kept = [skill, *written[depth:]]
        return "/".join(["…", *kept]) + stop


def _spellings(name: str) -> set[str]:
    escaped = html.escape(name).replace("&#x27;", "&#39;").replace("&quot;", "&#34;")
    return {escaped, escaped.replace(" ", "\\ "), quote(name, errors="replace")}


def _with_tags(text: str, changes: list[tuple[int, int, str]], parts: list[str]) -> str:
    """The changed text, with its tags put back. One that stood inside a change follows it."""
    edits, at = list(changes), 0
    for before, tag in zip(parts[::2], parts[1::2], strict=False):
        edits.append((at := at + len(before), at, tag))
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda each: each[:2]):
        pieces += [text[done:start], new]
        done = max(done, end)
    return "".join(pieces) + text[done:]
