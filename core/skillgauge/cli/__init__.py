"""The command line. This module imports only click, which keeps `--help` instant."""

import atexit
import gc
import os
import re
import signal
import sys
from contextlib import suppress
from glob import glob
from itertools import groupby
from operator import itemgetter
from types import FrameType
from typing import TYPE_CHECKING, Any

import click

from skillgauge.cli.jobs import ROWS, SUMMARIES

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def _has_other_plugins() -> bool:
    """Whether another package declares a plugin. `importlib.metadata` would slow `--help`."""
    for folder in sys.path:
        for name in glob("*-info/entry_points.txt", root_dir=folder or None):
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                if b"[skillgauge]" in file.read() and not re.match(r"skillgauge-\d", name):
                    return True
    return False


class _Root(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = {flag for param in self.get_params(ctx) for flag in param.opts}
        names_no_command = not args or (args[0].startswith("--") and args[0] not in {*own, "--"})
        # Shell completion parses too, and must still be offered every command.
        if names_no_command and not ctx.resilient_parsing:
            args = ["status", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # While plugins load. click would exit 1, which scripts read as a finding.
            ctx.exit(128 + signal.SIGINT)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        # click would import every command for its summary, and know none of the plugins'.
        from click.shell_completion import CompletionItem

        from skillgauge.cli.lookup import first_words
        from skillgauge.cli.plugins import completing

        offered = completing(first_words)(ctx, None, incomplete)
        names = dict.fromkeys([*(n for n in SUMMARIES if n.startswith(incomplete)), *offered])
        commands = [CompletionItem(name, help=SUMMARIES.get(name)) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from skillgauge.cli.lookup import find_command

        command = find_command(ctx, cmd_name)
        if not (command or ctx.resilient_parsing):
            from difflib import get_close_matches

            for near in get_close_matches(cmd_name, SUMMARIES, n=1, cutoff=0.75):
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {near!r}?")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        (first, usual), *others = (
            (task, [word for _, _, word, _ in rows]) for task, rows in groupby(ROWS, itemgetter(0))
        )
        with formatter.section(first):
            formatter.write_dl([(word, SUMMARIES[word]) for word in usual])
        with formatter.section("More (each has its own --help)"):
            formatter.write_dl([(task, ", ".join(words)) for task, words in others])
        if _has_other_plugins():
            from skillgauge.cli.lookup import added_commands

            if added := added_commands(ctx):
                with formatter.section("From plugins"):
                    formatter.write_dl(added)


@click.group(
    cls=_Root,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Plugins may add commands: `skillgauge plugins` lists them.\n\n"
    "Exit codes: 1 a finding, 2 bad usage or input, 3 could not measure.",
)
@click.version_option(package_name="skillgauge")
def cli() -> None:
    """Find the agent skills that got worse when the model changed."""


def _stop_on_signals() -> None:
    """SIGTERM and SIGHUP unwind as Ctrl-C does, so that no host process outlives us."""
    if sys.platform != "win32" and signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        # A script's background job must stay deaf to Ctrl-C. Blocking the signal does that too,
        # and lets asyncio install the handler that cancels its tasks in good order.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt(number: int, frame: FrameType | None) -> None:
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    for stop_signal in filter(None, (signal.SIGTERM, getattr(signal, "SIGHUP", None))):
        if signal.getsignal(stop_signal) != signal.SIG_IGN:  # As under nohup.
            signal.signal(stop_signal, interrupt)


def main() -> None:
    # Start-up is mostly imports, whose objects live for ever: collecting among them is wasted.
    gc.set_threshold(50_000, 50)
    # So is the last collection, which takes a third of a second once the SDK is loaded.
    atexit.register(gc.freeze)
    _stop_on_signals()
    try:
        cli(prog_name="skillgauge")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:
            # All is stored and closed. Do not wait for a thread that is downloading a model.
            with suppress(OSError):  # After SIGHUP there is no terminal.
                sys.stderr.flush()
            os._exit(128 + signal.SIGINT)
        raise
    except Exception as error:
        # A bug. Left alone, Python would exit 1, which scripts read as a finding.
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(3)
