"""Writing a tree of files and links, such as a workspace."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from skillgauge.kernel.cases import File
from skillgauge.kernel.errors import TrialError


def put(files: Iterable[File], folder: Path) -> None:
    """Write the files into a folder. Links come last, so that nothing is written through one."""
    for file in sorted(files, key=lambda file: stat.S_ISLNK(file.mode)):
        path = folder / file.path
        if not path.resolve().is_relative_to(folder.resolve()):
            raise TrialError(f"the case's file {file.path} is outside the workspace")
        path.parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISLNK(file.mode):
            path.symlink_to(os.fsdecode(file.content))
        elif stat.S_ISDIR(file.mode):
            path.mkdir(exist_ok=True)
        else:
            path.write_bytes(file.content)
            path.chmod(file.mode & 0o777)


def overlaid(files: Iterable[File], added: Collection[File]) -> list[File]:
    """The files with `added` on top.

    An added file replaces whatever is in its way, such as a link in place of its folder.
    """
    taken = {PurePosixPath(file.path) for file in added}
    folders = {folder for path in taken for folder in path.parents}

    def is_in_the_way(path: PurePosixPath) -> bool:
        return path in taken or path in folders or not taken.isdisjoint(path.parents)

    return [*(file for file in files if not is_in_the_way(PurePosixPath(file.path))), *added]


def link_or_copy(target: Path, place: Path, *, within: Path | None = None) -> None:
    """Link `place` to `target`, or copy if no link can be made.

    `target` may be relative to the folder of `place`. If it is missing, no copy is made. Nothing is
    copied from outside `within`, and no folder into itself.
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
