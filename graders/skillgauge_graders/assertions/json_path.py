"""`json_path`: a value at a path in the JSON of the output, or of a file."""

import json
from typing import Any, ClassVar

from skillgauge.kernel import Assertion, Check, Trace
from skillgauge_graders.assertions.formats import any_message, parse_json
from skillgauge_graders.assertions.keys import (
    Keys,
    option,
    require_inside,
    require_options,
    require_text,
    text,
)
from skillgauge_graders.assertions.text import searched_texts

_TYPED: Keys = {
    "file": option("string", "Look in this workspace file, not in the output."),
    "exists": option("boolean", "False wants nothing at that path."),
}
_ABSENT = object()


class JsonPath:
    name = "json_path"
    keys: ClassVar[Keys] = {
        "target": text("Keys and list positions, as in items.0.name or $.items[0].name."),
        "equals": {"description": "The value that must be there."},
        **_TYPED,
    }

    def validate(self, assertion: Assertion) -> None:
        require_text(assertion)
        require_options(assertion, _TYPED)
        require_inside(assertion.options.get("file", ""), "file")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        if "file" not in assertion.options:
            return any_message(trace, lambda text: _check(assertion, text))
        if isinstance(texts := searched_texts(assertion, trace), Check):
            return texts
        if not texts:  # With `if_exists`.
            return Check(not assertion.options.get("exists", True), "there is no such file")
        return max((_check(assertion, each) for each in texts), key=lambda c: bool(c.passed))


def _check(assertion: Assertion, text: str) -> Check:
    try:
        value = parse_json(text)
    except ValueError as error:
        return Check(False, str(error))
    steps = assertion.target.removeprefix("$").replace("[", ".").replace("]", "").split(".")
    for step in filter(None, steps):
        value = _inside(value, step)
    if not assertion.options.get("exists", True):
        return Check(value is _ABSENT, "" if value is _ABSENT else "it is there")
    if value is _ABSENT:
        return Check(False, "nothing is there")
    wanted = assertion.options.get("equals", value)
    # To Python, true equals 1.
    if value == wanted and isinstance(value, bool) == isinstance(wanted, bool):
        return Check(True)
    return Check(False, f"it is {json.dumps(value, ensure_ascii=False)[:200]}")


def _inside(value: Any, step: str) -> Any:
    try:
        if isinstance(value, dict | list):
            return value[step] if isinstance(value, dict) else value[int(step)]
    except (LookupError, ValueError):
        pass
    return _ABSENT
