"""The flags and help of this feature's commands."""

from pathlib import Path
from typing import Any

import click

from skillgauge.cli.flags import host, root
from skillgauge.inventory.status.api import StatusApi
from skillgauge.kernel import Report


@click.command()
@host
@root
@click.pass_obj
def status(gauge: StatusApi, host: str | None, root: Path | None) -> Report:
    """Show each installed asset's verdict, problems and risk, and what to do about it."""
    return gauge.status(host=host, root=root)


@click.command()
@click.argument("name")
@click.option("--note", metavar="TEXT", help="Shown by `status`. An empty one drops it.")
@click.option("--retire/--keep", "retired", default=None, help="Mark it to retire, or undo that.")
@root
@click.pass_obj
def mark(gauge: StatusApi, /, name: str, **marks: Any) -> Report:
    """Keep a note or a retire mark on the asset NAME. Its files are never touched."""
    return gauge.mark(name, **marks)


@click.command()
@host
@root
@click.pass_obj
def model_check(gauge: StatusApi, host: str | None, root: Path | None) -> Report:
    """Exit 1 if a host's model has changed, and list the skills to audit again."""
    return gauge.check_model(host=host, root=root)


@click.command()
@click.argument("name", metavar="[MODEL]", required=False)
@host
@root
@click.option("--note", metavar="TEXT", help="Kept with the stamp.")
@click.pass_obj
def model_bump(gauge: StatusApi, /, name: str | None, **stamp: Any) -> Report:
    """Stamp a host with MODEL, or each host with the model that its settings name."""
    return gauge.bump_model(name, **stamp)
