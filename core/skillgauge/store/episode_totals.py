"""Questions about the episodes as a whole, for imports and audits."""

from collections.abc import Iterator
from contextlib import contextmanager

from skillgauge.store.database import Database
from skillgauge.store.episodes import Selection


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Every read inside sees one state of the store, whatever others write meanwhile."""
        self._database.write("BEGIN")
        try:
            yield
        finally:
            self._database.write("ROLLBACK")

    def has(self, episode: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM episodes WHERE id = ?", (episode,)))

    def has_forgotten(self, episode: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM forgotten WHERE episode = ?", (episode,)))

    def kinds(self, selection: Selection) -> dict[str, int]:
        """How many episodes there are of each `environment:run_kind`."""
        condition, parameters = selection.sql()
        query = f"""SELECT environment || ':' || run_kind, count(*) FROM episodes e
            WHERE {condition} GROUP BY 1 ORDER BY 1"""
        return dict(self._database.rows(query, parameters))
