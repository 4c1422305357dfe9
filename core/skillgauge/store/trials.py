"""Trials, filed under the model that was served."""

import json
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext
from typing import NamedTuple

from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Message, Trace
from skillgauge.store.database import Database


class ArmKey(NamedTuple):
    """Everything that must match to reuse a trial, besides the served model and the case's
    input."""

    asset: str
    fingerprint: str
    runner: str
    setup: str

    def via(self, route: str) -> "ArmKey":
        """This key with the digest of a runner's endpoint and options added."""
        if not route:
            return self
        return self._replace(
            setup=json.dumps(json.loads(self.setup) | {"via": route}, sort_keys=True)
        )


class StoredTrial(NamedTuple):
    id: int
    ended_at: float
    input: str
    seconds: float
    trace: Trace


class Role(NamedTuple):
    pinned: bool = False
    """Whether the trial is part of a baseline."""
    restarts: bool = False
    """Whether the trial is its case's first under `--fresh`, so a candidate counts no older one."""


class TrialHeader(NamedTuple):
    """What decides whether a trial is reused, without reading its trace."""

    id: int
    ended_at: float
    input: str
    seconds: float
    host_version: str | None
    pinned: bool
    restarts: bool


class TrialRow(NamedTuple):
    """A trial without its trace."""

    id: int
    ended_at: float
    key: ArmKey
    models: tuple[str, ...]
    """The requested model, and then the served one if it answered."""
    error: str | None


_NO_ROLE = Role()


