"""Finding an asset's suites, wherever its repository keeps them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from attrs import frozen

from skillgauge.kernel.cases import Case
from skillgauge.kernel.protocols import ManifestReader, Named, SuiteReader


@frozen
class FoundSuite:
    """One file that a search for suites found."""

    path: Path
    cases: Sequence[Case] = ()
    error: str | None = None
    """Why a file that is surely the asset's suite is broken. This stops a study."""
    unread: str | None = None
    """Why a file that looks like a suite gave no cases. This is a warning."""


class SuiteSearch(Protocol):
    """A search for suites. It lasts for one command, so it may remember what it has read."""

    def of_asset(self, folder: Path, name: str) -> Iterable[FoundSuite]:
        """The asset's suites, with only its own cases, each positive or negative for this asset."""

    def at(self, path: Path, folder: Path | None, name: str | None) -> Iterable[FoundSuite]:
        """A file or folder that the user named, for that asset if there is one."""

    def under(self, folder: Path) -> Iterable[FoundSuite]:
        """The suites in a repository that lie outside every skill, whichever skill they test."""


@runtime_checkable
class TellsSelfContained(Protocol):
    """A search that has this spares `status` and the start-up hook reading unchanged suites."""

    def is_self_contained(self, folder: Path, name: str) -> bool:
        """Whether `of_asset` would read no suite or fixture outside the asset's folder."""


@runtime_checkable
class SuiteFinder(Named, Protocol):
    """A way to find an asset's suites."""

    def begin(
        self, readers: Sequence[SuiteReader], manifests: Sequence[ManifestReader]
    ) -> SuiteSearch: ...
