"""Other programs' JSON, whose shape nobody has checked."""

import posixpath
from pathlib import Path
from typing import Any

from skillgauge.files.json import read_json
from skillgauge.kernel import InputError


def read_object(path: Path) -> dict[str, Any]:
    value = read_json(path)
    if not isinstance(value, dict):
        raise InputError(f"{path} must hold a JSON object.")
    return value


def dig(value: Any, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: Any, *keys: str) -> dict[str, Any]:
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}


def tables(value: Any, *keys: str) -> list[dict[str, Any]]:
    return [item for item in _listed(dig(value, *keys)) if isinstance(item, dict)]


def text(value: Any, *keys: str) -> str:
    found = dig(value, *keys)
    return _usable(found) if isinstance(found, str) else ""


def texts(value: Any, *keys: str) -> list[str]:
    """A field that holds one string or a list of them."""
    return list(filter(None, map(text, _listed(dig(value, *keys)))))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _usable(found: str) -> str:
    # JSON can spell a NUL and half a surrogate pair, which no path or database takes.
    return found.replace("\0", "").encode(errors="replace").decode()


def inside(path: str) -> str | None:
    """A declared path in its shortest spelling, or None if it leaves the plugin."""
    short = posixpath.normpath(path)
    return None if short.startswith("/") or short.partition("/")[0] == ".." else short
