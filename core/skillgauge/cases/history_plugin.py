"""Learning from the hosts' transcripts: real use, mined cases and shadow runs."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(
        f"{__name__}.commands",
        "usage",
        "history forget",
        "cases mine",
        "cases export",
        "shadow run",
        "review",
    )
