"""`json_path`: values at a path in the JSON of the output, or of a file."""

import functools
import json
import re
from typing import Any, ClassVar

from skillgauge.files import patterns
from skillgauge.files.canonical import is_same_json
from skillgauge.kernel import Assertion, Check, Trace
from skillgauge_graders.assertions.formats import any_message, parse_json
from skillgauge_graders.assertions.keys import Keys, option, require_options, require_text, text
from skillgauge_graders.assertions.sources import SOURCE_KEYS, require_readable, searched_texts

_TYPED: Keys = {"exists": option("boolean", "False wants nothing at that path."), **SOURCE_KEYS}
_NOT_SHORTHAND = re.compile(r"\.\.|\[[^\]]*['\"?:,]|\[[^\]]*$")


class JsonPath:
    name = "json_path"
    keys: ClassVar[Keys] = {
        "target": text("A JSONPath, as in $.items[*].name, or keys and positions: items.0.name."),
        "equals": {"description": "The value that must be there."},
        **_TYPED,
    }

    def validate(self, assertion: Assertion) -> None:
        _query(require_text(assertion))
        require_options(assertion, _TYPED)
        require_readable(assertion)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        if "file" not in assertion.options:
            return any_message(assertion, trace, lambda text: _check(assertion, text))
        if isinstance(texts := searched_texts(assertion, trace), Check):
            return texts
        is_wanted = assertion.options.get("exists", True)
        if not texts:  # With `if_exists`.
            return Check(not is_wanted, "there is no such file")
        checks = (_check(assertion, each) for each in texts)
        return (max if is_wanted else min)(checks, key=lambda each: bool(each.passed))


@functools.lru_cache(maxsize=256)
def _query(path: str) -> str:
    """The path in the syntax of RFC 9535. Raises `ValueError` if it is not valid."""
    import jsonpath_rfc9535

    query = path if path.startswith("$") else f"${'' if path[0] in '[.' else '.'}{path}"
    if not _NOT_SHORTHAND.search(path):
        steps = filter(None, re.split(r"[.\[\]]", path.removeprefix("$")))
        query = "$" + "".join(f"[{_selector(step)}]" for step in steps)
    try:
        jsonpath_rfc9535.compile(query)
    except (jsonpath_rfc9535.JSONPathError, RecursionError) as error:
        raise ValueError(f"{path[:80]!r} is not a valid JSONPath: {error}") from None
    return query


def _selector(step: str) -> str:
    if re.fullmatch(r"-?[0-9]{1,15}", step):
        return f'{int(step)},"{step}"'  # A position in a list, or a key.
    return step if step == "*" else json.dumps(step, ensure_ascii=False)


def _check(assertion: Assertion, text: str) -> Check:
    from skillgauge.files.time_limit import within

    try:
        document = parse_json(text)
    except ValueError as error:
        return Check(False, str(error))
    # A filter may hold a pattern, and the library gives it no time limit.
    query = _query(assertion.target)
    if "?" in query or query.count("..") > 1:
        values = within(patterns.REGEX_TIMEOUT_SECONDS, _find, query, document)
    else:
        values = _find(query, document)
    if not assertion.options.get("exists", True):
        return Check(not values, "a value is at that path" if values else "")
    if not values:
        return Check(False, "nothing is at that path")
    if any(is_same_json(each, assertion.options.get("equals", each)) for each in values):
        return Check(True)
    shown = json.dumps(values[0] if len(values) == 1 else values, ensure_ascii=False)
    return Check(False, f"the value at that path is {shown[:200]}")


def _find(query: str, document: Any) -> list[Any]:
    import jsonpath_rfc9535

    return [node.value for node in jsonpath_rfc9535.finditer(query, document)]
