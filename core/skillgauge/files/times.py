"""Instants and half-open windows in UTC. A time with no zone is refused, never guessed."""

from datetime import UTC, datetime
from typing import Self

from attrs import frozen

from skillgauge.kernel.errors import InputError

DAY = 86_400


def instant(time: str | datetime, name: str) -> float:
    """POSIX seconds. `name` is the flag or key to blame."""
    try:
        moment = datetime.fromisoformat(time.strip().upper()) if isinstance(time, str) else time
        if moment.utcoffset() is not None:
            utc(seconds := moment.timestamp())  # Refuses one that could not be written again.
            return seconds
        fault = "has no time zone"
    except (ValueError, OverflowError):
        fault = "is not an ISO 8601 time within the years 1 to 9999"
    raise InputError(
        f"{name} {str(time)[:60]!r} {fault}. Write it as 2026-03-01T00:00:00Z or "
        "2026-03-01T01:00:00+01:00."
    )


def utc(seconds: float) -> str:
    """One spelling for each instant, whatever offset it was given in."""
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


@frozen
class Window:
    """A time span from `start` (inclusive) to `end` (exclusive), in POSIX seconds."""

    start: float
    end: float

    @classmethod
    def between(
        cls, start: str | datetime, end: str | datetime, names: tuple[str, str] = ("--from", "--to")
    ) -> Self:
        window = cls(instant(start, names[0]), instant(end, names[1]))
        if window.start >= window.end:
            raise InputError(f"{names[0]} must be before {names[1]}, but the window is {window}.")
        return window

    def __str__(self) -> str:
        return f"[{utc(self.start)}, {utc(self.end)})"


def timestamp(seconds: float) -> str:
    """An instant as reports give it."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
