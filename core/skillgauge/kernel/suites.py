"""Finding an asset's suites, wherever its repository keeps them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from attrs import frozen

from skillgauge.kernel.cases import Case
from skillgauge.kernel.protocols import ManifestReader, Named, SuiteReader


@frozen
class FoundSuite:
    path: Path
    cases: Sequence[Case] = ()
    error: str | None = None
    """It is surely the asset's suite, and is broken. That stops a study."""
    unread: str | None = None
    """It looks like a suite, and this is why it gave no cases. That is a warning."""


class SuiteSearch(Protocol):
    """It lasts for one command, so it may remember what it has read."""

    def of_asset(self, folder: Path, name: str) -> Iterable[FoundSuite]:
        """With just this asset's cases, each positive or negative as it is for this asset."""

    def at(self, path: Path, folder: Path | None, name: str | None) -> Iterable[FoundSuite]:
        """A file or folder that the user named, for that asset if there is one."""

    def under(self, folder: Path) -> Iterable[FoundSuite]:
        """Those in a repository that lie in no skill, whichever skill they are for."""


@runtime_checkable
class SuiteFinder(Named, Protocol):
    def begin(
        self, readers: Sequence[SuiteReader], manifests: Sequence[ManifestReader]
    ) -> SuiteSearch: ...
