"""Symbolic links, which on Windows need Developer Mode or an administrator."""

import shutil
from pathlib import Path


def link_or_copy(target: Path, place: Path) -> None:
    """`target` may be relative to the folder of `place`. Where it is missing, so is the copy."""
    source = place.parent / target
    try:
        place.symlink_to(target, source.is_dir())
    except OSError:
        if source.is_dir():
            shutil.copytree(source, place)
        elif source.is_file():
            shutil.copy(source, place)
