"""Finding the plugin command, or group of commands, for the word that the user typed."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib.metadata import entry_points

import click

from skillgauge.cli.jobs import JOBS, SUMMARIES
from skillgauge.cli.plugins import kernel_of
from skillgauge.cli.reporting import reporting
from skillgauge.kernel.errors import SkillgaugeError
from skillgauge.kernel.hookspecs import PROJECT
from skillgauge.kernel.manager import Kernel, explain
from skillgauge.kernel.reports import Report, printable


def first_words(context: click.Context) -> list[str]:
    return [name.partition(" ")[0] for name in kernel_of(context).commands]


def added_commands(context: click.Context) -> list[tuple[str, str]]:
    """The name and summary of each command that another package provides."""
    try:
        kernel = kernel_of(context)
    except SkillgaugeError:  # Without the settings, it is unknown which plugins may be imported.
        return []
    others = (plugin for plugin in kernel.plugins if plugin.distribution != PROJECT)
    names = sorted(name for plugin in others for name in plugin.provides.get("commands", ()))
    return [(name, _summary(kernel, name)) for name in names]


def _summary(kernel: Kernel, name: str) -> str:
    try:
        with redirect_stdout(sys.stderr):
            return printable(_built(kernel, name).get_short_help_str(limit=80))
    except click.UsageError:
        return "Broken. Run it to see why."


def find_command(context: click.Context, word: str) -> click.Command | None:
    try:
        kernel = kernel_of(context)
    except SkillgaugeError as error:
        if word not in SUMMARIES:
            raise click.UsageError(str(error)) from error
        # Help needs no settings, and the command itself will report them in the chosen format.
        installed = {each.name for each in entry_points(group=PROJECT)}
        kernel = Kernel(disable=installed - JOBS.keys())
    if word in kernel.commands:
        return _built(kernel, word)
    if names := [name for name in kernel.commands if name.startswith(f"{word} ")]:
        return _Group(word, kernel, names)
    if word in SUMMARIES:
        raise click.UsageError(
            f"The command {word!r} belongs to a plugin that is disabled or broken. "
            "See `skillgauge plugins`, and [plugins] in skillgauge.toml."
        )
    return None


class _Group(click.Group):
    """The commands that share a first word. Only the one that is named is imported."""

    def __init__(self, word: str, kernel: Kernel, names: list[str]) -> None:
        super().__init__(word, help=SUMMARIES.get(word))
        self._kernel = kernel
        self._names = {name.partition(" ")[2]: name for name in names}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _built(self._kernel, self._names[cmd_name]) if cmd_name in self._names else None


def _built(kernel: Kernel, name: str) -> click.Command:
    ours = (each for each in kernel.plugins if each.distribution == PROJECT)
    if any(name in plugin.provides.get("commands", ()) for plugin in ours):
        return reporting(kernel.commands[name].build())  # A bug of ours keeps its traceback.
    try:
        return reporting(kernel.commands[name].build(), partial(_guarded, name))
    except SkillgaugeError as error:
        raise click.UsageError(str(error)) from error
    except (Exception, SystemExit) as error:
        raise click.UsageError(f"The command {name!r} is broken: {explain(error)}") from error


def _guarded(name: str, produce: Callable[[], Report]) -> Report:
    """Run a command, and turn a crash into our own error.

    A plugin's crash would otherwise exit 1, which scripts read as a finding.
    """
    try:
        report: object = produce()
    except (SkillgaugeError, click.ClickException, click.Abort):
        raise
    except (Exception, SystemExit) as error:
        raise SkillgaugeError(f"The command {name!r} failed: {explain(error)}") from error
    if not isinstance(report, Report):
        raise SkillgaugeError(f"The command {name!r} gave {report!r}, which is no Report.")
    return report
