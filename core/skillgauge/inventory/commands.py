"""The commands of `inventory`, and their options."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import click
from attrs import field

from skillgauge.cli.flags import Host, Root
from skillgauge.kernel import Command, Report, hookimpl, lazy_commands
from skillgauge.replay.options import Notice
from skillgauge.settings.flags import Argument, Flag
from skillgauge.study.flags import PathArgument
from skillgauge.study.requests import click_command, command, commands_in, request
from skillgauge.study.workbench import PathLike, Workbench, as_path

if TYPE_CHECKING:
    from skillgauge.gauge import Gauge
    from skillgauge.inventory.fingerprint_report import FingerprintReport
    from skillgauge.inventory.hosts_report import HostsReport
    from skillgauge.inventory.install import InstallReport
    from skillgauge.inventory.probe import ProbeReport
    from skillgauge.inventory.scan import ScanReport
    from skillgauge.inventory.setup.plugins import PluginsReport
    from skillgauge.inventory.setup.trust import TrustReport
    from skillgauge.inventory.status.marks import MarkReport
    from skillgauge.inventory.status.models import ModelReport
    from skillgauge.inventory.status.overview import StatusReport
    from skillgauge.inventory.usage.report import UsageReport


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return [*commands_in(__name__), *lazy_commands(__name__, "hosts")]


@command("status")
class StatusRequest:
    """Show each installed asset's verdict, problems and risk, and what to do about it."""

    host: Host = None
    root: Root = None

    def run(self, bench: Workbench) -> "StatusReport":
        """Each installed asset with its verdict, problems and risk, and what to do about it."""
        from skillgauge.inventory.status.overview import status

        with bench.context() as context:
            return status(context, self.host, as_path(self.root))


@command("mark")
class MarkRequest:
    """Keep a note or a retire mark on the asset NAME. Its files are never touched."""

    name: Annotated[str, Argument()] = field(kw_only=False)
    note: Annotated[
        str | None, Flag(metavar="TEXT", help="Shown by `status`. An empty one drops it.")
    ] = None
    retired: Annotated[
        bool | None, Flag("--retire/--keep", help="Mark it to retire, or undo that.")
    ] = None
    root: Root = None

    def run(self, bench: Workbench) -> "MarkReport":
        """Keep a note or a retire mark on an asset. None leaves it as it is; "" drops the note."""
        from skillgauge.inventory.status.marks import mark

        with bench.context() as context:
            return mark(
                context, self.name, as_path(self.root), note=self.note, retired=self.retired
            )


@command("model check")
class CheckModelRequest:
    """Exit 1 if a host's model has changed or a skill is broken, and say what to audit again."""

    host: Host = None
    root: Root = None

    def run(self, bench: Workbench) -> "ModelReport":
        """Compare each host's model with its stamp. A host's first check stamps it."""
        from skillgauge.inventory.status.models import check_models

        with bench.context() as context:
            return check_models(context, self.host, as_path(self.root))


@command("model bump")
class BumpModelRequest:
    """Stamp a host with MODEL, or each host with the model that its settings name."""

    model: Annotated[str | None, Argument(metavar="[MODEL]")] = field(kw_only=False, default=None)
    host: Host = None
    root: Root = None
    note: Annotated[str | None, Flag(metavar="TEXT", help="Kept with the stamp.")] = None

    def run(self, bench: Workbench) -> "ModelReport":
        """Stamp a host with `model`, or each host with the one that its settings name."""
        from skillgauge.inventory.status.models import bump_model

        with bench.context() as context:
            return bump_model(context, self.model, self.host, as_path(self.root), self.note)


@command("scan")
class ScanRequest:
    """List what each host has installed, what is broken, and what changed since the last scan."""

    host: Host = None
    root: Root = None

    def run(self, bench: Workbench) -> "ScanReport":
        """List what each host has installed, with its problems and what changed."""
        from skillgauge.inventory.scan import scan

        with bench.context() as context:
            return scan(context, self.host, as_path(self.root))


@command("fingerprint")
class FingerprintRequest:
    """Show the hash of each asset under PATH, and which files count. Nothing is stored."""

    path: PathArgument = field(kw_only=False)

    def run(self, bench: Workbench) -> "FingerprintReport":
        """The hash of each asset under `path`, and the files that count. It stores nothing."""
        from skillgauge.inventory.fingerprint_report import show_fingerprints

        return show_fingerprints(bench.kernel, bench.located(self.path))


