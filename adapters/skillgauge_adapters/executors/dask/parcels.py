"""A snapshot's files as a value, since a worker shares no disk with the coordinator."""

import tempfile
from pathlib import Path

Parcel = dict[str, tuple[int, bytes]]
"""Permissions and content, by relative path."""


def pack(folder: Path) -> Parcel:
    return {
        path.relative_to(folder).as_posix(): (path.stat().st_mode & 0o700, path.read_bytes())
        for path in folder.rglob("*")
        if path.is_file()
    }


def unpack(parcel: Parcel, folder: Path) -> None:
    """Make the folder, unless it is there. It appears only when it is whole."""
    if folder.is_dir():
        return
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, folder.name)).mkdir()
        for name, (mode, content) in parcel.items():
            copy = draft / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod(mode)
        draft.rename(folder)
