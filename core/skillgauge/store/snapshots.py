"""Copies of assets, filed by fingerprint. Trials read these and never the user's folder."""

import json
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from skillgauge.files.frontmatter import declared_name
from skillgauge.files.ignoring import Git
from skillgauge.files.private import Privacy, is_built, is_secret
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.errors import StoreError

RECORD = ".skillgauge-snapshot.json"
"""Describes a snapshot that is more than a skill's folder. Its files are then in `TREE`."""
TREE = "tree"


class Snapshots:
    def __init__(self, root: Path) -> None:
        self._root = root

    def find(self, fingerprint: str) -> Path | None:
        """A snapshot's folder, if the store has one.

        An imported copy is unverified, so `keep` never takes it for the user's own files.
        """
        places = (self._root / name for name in (fingerprint, f"{fingerprint}.imported"))
        return next(filter(Path.is_dir, places), None)

    def all(self) -> list[tuple[str, Path]]:
        """Each with its fingerprint."""
        return [(folder.stem, folder) for folder in sorted(self._root.glob("[!.]*/"))]

    def refile(self, folder: Path, fingerprint: str) -> None:
        if self.find(fingerprint):
            self.discard(folder)
        else:
            folder.rename(folder.with_stem(fingerprint))

    def discard(self, folder: Path) -> None:
        """It goes all at once, so that no half of it is ever taken for a whole."""
        with tempfile.TemporaryDirectory(dir=self._root, prefix=".old-") as scratch:
            folder.rename(Path(scratch, folder.name))

    def keep(self, fingerprint: str, fill: Callable[[Path], object]) -> Path:
        """The snapshot's folder. A new one is written by `fill`, and appears only when whole."""
        folder = self._root / fingerprint
        if folder.is_dir():
            return folder
        try:
            self._root.mkdir(mode=0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._root, prefix=".new-") as scratch:
                draft = Path(scratch, fingerprint)
                draft.mkdir(mode=0o700)
                fill(draft)
                draft.rename(folder)
        except OSError as error:
            # Losing a race to another process is fine: it wrote the same files.
            if not folder.is_dir():
                raise StoreError(
                    f"A snapshot cannot be written in {self._root}: {error.strerror}. "
                    "Check the folder's free space and permissions."
                ) from error
        return folder


def record_in(kept: Path) -> dict[str, Any] | None:
    """None for a plain skill, which needs no record, even if it has files of these names."""
    if not ((kept / RECORD).is_file() and (kept / TREE).is_dir()) or len(os.listdir(kept)) > 2:
        return None
    record: dict[str, Any] = json.loads((kept / RECORD).read_bytes())
    return record


def name_in(kept: Path) -> str:
    try:
        record = record_in(kept)
    except ValueError:  # It is damaged.
        return ""
    return str(record.get("name")) if record else declared_name(str(kept / SKILL_FILE)) or ""


def files_in(kept: Path) -> dict[str, Path]:
    """A snapshot's files, by their POSIX paths from the skill's own folder."""
    record = record_in(kept)
    top, own = (kept / TREE, kept / record["folder"]) if record else (kept, kept)
    files = (path for path in sorted(top.rglob("*")) if path.is_file())
    return {os.path.relpath(path, own).replace(os.sep, "/"): path for path in files}


def private_files(kept: Path, origins: Sequence[Path], git: Git) -> list[str]:
    """The private files of an old snapshot, by their paths in it. Build products are none.

    The first of `origins` that exists is the skill. Without one, the copy's .gitignore decides.
    """
    record = record_in(kept)
    own = Path(os.path.realpath(kept / record["folder"] if record else kept))
    if origin := next(filter(os.path.exists, origins), None):
        anchor = Path(os.path.realpath(origin))
        anchor = anchor / SKILL_FILE if anchor.is_dir() else anchor
    else:
        anchor, git = own / SKILL_FILE, Git(top=os.path.realpath(kept))
    privacy = Privacy(str(anchor), git)

    def is_private(name: str, path: Path) -> bool:
        is_ignored = privacy.ignored(os.path.normpath(anchor.parent / name)) and not is_built(name)
        return name != SKILL_FILE and bool(is_ignored or is_secret(name, str(path)))

    files = files_in(kept).items()
    return [path.relative_to(kept).as_posix() for name, path in files if is_private(name, path)]
