"""The comparisons that prove a finding."""

from collections.abc import Sequence
from typing import NamedTuple

from skillgauge.findings.present import Grades
from skillgauge.findings.tracking import Tracker
from skillgauge.findings.tracks import Track
from skillgauge.store.fact_records import Fact


class Evidence(NamedTuple):
    first: Track
    """The finding as it was first proven. No later study changes that."""
    latest: Track
    """The finding as it was last proven, which gives its counts."""


def evidence_of(finding: str, facts: Sequence[Fact], grades: Grades) -> Evidence | None:
    """None if these facts do not prove the finding with this id."""
    tracker, found = Tracker(grades), None
    for fact in facts:
        tracker.add(fact)
        for track in (each for each in tracker if each.id == finding):
            is_the_same = found and found.first.since == track.since
            found = Evidence(found.first if found and is_the_same else track, track)
    return found
