"""What the last scan of each host saw, and what other commands have read since."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skillgauge.store.database import Database

_SINCE = "read since/"


class Inventories:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, host: str, root: Path | None) -> list[Any] | None:
        """The host's stored inventory, or None if it was never scanned."""
        document = self._database.value(
            "SELECT assets FROM inventories WHERE host = ? AND root = ?",
            (host, os.fsencode(root or "")),
        )
        return None if document is None else list(self._database.parsed(document))

    def put(self, host: str, root: Path | None, assets: Sequence[Any]) -> None:
        self._database.write(
            "INSERT OR REPLACE INTO inventories VALUES (?, ?, ?)",
            (host, os.fsencode(root or ""), json.dumps(assets, separators=(",", ":"))),
        )

    def read_since(self, host: str, root: Path | None) -> list[Any]:
        """The host's assets that have changed since its inventory, as they were last read."""
        return self.get(_SINCE + host, root) or []

    def put_read_since(self, host: str, root: Path | None, assets: Sequence[Any]) -> None:
        if not self._database.is_read_only:
            self.put(_SINCE + host, root, assets)
