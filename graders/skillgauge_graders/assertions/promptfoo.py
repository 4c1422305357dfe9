"""`promptfoo`: that tool's assertions on text, each with the meaning that it has there."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from skillgauge.files import javascript_patterns
from skillgauge.files.canonical import is_same_json
from skillgauge.files.javascript_values import SPACE, code_units
from skillgauge.files.schemas import schema_fault
from skillgauge.kernel import Assertion, Check, Trace
from skillgauge_graders.assertions.formats import parse_json
from skillgauge_graders.assertions.keys import Keys, require_text, text

Options = Mapping[str, Any]
_WORD = re.compile(f"[^{SPACE}]+")


def _normal(text: str, options: Options) -> str:
    form = options.get("normalize")
    return unicodedata.normalize(form, text) if form else text


def _contains(answer: str, options: Options) -> Check:
    return _found(_normal(options["value"], options) in _normal(answer, options))


def _contains_all(fold: Callable[[str], str]) -> Callable[[str, Options], Check]:
    def test(answer: str, options: Options) -> Check:
        missing = [each for each in options["value"] if fold(each) not in fold(answer)]
        return Check(not missing, f"not found: {', '.join(missing)}" if missing else "all found")

    return test


def _contains_any(fold: Callable[[str], str]) -> Callable[[str, Options], Check]:
    return lambda answer, options: _found(any(fold(v) in fold(answer) for v in options["value"]))


def _found(is_found: bool) -> Check:
    return Check(is_found, "found" if is_found else "not found")


def _equals(answer: str, options: Options) -> Check:
    if isinstance(wanted := options["value"], str):
        is_equal = _normal(answer, options) == _normal(wanted, options)
    else:
        try:
            is_equal = is_same_json(parse_json(answer), wanted)
        except ValueError as error:
            return Check(False, str(error))
    return Check(is_equal, "it is equal" if is_equal else "it differs")


def _is_json(answer: str, options: Options) -> Check:
    try:
        return _fits(parse_json(answer), options)
    except ValueError as error:
        return Check(False, str(error))


def _contains_json(answer: str, options: Options) -> Check:
    result, end = Check(False, "it holds no JSON object"), 0
    while (start := answer.find("{", end)) >= 0:
        try:
            _, end = json.JSONDecoder().raw_decode(answer, start)
            value = parse_json(answer[start:end])
        except ValueError:
            # promptfoo now tries its YAML parser, which takes much that is not JSON.
            return Check(None, "it has braces that hold no valid JSON, which promptfoo may repair")
        if (result := _fits(value, options)).passed:
            break
    return result


def _fits(value: Any, options: Options) -> Check:
    fault = "value" in options and schema_fault(value, options["value"], like_ajv=True)
    return Check(not fault, fault or "it is such JSON")


def _word_count(answer: str, options: Options) -> Check:
    words = len(_WORD.findall(answer))
    return Check(options.get("min", 0) <= words <= options.get("max", words), f"words: {words}")


def _levenshtein(answer: str, options: Options) -> Check:
    one, other, most = code_units(answer), code_units(options["value"]), int(options["threshold"])
    # Only the cells near the diagonal can stay within the threshold.
    row = {j: j for j in range(min(most, len(other)) + 1)}
    for i, unit in enumerate(one, 1):
        above, row = row, {0: i}
        for j in range(max(1, i - most), min(len(other), i + most) + 1):
            changed = above.get(j - 1, most + 1) + (unit != other[j - 1])
            row[j] = min(changed, above.get(j, most) + 1, row.get(j - 1, most) + 1)
    is_near = row.get(len(other), most + 1) <= most
    return Check(is_near, f"it takes {'at most' if is_near else 'over'} {most} edits")


_TESTS: Mapping[str, Callable[[str, Options], Check]] = {
    "contains": _contains,
    "icontains": lambda answer, options: _found(options["value"].lower() in answer.lower()),
    "contains-all": _contains_all(str),
    "icontains-all": _contains_all(str.lower),
    "contains-any": _contains_any(str),
    "icontains-any": _contains_any(str.lower),
    "starts-with": lambda answer, options: _found(answer.startswith(options["value"])),
    "regex": lambda answer, options: _found(javascript_patterns.search(options["value"], answer)),
    "equals": _equals,
    "is-json": _is_json,
    "contains-json": _contains_json,
    "word-count": _word_count,
    "levenshtein": _levenshtein,
}


class Promptfoo:
    name = "promptfoo"
    keys: ClassVar[Keys] = {
        "target": text("The type of an assertion. The reader of promptfoo's suites writes it."),
        **{key: {} for key in ("value", "normalize", "threshold", "min", "max")},
    }

    def validate(self, assertion: Assertion) -> None:
        if (test := _TESTS.get(require_text(assertion).removeprefix("not-"))) is None:
            raise ValueError(f"unknown type {assertion.target!r}; use {', '.join(_TESTS)}")
        try:
            test("", assertion.options)
        except (KeyError, TypeError, AttributeError):
            raise ValueError(f"`value` is missing, or does not suit {assertion.target}") from None

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        kind = assertion.target.removeprefix("not-")
        result = _TESTS[kind](trace.last_turn()[-1], assertion.options)
        if result.passed is None:
            return result
        passed = result.passed == (kind == assertion.target)
        return Check(passed, "" if passed else result.detail)
