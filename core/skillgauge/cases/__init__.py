"""Listing, checking and approving cases."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(
        f"{__name__}.commands", "cases list", "cases lint", "cases approve", "cases schema", "grade"
    )
