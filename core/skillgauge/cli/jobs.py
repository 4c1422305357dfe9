"""The built-in jobs, and their rows in `--help`. Like `cli`, this imports no job's logic."""

from importlib import import_module

JOBS = {
    "advice": "skillgauge.advice",
    "cases": "skillgauge.cases",
    "check": "skillgauge.check",
    "inventory": "skillgauge.inventory",
    "measure": "skillgauge.measure",
    "records": "skillgauge.production",
    "repair": "skillgauge.repair",
    "storage": "skillgauge.storage",
    "sweep": "skillgauge.sweep",
    "view": "skillgauge.view",
}
"""Each job's package, by the name of its plugin."""

_TASKS = (
    "Start here",
    "Measure",
    "Cases and results",
    "Installed skills",
    "Your history",
    "Set up",
)

ROWS: list[tuple[str, int, str, str]] = sorted(
    (row for package in JOBS.values() for row in import_module(package).HELP_ROWS),
    key=lambda row: (_TASKS.index(row[0]), row[1]),
)
"""The task, the place in that task, the first word and the summary of each built-in command.

A job lists them in its `__init__.py`, which imports nothing. Loading plugins would slow `--help`.
"""

SUMMARIES = {word: summary for _, _, word, summary in ROWS}
