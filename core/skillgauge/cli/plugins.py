"""The plugins of one command line, and shell completion from them."""

import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from pathlib import Path

import click

from skillgauge.kernel.errors import SkillgaugeError
from skillgauge.kernel.manager import Kernel
from skillgauge.settings import default_home, load_settings


def completing(names: Callable[[click.Context], Iterable[str]]) -> Callable[..., list[str]]:
    """A parameter's `shell_complete`. Bad settings offer nothing: the command will say why."""

    def complete(context: click.Context, parameter: object, typed: str) -> list[str]:
        try:
            return [name for name in names(context) if name.startswith(typed)]
        except SkillgaugeError:
            return []

    return complete


def kernel_of(context: click.Context) -> Kernel:
    """The installed plugins that the settings leave on, loaded once.

    They are needed before the command's flags can be parsed, so trust is not yet known. A folder's
    settings can only leave plugins out here, and no command runs until trust has been checked.
    """
    if __name__ not in context.meta:
        settings = load_settings(default_home(), Path.cwd(), trusted=True)
        with redirect_stdout(sys.stderr):
            context.meta[__name__] = Kernel(disable=settings.plugins.disable)
    kernel: Kernel = context.meta[__name__]
    return kernel
