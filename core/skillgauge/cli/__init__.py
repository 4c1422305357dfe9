"""The command line. This module imports only click, which keeps `--help` instant."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_HELP = {
    "Start here": {
        "check": "Say which skills broke, even those with no cases.",
        "status": "Show what is installed, and what to do next (the default).",
        "view": "Read the trials, correct the judge and see the trend.",
        "audit": "Compare skills on two models, or before and after an edit.",
        "diagnose": "Say why stored trials failed, and where to mend the skill.",
        "evolve": "Repair a copy of a skill, and prove it on held-out cases.",
    },
    "Measure": {
        "run": "Run skills' suites on one model.",
        "triggers": "Measure whether a model chooses each skill when it should.",
        "ablate": "Measure what each skill adds, and what it costs.",
        "slim": "Find the sections that a model no longer needs.",
        "sweep": "Compare configurations of models with a baseline.",
    },
    "Cases and results": {
        "cases": "List, lint, generate, mine and approve a skill's cases.",
        "review": "Approve drafts, judge shadow verdicts and grade episodes.",
        "grade": "Check a saved response against one case.",
        "show": "Print a case's stored trials in full, or restore a workspace.",
        "regress": "Show stored pass rates by fingerprint and model.",
        "baseline": "Accept or deepen a baseline, or record one by hand.",
        "store": "Free space, or move results to another machine.",
    },
    "Installed skills": {
        "scan": "List installed skills and plugins, their problems and changes.",
        "probe": "Look for failing assets in hosts' logs, or ask the host.",
        "fit": "Check that this machine has what each skill needs.",
        "vet": "Decide on a new skill: environment, triggering and lift.",
        "suggest": "Find an installed asset for a need, or candidates.",
        "mark": "Keep a note or a retire mark on an asset.",
        "fingerprint": "Show an asset's hash and the files that count.",
    },
    "Your history": {
        "usage": "Show each asset's real use and net value.",
        "history": "Import and forget episodes.",
        "shadow": "Try what is not live, compare its verdicts, and fit weights.",
        "grades": "Turn people's grades into cases.",
        "evidence": "Audit production records, and bundle the proof.",
    },
    "Set up": {
        "hosts": "Show each host and its folders, or add one.",
        "model": "Notice when a host's model changes.",
        "install": "Teach each host's agent to use skillgauge.",
        "trust": "Trust this folder's skillgauge.toml.",
        "plugins": "List plugins, what they add, and any that are broken.",
    },
}
"""The first words of the built-in commands, by task. Asking the plugins would slow `--help`."""

SUMMARIES = {name: summary for task in _HELP.values() for name, summary in task.items()}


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
        from skillgauge.cli.reporting import completing

        offered = completing(first_words)(ctx, None, incomplete)
        names = dict.fromkeys([*(n for n in SUMMARIES if n.startswith(incomplete)), *offered])
        commands = [CompletionItem(name, help=SUMMARIES.get(name)) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from skillgauge.cli.lookup import find_command

        return find_command(ctx, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        (first, usual), *others = _HELP.items()
        with formatter.section(first):
            formatter.write_dl(list(usual.items()))
        with formatter.section("More (each has its own --help)"):
            formatter.write_dl([(task, ", ".join(names)) for task, names in others])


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
    gc.set_threshold(50_000)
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
