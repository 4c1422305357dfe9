"""Taking secrets out of text and files before they are stored.

Running each rule in turn would take longer than reading the text, so one pass of RE2 says which
rules can match.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import attrs
import re2  # type: ignore[import-untyped]

from skillgauge.files.secret_patterns import LOOKAROUND, SELF_MADE, TOKENS, history_rules
from skillgauge.kernel.trials import Request

T = TypeVar("T")

REDACTED = "[REDACTED]"
KEY = "[key]"

_SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)$", re.IGNORECASE)
_HEADER_VALUE = re.compile(r"[:=][ \t]*(?:Bearer |Basic )?([^\r\n]*\S)")
# A local gateway's "key" may be an ordinary word, which an answer must be free to use.
_SHORTEST_WORD = 16
_SHORTEST_WITH_A_DIGIT = 10


def is_secret_name(variable: str) -> bool:
    return _SECRET_NAME.search(variable) is not None


def secrets_in(environ: Mapping[str, str]) -> Iterator[str]:
    """The values of keys, tokens and passwords, and of the headers that a gateway is sent."""
    for name, value in environ.items():
        if name.endswith("_HEADERS"):
            yield from _HEADER_VALUE.findall(value)
        elif is_secret_name(name) and value.strip() and not value.startswith(("/", "~")):
            yield value.strip()


class Masker:
    """Masks this environment's secrets, and anything shaped like a provider's token.

    What it masks will be graded, so it does not guess, and a token keeps its prefix and length:
    a check that forbids such tokens still finds one.
    """

    def __init__(self, environ: Mapping[str, str], others: Iterable[str] = ()) -> None:
        self._all = sorted({*secrets_in(environ), *others}, key=len, reverse=True)
        self._known = [secret for secret in self._all if _is_no_word(secret)]

    def message(self, text: str) -> str:
        """An error's text. It is never graded, so even a short key is masked."""
        for secret in self._all:
            text = text.replace(secret, KEY) if len(secret) >= 8 else text
        return self.text(text)

    def text(self, text: str, spared: bytes = b"") -> str:
        for secret in self._known:
            text = text.replace(secret, KEY)
        return _mask_tokens(text, TOKENS + SELF_MADE, spared)

    def history(self, text: str) -> str:
        """What a person typed or pasted. It also masks whatever looks like a password."""
        for secret in self._known:
            text = text.replace(secret, REDACTED)
        encoded = text.encode(errors="replace")
        for rule in _matching(history_rules(), encoded):
            text = _compiled(rule).sub(_redact, text.encode(errors="replace").decode())
        return text

    def record(self, value: T, request: Request | None = None) -> T:
        """A trace or an error. Tokens that the case itself supplied are test data, and stay."""
        # Nearly every record is clean, and one look at all of it says so.
        if not isinstance(value, BaseException) and not any(map(self._may_leak, _joined(value))):
            return value
        masked: T = self._walk(value, request, _supplied(request))
        return masked

    def _may_leak(self, content: bytes) -> bool:
        is_known = any(each.encode(errors="replace") in content for each in self._known)
        return is_known or bool(_matching(TOKENS + SELF_MADE, content))

    def _walk(self, value: Any, request: Request | None, spared: bytes) -> Any:
        match value:
            case str():
                return self.text(value, spared)
            case bytes():
                # A confined trial can reach no real private key.
                rules = TOKENS if request and request.isolation else TOKENS + SELF_MADE
                return self._content(value, rules, spared)
            case list() | tuple():
                items = [self._walk(item, request, spared) for item in value]
                return items if isinstance(value, list) else tuple(items)
            case Mapping():
                pairs = (self._walk(pair, request, spared) for pair in value.items())
                return dict(pairs)
            case BaseException():
                value.args = tuple(self.message(a) if isinstance(a, str) else a for a in value.args)
            case _ if attrs.has(type(value)):
                old = attrs.asdict(value, recurse=False)
                new = {name: self._walk(item, request, spared) for name, item in old.items()}
                return value if new == old else attrs.evolve(value, **new)
        return value

    def _content(self, content: bytes, rules: Sequence[str], spared: bytes) -> bytes:
        for secret in self._known:
            content = content.replace(secret.encode(errors="surrogateescape"), KEY.encode())
        if not _matching(tuple(rules), content):
            return content
        text = _mask_tokens(content.decode(errors="surrogateescape"), tuple(rules), spared)
        return text.encode(errors="surrogateescape")


def _joined(record: object) -> list[bytes]:
    """The content of each of its files, and then all its texts as one."""
    texts, contents, pending = [], [], [record]
    while pending:
        if isinstance(value := pending.pop(), str):
            texts.append(value)
        elif value is None or isinstance(value, int | float):
            continue
        elif isinstance(value, bytes):
            contents.append(value)
        elif isinstance(value, list | tuple):
            pending += value
        elif fields := getattr(value, "__attrs_attrs__", None):  # `attrs.astuple` is slow.
            pending += [getattr(value, field.name) for field in fields]
        elif isinstance(value, Mapping):
            pending += value.items()
    return [*contents, "\n".join(texts).encode(errors="replace")]


def _supplied(request: Request | None) -> bytes:
    if request is None:
        return b""
    texts = (text.encode(errors="replace") for text in (request.prompt, *request.setup))
    return b"\n".join((*texts, *(file.content for file in request.files)))


def _is_no_word(secret: str) -> bool:
    has_digit = any(map(str.isdigit, secret)) and any(map(str.isalpha, secret))
    return len(secret) >= (_SHORTEST_WITH_A_DIGIT if has_digit else _SHORTEST_WORD)


def _mask_tokens(text: str, rules: tuple[str, ...], spared: bytes) -> str:
    def mask(found: re.Match[str]) -> str:
        if found[0].encode() in spared:
            return found[0]
        letters = itertools.cycle("REDACTED")
        hidden = re.sub(r"\w", lambda _: next(letters), found["secret"])
        return found.string[found.start() : found.start("secret")] + hidden

    for rule in _matching(rules, text.encode(errors="replace")):
        text = re.sub(rule, mask, text, flags=re.ASCII)
    return text


def _matching(rules: tuple[str, ...], content: bytes) -> list[str]:
    return [rules[index] for index in sorted(_filter(rules).Match(content) or ())]


@functools.cache
def _filter(rules: tuple[str, ...]) -> Any:
    options = re2.Options()
    options.max_mem = 32 << 20
    candidates = re2.Set.SearchSet(options)
    for rule in rules:
        # RE2 has no look-around. Without it a rule matches more, which a filter may.
        loose = LOOKAROUND.sub("", rule)
        # Nor upper limits, which would multiply the states of its automaton.
        candidates.Add(re.sub(r"\{(\d+)(,\d+)?\}", r"{\1,}", loose))
    candidates.Compile()
    return candidates


@functools.cache
def _compiled(rule: str) -> Any:
    """By RE2 where it can, since a run of spaces can keep `re` busy for minutes."""
    # In Chinese no space sets a key off, so only ASCII is part of a word, as it is for RE2.
    return re.compile(rule, re.ASCII) if LOOKAROUND.search(rule) else re2.compile(rule)


def _redact(found: re.Match[str]) -> str:
    if "secret" not in found.re.groupindex:
        return REDACTED
    start, end = found.span(found.re.groupindex["secret"])
    return found.string[found.start() : start] + REDACTED + found.string[end : found.end()]
