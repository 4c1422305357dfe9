"""Commands that are imported only when the user names them."""

from importlib import import_module
from typing import TYPE_CHECKING

from attrs import frozen

from skillgauge.kernel.protocols import Command

if TYPE_CHECKING:
    import click


@frozen
class _LazyCommand:
    name: str
    module: str

    def build(self) -> "click.Command":
        attribute = self.name.replace(" ", "_").replace("-", "_")
        command: click.Command = getattr(import_module(self.module), attribute)
        return command


def lazy_commands(module: str, *names: str) -> list[Command]:
    """The click commands of a module. The one named `cases list` is its `cases_list`."""
    return [_LazyCommand(name, module) for name in names]
