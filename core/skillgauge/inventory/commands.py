"""The flags and help of this feature's commands."""

from pathlib import Path
from typing import Any

import click

from skillgauge.cli.flags import host, root
from skillgauge.inventory.api import InventoryApi
from skillgauge.kernel import Report
from skillgauge.study import flags


@click.command()
@host
@root
@click.pass_obj
def scan(gauge: InventoryApi, host: str | None, root: Path | None) -> Report:
    """List what each host has installed, what is broken, and what changed since the last scan."""
    return gauge.scan(host=host, root=root)


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@click.pass_obj
def fingerprint(gauge: InventoryApi, path: Path) -> Report:
    """Show the hash of each asset under PATH, and which files count. Nothing is stored."""
    return gauge.fingerprint(path)


@click.group(invoke_without_command=True)
@click.pass_obj
def hosts(gauge: InventoryApi) -> Report:
    """Show each host, where it is looked for, and how many assets it has."""
    return gauge.hosts()


@hosts.command("add")
@click.argument("name")
@click.option(
    "--root", required=True, type=flags.ANY_PATH, help="The folder that holds its assets."
)
@click.option(
    "--manifest",
    "manifests",
    multiple=True,
    metavar="FILE",
    help="A file name that marks an asset. Repeatable.  [default: all that are known]",
)
@click.option(
    "--discover",
    type=click.Choice(["dirs", "deps"], case_sensitive=False),
    default="dirs",
    show_default=True,
    help="Search the root's folders, or take the dependencies in its package.json.",
)
@click.option("--logs", multiple=True, metavar="GLOB", help="Its log files. Repeatable.")
@click.pass_obj
def add_host(gauge: InventoryApi, /, name: str, **entry: Any) -> Report:
    """Add a custom host to the settings."""
    return gauge.add_host(name, **entry)


@click.command()
@host
@root
@click.option(
    "--active",
    is_flag=True,
    help="Also ask each host what it registered. This starts your hooks and MCP servers.",
)
@click.pass_obj
def probe(gauge: InventoryApi, host: str | None, root: Path | None, active: bool) -> Report:
    """Look in hosts' logs for assets that fail. No model is called."""
    return gauge.probe(host=host, root=root, active=active)


@click.command()
@host
@click.option("--hook", is_flag=True, help="Also say, when a host starts, what needs a new check.")
@click.option("--remove", is_flag=True, help="Take it out again.")
@click.option("--dry-run", is_flag=True, help="Show what would be done.")
@click.pass_obj
def install(
    gauge: InventoryApi, host: str | None, remove: bool, dry_run: bool, hook: bool
) -> Report:
    """Give each host that is present a skill that teaches its agent to use skillgauge."""
    return gauge.install(host=host, remove=remove, dry_run=dry_run, hook=hook)
