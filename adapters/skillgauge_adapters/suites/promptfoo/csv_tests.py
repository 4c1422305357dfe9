"""promptfoo's tests in a CSV file: one row each, with assertions in its `__expected` columns."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillgauge.files.javascript_values import SPACE
from skillgauge.files.yaml import YamlMap
from skillgauge_adapters.suites.documents import read_suite_text
from skillgauge_adapters.suites.fields import FieldError

_TYPES = """
agent-rubric answer-relevance bleu classifier i?contains(?:-all|-any)?
contains-(?:html|json|sql|xml)
context-(?:faithfulness|recall|relevance) conversation-relevance cost equals factuality
finish-reason g-eval gleu guardrails is-(?:html|json|refusal|sql|xml) is-valid-[a-z-]+-call
javascript latency levenshtein llm-rubric pi meteor model-graded-(?:closedqa|factuality) moderation
perplexity(?:-score)? python regex rouge-[lns] ruby similar starts-with tool-call-f1 skill-used
trajectory:[a-z-]+ trace-[a-z-]+ search-rubric webhook word-count
"""
_ASSERTION = re.compile(
    rf"(?P<type>(?:not-)?(?:{'|'.join(_TYPES.split())}))"
    r"(?:\((?P<threshold>[0-9]+(?:\.[0-9]+)?)\))?(?::(?P<value>.*))?",
    re.DOTALL,
)
_SHORT_TYPES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")
_KEYS = {"__description": "description", "__providerOutput": "providerOutput"}


def read_csv_tests(path: Path) -> Iterator[YamlMap]:
    rows = csv.reader(io.StringIO(read_suite_text(path)))
    try:
        header = [name.strip(SPACE) for name in next(rows, [])]
        for row in filter(None, rows):
            if len(row) != len(header):
                reason = f"a row has {len(row)} cells, and the header {len(header)}"
                raise FieldError(rows.line_num, reason)
            yield _as_written(_test(dict(zip(header, row, strict=True))), rows.line_num)
    except csv.Error as error:
        raise FieldError(rows.line_num, f"this is not valid CSV: {error}") from None


def _test(row: dict[str, str]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    thresholds = {}
    for column, cell in row.items():
        number = float(cell) if _NUMBER.fullmatch(cell.strip()) else None
        if column.startswith("__expected"):
            test["assert"] += [_assertion(text)] if (text := cell.strip(SPACE)) else []
        elif column in ("__prefix", "__suffix"):
            test["options"][column[2:]] = cell
        elif column in _KEYS:
            test[_KEYS[column]] = cell or None
        elif column == "__threshold":
            test["threshold"] = number
        elif column.startswith("__metadata"):
            test["metadata"][column.partition(":")[2]] = cell
        elif found := re.fullmatch(r"__config:__expected([0-9]{0,6}):threshold", column):
            thresholds[int(found[1] or 1)] = number
        elif column != "__metric":
            test["vars"][column] = cell
    for place, assertion in enumerate(test["assert"], 1):
        assertion |= {"threshold": thresholds[place]} if place in thresholds else {}
    return test


def _assertion(text: str) -> dict[str, Any]:
    prefix, colon, rest = text.partition(":")
    if colon and prefix in _SHORT_TYPES:
        return {"type": _SHORT_TYPES[prefix], "value": rest.strip(SPACE)}
    if re.fullmatch(r"file://.*\.([cm]?[jt]s|py(:.*)?)", text):
        return {"type": "python" if ".py" in text else "javascript", "value": text}
    if not (found := _ASSERTION.fullmatch(text)):
        return {"type": "equals", "value": text}
    usual = 0.75 if found["type"].endswith("levenshtein") else None
    return {
        "type": found["type"],
        "value": found["value"] and found["value"].strip(SPACE),
        "threshold": float(found["threshold"]) if found["threshold"] else usual,
    }


def _as_written(value: Any, line: int) -> Any:
    """The value as if a YAML file had it on this line."""
    if isinstance(value, dict):
        mapping = YamlMap(line)
        mapping.update((key, _as_written(each, line)) for key, each in value.items())
        mapping.spelling = {key: each for key, each in value.items() if isinstance(each, str)}
        return mapping
    if isinstance(value, list):
        return [_as_written(each, line) for each in value]
    return value
