"""The criterion that each surfaced reply has one event, and that no author got two too soon."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from skillgauge.files.times import DAY
from skillgauge.kernel import Episode
from skillgauge.kernel.evidence import AuditScope, Criterion, Finding, Tally
from skillgauge_adapters.phase1.records import ProductRecord, record_of


class Surfacing:
    def __init__(self, scope: AuditScope, gap_seconds: float) -> None:
        self._gap = gap_seconds
        self._faults: dict[str, tuple[str, ...]] = {}
        """The faults of each episode in the window that surfaced or has an event."""
        self._events: defaultdict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
        # A reply on the window's first day can come too soon after one just before it.
        for episode in scope.episodes_since(scope.start - gap_seconds):
            with suppress(ValueError):
                self._note(episode, record_of(episode))

    def see(self, episode: Episode, record: ProductRecord) -> None:
        if record.status == "surfaced" or record.events:
            self._faults[episode.id] = tuple(_unpaired(record))
            self._note(episode, record)

    def criterion(self) -> Criterion:
        for events in self._events.values():
            for (before, first), (after, second) in pairwise(sorted(events)):
                if after - before < self._gap and (blamed := self._within(second, first)):
                    days = int((after - before) / DAY * 10) / 10
                    self._faults[blamed] += (
                        f"{first} and {second} reached one author in {days} days",
                    )
        tally = Tally()
        for episode, faults in self._faults.items():
            tally.add(episode, *(Finding(episode, fault) for fault in faults))
        return tally.every("nothing was surfaced")

    def _within(self, *episodes: str) -> str | None:
        return next((each for each in episodes if each in self._faults), None)

    def _note(self, episode: Episode, record: ProductRecord) -> None:
        for event in record.events:
            self._events[event.platform, event.author_id].append((event.seconds, episode.id))


def _unpaired(record: ProductRecord) -> Iterator[str]:
    if record.status != "surfaced":
        yield f"it has an event, but ended {record.status}"
        return
    if record.draft is None:
        yield "it surfaced with no draft"
    if len(record.events) != 1:
        yield f"it has {len(record.events)} events, not 1"
    keys = (record.source.platform, record.source.author_id, record.project_key)
    for event in record.events:
        if not event.author_id.strip():
            yield "its event has no author"
        elif (event.platform, event.author_id, event.project_key) != keys:
            yield "its event has another platform, author or project"
