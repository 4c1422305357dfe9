"""The flags and help of this feature's commands."""

import click

from skillgauge.inventory.setup.api import SetupApi
from skillgauge.kernel import Report


@click.command()
@click.pass_obj
def plugins(gauge: SetupApi) -> Report:
    """List plugins, what they add, and any that are broken."""
    return gauge.plugins()


@click.command()
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
@click.pass_obj
def trust(gauge: SetupApi, revoke: bool) -> Report:
    """Trust this folder's skillgauge.toml, exactly as it is now.

    Until then it may not name a program or an endpoint, widen the sandbox or disable a grader.
    """
    return gauge.trust(revoke=revoke)
