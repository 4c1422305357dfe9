"""Symbolic links, which on Windows need Developer Mode or an administrator."""

import shutil
from pathlib import Path

from skillgauge.kernel import TargetError


def link_or_copy(target: Path, place: Path, *, within: Path | None = None) -> None:
    """Link `place` to `target`, or copy if no link can be made.

    `target` may be relative to the folder of `place`. If it is missing, no copy is made. Nothing is
    copied from outside `within`, and no folder into itself.

    Nothing is copied from outside `within`, and no folder into itself.
    """
    source = place.parent / target
    try:
        place.symlink_to(target, source.is_dir())
    except FileExistsError:
        raise
    except OSError:
        source = source.resolve()
        if within and not source.is_relative_to(within.resolve()):
            return
        if source.is_file():
            shutil.copy(source, place)
        elif source.is_dir() and not place.resolve().is_relative_to(source):
            shutil.copytree(source, place)


def share_secret(file: Path, place: Path) -> None:
    """Link to a file that may hold a key, and never copy it. A hard link needs no privilege."""
    try:
        place.symlink_to(file)
    except OSError:
        try:
            place.hardlink_to(file)
        except OSError as error:
            raise TargetError(
                f"{file} cannot be linked into a trial: {error.strerror}. Turn on Developer Mode, "
                "or set TEMP to a folder on the same drive."
            ) from error
