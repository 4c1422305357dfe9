"""The results of the commands that have checked a trial's workspace."""

from typing import NamedTuple

from skillgauge.store.database import Database


class CommandResult(NamedTuple):
    exit_code: int
    output: str


class Checks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, trial: int, key: str) -> CommandResult | None:
        sql = "SELECT exit_code, output FROM checks WHERE trial = ? AND key = ?"
        found = list(self._database.rows(sql, (trial, key)))
        return CommandResult(*found[0]) if found else None

    def add(self, trial: int, key: str, result: CommandResult) -> None:
        sql = "INSERT OR REPLACE INTO checks VALUES (?, ?, ?, ?)"
        self._database.write(sql, (trial, key, *result))
