"""The commands of `view`, and their options."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated

import click
from attrs import field, frozen

from skillgauge.kernel import Command, InputError, Report, hookimpl, lazy_commands
from skillgauge.settings.flags import Argument, Flag
from skillgauge.study.parameters import flags_of
from skillgauge.study.requests import request
from skillgauge.study.workbench import PathLike, Paths, Workbench, as_paths

if TYPE_CHECKING:
    from skillgauge.gauge import Gauge
    from skillgauge.view.export.report import ViewExportReport


@frozen(kw_only=True)
class ViewReport(Report):
    command = "view"


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(__name__, "view")


@request
class ViewRequest:
    port: Annotated[
        int | None, Flag(type=click.IntRange(0, 65535), help="[default: 8642, or any that is free]")
    ] = None

    def run(self, bench: Workbench) -> AbstractContextManager[str]:
        """Serves the viewer on loopback while its block lasts. It gives the URL, with its token."""
        from skillgauge.view.server import serving

        return serving(bench, self.port)


@request
class ExportViewRequest:
    folder: PathLike = field(kw_only=False)
    skills: Annotated[Paths, Argument(metavar="[PATH or NAME]...")] = field(
        kw_only=False, default=()
    )

    def run(self, bench: Workbench) -> "ViewExportReport":
        """Write the viewer's pages as a static site, with a badge for each skill.

        It has these skills, by name or folder, or else all that were studied. It holds nothing
        from the user's conversations, and no local path.
        """
        from skillgauge.view.export.publishing import publish

        with bench.context() as context:
            return publish(context, Path(self.folder), as_paths(self.skills))


@click.command()
@flags_of(ViewRequest)
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option(
    "--export",
    metavar="DIR",
    type=click.Path(),
    help="Write the pages and badges as a static site, without your history or local paths.",
)
@flags_of(ExportViewRequest, "skills")
@click.pass_obj
def view(
    gauge: "Gauge", port: int | None, no_open: bool, export: str | None, skills: Paths
) -> Report:
    """Read the trials, correct the judge and see the trend, in a browser.

    It serves the store to this machine alone until Ctrl-C, and calls no model. With --export, it
    writes a site of the skills that you name, or else of all that were studied.
    """
    if export == "":
        raise InputError("--export needs a folder, as in --export site.")
    if export:
        return gauge.export_view(export, skills)
    if skills:
        raise InputError("The viewer shows every skill. Name skills only with --export DIR.")
    import webbrowser

    with suppress(KeyboardInterrupt), gauge.view(port=port) as url:
        click.echo(url, file=sys.__stdout__)  # While a command runs, the usual one is stderr.
        click.echo("Press Ctrl-C to stop.", err=True)
        if not no_open:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        while not Event().wait(1):
            pass
    return ViewReport()
