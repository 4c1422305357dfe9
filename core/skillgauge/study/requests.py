"""A request is a record of one command's options, with the method that runs it.

It is the one declaration of those options. The command line's flags and the method of `Gauge` are
both derived from it. The class's docstring is the command's `--help`, and the docstring of `run` is
the method's. A field with no `Flag` can be given only in Python.

Every start imports every request, so `run` imports its job's logic when it is called.
"""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Coroutine
from typing import (
    Annotated,
    Any,
    Concatenate,
    ParamSpec,
    Protocol,
    TypeVar,
    dataclass_transform,
    get_args,
    get_origin,
)

import attrs
import click

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.protocols import Command
from skillgauge.study.parameters import flags_of
from skillgauge.study.workbench import Workbench

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Request(Protocol[T_co]):
    def run(self, bench: Workbench) -> T_co: ...


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(attrs.field,))
def request(cls: type[T]) -> type[T]:
    """Declare a request whose click command, if it has one, is written out with `flags_of`."""
    # Only `__init__` is generated, since each further method adds to every start.
    return attrs.frozen(cls, kw_only=True, slots=False, eq=False, repr=False)


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(attrs.field,))
def command(name: str) -> Callable[[type[T]], type[T]]:
    """Declare a request that is also the command of this name."""

    def declare(cls: Any) -> Any:
        cls.__command__ = _Command(name, cls)
        return request(cls)

    return declare


@attrs.frozen
class _Command:
    name: str
    record: type

    def build(self) -> click.Command:
        return click_command(self.name.rpartition(" ")[2], self.record)


def commands_in(module: str) -> list[Command]:
    """The commands that a module declares with `@command`."""
    records = (each for each in vars(sys.modules[module]).values() if isinstance(each, type))
    return [vars(each)["__command__"] for each in records if "__command__" in vars(each)]


def click_command(name: str, record: type) -> click.Command:
    run = _running(record)
    if inspect.iscoroutinefunction(run):
        run = blocking(run)

    def callback(**arguments: Any) -> object:
        return run(click.get_current_context().obj, **arguments)

    return click.command(name, help=record.__doc__)(flags_of(record)(callback))


def method(record: Callable[P, Request[T]]) -> Callable[Concatenate[Any, P], T]:
    """The method of `Gauge` that takes a request's fields as its arguments, and runs it."""
    return _running(record)


def _running(record: Any) -> Callable[..., Any]:
    def call(gauge: Any, /, *args: Any, **kwargs: Any) -> Any:
        return record(*args, **kwargs).run(gauge._bench)

    async def call_async(gauge: Any, /, *args: Any, **kwargs: Any) -> Any:
        return await call(gauge, *args, **kwargs)

    is_async = inspect.iscoroutinefunction(record.run)
    made: Any = call_async if is_async else call
    words = re.findall("[A-Z][a-z]*", record.__name__.removesuffix("Request"))
    _name(made, "_".join(words).lower() + ("_async" if is_async else ""))
    made.__doc__ = record.run.__doc__
    made.__signature__ = _signature(record)
    return made  # type: ignore[no-any-return]


def _signature(record: Any) -> inspect.Signature:
    """What `help()` shows: the fields with their plain types, and the report."""
    this, *rest = inspect.signature(record.__init__).parameters.values()
    plain = [
        each.replace(annotation=get_args(each.annotation)[0])
        if get_origin(each.annotation) is Annotated
        else each
        for each in rest
    ]
    return inspect.Signature([this, *plain], return_annotation=record.run.__annotations__["return"])


def _name(function: Any, name: str) -> None:
    function.__module__ = "skillgauge.gauge"
    function.__name__, function.__qualname__ = name, f"Gauge.{name}"


def blocking(twin: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The plain form of an `_async` method."""

    @functools.wraps(twin)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        import asyncio  # It is slow to import, and most commands wait for nothing.

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            raise InputError(f"An event loop is running: use `await gauge.{twin.__name__}(...)`.")
        return asyncio.run(twin(*args, **kwargs))

    _name(call, twin.__name__.removesuffix("_async"))
    return call