class Trials:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        arm: ArmKey,
        target: Target,
        case_input: str,
        seconds: float,
        ending: Trace | TrialError,
        role: Role = _NO_ROLE,
    ) -> tuple[int, float]:
        """Returns the trial's id, and the time at which it is filed."""
        has_files = isinstance(ending, Trace) and (ending.files or ending.workspace)
        with self._database.transaction() if has_files else nullcontext():
            outcome: tuple[object, ...]
            if isinstance(ending, Trace):
                document = self._database.document(ending)
                outcome = (
                    ending.model + target.variant,
                    ending.fell_back,
                    ending.host_version,
                    None,
                    None,
                    document,
                    None,
                )
            else:
                messages = self._database.document(ending.messages) if ending.messages else None
                outcome = (None, False, None, ending.kind, json.dumps(str(ending)), None, messages)
            trial_id = self._database.write(
                """INSERT INTO trials (asset, fingerprint, runner, setup, asked, input, ended_at,
                       seconds, pinned, restarts, served, fell_back, host_version, error_kind,
                       error, trace, messages)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                (
                    *arm,
                    target.model + target.variant,
                    case_input,
                    ended_at := time.time(),
                    seconds,
                    *role,
                    *outcome,
                ),
            )
        return trial_id, ended_at

    def pin(self, trials: Collection[int], in_place_of: Collection[int] = ()) -> None:
        given = "(SELECT value FROM json_each(?))"
        self._database.write(
            f"UPDATE trials SET pinned = id IN {given} WHERE id IN {given}",
            (json.dumps(list(trials)), json.dumps([*trials, *in_place_of])),
        )

    def pinned_or_ruled_on(self) -> set[int]:
        """The trials of baselines, and those that a person has graded."""
        sql = "SELECT id FROM trials WHERE pinned UNION SELECT trial FROM rulings"
        return {trial for (trial,) in self._database.rows(sql)}

    def ids(self, asset: str, fingerprint: str | None = None) -> set[int]:
        """The asset's trials. With a fingerprint, only those of that version or of no skill."""
        sql = "SELECT id FROM trials WHERE asset = ?1 AND (?2 IS NULL OR fingerprint IN (?2, ''))"
        return {trial for (trial,) in self._database.rows(sql, (asset, fingerprint))}

    def count(self) -> int:
        number: int = self._database.value("SELECT count(*) FROM trials")
        return number

    def every_id(self) -> set[int]:
        return set(json.loads(self._database.value("SELECT json_group_array(id) FROM trials")))

    def asset_of(self, trial_id: int) -> str | None:
        """The name that the trial is filed under. None if it was pruned or forgotten."""
        name: str | None = self._database.value("SELECT asset FROM trials WHERE id = ?", [trial_id])
        return name

    def has_newer(self, asset: str, than: int) -> bool:
        sql = "SELECT 1 FROM trials NOT INDEXED WHERE id > ? AND asset = ? LIMIT 1"
        return bool(self._database.value(sql, (than, asset)))

    def latest_id(self) -> int:
        return self._database.value("SELECT max(id) FROM trials") or 0

    def headings(self, arm: ArmKey, served: str, up_to_id: int) -> list[TrialHeader]:
        """The headers of the arm's trials, oldest first."""
        rows = self._database.rows(
            """SELECT id, ended_at, input, seconds, host_version, pinned, restarts FROM trials
               WHERE asset = ? AND fingerprint = ? AND runner = ? AND setup = ? AND served = ?
                   AND id <= ? ORDER BY ended_at, id""",
            (*arm, served, up_to_id),
        )
        return list(map(TrialHeader._make, rows))

    def read(self, headings: Iterable[TrialHeader]) -> Iterator[StoredTrial]:
        """Read trials, one trace in memory at a time.

        A trial that would be an error today is left out.
        """
        for each in headings:
            if not (trace := self.trace(each.id)).was_cut_before_any_text:
                yield StoredTrial(each.id, each.ended_at, each.input, each.seconds, trace)

    def of_input(self, arm: ArmKey, served: str, case_input: str) -> list[StoredTrial]:
        """The arm's trials of one case input, oldest first."""
        rows = self._database.rows(
            """SELECT id, ended_at, input, seconds FROM trials
               WHERE asset = ? AND fingerprint = ? AND runner = ? AND setup = ? AND served = ?
                   AND input = ? ORDER BY id""",
            (*arm, served, case_input),
        )
        return [StoredTrial._make((*row, self.trace(row[0]))) for row in list(rows)]

    def rows(self, asset: str, case_input: str) -> list[TrialRow]:
        """The trials of one case on every arm, including errors, oldest first."""
        rows = self._database.rows(
            """SELECT id, ended_at, asked, served, error, asset, fingerprint, runner, setup
               FROM trials WHERE asset = ? AND input = ? ORDER BY id""",
            (asset, case_input),
        )
        return [
            TrialRow(
                trial_id,
                ended_at,
                ArmKey(*key),
                tuple(filter(None, (asked, served))),
                error and self._database.parsed(error),
            )
            for trial_id, ended_at, asked, served, error, *key in rows
        ]

    def trace(self, trial_id: int) -> Trace:
        document = self._database.value("SELECT trace FROM trials WHERE id = ?", (trial_id,))
        return self._database.record(document, Trace)

    def messages_before_error(self, trial_id: int) -> tuple[Message, ...]:
        document = self._database.value("SELECT messages FROM trials WHERE id = ?", (trial_id,))
        return self._database.record(document or "[]", tuple[Message, ...])

    def served_since(self, target: Target, after: int) -> str | None:
        served: str | None = self._database.value(
            """SELECT served FROM trials WHERE runner = ? AND asked = ? AND id > ?
                   AND served IS NOT NULL AND NOT fell_back ORDER BY id DESC LIMIT 1""",
            (target.runner, target.model + target.variant, after),
        )
        return served

    def meant_by(self, name: str) -> list[str]:
        """The runner and the model that last answered to this name, for each runner."""
        runners = self._database.rows(
            # Steps through the index, since DISTINCT would read every trial.
            """WITH RECURSIVE known (runner) AS (
                   SELECT min(runner) FROM trials UNION ALL
                   SELECT (SELECT min(runner) FROM trials WHERE runner > known.runner)
                   FROM known WHERE runner IS NOT NULL
               ) SELECT runner FROM known WHERE runner IS NOT NULL"""
        )
        served = {each: self.served_since(Target(each, name), 0) for (each,) in list(runners)}
        return [f"{runner}:{model}" for runner, model in served.items() if model]

    def last_served(self, target: Target) -> str | None:
        """What this name meant when it last answered. A served name means itself."""
        served: str | None = self.served_since(target, 0) or self._database.value(
            "SELECT served FROM trials WHERE runner = ? AND served = ? LIMIT 1",
            (target.runner, target.model + target.variant),
        )
        return served

    def arms(self, asset: str) -> dict[tuple[ArmKey, str], tuple[int, int]]:
        """The number of traces and the last one's id, by arm and served model, in order of first
        use."""
        rows = self._database.rows(
            """SELECT asset, fingerprint, runner, setup, served, count(*), max(id) FROM trials
               WHERE asset = ? AND served IS NOT NULL AND NOT instr(setup, '"selects"')
               GROUP BY fingerprint, runner, served, setup ORDER BY min(ended_at), min(id)""",
            (asset,),
        )
        return {(ArmKey(*row[:4]), row[4]): row[5:] for row in rows}
