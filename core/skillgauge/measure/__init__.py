"""Measuring skills on models, and reading the stored results."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(
        f"{__name__}.commands",
        "audit",
        "run",
        "triggers",
        "ablate",
        "regress",
        "show",
        "baseline accept",
        "baseline deepen",
        "baseline checklist",
        "baseline record",
        "baseline import",
    )
