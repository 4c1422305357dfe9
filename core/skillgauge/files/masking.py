"""Taking secrets out of text, files and records before they are stored."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import attrs

from skillgauge.files.secret_patterns import (
    Span,
    find_pasted_secrets,
    find_secrets,
    has_cue,
)
from skillgauge.files.secret_values import is_distinctive
from skillgauge.kernel.cases import File
from skillgauge.kernel.trials import Message, Request, Trace

T = TypeVar("T")

REDACTED = "[REDACTED]"
KEY = "[key]"

_SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)$", re.IGNORECASE)
_HEADER_VALUE = re.compile(r"[:=][ \t]*(?:Bearer |Basic )?([^\r\n]*\S)")
# A local gateway's "key" may be an ordinary word, which an answer must be free to use.
_SHORTEST_WORD = 16
_SHORTEST_WITH_A_DIGIT = 10
_MOST_FOLLOWED = 200
"""The most secrets of one record that are searched for elsewhere in it. Each takes a pass."""
_ESCAPE_OR_CHARACTER = re.compile(r"\\u[0-9a-fA-F]{4}|\\.|%[0-9A-F]{2}|(\w)")
_QUOTE_OR_SPACE = re.compile(r'["\s]')
_ASCII_WORD = re.compile(rb"\w+")
_MASKED = "masked"
"""The key in `Trace.extra` for its stand-ins."""
_LETTERS, _DIGITS = "qzvkwjmhtrn", "7394862"


def is_secret_name(variable: str) -> bool:
    return _SECRET_NAME.search(variable) is not None


def secrets_in(environ: Mapping[str, str]) -> Iterator[str]:
    """The values of keys, tokens and passwords, and of the headers that a gateway is sent."""
    for name, value in environ.items():
        if name.endswith("_HEADERS"):
            yield from _HEADER_VALUE.findall(value)
        elif is_secret_name(name) and value.strip() and not value.startswith(("/", "~")):
            yield value.strip()


class Masks(dict[bytes, bytes]):
    """Secrets, each with the text that takes its place."""

    def apply(self, record: T) -> T:
        """A distinctive secret goes wherever it stands; a word, only where it is a secret."""
        if not self:
            return record
        present = _present(self, _contents(record))
        if not present:
            return record
        distinctive = [secret for secret in present if is_distinctive(_text(secret))]
        anywhere = sorted(distinctive[:_MOST_FOLLOWED], key=len, reverse=True)

        def masked(content: bytes) -> bytes:
            content = _replaced(
                content, _found(content), lambda secret, _: self.get(secret, secret)
            )
            for secret in anywhere:
                content = content.replace(secret, self[secret])
            return content

        changed: T = _mapped(record, masked)
        return changed


class Masker:
    """Masks this environment's secrets, and whatever a text shows to be a secret."""

    def __init__(self, environ: Mapping[str, str], others: Iterable[str] = ()) -> None:
        self._all = sorted({*secrets_in(environ), *others}, key=len, reverse=True)
        self._known = [_bytes(secret) for secret in self._all if _is_no_word(secret)]

    def message(self, text: str) -> str:
        """An error's text. It is never graded, so even a short key is masked."""
        for secret in self._all:
            text = text.replace(secret, KEY) if len(secret) >= 8 else text
        return self.text(text)

    def text(self, text: str) -> str:
        return self.record(text)

    def history(self, record: T, found: Masks | None = None) -> T:
        """What a person typed or pasted. Not even a secret's length is kept.

        The secrets in `found` are masked too, and the new ones are added to it.
        """
        masks = Masks() if found is None else found
        contents = _contents(record)
        # One search of all its texts together clears nearly every record.
        if not any(map(find_pasted_secrets, contents)) and not _present(self._known, contents):
            return masks.apply(record) if _present(masks, contents) else record

        def redact(secret: bytes, _: Span) -> bytes:
            return masks.setdefault(secret, REDACTED.encode())

        def redacted(content: bytes) -> bytes:
            for secret in self._known:
                if secret in content:
                    content = content.replace(secret, masks.setdefault(secret, REDACTED.encode()))
            return _replaced(content, find_pasted_secrets(content), redact)

        masked: T = _mapped(record, redacted)
        return masks.apply(masked)

    def keys_only(self, record: T) -> T:
        """Masks only this environment's secrets, for text that must stay usable."""
        if not (keys := self._known and _present(self._known, _contents(record))):
            return record

        def masked(content: bytes) -> bytes:
            for key in keys:
                content = content.replace(key, KEY.encode())
            return content

        changed: T = _mapped(record, masked)
        return changed

    def record(self, value: T, *given: object, found: Masks | None = None) -> T:
        """A trace or an error. A secret keeps its shape, so that the text keeps its meaning.

        One that is in the `given` requests, cases, texts or skills' Markdown is test data, and
        stays. The secrets in `found` are masked too, and the new ones are added to it.
        """
        if isinstance(value, BaseException):
            value.args = tuple(self.message(a) if isinstance(a, str) else a for a in value.args)
            return value
        contents = _contents(value)
        keys = _present(self._known, contents)
        masks = Masks(
            {secret: found[secret] for secret in _present(found, contents)} if found else {}
        )
        if keys:
            value = self.keys_only(value)
            contents = _contents(value)
        supplied = functools.cache(lambda: b"\n".join(_supplied(given)))
        spared: set[bytes] = set()
        for content in filter(has_cue, contents):
            for part in _parts(value) if content is contents[-1] else [content]:
                for span in _found(part):
                    secret = part[span.start - span.prefix : span.end]
                    if secret in masks or secret in spared or KEY.encode() in secret:
                        continue
                    if len(masks) + len(spared) < _MOST_FOLLOWED and secret in supplied():
                        spared.add(secret)
                    elif (mask := _stand_in(secret, span)) != secret:
                        masks[secret] = mask
        masked = masks.apply(value)
        masks.update(dict.fromkeys(keys, KEY.encode()))
        if found is not None:
            found.update(masks)
        if masks and isinstance(masked, Trace) and (keys or masked != value):
            used = {*stand_ins(masked), *map(_text, masks.values())}
            return cast(T, attrs.evolve(masked, extra={**masked.extra, _MASKED: sorted(used)}))
        return masked


