"""Which of the files that a suite names are the user's own, and so may enter no trial."""

import os
from functools import cached_property
from pathlib import Path

from skillgauge.discovery.mentions import names_file
from skillgauge.files.ignoring import Git
from skillgauge.files.private import Privacy, is_private_fixture, is_secret

__all__ = ["PrivateFiles", "names_file"]


class PrivateFiles:
    """The private files around one suite's file."""

    def __init__(self, suite: Path) -> None:
        self._suite = Path(os.path.realpath(suite))

    def __contains__(self, path: Path) -> bool:
        """Whether the file is a key that git does not track, or is ignored by git."""
        return is_private_fixture(self._privacy, self._suite, path)

    def is_key(self, path: Path) -> bool:
        """Whether the file is private, and of a kind that holds keys."""
        return is_secret(Path(os.path.realpath(path)).name, str(path)) and path in self

    @cached_property
    def _privacy(self) -> Privacy:
        return Privacy(str(self._suite), Git())
