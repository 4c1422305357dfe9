"""People's grades of a trial on one criterion. They win over a judge's."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from skillgauge.store.database import Database


class Ruling(NamedTuple):
    met: bool
    votes: Mapping[str, bool]
    """What each judge had said."""
    note: str

    @property
    def overrules(self) -> bool:
        """Whether most judges had said otherwise."""
        return 2 * sum(vote != self.met for vote in self.votes.values()) > len(self.votes)


class Rulings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_trial(self, trial: int) -> dict[str, bool]:
        rows = self._database.rows("SELECT criterion, met FROM rulings WHERE trial = ?", (trial,))
        return {criterion: bool(met) for criterion, met in rows}

    def all(self) -> dict[int, dict[str, bool]]:
        """Every grade, by trial and criterion."""
        grades: dict[int, dict[str, bool]] = {}
        for trial, criterion, met in self._database.rows(
            "SELECT trial, criterion, met FROM rulings"
        ):
            grades.setdefault(trial, {})[criterion] = bool(met)
        return grades

    def get(self, trial: int, criterion: str) -> Ruling | None:
        sql = "SELECT met, votes, note FROM rulings WHERE trial = ? AND criterion = ?"
        for met, votes, note in list(self._database.rows(sql, (trial, criterion))):
            return Ruling(bool(met), self._database.parsed(votes), note)
        return None

    def set(
        self,
        trial: int,
        criterion: str,
        met: bool | None,
        votes: Mapping[str, bool],
        note: str = "",
    ) -> None:
        """Record a person's ruling, or remove it if `met` is None. `votes` are the judges'."""
        if met is None:
            sql = "DELETE FROM rulings WHERE trial = ? AND criterion = ?"
            self._database.write(sql, (trial, criterion))
        else:
            sql = "INSERT OR REPLACE INTO rulings VALUES (?, ?, ?, ?, ?)"
            self._database.write(sql, (trial, criterion, met, json.dumps(votes), note))

    def agreement(self) -> dict[str, tuple[int, int]]:
        """How often each judge agreed with a person, and how often it did not."""
        rows = self._database.rows(
            "SELECT key, sum(atom = met), sum(atom != met) FROM rulings, json_each(votes) "
            "GROUP BY key"
        )
        return {judge: (agreed, differed) for judge, agreed, differed in rows}
