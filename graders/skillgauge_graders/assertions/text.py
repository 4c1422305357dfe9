"""Checks on the words of an output, or of a file in the workspace."""

import functools
import unicodedata
from types import ModuleType
from typing import ClassVar

from attrs import frozen

from skillgauge.files import go_patterns, javascript_patterns, patterns
from skillgauge.kernel import Assertion, Check, Trace
from skillgauge_graders.assertions.keys import Keys, option, require_options, require_text, text
from skillgauge_graders.assertions.listings import LISTINGS
from skillgauge_graders.assertions.sources import (
    SOURCE_KEYS,
    answers,
    require_readable,
    searched_texts,
)

_ENGINES = {"javascript": javascript_patterns, "go": go_patterns}
SYNTAX_KEYS: Keys = {
    "syntax": option("string", "Whose regular expressions. python unless given.")
    | {"enum": ["python", *_ENGINES]}
}


def engine_of(assertion: Assertion) -> ModuleType | None:
    """The module that validates, searches and counts its patterns, unless they are Python's."""
    return _ENGINES.get(assertion.options.get("syntax", ""))


@frozen
class Contains:
    name: str
    wanted: bool

    keys: ClassVar[Keys] = {
        "target": text("The text to look for."),
        "case_sensitive": option("boolean", "False unless given."),
        **SOURCE_KEYS,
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
        verb = "contains" if found else "does not contain"
        return Check(False, f"{_place(assertion)} {verb} that text")


@frozen
class MatchesRegex:
    name: str
    wanted: bool

    @property
    def keys(self) -> Keys:
        return {
            "target": text("A regular expression, which may match anywhere."),
            "flags": option("string", "Any of i, m and s: im unless given. Or JavaScript's."),
            "listing": option("string", "Look in a list of what the trial did, not in the output.")
            | {"enum": list(LISTINGS)},
            **SYNTAX_KEYS,
            **SOURCE_KEYS,
        } | ({"count": option("integer", "The exact number of matches.")} if self.wanted else {})

    def validate(self, assertion: Assertion) -> None:
        _require_sound(assertion, self.keys)
        flags = assertion.options.get("flags", "")
        if engine := engine_of(assertion):
            engine.validate(assertion.target, flags)
        elif set(flags) - set("ims"):
            raise ValueError("`flags` may hold only i, m and s")
        else:
            patterns.validate_pattern(assertion.target)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        listing = assertion.options.get("listing")
        searched = LISTINGS[listing](trace) if listing else searched_texts(assertion, trace)
        if isinstance(searched, Check):
            return searched
        if self.wanted and (count := assertion.options.get("count")) is not None:
            found = sum(_count(assertion, each) for each in searched)
            detail = f"the number of matches in {_place(assertion)} is {found}, and not {count}"
            return Check(True) if found == count else Check(False, detail)
        # An anchor also means the edge of one message, where a turn has several.
        texts = searched if listing or "file" in assertion.options else answers(assertion, trace)
        if any(_search(assertion, each) for each in texts) == self.wanted:
            return Check(True)
        verb = "does not match" if self.wanted else "matches"
        return Check(False, f"{_place(assertion)} {verb} that pattern")


def _place(assertion: Assertion) -> str:
    usual = "the work" if assertion.options.get("anywhere") else "the answer"
    return str(assertion.options.get("file") or usual)


def _search(assertion: Assertion, text: str) -> bool:
    if engine := engine_of(assertion):
        return bool(engine.search(assertion.target, text, assertion.options.get("flags", "")))
    return patterns.search(_with_flags(assertion), _normal(text))


def _count(assertion: Assertion, text: str) -> int:
    if engine := engine_of(assertion):
        return int(engine.count(assertion.target, text, assertion.options.get("flags", "")))
    return patterns.count(_with_flags(assertion), _normal(text))


def _with_flags(assertion: Assertion) -> str:
    flags = assertion.options.get("flags", "im")
    return (f"(?{flags})" if flags else "") + _normal(assertion.target)


def _require_sound(assertion: Assertion, keys: Keys) -> None:
    require_text(assertion)
    require_options(assertion, keys)
    require_readable(assertion)


@functools.lru_cache(maxsize=8192)
def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n")
