"""Flags that choose where assets are looked for."""

from functools import partial
from pathlib import Path

import click

from skillgauge.cli.reporting import completing, kernel_of
from skillgauge.settings import default_home, load_settings
from skillgauge.study.flags import ANY_PATH


def _hosts(context: click.Context) -> list[str]:
    from skillgauge.discovery.hosts import GENERIC

    custom = load_settings(default_home(), Path.cwd()).hosts
    return sorted({*kernel_of(context).host_adapters, *custom, GENERIC})


host_option = partial(click.option, "--host", metavar="NAME", shell_complete=completing(_hosts))


host = host_option(help="Only this host.  [default: all]")


root = click.option("--root", type=ANY_PATH, help="Look here, not in the host's own folders.")
