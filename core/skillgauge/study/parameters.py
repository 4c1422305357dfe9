"""click's parameters, derived from the fields of a record."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click
from attrs import NOTHING, fields_dict

from skillgauge.settings.flags import Argument, Flag, FlagsOf

ANY_PATH = click.Path(path_type=Path)

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]


def flags_of(record: type, *names: str) -> Decorator:
    """Add the parameters for these fields, or for all. The callback gets each field's value."""

    def decorate(callback: Callback) -> Callback:
        known = fields_dict(record)
        for name in reversed(names or list(known)):
            if hasattr(known[name].type, "__metadata__"):
                callback = parameter(name, known[name].type, known[name].default)(callback)
        return callback

    return decorate


def parameter(name: str, annotated: Any, default: object = NOTHING) -> Decorator:
    """Add the parameter for one value, whose type is annotated with a `Flag` or `FlagsOf`."""
    kind, flag = get_args(annotated)
    if isinstance(flag, FlagsOf):

        def gather(arguments: dict[str, Any]) -> object:
            return flag.record(**{each: arguments.pop(each) for each in flag.names})

        return lambda callback: flags_of(flag.record, *flag.names)(_giving(name, gather, callback))

    add = _click_parameter(name, flag, flag.reads or kind, default)
    if flag.convert is None:
        return add

    def convert(arguments: dict[str, Any]) -> object:
        return None if arguments[name] is None else flag.convert(arguments[name])

    return lambda callback: add(_giving(name, convert, callback))


def _giving(name: str, make: Callable[[dict[str, Any]], object], callback: Callback) -> Callback:
    """Make a value when the command runs, so that an error is reported in the chosen format."""

    @functools.wraps(callback)
    def call(**arguments: Any) -> object:
        arguments[name] = make(arguments)
        return callback(**arguments)

    return call


def _click_parameter(name: str, flag: Flag, kind: object, default: object) -> Decorator:
    kinds = [*_alternatives(kind)]
    is_many = any(get_origin(each) in (Iterable, Sequence, tuple) for each in kinds)
    settings: dict[str, Any] = {"required": default is NOTHING}
    if kinds == [bool]:
        settings |= {"is_flag": True, "default": default}
        if default:  # Such as --no-history.
            settings["flag_value"] = False
    else:
        settings["type"] = _click_type(kinds)
        if default not in (NOTHING, None, ()):
            settings["default"] = default
    settings |= flag.settings
    if isinstance(flag, Argument):
        return click.argument(name, nargs=-1 if is_many else 1, **settings)
    spelling = flag.name or f"--{name.replace('_', '-')}"
    return click.option(spelling, name, multiple=is_many, **settings)


def _alternatives(kind: object) -> Iterator[object]:
    members = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    return (each for each in members if each is not NoneType)


def _click_type(kinds: Sequence[object]) -> object:
    if os.PathLike in map(get_origin, kinds):
        return ANY_PATH
    if get_origin(kinds[0]) is Literal:
        return click.Choice(get_args(kinds[0]), case_sensitive=False)
    return kinds[0] if kinds[0] in (int, float) else str
