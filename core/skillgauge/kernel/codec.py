"""Records to and from JSON values, strictly: nothing is coerced into the wrong type."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar, get_args

import attrs
import cattrs
from cattrs.gen import make_dict_unstructure_fn, override
from cattrs.preconf.json import JsonConverter, make_converter

from skillgauge.kernel.cases import ONLY_WHEN_SET

T = TypeVar("T")

_MAX_REASON = 300


def _exactly(wanted: type, *also: type) -> Callable[[Any, Any], Any]:
    def structure(value: Any, _: Any) -> Any:
        if type(value) is not wanted and type(value) not in also:
            raise TypeError(f"expected {wanted.__name__}, not {value!r}")
        return wanted(value)

    return structure


def _items(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        raise TypeError(f"expected list, not {value!r}")
    return value


def _choice(value: Any, wanted: Any) -> Any:
    if value not in (choices := get_args(wanted)):
        raise ValueError(f"expected one of {', '.join(map(str, choices))}, not {value!r}")
    return value


def strict_converter(*, forbid_extra_keys: bool) -> JsonConverter:
    converter = make_converter(
        forbid_extra_keys=forbid_extra_keys, unstruct_collection_overrides={tuple: list}
    )
    # By default cattrs turns "false" into True, and "Read" into four letters.
    for scalar in (bool, int, str):
        converter.register_structure_hook(scalar, _exactly(scalar))
    converter.register_structure_hook(float, _exactly(float, int))

    def tuple_hook(wanted: Any) -> Callable[[Any, Any], Any]:
        item_type = wanted.__args__[0]
        item = converter.get_structure_hook(item_type)
        return lambda value, _: tuple(item(each, item_type) for each in _items(value))

    converter.register_structure_hook_factory(
        lambda t: getattr(t, "__origin__", None) is tuple and t.__args__[-1] is ..., tuple_hook
    )
    converter.register_structure_hook_func(
        lambda t: getattr(t, "__origin__", None) is Literal, _choice
    )

    def record_hook(wanted: Any) -> Callable[[Any, Any], Any]:
        fields = converter.gen_structure_attrs_fromdict(wanted)

        def structure(value: Any, _: Any) -> Any:
            if not isinstance(value, dict):
                raise TypeError(f"expected a mapping, not {value!r}")
            return fields(value, wanted)

        return structure

    converter.register_structure_hook_factory(attrs.has, record_hook)
    converter.register_unstructure_hook_factory(
        _has_added_fields, lambda kind: _writer(converter, kind)
    )
    return converter


def _writer(converter: JsonConverter, kind: Any, *without: str) -> Callable[[Any], Any]:
    added = (each.name for each in attrs.fields(kind) if each.metadata == ONLY_WHEN_SET)
    overrides: dict[str, Any] = dict.fromkeys(added, override(omit_if_default=True))
    overrides |= dict.fromkeys(without, override(omit=True))
    return make_dict_unstructure_fn(kind, converter, **overrides)


def _has_added_fields(kind: Any) -> bool:
    return attrs.has(kind) and any(f.metadata == ONLY_WHEN_SET for f in attrs.fields(kind))


_stored = strict_converter(forbid_extra_keys=False)
_typed = strict_converter(forbid_extra_keys=True)


def to_json_value(record: object) -> Any:
    return _stored.unstructure(record)


@cache
def json_writer(kind: type, *without: str) -> Callable[[Any], Any]:
    """`to_json_value` for one kind of record, which spends nothing on the fields named."""
    return _writer(_stored, kind, *without)


def from_json_value(value: object, record_type: type[T]) -> T:
    """Read what a program wrote. A later version may have added keys, so those are skipped."""
    return _stored.structure(value, record_type)


def from_typed_value(value: object, record_type: type[T]) -> T:
    """Read what a person typed, where an unknown key is a typo."""
    return _typed.structure(value, record_type)


def reasons(error: cattrs.BaseValidationError, place: str) -> list[str]:
    """Each fault of a value that could not be read, with its path from `place`."""

    def describe(fault: BaseException, wanted: type | None) -> str:
        if isinstance(fault, TypeError | ValueError) and fault.args:
            return str(fault.args[0])[:_MAX_REASON]
        return cattrs.v.format_exception(fault, wanted)

    return cattrs.transform_error(error, place, describe)
