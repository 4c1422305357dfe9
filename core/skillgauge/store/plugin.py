"""Keeping the store small, and moving its results between machines."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(f"{__name__}.commands", "store prune", "store export", "store import")
