"""An assertion's keys: their JSON Schemas, and the checks that go with them."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from skillgauge.kernel import Assertion

Keys = Mapping[str, Mapping[str, Any]]

_KINDS: dict[str, tuple[type, str]] = {
    "string": (str, "text"),
    "boolean": (bool, "true or false"),
    "integer": (int, "a whole number, 0 or more"),
}


def text(description: str) -> dict[str, Any]:
    """The schema of a text value. A target is read as it was typed, so `404` is text too."""
    return {"type": ["string", "number", "boolean"], "minLength": 1, "description": description}


def option(kind: str, description: str) -> dict[str, Any]:
    return {"type": kind, "description": description} | (
        {"minimum": 0} if kind == "integer" else {}
    )


def require_text(assertion: Assertion) -> str:
    if not isinstance(assertion.target, str):
        raise ValueError("`target` must be text (quote it if it starts with [ or {)")
    if not assertion.target:
        raise ValueError("`target` is missing or empty")
    return assertion.target


def require_options(assertion: Assertion, keys: Keys) -> None:
    """Validate an assertion's options.

    It does not use jsonschema, whose import would slow every command that reads a suite.
    """
    for key in assertion.options.keys() & keys.keys():
        value = assertion.options[key]
        kind, wanted = _KINDS[keys[key]["type"]]
        if type(value) is not kind or (isinstance(value, int) and value < 0):
            raise ValueError(f"`{key}` must be {wanted}")
        if value not in (choices := keys[key].get("enum", [value])):
            raise ValueError(f"`{key}` must be one of: {', '.join(choices)}")


def require_inside(path: str, key: str) -> None:
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError(f"`{key}` must be a path inside the trial's workspace")
