"""How far each transcript has been read, and which episode each model message belongs to."""

import hashlib
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from attrs import astuple

from skillgauge.kernel.episodes import Episode
from skillgauge.store.database import Database


class Transcripts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def known(self, host: str) -> dict[bytes, tuple[str, str | None]]:
        """Each transcript's stamp when it was last read, and what was wrong with it, by path."""
        rows = self._database.rows(
            "SELECT path, stamp, problem FROM transcripts WHERE host = ?", (host,)
        )
        return {path: (stamp, problem) for path, stamp, problem in rows}

    def bookmark(self, host: str, path: Path) -> dict[str, Any]:
        bookmark = self._database.value(
            "SELECT bookmark FROM transcripts WHERE host = ? AND path = ?",
            (host, os.fsencode(path)),
        )
        return dict(self._database.parsed(bookmark or "{}"))

    def put(
        self, host: str, path: Path, stamp: str, problem: str | None, bookmark: dict[str, Any]
    ) -> None:
        self._database.write(
            "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?)",
            (host, os.fsencode(path), stamp, problem, json.dumps(bookmark)),
        )

    def drop(self, host: str, path: bytes) -> None:
        self._database.write("DELETE FROM transcripts WHERE host = ? AND path = ?", (host, path))

    def claim(self, host: str, episode: str, messages: Collection[str]) -> list[str]:
        """Returns the messages that another episode claimed first."""
        names = {_number(f"{host}:{message}"): message for message in messages}
        parameters = (_number(episode), str(list(names)))
        sql = "INSERT OR IGNORE INTO messages SELECT value, ? FROM json_each(?)"
        if self._database.changes(sql, parameters) == len(names):
            return []
        taken = self._database.rows(
            """SELECT messages.id FROM json_each(?2) CROSS JOIN messages ON messages.id = value
               WHERE episode != ?1""",
            parameters,
        )
        return [names[number] for (number,) in taken]

    def has_better(self, episode: Episode) -> bool:
        """Whether this is a copy: of an earlier state of an episode, or in a fork."""
        stored = self._database.rows(
            """SELECT conversation,
                   ifnull(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens, 0)
               FROM episodes WHERE id = ?""",
            (episode.id,),
        )
        for conversation, had in list(stored):
            has = sum(astuple(episode.usage)) if episode.usage else 0
            return bool(had > has or (had == has and conversation != episode.conversation))
        return False


def _number(name: str) -> int:
    """A 64-bit key for a name, which keeps the table of millions of messages small and quick."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
