"""Flags that choose where assets are looked for."""

from functools import partial
from pathlib import Path
from typing import Annotated

import click

from skillgauge.cli.plugins import completing, kernel_of
from skillgauge.settings import default_home, load_settings
from skillgauge.settings.flags import Flag
from skillgauge.study.parameters import parameter
from skillgauge.study.workbench import PathLike


def _hosts(context: click.Context) -> list[str]:
    from skillgauge.discovery.hosts import GENERIC

    custom = load_settings(default_home(), Path.cwd()).hosts
    return sorted({*kernel_of(context).host_adapters, *custom, GENERIC})


host_flag = partial(Flag, metavar="NAME", shell_complete=completing(_hosts))

Host = Annotated[str | None, host_flag(help="Only this host.  [default: all]")]
Root = Annotated[PathLike | None, Flag(help="Look here, not in the host's own folders.")]
DossierRoot = Annotated[
    PathLike | None, Flag(metavar="DIR", help="The git repository of a corpus's dossiers.")
]

# Decorators for a plugin's command.
host = parameter("host", Host, None)
root = parameter("root", Root, None)
host_option = partial(click.option, "--host", **host_flag().settings)
