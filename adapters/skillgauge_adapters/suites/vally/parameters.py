"""Vally's `${NAME}` and `${NAME=default}`, with the values in the suite's `.params.yaml`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillgauge.files.javascript_values import to_string
from skillgauge.files.yaml import YamlList, YamlMap
from skillgauge_adapters.suites.documents import load, under_key
from skillgauge_adapters.suites.fields import FieldError
from skillgauge_adapters.suites.yaml_values import as_yaml_1_2

_PLACEHOLDER = re.compile(r"\$\$\{|\$\{(?P<name>[A-Za-z_]\w*)(?:=(?P<default>[^}]*))?\}")


def read_parameters(suite: Path) -> Mapping[str, Any]:
    path = suite.with_suffix(f".params{suite.suffix}")
    given = under_key(as_yaml_1_2(load(path)), "params") if path.is_file() else None
    return given if isinstance(given, dict) else {}


def fill_in(holder: Any, parameters: Mapping[str, Any]) -> Any:
    """Fill in a mapping or a list, in place. A name with no value stays, as in a shell command."""

    def value_of(found: re.Match[str]) -> str:
        value = parameters.get(found["name"], found["default"])
        if isinstance(value, list):
            raise FieldError(1, f"its parameter {found['name']} has several values; give it one")
        return found[0].replace("$$", "$", 1) if value is None else to_string(value)

    if isinstance(holder, YamlMap | YamlList):
        place: Any = holder
        for key, item in [*(holder.items() if isinstance(holder, dict) else enumerate(holder))]:
            if isinstance(item, str) and _PLACEHOLDER.search(item):
                text = _PLACEHOLDER.sub(value_of, item)
                place.spelling = place.spelling | {key: text}
                is_number = _PLACEHOLDER.fullmatch(item) and re.fullmatch(r"\d{1,9}(\.\d+)?", text)
                place[key] = (float if "." in text else int)(text) if is_number else text
            fill_in(item, parameters)
    return holder
