"""The commands that show or change how skillgauge is set up."""

import click
from attrs import evolve

from skillgauge.cli import MODULES
from skillgauge.gauge import Gauge
from skillgauge.kernel.manager import PluginInfo
from skillgauge.kernel.reports import Report


@click.command()
@click.pass_obj
def plugins(gauge: Gauge) -> Report:
    """List plugins, what they add, and any that are broken."""
    report = gauge.plugins()
    return evolve(report, plugins=tuple(map(_with_clashes, report.plugins)))


def _with_clashes(plugin: PluginInfo) -> PluginInfo:
    """The kernel knows nothing of the command line's own commands, which keep their names."""
    clashes = (
        f"name clash: skillgauge already has the command {name!r}"
        for name in plugin.provides.get("commands", ())
        if name in MODULES
    )
    return evolve(plugin, error="; ".join(filter(None, [plugin.error, *clashes])) or None)


@click.command()
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
@click.pass_obj
def trust(gauge: Gauge, revoke: bool) -> Report:
    """Trust this folder's skillgauge.toml, exactly as it is now.

    Until then it may not name a program or an endpoint, widen the sandbox or disable a grader.
    """
    return gauge.trust(revoke=revoke)
