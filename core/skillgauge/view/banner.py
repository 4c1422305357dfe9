"""What the banner says: the commands that are running, and how the last ones ended."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from skillgauge.store.inputs import digest
from skillgauge.store.runs import Run, Runs
from skillgauge.study import Stored
from skillgauge.view.library import Entry, Library

_RESULT_SECONDS = 3600
_MOST_STOPPED = 3


class Banner(NamedTuple):
    running: Sequence[Run]
    finished: Run | None
    """The last command, if it finished within the hour."""
    stopped: Sequence[Run]
    """They stay until they are dismissed, or their work is done."""
    revision: int

    @classmethod
    def of(cls, stored: Stored) -> "Banner":
        store = stored.context.store
        runs = Runs(store).all()
        running = [each for each in runs if each.state == "running"]
        recent = (each for each in runs[:1] if time.time() - each.at < _RESULT_SECONDS)
        return cls(
            running=running,
            finished=next((r for r in recent if r.state == "finished" and not running), None),
            stopped=[r for r in runs if r.state in ("interrupted", "failed")][:_MOST_STOPPED],
            revision=store.facts.revision(),
        )

    @property
    def state(self) -> str:
        """Changes whenever the banner would."""
        return digest(repr(self))[:16]

    def results(self, stored: Stored, library: Library) -> list[Entry]:
        """The skills of the finished command, the worst first."""
        names = set(self.finished.assets if self.finished else ())
        return library.named(stored, names) if names else []
