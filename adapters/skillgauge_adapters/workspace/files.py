"""A workspace's files as records, and records as files again."""

import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from skillgauge.discovery.search import TOOLING_FOLDERS
from skillgauge.files.text import MIB
from skillgauge.kernel import File, TrialError
from skillgauge_adapters.workspace.folders import make_readable

MAX_FILES = 20_000
MAX_BYTES = 256 * MIB

Stamp = tuple[int, int]


def stamps(folder: Path, left_out: Collection[Path]) -> dict[str, Stamp]:
    return {name: _stamp(status) for name, status in _walk(folder, left_out, whole=False)}


def names(folder: Path, left_out: Collection[Path]) -> tuple[str, ...]:
    """The paths of all that is in the folder, but for git's own files."""
    found = (name for name, _ in _walk(folder, left_out, whole=True))
    return tuple(sorted(name for name in found if ".git" not in name.split("/")))[:MAX_FILES]


def collect(
    folder: Path, before: dict[str, Stamp], left_out: Collection[Path], *, whole: bool
) -> tuple[tuple[File, ...], tuple[File, ...]]:
    """Everything in the folder, and the files that were created or changed since `before`.

    Only the `whole` of it has links, empty folders, and folders such as `.git`.
    """
    make_readable(folder)
    found = dict(_walk(folder, left_out, whole=whole))
    if len(found) > MAX_FILES or sum(status.st_size for status in found.values()) > MAX_BYTES:
        raise TrialError(
            f"the trial left more in its workspace than is kept ({MAX_FILES:,} files, "
            f"{MAX_BYTES // MIB} MiB)"
        )
    files = tuple(_read(folder, name, found[name]) for name in sorted(found))
    changed = (
        file
        for file in files
        if stat.S_ISREG(found[file.path].st_mode)
        and before.get(file.path) != _stamp(found[file.path])
        and TOOLING_FOLDERS.isdisjoint(file.path.split("/"))
    )
    # A name that is not UTF-8 could not be printed. Only a restored workspace needs it exactly.
    printable = (File(f.path.encode(errors="replace").decode(), f.content, f.mode) for f in changed)
    return files, tuple(printable)


def _read(folder: Path, name: str, status: os.stat_result) -> File:
    path, mode = folder / name, status.st_mode
    if stat.S_ISLNK(mode):
        return File(name, os.fsencode(os.readlink(path)), mode)
    if stat.S_ISDIR(mode):
        return File(name, b"", mode)
    if not mode & stat.S_IRUSR:
        path.chmod(mode | stat.S_IRUSR)
    return File(name, path.read_bytes(), mode & 0o777)


def _walk(
    root: Path, left_out: Collection[Path], *, whole: bool
) -> Iterator[tuple[str, os.stat_result]]:
    ours = {folder for path in left_out for folder in path.parents}
    pending = [root]
    while pending:
        folder = pending.pop()
        children = list(folder.iterdir())
        if whole and not children and folder != root and folder not in ours:
            yield folder.relative_to(root).as_posix(), folder.lstat()
        for path in children:
            if path in left_out or (not whole and path.name in TOOLING_FOLDERS):
                continue
            mode = (status := path.lstat()).st_mode
            if stat.S_ISDIR(mode):
                pending.append(path)
            elif stat.S_ISREG(mode) or (whole and stat.S_ISLNK(mode)):
                yield path.relative_to(root).as_posix(), status


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns
