"""The files that a suite refers to. None may come from outside its asset."""

import glob
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

from skillgauge.discovery.fixtures import PrivateFiles
from skillgauge.files.text import MIB, read_bytes
from skillgauge.kernel import File

MAX_FIXTURE_BYTES = 16 * MIB
MAX_FIXTURE_FILES = 1000
_LIMIT = f"{MAX_FIXTURE_BYTES // MIB} MiB or {MAX_FIXTURE_FILES:,} files"
_IS_PRIVATE = "is private; use a stand-in that git tracks"


def workspace_path(written: str) -> str:
    """Where a file goes in the workspace. Raises `ValueError` if it would land outside."""
    path = PureWindowsPath(written)  # It reads both kinds of separator.
    if path.anchor or ".." in path.parts or not path.parts or "\0" in written:
        raise ValueError(f"the path {written!r} must be relative, without `..`")
    return path.as_posix()


class Fixtures:
    """The fixture files of one suite.

    Each method raises `ValueError` for a path that leaves `root`.
    """

    def __init__(self, suite: Path, root: Path) -> None:
        self._suite = suite
        self._root = root
        self._real_root = _real(root)
        # Cases often share a fixture, and should share its memory.
        self._contents: dict[Path, bytes] = {}

    def locate(self, written: str, *bases: Path) -> Path | None:
        """The path under the first of `bases` that has it; by default the suite's, or `root`."""
        found = self._find(written, *bases)
        if found and self._private_files.is_key(found):
            raise ValueError(f"the file {written!r} {_IS_PRIVATE}")
        return found

    def _find(self, written: str, *bases: Path) -> Path | None:
        relative = written.strip().replace("\\", "/")
        candidates = [base / relative for base in bases or (self._suite.parent, self._root)]
        found = next((path for path in candidates if os.path.lexists(path)), None)
        self.require_inside(found or candidates[0], written)
        return found if found and found.exists() else None

    def read(
        self, written: str, *bases: Path, to: str | None = None, left_out: list[str]
    ) -> list[File] | None:
        """A file or a whole folder, at `to` or else the path that was written. None if missing.

        A private file is not read: its name is added to `left_out`.
        """
        if (source := self._find(written, *bases)) is None:
            return None
        if _real(self._suite).is_relative_to(_real(source)):
            raise ValueError(f"the fixture {written!r} holds the suite, which a trial must not see")
        parts = PurePosixPath(written.strip().replace("\\", "/")).parts
        place = PurePosixPath(*(part for part in parts if part not in ("..", "/")))
        if to is not None:
            place = PurePosixPath("" if to.strip("./") == "" else workspace_path(to))
            if source.is_file() and (to.endswith("/") or not place.parts):
                place /= source.name
        files: list[File] = []
        size = 0
        for path in _files(source):
            self.require_inside(path, written)
            if path not in self._contents:
                if path in self._private_files:
                    left_out.append(path.name)
                    continue
                self._contents[path] = read_bytes(path, MAX_FIXTURE_BYTES)
            size += len(self._contents[path])
            name = str(place / path.relative_to(source).as_posix())
            files.append(File(name, self._contents[path], _mode(path)))
            if size > MAX_FIXTURE_BYTES or len(files) > MAX_FIXTURE_FILES:
                raise ValueError(f"the fixture {written!r} is past the limit of {_LIMIT}")
        return files

    def matching(self, pattern: str, base: Path | None = None) -> dict[str, bytes]:
        """The files that a mock names, by their paths from `base` or the suite's folder.

        In `pattern`, `*` is any part of one name.
        """
        base = base or self._suite.parent
        escaped = "*".join(map(glob.escape, re.split(r"\*+", workspace_path(pattern))))
        found = {}
        for path in sorted(filter(Path.is_file, base.glob(escaped))):
            name = path.relative_to(base).as_posix()
            if _real(path) != _real(self._suite):
                left_out: list[str] = []
                for file in self.read(name, base, left_out=left_out) or ():
                    found[name] = file.content
                if left_out and "*" not in pattern:
                    raise ValueError(f"the file {name!r} {_IS_PRIVATE}")
            if len(found) > MAX_FIXTURE_FILES or sum(map(len, found.values())) > MAX_FIXTURE_BYTES:
                raise ValueError(f"{pattern!r} is past the limit of {_LIMIT}")
        return found

    def require_inside(self, path: Path, written: str) -> None:
        if not _real(path).is_relative_to(self._real_root):
            raise ValueError(f"the path {written!r} leads outside {self._root}; copy it inside")

    @cached_property
    def _private_files(self) -> PrivateFiles:
        return PrivateFiles(self._suite)


def _mode(path: Path) -> int:
    return 0o755 if path.stat().st_mode & 0o100 else 0o644


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _files(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
    for folder, subfolders, names in os.walk(source):
        subfolders.sort()
        # The walk would pass over a linked folder in silence. Read as a file, it is refused.
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        yield from (Path(folder, name) for name in sorted(names + links))
