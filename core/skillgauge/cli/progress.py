"""Progress and questions, on stderr."""

import signal
import sys
import time
from typing import TYPE_CHECKING, Self

import click

from skillgauge.files.terminal import say
from skillgauge.kernel.reports import count, printable
from skillgauge.replay.options import Event, Notice
from skillgauge.replay.plan import Plan

if TYPE_CHECKING:
    import rich.progress

_LOG_EVERY_SECONDS = 15


class Progress:
    """A bar on a terminal. Elsewhere, a line now and then, so that a CI log shows life."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self.warned: set[str] = set()
        self._expected = 0
        self._errors = 0
        self._logged_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def confirm(self, plan: Plan) -> bool:
        if self._bar:  # It would draw over the question.
            self._bar.stop()
            self._bar = None
        # asyncio's handler only cancels a task, which would go on waiting for the answer.
        usual = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return click.confirm(f"{plan} Go on?", err=True)
        finally:
            signal.signal(signal.SIGINT, usual)

    def show(self, event: Event) -> None:
        if isinstance(event, Notice):
            if event.message not in self.warned:
                say(f"Warning: {event.message}" if event.is_warning else event.message)
            self.warned.update([event.message] if event.is_warning else ())
        elif isinstance(event, Plan):
            self._expected = event.likely_calls
            if event.worst_calls:
                say(str(event))
        else:
            self._errors += event.error is not None
            errors = f" ({count(self._errors, 'error')})" if self._errors else ""
            label = printable(event.asset) + errors
            # A sequential study learns its length as it goes.
            total = max(self._expected, event.calls)
            if sys.stderr.isatty():
                bar = self._bar or self._start_bar()
                bar.update(bar.task_ids[0], description=label, completed=event.calls, total=total)
            elif time.monotonic() - self._logged_at > _LOG_EVERY_SECONDS:
                self._logged_at = time.monotonic()
                say(f"{event.calls} of about {count(total, 'call')}: {label}".rstrip(": "))

    def _start_bar(self) -> "rich.progress.Progress":
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
        )
        self._bar.add_task("")
        self._bar.start()
        return self._bar
