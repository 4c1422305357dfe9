"""A route is the digest of a runner's endpoint and options. Trials of format 1 recorded none."""

from skillgauge.kernel.targets import Target
from skillgauge.store.database import Database


class Routes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def adopter(self, runner: str) -> str | None:
        """The route that the trials without one belong to, once that has been decided."""
        sql = "SELECT setup FROM adoptions WHERE runner = ?"
        route: str | None = self._database.value(sql, (runner,))
        return route

    def has_unrouted(self, runner: str) -> bool:
        sql = """SELECT 1 FROM trials WHERE runner = ?
                 AND id <= (SELECT last_trial FROM upgrades WHERE format = 2) LIMIT 1"""
        return bool(self._database.value(sql, (runner,)))

    def adopt(self, runner: str, route: str) -> None:
        if not self._database.is_read_only:
            self._database.write("INSERT OR IGNORE INTO adoptions VALUES (?, ?)", (runner, route))

    def last_used(self, target: Target) -> str:
        route: str | None = self._database.value(
            """SELECT json_extract(setup, '$.via') FROM trials
               WHERE runner = ? AND asked = ? AND served IS NOT NULL ORDER BY id DESC LIMIT 1""",
            (target.runner, target.model + target.variant),
        )
        return route or ""
