"""Putting a site into a folder that may hold other files, or an earlier site."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from skillgauge.files.canonical import sha256
from skillgauge.kernel import InputError, count

LIST = ".skillgauge-export.json"
"""Names each file that an export wrote, with the digests that it may have."""

_Written = Mapping[str, Sequence[str]]


def place_site(site: Path, folder: Path) -> list[str]:
    """Copy `site`, and remove what is left of the last one.

    No other file is changed. Returns the old pages that stay, since someone has edited them.
    """
    old = _written_in(folder)
    files = (path for path in sorted(site.rglob("*")) if path.is_file())
    new = {path.relative_to(site).as_posix(): [_digest(path)] for path in files}
    both = {name: [*old.get(name, ()), *new.get(name, ())] for name in (*old, *new)}
    if taken := [name for name in new if _is_foreign(folder, name, both[name])]:
        more = f", and of {count(len(taken) - 1, 'more file')}" if taken[1:] else ""
        raise InputError(
            f"Something that no export wrote, or that was edited since, is in the way of "
            f"{folder / taken[0]}{more}. Nothing was changed. Move it, or name another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    _note(site, folder, both)  # So that an export that is cut short can be run again.
    for name in new:
        _copy(site / name, folder, name)
    stale = [name for name in old if name not in new]
    edited = [name for name in stale if _is_foreign(folder, name, old[name])]
    for name in set(stale).difference(edited):
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                (folder / parent).rmdir()
    _note(site, folder, new)
    return edited


def _written_in(folder: Path) -> _Written:
    if not os.path.lexists(path := folder / LIST):
        return {}
    try:
        listed = msgspec.json.decode(path.read_bytes(), type=dict[str, list[str]])
    except msgspec.MsgspecError:
        raise InputError(f"{path} is damaged. Restore it, or name another folder.") from None
    # It may have come with someone else's repository.
    inside = Path(os.path.abspath(folder))
    return {
        name: digests
        for name, digests in listed.items()
        if "\0" not in name and ".." not in name and (inside / name).is_relative_to(inside)
    }


def _is_foreign(folder: Path, name: str, digests: Sequence[str]) -> bool:
    path = folder / name
    parents = (folder / each for each in PurePosixPath(name).parents[:-1])
    if any(each.is_symlink() or (each.exists() and not each.is_dir()) for each in parents):
        return True
    if path.is_symlink():
        return True
    return path.exists() and not (path.is_file() and _digest(path) in digests)


def _digest(path: Path) -> str:
    return sha256(path.read_bytes().replace(b"\r\n", b"\n"))  # Git may change the line ends.


def _note(site: Path, folder: Path, written: _Written) -> None:
    (site / LIST).write_text(json.dumps(written, indent=0, sort_keys=True), "ascii")
    _copy(site / LIST, folder, LIST)


def _copy(source: Path, folder: Path, name: str) -> None:
    """The file appears whole, or not at all."""
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (draft := folder / f"{LIST}.new").unlink(missing_ok=True)
    shutil.copyfile(source, draft)
    draft.replace(folder / name)
