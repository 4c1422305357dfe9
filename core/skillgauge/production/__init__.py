"""A product's own records: importing them, and turning them into cases and evidence."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(
        f"{__name__}.commands",
        "history import",
        "evidence audit",
        "evidence bundle",
        "evidence verify",
        "grades export",
        "shadow report",
        "shadow partition",
        "shadow train",
        "shadow evaluate",
    )
