"""What each host has installed, what is wrong with it, and what changed."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(f"{__name__}.commands", "scan", "fingerprint", "hosts", "probe", "install")
