"""The commands that look at what is installed."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from skillgauge.cli import options
from skillgauge.cli.options import ANY_PATH, paths
from skillgauge.cli.reporting import completing, kernel_of
from skillgauge.gauge import Gauge
from skillgauge.kernel.reports import Report
from skillgauge.settings import default_home, load_settings


def _hosts(context: click.Context) -> list[str]:
    from skillgauge.inventory.hosts import GENERIC

    custom = load_settings(default_home(), Path.cwd()).hosts
    return sorted({*kernel_of(context).host_adapters, *custom, GENERIC})


host_option = partial(click.option, "--host", metavar="NAME", shell_complete=completing(_hosts))
host = host_option(help="Only this host.  [default: all]")
root = click.option("--root", type=ANY_PATH, help="Look here, not in the host's own folders.")


@click.command()
@host
@root
@click.pass_obj
def scan(gauge: Gauge, host: str | None, root: Path | None) -> Report:
    """List what each host has installed, what is broken, and what changed since the last scan."""
    return gauge.scan(host=host, root=root)


@click.command()
@click.argument("path", type=ANY_PATH)
@click.pass_obj
def fingerprint(gauge: Gauge, path: Path) -> Report:
    """Show the hash of each asset under PATH, and which files count. Nothing is stored."""
    return gauge.fingerprint(path)


@click.group(invoke_without_command=True)
@click.pass_obj
def hosts(gauge: Gauge) -> Report:
    """Show each host, where it is looked for, and how many assets it has."""
    return gauge.hosts()


@hosts.command("add")
@click.argument("name")
@click.option("--root", required=True, type=ANY_PATH, help="The folder that holds its assets.")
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
def add_host(gauge: Gauge, /, name: str, **entry: Any) -> Report:
    """Add a custom host to the settings."""
    return gauge.add_host(name, **entry)


@click.command()
@host
@root
@click.pass_obj
def status(gauge: Gauge, host: str | None, root: Path | None) -> Report:
    """Show each installed asset's verdict, problems and risk, and what to do about it."""
    return gauge.status(host=host, root=root)


@click.command()
@click.argument("name")
@click.option("--note", metavar="TEXT", help="Shown by `status`. An empty one drops it.")
@click.option("--retire/--keep", "retired", default=None, help="Mark it to retire, or undo that.")
@root
@click.pass_obj
def mark(gauge: Gauge, /, name: str, **marks: Any) -> Report:
    """Keep a note or a retire mark on the asset NAME. Its files are never touched."""
    return gauge.mark(name, **marks)


@click.command()
@host
@root
@click.option(
    "--active",
    is_flag=True,
    help="Also ask each host what it registered. This starts your hooks and MCP servers.",
)
@click.pass_obj
def probe(gauge: Gauge, host: str | None, root: Path | None, active: bool) -> Report:
    """Look in hosts' logs for assets that fail. No model is called."""
    return gauge.probe(host=host, root=root, active=active)


@click.group()
def model() -> None:
    """Notice when a host's model changes."""


@model.command()
@host
@root
@click.pass_obj
def check(gauge: Gauge, host: str | None, root: Path | None) -> Report:
    """Exit 1 if a host's model has changed, and list the skills to audit again."""
    return gauge.check_model(host=host, root=root)


@model.command()
@click.argument("name", metavar="[MODEL]", required=False)
@host
@root
@click.option("--note", metavar="TEXT", help="Kept with the stamp.")
@click.pass_obj
def bump(gauge: Gauge, /, name: str | None, **stamp: Any) -> Report:
    """Stamp a host with MODEL, or each host with the model that its settings name."""
    return gauge.bump_model(name, **stamp)


@click.group()
def baseline() -> None:
    """Choose what audits compare with, or keep verdicts from a host that cannot be driven."""


@baseline.command()
@options.paths
@options.model
@options.cases
@options.replay_options
@click.pass_obj
def accept(gauge: Gauge, /, **arguments: Any) -> Report:
    """Make --model, as it is now, the baseline, and close the findings on it.

    It takes the trials that the baseline lacks to outlive the model, or --repeats of each case.
    """
    return gauge.accept_baseline(**arguments)


@baseline.command()
@options.paths
@options.model
@options.cases
@options.replay_options_except("fresh")
@click.pass_obj
def deepen(gauge: Gauge, /, **arguments: Any) -> Report:
    """Add trials to the baseline of --model, so that it can outlive that model."""
    return gauge.deepen_baseline(**arguments)


allow_draft = click.option("--allow-draft", is_flag=True, help="Take draft cases too.")
replace = click.option(
    "--replace", is_flag=True, help="First drop all that was recorded for the assets in it."
)


@baseline.command()
@paths
@click.option("--model", required=True, metavar="NAME", help="The model that will answer.")
@click.option(
    "--to", type=ANY_PATH, default="checklist.json", show_default=True, help="The file to create."
)
@click.option("--repeats", default=3, show_default=True, metavar="K", help="Replays of each case.")
@allow_draft
@click.pass_obj
def checklist(gauge: Gauge, /, **arguments: Any) -> Report:
    """Write the cases to replay by hand, with a slot for each verdict."""
    return gauge.write_checklist(**arguments)


@baseline.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=ANY_PATH)
@replace
@allow_draft
@click.pass_obj
def record(gauge: Gauge, /, **arguments: Any) -> Report:
    """Merge the verdicts of filled-in checklists. Other models' rows stay."""
    return gauge.record_baseline(**arguments)


@baseline.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=ANY_PATH)
@replace
@allow_draft
@click.pass_obj
def import_baseline(gauge: Gauge, /, **arguments: Any) -> Report:
    """Take in a Skill Auditor's golden/*.json and baseline-results.json, or their folder."""
    return gauge.import_baseline(**arguments)


@click.command()
@host
@click.option("--remove", is_flag=True, help="Take it out again.")
@click.option("--dry-run", is_flag=True, help="Show what would be done.")
@click.pass_obj
def install(gauge: Gauge, host: str | None, remove: bool, dry_run: bool) -> Report:
    """Give each host that is present a skill that teaches its agent to use skillgauge."""
    return gauge.install(host=host, remove=remove, dry_run=dry_run)
