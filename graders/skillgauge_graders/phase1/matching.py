"""How text and links are compared."""

import functools
import re
import string
import unicodedata
from typing import Any
from urllib.parse import urlsplit, urlunsplit

# Unicode's White_Space. Python's own idea of it also takes in four control characters.
_SPACE = re.compile(r"[^\S\x1c-\x1f]+")
_LINE_END = re.compile("\r\n?|[\u2028\u2029]")
_LINK = re.compile(r"https?://\S*", re.IGNORECASE)
_DEFAULT_PORTS = {"http": 80, "https": 443}

_REGEX_TOKEN = re.compile(r"\\.|\[(\^?)((?:\\.|[^\]\\])+)\]|\(\?:?|.", re.DOTALL)
_LETTER_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\[^\W_nrt]")


def normalised(text: str) -> str:
    """NFKC, case folded, with single spaces. Punctuation stays."""
    return _SPACE.sub(" ", unicodedata.normalize("NFKC", text).casefold()).strip(" ")


def links_in(text: str) -> list[str]:
    return [link.rstrip(".,;:!)") for link in _LINK.findall(text)]


def canonical_url(url: str) -> str | None:
    """The URL in canonical form. None if it is not http(s), or has a fragment or credentials."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    # A browser reads a backslash as a slash, and so may go to another host than we see.
    if parts.scheme not in _DEFAULT_PORTS or not host or re.search(r"[#\\\s]", url):
        return None
    if "@" in parts.netloc:
        return None
    host = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        host += f":{port}"
    return urlunsplit((parts.scheme, host, _without_dots(parts.path), parts.query, ""))


def _without_dots(path: str) -> str:
    segments = path.split("/")[1:]
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1:] in (["."], [".."]):
        kept.append("")
    return "/" + "/".join(kept)


def regex_finds(pattern: str, flags: str, text: str) -> bool:
    subject = _LINE_END.sub("\n", text).encode(errors="replace")
    return portable_regex(pattern, flags).search(subject) is not None


@functools.lru_cache(maxsize=1024)
def portable_regex(pattern: str, flags: str) -> Any:
    """Raises `ValueError` outside the dialect that means the same in every language.

    RE2 runs it, in linear time, so that no pattern can stall a verdict or make it depend on a
    time limit.
    """
    import re2  # type: ignore[import-untyped]

    if unknown := set(flags) - set("ims"):
        raise ValueError(f"it has the flag {min(unknown)!r}; use i, m and s")
    if escape := _LETTER_ESCAPE.search(pattern):
        raise ValueError(f"it uses {escape[0][-2:]}; spell the characters out, as in [0-9]")
    tokens = list(_REGEX_TOKEN.finditer(pattern))
    if any(token[0] == "(?" or "[:" in (token[2] or "") for token in tokens):
        raise ValueError("it uses look-around, a named group or class, or an inline flag")
    options = re2.Options()
    options.log_errors = False
    try:
        if "i" in flags:
            pattern = "".join(map(_in_either_case, tokens))
        modes = "".join(f"(?{flag})" for flag in flags if flag != "i")
        return re2.compile((modes + pattern).encode(), options)
    except (re.error, re2.error) as error:
        raise ValueError(f"it is no regular expression ({error})") from None


def _in_either_case(token: re.Match[str]) -> str:
    """The dialect folds ASCII letters only, where RE2's own flag folds all."""
    text, negation, members = token.group(0, 1, 2)
    if members:
        letters = re.findall(f"[{members}]", string.ascii_letters)
        # As ranges, so that a hyphen at the start of the class stays a hyphen.
        others = "".join(f"{letter}-{letter}" for letter in "".join(letters).swapcase())
        return f"[{negation}{others}{members}]"
    return f"[{text}{text.swapcase()}]" if text in string.ascii_letters else text
