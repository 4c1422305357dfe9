"""Checks on the words of an output, or of a file in the workspace."""

import posixpath
import stat
import unicodedata
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import ClassVar

from attrs import frozen

from skillgauge.kernel import Assertion, Check, File, Trace
from skillgauge_graders import documents
from skillgauge_graders.assertions.keys import (
    Keys,
    option,
    require_inside,
    require_options,
    require_text,
    text,
)

REGEX_TIMEOUT_SECONDS = 1.0
MAX_REGEX_REPEATS = 100_000

NO_WAY_TO_WRITE = Check(None, "the model had no way to write a file")
_FILE = option("string", "Look in this workspace file, not in the output.")


@frozen
class Contains:
    name: str
    wanted: bool

    keys: ClassVar[Keys] = {
        "target": text("The text to look for."),
        "case_sensitive": option("boolean", "False unless given."),
        "file": _FILE,
    }

    def validate(self, assertion: Assertion) -> None:
        _require_sound(assertion, self.keys)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        searched = _searched(assertion, trace)
        if isinstance(searched, Check):
            return searched
        fold = str if assertion.options.get("case_sensitive") else str.casefold
        found = _normal(fold(assertion.target)) in _normal(fold(searched))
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
        } | ({"count": option("integer", "The exact number of matches.")} if self.wanted else {})

    def validate(self, assertion: Assertion) -> None:
        _require_sound(assertion, self.keys)
        if set(assertion.options.get("flags", "")) - set("ims"):
            raise ValueError("`flags` may hold only i, m and s")
        validate_pattern(assertion.target)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        import regex

        searched = _searched(assertion, trace)
        if isinstance(searched, Check):
            return searched
        flags = assertion.options.get("flags", "im")
        pattern = (f"(?{flags})" if flags else "") + _normal(assertion.target)
        if self.wanted and (count := assertion.options.get("count")) is not None:
            found = len(regex.findall(pattern, _normal(searched), timeout=REGEX_TIMEOUT_SECONDS))
            return Check(True) if found == count else Check(False, f"matches: {found}")
        # An anchor also means the edge of one message, where a turn has several.
        texts = {searched} if "file" in assertion.options else {searched, *trace.last_turn()}
        if any(search(pattern, _normal(text)) for text in texts) == self.wanted:
            return Check(True)
        return Check(False, "no match" if self.wanted else "it matches")


def _require_sound(assertion: Assertion, keys: Keys) -> None:
    require_text(assertion)
    require_options(assertion, keys)
    require_inside(name := assertion.options.get("file", ""), "file")
    if not documents.can_read(name):
        raise ValueError(f"{name} cannot be read, since {documents.INSTALL}")


def _searched(assertion: Assertion, trace: Trace) -> str | Check:
    """The text to look in, or the result if there is none."""
    if not (name := assertion.options.get("file")):
        return trace.output
    if trace.files is None:
        return NO_WAY_TO_WRITE
    files = trace.files if trace.workspace is None else trace.workspace
    file = _followed({file.path: file for file in files}, str(PurePosixPath(name)))
    if file is None:
        return Check(False, "there is no such file")
    try:
        return documents.text_of(file)
    except documents.FakeDocument as error:
        return Check(False, str(error))
    except documents.Unreadable as error:
        return Check(None, f"{name} cannot be read: {error}")


def _followed(files: Mapping[str, File], path: str) -> File | None:
    """Through a link to another file of the workspace."""
    file = files.get(path)
    if file and stat.S_ISLNK(file.mode):
        target = posixpath.join(posixpath.dirname(path), file.content.decode(errors="replace"))
        file = files.get(posixpath.normpath(target))
    return None if file is None or stat.S_IFMT(file.mode) else file


def validate_pattern(pattern: str) -> None:
    import regex

    # Compiling unrolls counted repeats, so (a{9999}){9999} would take gigabytes, and no timeout
    # covers that. Only a group's repeat multiplies the others.
    longest = nested = 1
    for group, times in regex.findall(r"(\))?\{(\d{1,12})", pattern):
        if group:
            nested *= max(1, int(times))
        else:
            longest = max(longest, int(times))
    if longest * nested > MAX_REGEX_REPEATS:
        raise ValueError(f"its counted repeats multiply past the limit of {MAX_REGEX_REPEATS:,}")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{pattern[:80]!r} is not a valid regular expression: {error}") from None


def search(pattern: str, text: str) -> bool:
    """Raises `TimeoutError`, which leaves the trial ungraded: a slow pattern is no failure."""
    import regex

    return regex.search(pattern, text, timeout=REGEX_TIMEOUT_SECONDS) is not None


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n")
