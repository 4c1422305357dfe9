"""Showing and changing how skillgauge is set up."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(f"{__name__}.commands", "plugins", "trust")
