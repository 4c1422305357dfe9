"""Copies of assets, filed by fingerprint. Trials read these and never the user's folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from skillgauge.kernel.errors import StoreError


class Snapshots:
    def __init__(self, root: Path) -> None:
        self._root = root

    def find(self, fingerprint: str) -> Path | None:
        """An imported copy is unverified, so `keep` never takes it for the user's own files."""
        places = (self._root / name for name in (fingerprint, f"{fingerprint}.imported"))
        return next(filter(Path.is_dir, places), None)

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
