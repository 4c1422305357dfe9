"""Writing to a terminal that may have gone."""

import os
import sys
from typing import TextIO

import click

from skillgauge.kernel.reports import printable


def say(message: str) -> None:
    try:
        click.echo(printable(message), file=sys.stderr)
    except OSError:  # The reader or the terminal has gone.
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Send the rest to nowhere, or Python's last flush would fail and change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
