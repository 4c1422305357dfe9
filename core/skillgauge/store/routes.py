"""A route is the digest of a runner's endpoint and options.

One route of each runner is left out of its trials' keys: the unnamed route.
"""

from skillgauge.kernel.targets import Target
from skillgauge.store.database import Database

USUAL_ROUTE = "default"


class Routes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def unnamed(self, runner: str) -> str | None:
        """None if the runner has trials whose route is unknown, and no route has adopted them."""
        route = self._database.value("SELECT setup FROM adoptions WHERE runner = ?", (runner,))
        return USUAL_ROUTE if route is None else route or None

    def adopt(self, runner: str, route: str) -> None:
        if not self._database.is_read_only:
            sql = "UPDATE adoptions SET setup = ? WHERE runner = ? AND setup = ''"
            self._database.write(sql, (route, runner))

    def last_used(self, target: Target) -> str:
        route: str | None = self._database.value(
            """SELECT json_extract(setup, '$.via') FROM trials
               WHERE runner = ? AND asked = ? AND served IS NOT NULL ORDER BY id DESC LIMIT 1""",
            (target.runner, target.model + target.variant),
        )
        return route or ""
