"""What a plugin adds to the commands that work on one product's imported records."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from attrs import frozen

from skillgauge.kernel.cases import Case
from skillgauge.kernel.episodes import Episode, Grade

MAX_LISTED = 100
"""The most records that a criterion lists."""


@frozen
class Finding:
    """Why one record fails a criterion. It names no folder, so it reads alike on any machine."""

    record_id: str | None
    reason: str
    gate_code: str | None = None
    dossier_revision: str | None = None


@frozen(kw_only=True)
class Criterion:
    """The result of one requirement of an audit."""

    passed: bool
    numerator: int
    denominator: int
    evidence_refs: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()


class Tally:
    """Counts every record for a criterion, and lists only the first, so memory stays flat."""

    def __init__(self) -> None:
        self.met = 0
        self.seen = 0
        self._refs: list[str] = []
        self._findings: list[Finding] = []

    def add(self, record_id: str, *findings: Finding) -> None:
        """Count a record. If it has no findings, it meets the criterion."""
        self.seen += 1
        self._findings += findings[: MAX_LISTED - len(self._findings)]
        if not findings:
            self.met += 1
            self._refs += [record_id][: MAX_LISTED - len(self._refs)]

    def every(self, if_none: str) -> Criterion:
        """The criterion, which is met if there are records and all of them meet it."""
        return self._criterion(0 < self.met == self.seen, if_none)

    def some(self, if_none: str) -> Criterion:
        """The criterion, which is met if at least one record meets it."""
        return self._criterion(self.met > 0, if_none)

    def _criterion(self, passed: bool, if_none: str) -> Criterion:
        return Criterion(
            passed=passed,
            numerator=self.met,
            denominator=self.seen,
            evidence_refs=tuple(self._refs),
            findings=() if passed else tuple(self._findings or [Finding(None, if_none)]),
        )


@frozen(kw_only=True)
class AuditScope:
    """A half-open window in POSIX seconds, and what else an audit may depend on."""

    start: float
    end: float
    approvals: Mapping[tuple[str, str], str]
    """The reference that approves each subject and revision."""
    episodes_since: Callable[[float], Iterator[Episode]]
    """The qualifying episodes from that time up to `start`."""


class Examination(Protocol):
    """One audit. It must read no clock: the same window gives the same bytes for ever."""

    def see(self, episode: Episode, grade: Grade | None) -> None:
        """Receive each qualifying episode, oldest first, with its grade if that was complete at the
        end."""

    def criteria(self) -> Mapping[str, Criterion]:
        """Called once, after the last episode."""

    def sections(self) -> Mapping[str, Any]:
        """More keys for the report, as JSON values. Called after `criteria`."""

    def exhibit(self) -> str | None:
        """The id of the episode that a bundle should show, unless the user names one."""


@frozen(kw_only=True)
class Exhibit:
    """A product's part of a bundle about one episode."""

    subject: str
    revision: str
    """The subject needs an approval at this revision."""
    files: Mapping[str, bytes]
    identities: Mapping[str, Any]


class Product(Protocol):
    """`ValueError` from a method says why this one episode cannot be used."""

    def examination(self, scope: AuditScope) -> Examination: ...

    def exhibit(self, episode: Episode) -> Exhibit: ...

    def case(self, episode: Episode, grade: Grade) -> Case:
        """What the grade says should have happened. It has a `blocker` if it cannot be replayed."""

    def result(self, episode: Episode, phase: str, output: str) -> str | bool | None:
        """What a phase's output comes to: text to publish, a relevance verdict, or abstention."""


@runtime_checkable
class KnowsRecords(Protocol):
    """An optional ability of a suite reader, for episodes with its name as a key of `extra`.

    Without it, a product's records are not validated, and get only the general audit, cases and
    bundle files.
    """

    def check_record(self, episode: Episode) -> None:
        """Raise `ValueError` to refuse to import this episode."""

    def product(self, corpus: Path, dossier_root: Path | None) -> Product | None:
        """The product that the corpus describes, or None if the corpus is in another format."""
