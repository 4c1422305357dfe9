"""Flags that mean the same in every command that has them."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from skillgauge.kernel.reports import Report
from skillgauge.replay.options import ReplayOptions

ANY_PATH = click.Path(path_type=Path)

paths = click.argument("paths", metavar="[PATH]...", nargs=-1, type=ANY_PATH)
model = click.option("--model", required=True, metavar="TARGET", help="RUNNER:MODEL to measure.")
cases = click.option("--cases", type=ANY_PATH, help="A suite to use in place of the skill's own.")
threshold = functools.partial(
    click.option,
    "--threshold",
    type=float,
    metavar="POINTS",
    help="The smallest drop that counts as degraded.  [default: 20]",
)

_REPLAY_FLAGS: dict[str, tuple[str, dict[str, Any], str]] = {
    "repeats": ("--repeats", {"type": int, "metavar": "K"}, "Take exactly K trials of each case."),
    "jobs": ("--jobs", {"type": int, "metavar": "N"}, "Calls at once.  [default: 4]"),
    "executor": ("--executor", {"metavar": "dask://ADDRESS"}, "Make the calls on a Dask cluster."),
    "timeout": ("--timeout", {"type": float, "metavar": "SECONDS"}, "Per call.  [default: 300]"),
    "max_calls": ("--max-calls", {"type": int, "metavar": "N"}, "Stop after this many calls."),
    "max_cost": ("--max-cost", {"type": float, "metavar": "USD"}, "Stop before spending more."),
    "mode": (
        "--mode",
        {"type": click.Choice(["loaded", "offered"], case_sensitive=False)},
        "Give the model the skill, or let it choose.  [default: the runner's]",
    ),
    "judges": (
        "--judge",
        {"multiple": True, "metavar": "TARGET"},
        "A model that grades prose criteria. Several vote.",
    ),
    "allowed_tools": (
        "--allow-tool",
        {"multiple": True, "metavar": "TOOL"},
        "Let trials use this host tool too, beside the read-only ones.",
    ),
    "sandbox": (
        "--sandbox",
        {"is_flag": True},
        "Give each trial shell and write tools, and run its setup and command checks.",
    ),
    "unconfined": (
        "--unconfined",
        {"is_flag": True},
        "Run hosts in no sandbox. A skill can then read and send your files.",
    ),
    "user_model": (
        "--user-model",
        {"metavar": "TARGET"},
        "The model that plays a case's `user`.  [default: the first --judge]",
    ),
    "case_ids": ("--case", {"multiple": True, "metavar": "ID"}, "Run only this case. Repeatable."),
    "allow_draft": ("--allow-draft", {"is_flag": True}, "Run draft cases too."),
    "fresh": ("--fresh", {"is_flag": True}, "Count only new calls to --model."),
    "dry_run": ("--dry-run", {"is_flag": True}, "Show the plan and its cost; call no model."),
    "yes": ("--yes", {"is_flag": True}, "Do not ask before a large spend, or sending history."),
}
"""The command-line flag for each field of `ReplayOptions`."""

_Callback = Callable[..., Report]


def replay_options_except(*left_out: str) -> Callable[[_Callback], _Callback]:
    """Add the flags of a command that calls a model, and pass them on as `options`."""
    if "allowed_tools" in left_out:  # It takes no trials of a suite.
        left_out += ("sandbox", "user_model", "case_ids")
    return replay_options_only(*(name for name in _REPLAY_FLAGS if name not in left_out))


def replay_options_only(*names: str) -> Callable[[_Callback], _Callback]:
    def decorate(command: _Callback) -> _Callback:
        @functools.wraps(command)
        def gather(**arguments: Any) -> Report:
            flags = {name: arguments.pop(name) for name in names}
            return command(options=ReplayOptions(**flags), **arguments)

        decorated: _Callback = gather
        for name in reversed(names):
            flag, settings, summary = _REPLAY_FLAGS[name]
            decorated = click.option(flag, name, help=summary, **settings)(decorated)
        return decorated

    return decorate


replay_options = replay_options_except()
