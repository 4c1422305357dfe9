"""The command line. This module imports only click, which keeps `--help` instant."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "See what is installed": {
        "status": ("inventory", "Show each asset's verdict, and what to do (the default)."),
        "scan": ("inventory", "List installed skills and plugins, their problems and changes."),
        "probe": ("inventory", "Look for failing assets in hosts' logs, or ask the host."),
        "model": ("inventory", "Notice when a host's model changes."),
        "mark": ("inventory", "Keep a note or a retire mark on an asset."),
        "fingerprint": ("inventory", "Show an asset's hash and the files that count."),
    },
    "Learn from your history": {
        "usage": ("history", "Show each asset's real use and net value."),
        "history": ("history", "Import and forget episodes."),
        "shadow": ("shadow", "Try what is not live, compare its verdicts, and fit weights."),
        "grades": ("evidence", "Turn people's grades into cases."),
        "evidence": ("evidence", "Audit production records, and bundle the proof."),
    },
    "Measure": {
        "audit": ("studies", "Say which skills got worse from one model to another."),
        "run": ("studies", "Run skills' suites on one model."),
        "triggers": ("studies", "Measure whether a model chooses each skill when it should."),
        "ablate": ("studies", "Measure what each skill adds, and what it costs."),
        "sweep": ("sweep", "Compare configurations of models with a baseline."),
        "regress": ("studies", "Show stored pass rates by fingerprint and model."),
        "show": ("studies", "Print a case's stored trials in full, or restore a workspace."),
        "baseline": ("inventory", "Accept or deepen a baseline, or record one by hand."),
    },
    "Choose skills": {
        "fit": ("advice", "Hold what each asset needs against this machine."),
        "vet": ("advice", "Decide on a new skill: environment, triggering and lift."),
        "suggest": ("advice", "Find an installed asset for a need, or candidates."),
    },
    "Work on cases": {
        "cases": ("cases", "List, lint, generate, mine and approve a skill's cases."),
        "review": ("mining", "Approve drafts, judge shadow verdicts and grade episodes."),
        "grade": ("cases", "Check a saved response against one case."),
    },
    "Explain and repair": {
        "diagnose": ("verifier", "Say why stored trials failed, and where to mend the skill."),
        "evolve": ("verifier", "Repair a copy of a skill, and prove it on held-out cases."),
    },
    "Set up": {
        "hosts": ("inventory", "Show each host and its folders, or add one."),
        "install": ("inventory", "Teach each host's agent to use skillgauge."),
        "trust": ("setup", "Trust this folder's skillgauge.toml."),
        "plugins": ("setup", "List plugins, what they add, and any that are broken."),
    },
}
"""By task: each command's module and summary."""

TRUST_FLAG = "--trust-settings"

MODULES = {name: module for task in _COMMANDS.values() for name, (module, _) in task.items()}


class _Root(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Known this early, because the settings decide which plugins may add the command.
        ctx.meta[TRUST_FLAG] = TRUST_FLAG in args or args[:1] == ["trust"]
        own = {flag for param in self.get_params(ctx) for flag in param.opts}
        names_no_command = not args or (args[0].startswith("--") and args[0] not in {*own, "--"})
        # Shell completion parses too, and must still be offered every command.
        if names_no_command and not ctx.resilient_parsing:
            args = ["status", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        # click would import every command for its summary, and know none of the plugins'.
        from click.shell_completion import CompletionItem

        from skillgauge.cli.reporting import completing, kernel_of

        summaries = {name: text for task in _COMMANDS.values() for name, (_, text) in task.items()}
        added = completing(lambda context: kernel_of(context).commands)(ctx, None, incomplete)
        names = dict.fromkeys(
            [*(name for name in summaries if name.startswith(incomplete)), *added]
        )
        commands = [CompletionItem(name, help=summaries.get(name)) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from skillgauge.cli.reporting import plugin_command, reporting

        if cmd_name in MODULES:
            return reporting(getattr(import_module(f"{__name__}.{MODULES[cmd_name]}"), cmd_name))
        return plugin_command(ctx, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for task, commands in _COMMANDS.items():
            with formatter.section(task):
                formatter.write_dl([(name, summary) for name, (_, summary) in commands.items()])


@click.group(
    cls=_Root,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Plugins may add commands: `skillgauge plugins` lists them.\n\n"
    "Exit codes: 1 a finding, 2 bad usage or input, 3 could not measure.",
)
@click.version_option(package_name="skillgauge")
def cli() -> None:
    """Find the agent skills that got worse when the model changed."""


def main() -> None:
    # Start-up is mostly imports, whose objects live for ever: collecting among them is wasted.
    gc.set_threshold(50_000)
    # So is the last collection, which takes a third of a second once the SDK is loaded.
    atexit.register(gc.freeze)
    # Unwind as for Ctrl-C, so that no host process outlives us.
    for stop_signal in filter(None, (signal.SIGTERM, getattr(signal, "SIGHUP", None))):
        if signal.getsignal(stop_signal) != signal.SIG_IGN:  # As under nohup.
            signal.signal(stop_signal, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        cli(prog_name="skillgauge")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:
            # All is stored and closed. Do not wait for a thread that is downloading a model.
            sys.stderr.flush()
            os._exit(128 + signal.SIGINT)
        raise
    except Exception as error:
        # A bug. Left alone, Python would exit 1, which scripts read as a finding.
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(3)
