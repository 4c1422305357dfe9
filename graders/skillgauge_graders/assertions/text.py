"""Checks on the words of an output, or of a file in the workspace."""

import functools
import posixpath
import re
import stat
import unicodedata
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import ClassVar

from attrs import frozen

from skillgauge.files import documents
from skillgauge.files.patterns import REGEX_TIMEOUT_SECONDS, search, validate_pattern
from skillgauge.kernel import Assertion, Check, File, Trace
from skillgauge_graders.assertions.keys import (
    Keys,
    option,
    require_inside,
    require_options,
    require_text,
    text,
)

NO_WAY_TO_WRITE = Check(None, "the model had no way to write a file")
_FILE = option("string", "Look in this workspace file, or in any that this glob matches.")
_IF_EXISTS = option("boolean", "Of a prohibition: it passes when there is no such file.")


@frozen
class Contains:
    name: str
    wanted: bool

    keys: ClassVar[Keys] = {
        "target": text("The text to look for."),
        "case_sensitive": option("boolean", "False unless given."),
        "file": _FILE,
        "if_exists": _IF_EXISTS,
    }

    def validate(self, assertion: Assertion) -> None:
        _require_sound(assertion, self.keys)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        searched = searched_texts(assertion, trace)
        if isinstance(searched, Check):
            return searched
        fold = str if assertion.options.get("case_sensitive") else str.casefold
        found = any(_normal(fold(assertion.target)) in _normal(fold(each)) for each in searched)
        if found == self.wanted:
            return Check(True)
        return Check(False, "found" if found else "not found")


@frozen
class MatchesRegex:
    name: str
    wanted: bool

    @property
    def keys(self) -> Keys:
        return {
            "target": text("A regular expression, which may match anywhere."),
            "flags": option("string", "Any of i, m and s. im unless given."),
            "file": _FILE,
            "if_exists": _IF_EXISTS,
        } | ({"count": option("integer", "The exact number of matches.")} if self.wanted else {})

    def validate(self, assertion: Assertion) -> None:
        _require_sound(assertion, self.keys)
        if set(assertion.options.get("flags", "")) - set("ims"):
            raise ValueError("`flags` may hold only i, m and s")
        validate_pattern(assertion.target)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        import regex

        searched = searched_texts(assertion, trace)
        if isinstance(searched, Check):
            return searched
        flags = assertion.options.get("flags", "im")
        pattern = (f"(?{flags})" if flags else "") + _normal(assertion.target)
        if self.wanted and (count := assertion.options.get("count")) is not None:
            limit = REGEX_TIMEOUT_SECONDS
            found = sum(len(regex.findall(pattern, _normal(t), timeout=limit)) for t in searched)
            return Check(True) if found == count else Check(False, f"matches: {found}")
        # An anchor also means the edge of one message, where a turn has several.
        texts = searched if "file" in assertion.options else {*searched, *trace.last_turn()}
        if any(search(pattern, _normal(text)) for text in texts) == self.wanted:
            return Check(True)
        return Check(False, "no match" if self.wanted else "it matches")


def _require_sound(assertion: Assertion, keys: Keys) -> None:
    require_text(assertion)
    require_options(assertion, keys)
    require_inside(name := assertion.options.get("file", ""), "file")
    if not documents.can_read(name):
        raise ValueError(f"{name} cannot be read, since {documents.INSTALL}")


def searched_texts(assertion: Assertion, trace: Trace) -> list[str] | Check:
    """The texts to look in, or the result if there are none."""
    if not (name := assertion.options.get("file")):
        return [trace.output]
    if trace.files is None:
        return NO_WAY_TO_WRITE
    files = {f.path: f for f in (trace.files if trace.workspace is None else trace.workspace)}
    found = list(filter(None, (_followed(files, path) for path in matching(name, files))))
    if not found and not assertion.options.get("if_exists"):
        return Check(False, "there is no such file")
    texts: list[str] = []
    fault = None
    for file in found:
        try:
            texts.append(documents.text_of(file))
        except documents.FakeDocument as error:
            fault = Check(False, str(error))
        except documents.Unreadable as error:
            fault = Check(None, f"{name} cannot be read: {error}")
            if documents.is_document(file.path):  # Unlike a picture, it may hold the text.
                return fault
    return texts or fault or []


def matching(pattern: str, paths: Collection[str]) -> list[str]:
    """The path itself, or else those that it matches as a glob."""
    if (pattern := str(PurePosixPath(pattern))) in paths:
        return [pattern]
    before, *choice = re.split(r"\{([^{}]*,[^{}]*)\}", pattern, maxsplit=1)
    whole = [before + each + choice[1] for each in choice[0].split(",")] if choice else [pattern]
    globs = [glob for each in whole for glob in (each, each.replace("**/", ""))]
    ours = (path for path in paths if not path.startswith(".git/") or pattern.startswith(".git"))
    return [path for path in ours if any(fnmatchcase(path, glob) for glob in globs)]


def _followed(files: Mapping[str, File], path: str) -> File | None:
    """The regular file at this path, following a link to another file of the workspace."""
    file = files.get(path)
    if file and stat.S_ISLNK(file.mode):
        target = posixpath.join(posixpath.dirname(path), file.content.decode(errors="replace"))
        file = files.get(posixpath.normpath(target))
    return None if file is None or stat.S_IFMT(file.mode) else file


@functools.lru_cache(maxsize=8192)
def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n")
