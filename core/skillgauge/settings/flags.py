"""How a record's field is given on the command line, written as `Annotated[int, Flag(...)]`.

These are plain descriptions. `study.parameters` makes click's parameters from them.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Flag:
    """An option. Its name, type and default are the field's, and with no default it is required.

    Where the user types something other than the field's value, `reads` is the type of what is
    typed, and `convert` makes the value. Other keywords go to click, such as `help`.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        reads: object = None,
        convert: Callable[[Any], object] | None = None,
        **settings: Any,
    ) -> None:
        self.name, self.reads, self.convert, self.settings = name, reads, convert, settings


class Argument(Flag):
    """A word that is given by its position."""


class FlagsOf(NamedTuple):
    """A field that holds another record, which is made from the flags of these fields of it."""

    record: type
    names: Sequence[str]
