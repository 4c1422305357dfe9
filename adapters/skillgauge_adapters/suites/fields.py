"""Typed access to a mapping, with errors that say what was expected."""

import functools
import re
from difflib import get_close_matches
from typing import Any

from skillgauge.files.yaml import YamlList, YamlMap


class FieldError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Fields:
    def __init__(self, mapping: object, what: str, line: int) -> None:
        if not isinstance(mapping, YamlMap):
            raise FieldError(line, f"{what} must be a mapping of keys to values")
        self.line = mapping.line
        self._mapping = mapping
        # `Prompt`, `should-trigger` or `shouldTrigger` must not pass as unknown, and be ignored.
        self._keys = {_plain(key): key for key in mapping}
        self._read: set[str] = set()

    @property
    def keys(self) -> set[str]:
        return set(self._keys)

    @property
    def unread(self) -> list[str]:
        return [key for key in self._keys if key not in self._read]

    def holds_text(self, key: str) -> bool:
        """Whether the key holds text or a list, rather than a mapping or a truth value."""
        return not isinstance(self._mapping[self._keys[key]], dict | bool)

    def error(self, key: str, message: str) -> FieldError:
        line = self._mapping.lines.get(self._keys.get(key, key), self.line)
        return FieldError(line, f"`{key}` {message}")

    def value(self, key: str) -> Any:
        self._read.add(key)
        return self._mapping.get(self._keys.get(key, key))

    def spelling(self, key: str) -> str | None:
        """A scalar as it was typed."""
        self._read.add(key)
        return self._mapping.spelling.get(self._keys.get(key, key))

    def optional(self, *keys: str) -> str | None:
        """The text under the first of these keys that has any."""
        for key in keys:
            if isinstance(value := self.value(key), dict | list):
                raise self.error(key, "must be text; put it in quotes")
            if value is not None and (text := self.spelling(key) or "").strip():
                return text
        return None

    def name(self, *keys: str) -> str | None:
        """Optional text around which spaces mean nothing."""
        return (self.optional(*keys) or "").strip() or None

    def text(self, *keys: str) -> str:
        if (text := self.optional(*keys)) is None:
            raise self.error(keys[0], "is missing or empty")
        return text

    def flag(self, key: str, default: bool) -> bool:
        value = self.value(key)
        if value is not None and not isinstance(value, bool):
            raise self.error(key, f"must be true or false, unquoted: {value!r}")
        return default if value is None else value

    def number(self, key: str, most: float, default: float) -> float:
        value = self.value(key)
        if value is not None and (type(value) not in (int, float) or not 0 <= value <= most):
            raise self.error(key, f"must be an unquoted number from 0 to {most:,}")
        return default if value is None else float(value)

    def whole(self, key: str, least: int = 0, most: int = 10**9) -> int | None:
        value: int | None = self.value(key)
        if value is not None and (type(value) is not int or not least <= value <= most):
            raise self.error(key, f"must be an unquoted whole number from {least:,} to {most:,}")
        return value

    def section(self, key: str) -> "Fields":
        """A mapping, which is empty if it was left out."""
        value = self.value(key)
        if value is not None and not isinstance(value, YamlMap):
            raise self.error(key, "must be a mapping of keys to values")
        return Fields(YamlMap(self.line) if value is None else value, key, self.line)

    def items(self, key: str) -> list[Any]:
        """A list, without its empty rows."""
        value = self.value(key)
        if value is not None and not isinstance(value, list):
            raise self.error(key, "must be a list")
        return [item for item in value or () if item is not None]

    def sections(self, key: str) -> list["Fields"]:
        line = self.error(key, "").line
        return [Fields(item, f"each item of `{key}`", line) for item in self.items(key)]

    def section_or_none(self, key: str) -> "Fields | None":
        return self.section(key) if isinstance(self.value(key), YamlMap) else None

    def texts(self, key: str) -> list[str]:
        """A list of texts, or a single one."""
        entries = self.entries(key)
        if not all(isinstance(entry, str) for entry in entries):
            raise self.error(key, "must be a list of texts")
        return [entry for entry in entries if isinstance(entry, str)]

    def entries(self, key: str, *marks: str) -> list["str | Fields"]:
        """A list of texts and mappings. One of the keys `marks` shows that a mapping is meant."""
        value = self.value(key)
        if not isinstance(value, YamlList):
            return [text] if (text := self.optional(key)) else []
        entries: list[str | Fields] = []
        for index, item in enumerate(value):
            if isinstance(item, list):
                raise self.error(key, "must not hold a list; quote text that starts with [")
            if not isinstance(item, YamlMap):
                entries += [text] if (text := value.spelling.get(index, "")).strip() else []
            elif len(item) == len(item.spelling) == 1 and _plain(next(iter(item))) not in marks:
                # An unquoted sentence with a colon in it reads as a mapping of one entry.
                entries.append(": ".join(next(iter(item.spelling.items()))))
            else:
                entries.append(Fields(item, key, self.line))
        return entries

    def ignore(self, *keys: str) -> None:
        """Mark keys as read that only describe a check, or say how another tool runs it."""
        self._read.update(keys)

    def refuse_slips(self) -> None:
        """Refuse an unread key that has no value, or is nearly one that was asked for."""
        for key, value in self.rest().items():
            known = [each for each in self._read if abs(len(each) - len(key)) <= 2]
            if meant := get_close_matches(_plain(key), known, 1, 0.8):
                raise self.error(key, f"is not a key here; write `{meant[0]}`, or rename it")
            if value is None:
                way_out = "if it is the end of a text with a comma, put that text in quotes"
                raise self.error(key, f"has no value; {way_out}")

    def rest(self) -> dict[str, Any]:
        """The keys that nothing has asked for."""
        return {
            key: self._mapping[key] for name, key in self._keys.items() if name not in self._read
        }


@functools.lru_cache(maxsize=4096)
def _plain(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", key.strip()).lower()
