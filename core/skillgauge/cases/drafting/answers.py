"""The drafter's answer as records. A bad entry is dropped, and the rest is kept."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, TypeVar

from attrs import Factory, define, evolve

from skillgauge.cases.drafting.prompts import MOST_INSTRUCTIONS, MOST_TURNS
from skillgauge.kernel import Assertion, Case, File, Instruction, Service
from skillgauge.store.readings import ReadNeed
from skillgauge.study.prompts import PLACEHOLDER, texts, writable
from skillgauge.suites.mock_format import MockError, read_mocks
from skillgauge.suites.quotes import find_quote, wording
from skillgauge.suites.stated_needs import NEEDS, SHELL_NEED, stated_need

T = TypeVar("T")
Entry = Mapping[str, Any]

_ID_WORDS, _ID_LENGTH = 5, 40
_WORD = re.compile(r"[^\W_]{2,}")


@define
class Answer:
    """Reads the lists of one answer, and notes what it drops."""

    _found: Entry
    _texts: Mapping[str, str]
    """The skill's documents, in which each quote must stand."""
    dropped: list[tuple[str, str]] = Factory(list)
    """The id of each entry that was dropped, and why."""

    def instructions(self) -> list[Instruction]:
        own = self._each("instructions", self._instruction)
        distinct = {(wording(each.quote), each.criterion): each for each in own}
        return list(distinct.values())[:MOST_INSTRUCTIONS]

    def needs(self) -> list[ReadNeed]:
        return list(self._needs()) if isinstance(self._found.get("needs"), list) else []

    def shared_mocks(self) -> tuple[Service, ...]:
        """Raises `ValueError` if they cannot be used, since no task could run without them."""
        return _mocks(self._found)

    def tasks(self, finish: Callable[[Case, Entry], Case]) -> list[Case]:
        return self._each("tasks", lambda entry: finish(_task(entry), entry))

    def given(self, tasks: Sequence[Case], finish: Callable[[Case, Entry], Case]) -> list[Case]:
        entries = self._each("given", lambda entry: entry)
        if len(entries) != len(tasks):
            raise ValueError(f"it has checks for {len(entries)} of {len(tasks)} given tasks")
        return list(map(finish, tasks, entries))

    def near_misses(self) -> list[Case]:
        given = self._found.get("near_misses")
        entries = given if isinstance(given, list) else ()
        prompts = (_text(e if isinstance(e, dict) else {"prompt": e}, "prompt") for e in entries)
        return [evolve(task_of(each), should_trigger=False) for each in prompts if each]

    def _each(self, key: str, read: Callable[[Entry], T]) -> list[T]:
        """Raises `ValueError` if there is no such list, or if none of its entries is usable."""
        if not isinstance(entries := self._found.get(key), list):
            raise ValueError(f"it has no list of {key}")
        kept = []
        for number, given in enumerate(entries, 1):
            entry = given if isinstance(given, dict) else {"prompt": given}
            try:
                kept.append(read(entry))
            except ValueError as error:
                name = _slug(_text(entry, "id") or _text(entry, "prompt")) or f"{key}-{number}"
                self.dropped.append((name, str(error)))
        if entries and not kept:
            raise ValueError(f"none of its {key} can be used, as {self.dropped[-1][1]}")
        return kept

    def _instruction(self, entry: Entry) -> Instruction:
        quote = " ".join(_text(entry, "quote").split())
        # As it was given too, since the marks that start its lines are ignored only there.
        if not find_quote(quote, self._texts):
            quote = _text(entry, "quote")
        if not find_quote(quote, self._texts):
            raise ValueError(f"its quote is not in the skill: {quote[:80]!r}")
        name = _slug(_text(entry, "id")) or _slug(quote) or "instruction"
        given = entry.get("assertions")
        proposed = [_assertion(each, quote) for each in (given if isinstance(given, list) else ())]
        if None in proposed:  # The others alone would not prove the criterion.
            self.dropped.append((name, "the skill does not fix its assertion, so a judge decides"))
        return Instruction(
            id=name,
            quote=quote,
            when=_text(entry, "when"),
            criterion=_text(entry, "criterion") or quote,
            assertions=() if None in proposed else tuple(filter(None, proposed)),
            by_model=True,
        )

    def _needs(self) -> Iterator[ReadNeed]:
        for entry in (each for each in self._found["needs"] if isinstance(each, dict)):
            kind = _text(entry, "kind").lower()
            name = SHELL_NEED if kind == SHELL_NEED else _text(entry, "name")
            quotes = (_text(entry, "quote"), name)
            quote = next((each for each in quotes if find_quote(each, self._texts)), "")
            if stated_need(f"{kind} {name}") and (quote or kind == SHELL_NEED):
                yield ReadNeed(kind, name, quote, is_essential=entry.get("essential") is True)


def _assertion(entry: object, quote: str) -> Assertion | None:
    """None unless the quote holds the very words, file or command."""
    if not isinstance(entry, dict):
        return None
    kind, target, command = (_text(entry, key) for key in ("type", "target", "runs"))
    fixed = {"contains": [target], "file_exists": target.split("*"), "calls_tool": [command]}
    pieces = fixed.get(kind, ())
    if not any(map(_WORD.search, pieces)) or any(wording(p) not in wording(quote) for p in pieces):
        return None
    if kind == "calls_tool":
        return Assertion(kind, "Bash", options={"runs": command})
    return Assertion(kind, target)


def task_of(prompt: str) -> Case:
    return Case(id=_slug(prompt) or "task", prompt=prompt)


def _task(entry: Entry) -> Case:
    if not (prompt := _text(entry, "prompt")):
        raise ValueError("it has no prompt")
    needs = [each for each in _list(entry, "needs") if stated_need(each)]
    return evolve(
        task_of(prompt),
        files=files_in(entry.get("files")),
        setup=tuple(_list(entry, "setup")),
        turns=tuple(_list(entry, "turns")[:MOST_TURNS]),
        mocks=_mocks(entry),
        extra={NEEDS: needs} if needs else {},
    )


def _mocks(entry: Entry) -> tuple[Service, ...]:
    try:
        return read_mocks(entry.get("mocks") or None)
    except MockError as error:
        raise ValueError(f"its mocks cannot be used: {error}") from None


def files_in(given: object) -> tuple[File, ...]:
    given = given or {}
    if not isinstance(given, dict) or not all(isinstance(text, str) for text in given.values()):
        raise ValueError("its files are not texts by their paths")
    paths = {PurePosixPath(writable(n)): text for n, text in given.items() if n != PLACEHOLDER}
    if any(path.is_absolute() or ".." in path.parts or not path.parts for path in paths):
        raise ValueError("a file's path leaves the workspace")
    if any(re.search(r"[\\:\0]", str(path)) or paths.keys() & path.parents for path in paths):
        raise ValueError("a file's path cannot be made")
    return tuple(File(str(path), text.encode(errors="replace")) for path, text in paths.items())


def _list(entry: Entry, key: str) -> list[str]:
    """Unlike `texts`, it keeps repeats: a user may say the same thing twice."""
    given = entry.get(key) or []
    given = [given] if isinstance(given, str) else given
    usable = texts(given, key)
    return [each for each in map(writable, given) if each in usable]


def _text(entry: Entry, key: str) -> str:
    value = entry.get(key)
    text = writable(value) if isinstance(value, str) else ""
    return "" if text == PLACEHOLDER else text


def _slug(text: str) -> str:
    words = re.findall(r"[^\W_]+", text.casefold())[:_ID_WORDS]
    return "-".join(words)[:_ID_LENGTH].strip("-")
