"""What the last scan of each host saw."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skillgauge.store.database import Database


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
