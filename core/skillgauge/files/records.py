"""Records from what a person typed, and records as JSON values."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import cattrs

from skillgauge.files.text import read_text
from skillgauge.kernel.codec import from_json_value, from_typed_value, reasons, to_json_value
from skillgauge.kernel.errors import InputError

__all__ = [
    "checked", "from_json_value", "from_typed_value", "read_toml", "reasons", "to_json_value",
]  # fmt: skip

T = TypeVar("T")


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. Flatten it.") from None


def checked(value: object, record_type: type[T], path: Path, place: str) -> T:
    """What a person typed at `place` in a file, as a record."""
    try:
        return from_typed_value(value, record_type)
    except cattrs.BaseValidationError as error:
        raise InputError(f"{path}: {'; '.join(reasons(error, place))}.") from error
