"""Linking a login into a trial. On Windows a symbolic link needs Developer Mode."""

from pathlib import Path

from skillgauge.kernel import TargetError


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
