"""A promptfoo test's variables: their combinations, their files, and each other's values."""

import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from skillgauge.files import javascript_values as js
from skillgauge.files.text import MIB
from skillgauge.kernel import SKILL_FILE
from skillgauge_adapters.suites.fields import FieldError
from skillgauge_adapters.suites.promptfoo.references import FILE, References, is_code, is_file

_MOST_COMBINATIONS = 100
_PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z0-9_]+)\s*\}\}")
_NOT_TEXT = re.compile(
    r"\.(pdf|jpe?g|png|gif|bmp|webp|svg|tiff?|ico|avif|hei[cf]|mp[34]|webm|og[ga]|mov|avi|wmv|mkv"
    r"|m4[av]|wav|aac|flac|wma|aiff?|opus)",
    re.IGNORECASE,
)


def combinations(
    given: Mapping[str, Any], references: References, *, expands: bool
) -> Iterator[dict[str, Any]]:
    """A list of texts gives one case for each text, and a glob one for each file."""

    def choices(value: Any) -> list[Any]:
        if expands and isinstance(value, list) and value and isinstance(value[0], str):
            return [loaded(each) for each in value]
        if expands and is_file(value) and not (is_code(value) or value.endswith(SKILL_FILE)):
            paths = references.paths(value) or [references.path(value)]
            return [_content(path, references) for path in paths]
        return [loaded(value)]

    def loaded(value: Any) -> Any:
        if isinstance(value, dict | list) and f'"{FILE}' in js.stringify(value):
            raise FieldError(1, "a file inside a variable's list or mapping is not read")
        if not (is_file(value) or str(value).startswith("package:")):
            return value
        if is_code(value):
            raise FieldError(1, f"{value} is code, which reading a suite never runs")
        return "" if value.endswith(SKILL_FILE) else _content(references.path(value), references)

    every = itertools.product(*map(choices, given.values()))
    if len(found := list(itertools.islice(every, _MOST_COMBINATIONS + 1))) > _MOST_COMBINATIONS:
        raise FieldError(1, f"`vars` make over {_MOST_COMBINATIONS} cases: split the test")
    return (_resolved(dict(zip(given, values, strict=True))) for values in found)


def skill_named_in(given: Mapping[str, Any]) -> str | None:
    skill = None
    for name, value in given.items():
        if not isinstance(value, str) or " " in value:
            continue
        if value.endswith(f"/{SKILL_FILE}"):
            skill = value.split("/")[-2].strip(".") or None
        elif name.lower() in ("skill", "skill_name") and not is_file(value):
            skill = value
    return skill


def _content(path: Path, references: References) -> str:
    if _NOT_TEXT.fullmatch(path.suffix) or is_code(path.name):
        raise FieldError(1, f"a variable takes only text from a file, and {path.name} is none")
    if path.suffix in (".yaml", ".yml"):
        return js.stringify(references.data(path))
    return references.text(path).strip(js.SPACE)


def _resolved(variables: dict[str, Any]) -> dict[str, Any]:
    """Fill in plain `{{names}}`. promptfoo takes five rounds, with one name a variable in each."""
    texts = [name for name in js.keys(variables) if isinstance(variables[name], str)]
    variables |= {name: variables[name].removesuffix("\n") for name in texts}
    for name in texts * 5:
        if (found := _PLACEHOLDER.search(variables[name])) and found[1] in variables:
            value = js.to_string(variables[found[1]])
            variables[name] = variables[name].replace(found[0], value, 1)
            if len(variables[name]) > 4 * MIB:
                raise FieldError(1, f"the variable `{name}` grows past 4 MiB")
    return variables