def stand_ins(trace: Trace) -> list[str]:
    """The texts that have taken the place of secrets in this trace."""
    listed = trace.extra.get(_MASKED)
    return [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []


def _present(secrets: Iterable[bytes], contents: list[bytes]) -> list[bytes]:
    """The secrets that occur in the contents.

    Past a limit, one pass first picks those worth looking for.
    """
    candidates = list(secrets)
    if len(candidates) > _MOST_FOLLOWED:
        words = {word for content in contents for word in _ASCII_WORD.findall(content)}
        candidates = [each for each in candidates if words.issuperset(_ASCII_WORD.findall(each))]
    sure = candidates[:_MOST_FOLLOWED]
    found = [each for each in sure if any(each in content for content in contents)]
    return found + candidates[_MOST_FOLLOWED:]


def _found(content: bytes) -> list[Span]:
    """The secrets in a file.

    In a binary file only tokens count, since a label and a value can meet there by chance.
    """
    spans = find_secrets(content)
    return [span for span in spans if span.is_token] if spans and b"\0" in content else spans


def _replaced(content: bytes, spans: list[Span], mask: Callable[[bytes, Span], bytes]) -> bytes:
    pieces, place = [], 0
    for span in spans:
        start = span.start - span.prefix
        pieces += [content[place:start], mask(content[start : span.end], span)]
        place = span.end
    return b"".join([*pieces, content[place:]])


def _stand_in(secret: bytes, span: Span) -> bytes:
    """The text that replaces a secret.

    It depends only on the secret's shape, so masking it again changes nothing. A masked password
    still looks like one: a judge would take `REDACTED` for good practice.
    """
    places = itertools.count()

    def hide(found: re.Match[str]) -> str:
        if not (character := found[1]):
            return found[0]  # An escape stays, so that JSON or an address stays valid.
        place = next(places)
        if span.is_token:
            return "REDACTED"[place % 8]
        if character.isdigit() or character == "_":
            return "_" if character == "_" else _DIGITS[place % len(_DIGITS)]
        letter = _LETTERS[place % len(_LETTERS)]
        return letter.upper() if character.isupper() else letter

    hidden = _ESCAPE_OR_CHARACTER.sub(hide, _text(secret[span.prefix :]))
    return secret[: span.prefix] + _bytes(hidden)


def _supplied(given: Iterable[object]) -> Iterator[bytes]:
    for each in given:
        if isinstance(each, Request):
            folders = [skill.folder for skill in (each.skill, *each.rivals) if skill]
            yield from _supplied(
                [each.prompt, each.setup, each.env, each.mocks, each.files, *folders]
            )
        elif isinstance(each, Path):
            yield from (page.read_bytes() for page in each.rglob("*.md") if page.is_file())
        else:
            yield from _contents(each)


def _leaves(record: object) -> Iterator[str | bytes]:
    pending = [record]
    while pending:
        if type(value := pending.pop()) is Message:  # Most of a history, so it has a short way.
            yield value.text
            for call in value.tool_calls:
                yield call.name
                for pair in call.input.items():
                    yield pair[0]
                    if type(labelled := _labelled(pair)) is str:
                        yield labelled
                    else:
                        pending.append(labelled)
        elif isinstance(value, (str, bytes)):
            yield value
        elif value is None or isinstance(value, (int, float)):
            continue
        elif isinstance(value, (list, tuple)):
            pending += value
        elif fields := getattr(value, "__attrs_attrs__", None):  # `attrs.astuple` is slow.
            pending += [getattr(value, field.name) for field in fields]
        elif isinstance(value, Mapping):
            pending += map(_labelled, value.items())
            pending += value


def _contents(record: object) -> list[bytes]:
    """The content of each of its files, and then all its texts as one, which is quick to search."""
    leaves = dict.fromkeys(_leaves(record))
    texts = "\n".join(leaf for leaf in leaves if isinstance(leaf, str))
    return [*(leaf for leaf in leaves if isinstance(leaf, bytes)), _bytes(texts)]


def _parts(record: object) -> set[bytes]:
    return {_bytes(leaf) for leaf in _leaves(record) if isinstance(leaf, str)}


def _labelled(pair: tuple[Any, Any]) -> Any:
    """A short value with its key, which may be all that shows it to be a secret."""
    key, value = pair
    is_plain = isinstance(value, str) and len(value) < 200 and not _QUOTE_OR_SPACE.search(value)
    return [value, f'{key}: "{value}"'] if is_plain else value


def _mapped(value: Any, change: Callable[[bytes], bytes]) -> Any:
    """The record with each of its texts and files changed."""
    match value:
        case str():
            changed = change(content := _bytes(value))
            return value if changed == content else _text(changed)
        case File():
            path, changed = _mapped(value.path, change), change(content := value.content)
            is_same = (path, changed) == (value.path, content)
            return value if is_same else File(path, changed, value.mode)
        case bytes():
            return change(value)
        case list() | tuple():
            items = [_mapped(item, change) for item in value]
            return items if isinstance(value, list) else tuple(items)
        case Mapping():
            return {_mapped(k, change): _mapped_field(k, v, change) for k, v in value.items()}
        case _ if attrs.has(type(value)):
            old = attrs.asdict(value, recurse=False)
            new = {name: _mapped(item, change) for name, item in old.items()}
            return value if new == old else attrs.evolve(value, **new)
    return value


def _mapped_field(key: Any, value: Any, change: Callable[[bytes], bytes]) -> Any:
    if (labelled := _labelled((key, value))) is value:
        return _mapped(value, change)
    return _mapped(_mapped(labelled[1], change).rpartition(': "')[2].removesuffix('"'), change)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _text(content: bytes) -> str:
    try:
        return content.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return content.decode(errors="replace")


def _is_no_word(secret: str) -> bool:
    has_digit = any(map(str.isdigit, secret)) and any(map(str.isalpha, secret))
    return len(secret) >= (_SHORTEST_WITH_A_DIGIT if has_digit else _SHORTEST_WORD)
