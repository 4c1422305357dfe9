"""Each installed asset's verdict, and what to do about it."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(f"{__name__}.commands", "status", "mark", "model check", "model bump")
