"""A suite's values as YAML 1.2 reads them, which is what tools written in JavaScript use."""

import re
from typing import Any

from skillgauge.files.yaml import YamlList, YamlMap

_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def as_yaml_1_2(value: Any) -> Any:
    """A copy in which `no` and `12:30` are text, and `010` is ten. It keeps its lines."""
    if isinstance(value, YamlMap):
        mapping = YamlMap(value.line)
        mapping.lines, mapping.spelling = value.lines, value.spelling
        mapping.update((key, _item(each, value.spelling.get(key))) for key, each in value.items())
        return mapping
    if isinstance(value, list):
        items = YamlList()
        items.spelling = getattr(value, "spelling", {})
        items += (_item(each, items.spelling.get(index)) for index, each in enumerate(value))
        return items
    return value


def _item(value: Any, typed: str | None) -> Any:
    if typed is None or not isinstance(value, int | float):
        return as_yaml_1_2(value)
    if typed.lower() in ("true", "false") or re.fullmatch(r"0x[0-9a-fA-F]+", typed):
        return value
    if re.fullmatch(r"[-+]?[0-9]+", typed):
        return int(typed)
    return float(typed) if _FLOAT.fullmatch(typed) else typed
