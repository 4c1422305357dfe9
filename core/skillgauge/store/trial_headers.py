"""Finding single trials, without their traces."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from skillgauge.store.database import Database


class Header(NamedTuple):
    id: int
    ended_at: float
    asset: str
    version: str
    """Empty in an arm without the skill."""
    target: str
    """The runner and the model that was served. After an error, the one asked for."""
    host_version: str | None
    input: str
    choice_only: bool
    error: str | None


class TrialHeaders:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, trial: int) -> Header | None:
        """None if the trial was pruned or forgotten."""
        return next(iter(self._select("id = ?", [trial])), None) if 0 < trial < 2**63 else None

    def errors(self, names: Collection[str], versions: Collection[str]) -> list[Header]:
        """The trials of these versions that ended in an error, newest first."""
        condition = """asset IN (SELECT value FROM json_each(?)) AND served IS NULL
            AND fingerprint IN (SELECT value FROM json_each(?)) ORDER BY id DESC"""
        return self._select(condition, [json.dumps([*names]), json.dumps([*versions])])

    def _select(self, condition: str, values: Sequence[object]) -> list[Header]:
        rows = self._database.rows(
            f"""SELECT id, ended_at, asset, fingerprint, runner || ':' || ifnull(served, asked),
                       host_version, input, instr(setup, '"stop_on_trigger"') > 0, error
                FROM trials WHERE {condition}""",
            values,
        )
        parsed = self._database.parsed
        return [Header._make((*row, error and parsed(error))) for *row, error in rows]
