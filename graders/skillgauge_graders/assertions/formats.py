"""`output_format`, each format by a real parser."""

import functools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from skillgauge.kernel import Assertion, Check, Trace
from skillgauge_graders.assertions.keys import Keys, require_options, require_text
from skillgauge_graders.assertions.sources import MESSAGE_KEYS, answers

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


def parse_json(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except ValueError as error:
        raise ValueError(f"the whole output is not JSON ({error})") from None


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Only blocks matter, and inline parsing is where the time would go.
    return MarkdownIt("commonmark").enable("table").disable("inline")


def _is_json(output: str) -> Check:
    try:
        parse_json(output)
    except ValueError as error:
        return Check(False, str(error))
    return Check(True)


def _is_yaml(output: str) -> Check:
    from skillgauge.files.yaml import YamlError, parse_yaml

    fenced = [
        token.content
        for token in _markdown().parse(output)
        if token.type == "fence" and token.info.strip().lower() in ("yaml", "yml")
    ]
    detail = "plain text, not a mapping or a list"
    for text in fenced or [output]:
        try:
            # Any sentence is a valid YAML scalar, so a scalar would be a check that cannot fail.
            if isinstance(parse_yaml(text), dict | list):
                return Check(True)
        except YamlError as error:
            detail = f"not YAML ({error})"
    return Check(False, detail)


def _has_block(token_type: str, what: str) -> Callable[[str], Check]:
    def check(output: str) -> Check:
        found = any(token.type == token_type for token in _markdown().parse(output))
        return Check(found, "" if found else f"no {what}")

    return check


_FORMATS = {
    "json": _is_json,
    "yaml": _is_yaml,
    "markdown_table": _has_block("table_open", "table"),
    "numbered_list": _has_block("ordered_list_open", "numbered list"),
    "code_block": _has_block("fence", "fenced code block"),
}


class OutputFormat:
    name = "output_format"
    keys: ClassVar[Keys] = {"target": {"enum": list(_FORMATS)}, **MESSAGE_KEYS}

    def validate(self, assertion: Assertion) -> None:
        if require_text(assertion).lower() not in _FORMATS:
            raise ValueError(f"unknown format {assertion.target!r}; use {', '.join(_FORMATS)}")
        require_options(assertion, MESSAGE_KEYS)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        return any_message(assertion, trace, _FORMATS[assertion.target.lower()])


def any_message(assertion: Assertion, trace: Trace, check: Callable[[str], Check]) -> Check:
    """Pass if the output, or any message of the last turn, passes.

    A remark before or after a tool call does not spoil the form of the answer.
    """
    checks = [check(text) for text in answers(assertion, trace)]
    return next((each for each in checks if each.passed), checks[-1])
