"""Generating checks for a skill, diagnosing its failures, and repairing it."""

from collections.abc import Iterable

from skillgauge.kernel import Command, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(f"{__name__}.commands", "cases generate", "diagnose", "evolve", "slim")
