"""When each model retires, as its provider last said."""

import time
from typing import NamedTuple

from skillgauge.kernel.trials import Lifecycle
from skillgauge.store.database import Database


class RetiringBaseline(NamedTuple):
    asset: str
    target: str
    retires_at: float | None
    cases: int
    depth: int
    """The trials of the case that has the fewest."""


class Retirements:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, model: str, lifecycle: Lifecycle) -> None:
        self._database.write(
            "INSERT OR REPLACE INTO lifecycles VALUES (?, ?, ?, ?)",
            (model, lifecycle.stage, lifecycle.retires_at, time.time()),
        )

    def asked_at(self, model: str) -> float:
        """When the provider last answered about this model, or 0 if it never has."""
        return (
            self._database.value("SELECT asked_at FROM lifecycles WHERE model = ?", (model,)) or 0
        )

    def baselines(self) -> list[RetiringBaseline]:
        """The baselines on models that are going to retire: each asset's newest on each target."""
        rows = self._database.rows(
            """SELECT asset, target, retires_at, count(*), min(depth) FROM (
                   SELECT asset, fingerprint, setup, runner || ':' || asked AS target, retires_at,
                       count(*) AS depth, max(id) AS newest
                   FROM lifecycles CROSS JOIN trials
                   WHERE stage = 'deprecated' AND pinned
                       AND (served = model OR instr(served, model || ',') = 1)
                   GROUP BY asset, fingerprint, setup, runner, served, input
               ) GROUP BY asset, fingerprint, setup, target ORDER BY max(newest)"""
        )
        return list({(row[0], row[1]): RetiringBaseline._make(row) for row in rows}.values())
