"""Whether a call's input meets a mock's conditions."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from skillgauge.files import go_patterns
from skillgauge.files.patterns import search
from skillgauge.files.schemas import schema_fault
from skillgauge.kernel import Condition
from skillgauge.suites.mock_format import compact

MISSING: Any = object()


def part_of(value: Any, path: Sequence[str]) -> Any:
    """The value at this path, or `MISSING`."""
    for key in path:
        if isinstance(value, Mapping) and key in value:
            value = value[key]
        elif isinstance(value, list) and key in map(str, range(len(value))):
            value = value[int(key)]
        else:
            return MISSING
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else compact(value)


def holds(condition: Condition, given: Mapping[str, Any]) -> bool:
    if (found := part_of(given, condition.path)) is MISSING:
        return False
    wanted = condition.value
    match condition.test:
        case "equals" | "subset":
            return _fits(wanted, found, allows_more=condition.test == "subset")
        case "glob":
            pattern = wanted.replace("[", "[[]").replace("?", "[?]")
            return any(
                fnmatchcase(as_text(found), p) for p in (pattern, pattern.removesuffix(" *"))
            )
        case "one_of":
            return as_text(found) in map(as_text, wanted)
        case "regex":
            return search(wanted, as_text(found))
        case "go_regex":
            return go_patterns.search(wanted, _as_go_prints(found))
        case "schema":
            return schema_fault(found, wanted) is None


def _fits(wanted: Any, found: Any, *, allows_more: bool) -> bool:
    if isinstance(wanted, Mapping) and isinstance(found, Mapping):
        has_keys = wanted.keys() <= found.keys() if allows_more else wanted.keys() == found.keys()
        return has_keys and all(_fits(wanted[k], found[k], allows_more=allows_more) for k in wanted)
    if isinstance(wanted, list | tuple) and isinstance(found, list):
        pairs = zip(wanted, found, strict=False)
        return len(wanted) == len(found) and all(_fits(*p, allows_more=allows_more) for p in pairs)
    return bool(wanted == found) and isinstance(wanted, bool) == isinstance(found, bool)


def _as_go_prints(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"map[{' '.join(f'{key}:{_as_go_prints(value[key])}' for key in sorted(value))}]"
    if isinstance(value, list):
        return f"[{' '.join(map(_as_go_prints, value))}]"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "<nil>" if value is None else as_text(value)
