"""JSON values as JavaScript prints and tests them, for suites that were written for it."""

import json
import math
import re
from decimal import Decimal
from typing import Any

SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
"""What `trim()` removes."""

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


def to_string(value: Any) -> str:
    """`String(value)`."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join("" if each is None else to_string(each) for each in value)
    if isinstance(value, dict):
        return "[object Object]"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return _number(float(value))


def stringify(value: Any, indent: int = 0) -> str:
    """`JSON.stringify(value, null, indent)`."""
    if isinstance(value, dict):
        colon = ": " if indent else ":"
        parts = [stringify(key) + colon + stringify(value[key], indent) for key in keys(value)]
        return _enclosed("{}", parts, indent)
    if isinstance(value, list):
        return _enclosed("[]", [stringify(each, indent) for each in value], indent)
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return "null" if isinstance(value, float) and not math.isfinite(value) else to_string(value)


def keys(mapping: dict[str, Any]) -> list[str]:
    """`Object.keys(mapping)`, which puts whole numbers first."""
    return sorted(mapping, key=lambda key: int(key) if _INDEX.fullmatch(key) else math.inf)


def is_truthy(value: Any) -> bool:
    """`Boolean(value)`: an empty list or mapping is true."""
    return isinstance(value, dict | list) or (bool(value) and value == value)


def code_units(text: str) -> memoryview:
    """The text as JavaScript counts it: an emoji is two units."""
    return memoryview(text.encode("utf-16-le", "surrogatepass")).cast("H")


def _number(number: float) -> str:
    if not math.isfinite(number):
        return json.dumps(number)
    if number == 0:
        return "0"
    if 1e-6 <= abs(number) < 1e21:
        return format(Decimal(repr(number)).normalize(), "f")
    return re.sub(r"e([+-])0*", r"e\1", repr(number))


def _enclosed(brackets: str, parts: list[str], indent: int) -> str:
    inside = ",".join(parts)
    if indent and parts:
        inside = ("\n" + ",\n".join(parts)).replace("\n", "\n" + " " * indent) + "\n"
    return brackets[0] + inside + brackets[1]