@request
class HostsRequest:
    def run(self, bench: Workbench) -> "HostsReport":
        """Each host, with its folders and the number of assets in them."""
        from skillgauge.inventory.hosts_report import list_hosts

        with bench.context() as context:
            return list_hosts(context)


@request
class AddHostRequest:
    """Add a custom host to the settings."""

    name: Annotated[str, Argument()] = field(kw_only=False)
    root: Annotated[PathLike, Flag(help="The folder that holds its assets.")]
    manifests: Annotated[
        Sequence[str],
        Flag(
            "--manifest",
            metavar="FILE",
            help="A file name that marks an asset. Repeatable.  [default: all that are known]",
        ),
    ] = ()
    discover: Annotated[
        Literal["dirs", "deps"],
        Flag(
            show_default=True,
            help="Search the root's folders, or take the dependencies in its package.json.",
        ),
    ] = "dirs"
    logs: Annotated[Sequence[str], Flag(metavar="GLOB", help="Its log files. Repeatable.")] = ()

    def run(self, bench: Workbench) -> "HostsReport":
        """Write a custom host into the settings file in the store's folder."""
        from skillgauge.inventory.hosts_report import add_host, added_host

        with bench.context() as context:
            written = add_host(
                context,
                self.name,
                Path(self.root),
                manifests=self.manifests,
                discover=self.discover,
                logs=self.logs,
            )
        with bench.context() as context:
            return added_host(context, self.name, written)


@command("probe")
class ProbeRequest:
    """Look in hosts' logs for assets that fail. No model is called."""

    host: Host = None
    root: Root = None
    active: Annotated[
        bool,
        Flag(help="Also ask each host what it registered. This starts your hooks and MCP servers."),
    ] = False

    async def run(self, bench: Workbench) -> "ProbeReport":
        """Read hosts' logs. `active` also starts each host, with the user's hooks and servers."""
        from skillgauge.inventory.probe import STARTS_THINGS, probe

        with bench.context() as context:
            if self.active:
                context.emit(Notice(STARTS_THINGS))
            return await probe(context, self.host, as_path(self.root), active=self.active)


@command("install")
class InstallRequest:
    """Give each host that is present a skill that teaches its agent to use skillgauge."""

    host: Host = None
    hook: Annotated[bool, Flag(help="Also say, when a host starts, what needs a new check.")] = (
        False
    )
    remove: Annotated[bool, Flag(help="Remove the skill and the hook.")] = False
    dry_run: Annotated[bool, Flag(help="Show what would be done.")] = False

    def run(self, bench: Workbench) -> "InstallReport":
        """Put the skill that teaches an agent this command line into each host that is present."""
        from skillgauge.inventory.install import install

        with bench.context() as context:
            return install(
                context, self.host, remove=self.remove, dry_run=self.dry_run, hook=self.hook
            )


@command("usage")
class UsageRequest:
    """Show each asset's real use and net value, from the hosts' transcripts.

    Reading is local, and calls no model.
    """

    host: Host = None

    def run(self, bench: Workbench) -> "UsageReport":
        """Each asset's real use, and what that has been worth."""
        from skillgauge.inventory.usage.cards import usage

        with bench.context() as context:
            return usage(context, self.host)


@command("plugins")
class PluginsRequest:
    """List plugins, what they add, and any that are broken."""

    def run(self, bench: Workbench) -> "PluginsReport":
        """Each plugin, with what it provides or why it failed."""
        from skillgauge.inventory.setup.plugins import PluginsReport

        return PluginsReport(plugins=bench.kernel.plugins)


@command("trust")
class TrustRequest:
    """Trust this folder's skillgauge.toml, exactly as it is now.

    Until then it may not name a program or an endpoint, widen the sandbox or disable a grader.
    """

    revoke: Annotated[bool, Flag(help="Stop trusting it.")] = False

    def run(self, bench: Workbench) -> "TrustReport":
        """Trust the working folder's `skillgauge.toml` as it is now, or take that back."""
        from skillgauge.inventory.setup.trust import trust

        return trust(bench.home, bench.machine.cwd, revoke=self.revoke)


@click.group(invoke_without_command=True, commands=[click_command("add", AddHostRequest)])
@click.pass_obj
def hosts(gauge: "Gauge") -> Report:
    """Show each host, where it is looked for, and how many assets it has."""
    return gauge.hosts()
