"""The commands of `view`, and their options."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated

import click
from attrs import frozen

from skillgauge.kernel import Command, Report, hookimpl, lazy_commands
from skillgauge.settings.flags import Flag
from skillgauge.study.parameters import flags_of
from skillgauge.study.requests import request
from skillgauge.study.workbench import Workbench

if TYPE_CHECKING:
    from skillgauge.gauge import Gauge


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


@click.command()
@flags_of(ViewRequest)
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.pass_obj
def view(gauge: "Gauge", port: int | None, no_open: bool) -> Report:
    """Read the trials, correct the judge and see the trend, in a browser.

    It serves the store to this machine alone until Ctrl-C, and calls no model.
    """
    import webbrowser

    with suppress(KeyboardInterrupt), gauge.view(port=port) as url:
        click.echo(url, file=sys.__stdout__)  # While a command runs, the usual one is stderr.
        click.echo("Press Ctrl-C to stop.", err=True)
        if not no_open:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        while not Event().wait(1):
            pass
    return ViewReport()
