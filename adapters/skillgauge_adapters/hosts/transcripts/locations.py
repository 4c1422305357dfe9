"""Where transcripts are."""

import os
from collections.abc import Iterator
from pathlib import Path


def files_under(folder: Path, *suffixes: str) -> Iterator[Path]:
    """The files under a folder that have these suffixes.

    A folder that cannot be listed is an error, since the use recorded there would count as none.
    """

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for parent, _, names in os.walk(folder, onerror=refuse):
        if names := [name for name in names if name.endswith(suffixes)]:
            yield from map(Path(parent).joinpath, names)
