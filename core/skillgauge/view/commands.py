"""The flags and help of this feature's command."""

import sys
import webbrowser
from contextlib import suppress
from threading import Event, Thread

import click
from attrs import frozen

from skillgauge.kernel import Report
from skillgauge.view.api import ViewApi


@frozen(kw_only=True)
class ViewReport(Report):
    command = "view"


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8642, or any that is free]")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.pass_obj
def view(gauge: ViewApi, port: int | None, no_open: bool) -> Report:
    """Read the trials, correct the judge and see the trend, in a browser.

    It serves the store to this machine alone until Ctrl-C, and calls no model.
    """
    with suppress(KeyboardInterrupt), gauge.view(port=port) as url:
        click.echo(url, file=sys.__stdout__)  # While a command runs, the usual one is stderr.
        click.echo("Press Ctrl-C to stop.", err=True)
        if not no_open:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        while not Event().wait(1):
            pass
    return ViewReport()
