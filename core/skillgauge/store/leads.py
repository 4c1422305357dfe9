"""What real use has shown: the results of instructions on episodes, and what became of leads."""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from skillgauge.store.database import Database
from skillgauge.store.facts import Place
from skillgauge.store.lead_records import RealUse, Settlement

_GIVEN = "(SELECT value FROM json_each(?))"


class UseResult(NamedTuple):
    """Whether one use of a skill followed one instruction."""

    episode: str
    """The episode that began the use."""
    question: str
    """A digest of what the instruction asks."""
    turns: int
    """How many turns were graded. A use that has gone on since is graded again."""
    followed: bool | None
    """None if it did not apply, or the steps cannot show it."""


class Leads:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.history: object = None
        """A place to keep what is built from the episodes, for all the skills of one command."""

    def used_assets(self) -> list[str]:
        return [name for (name,) in self._database.rows("SELECT DISTINCT asset FROM uses")]

    def skills(self) -> list[str]:
        """The skills that have a result or a settlement."""
        sql = "SELECT skill FROM use_results UNION SELECT skill FROM settlements"
        return [name for (name,) in self._database.rows(sql)]

    def results(self, skill: str) -> dict[tuple[str, str], UseResult]:
        """By episode and question."""
        sql = "SELECT episode, question, turns, followed FROM use_results WHERE skill = ?"
        return {
            (episode, question): UseResult(
                episode, question, turns, met if met is None else met > 0
            )
            for episode, question, turns, met in self._database.rows(sql, [skill])
        }

    def add_results(self, skill: str, results: Iterable[UseResult]) -> None:
        with self._database.transaction():
            for each in results:
                # Not if another process has forgotten the episode meanwhile.
                self._database.write(
                    """INSERT OR REPLACE INTO use_results
                       SELECT ?1, id, ?3, ?4, ?5 FROM episodes WHERE id = ?2""",
                    (skill, *each),
                )
            self._database.write("DELETE FROM real_use WHERE name = ?", [skill])

    def settlements(self, skills: Collection[str]) -> list[Settlement]:
        """Oldest first."""
        sql = f"SELECT document FROM settlements WHERE skill IN {_GIVEN} ORDER BY id"
        rows = self._database.rows(sql, [json.dumps(list(skills))])
        found = [self._database.record(document, Settlement) for (document,) in rows]
        return sorted(found, key=lambda each: each.at)  # An import may have brought older ones.

    def settle(self, skill: str, settlements: Iterable[Settlement]) -> None:
        with self._database.transaction():
            for each in settlements:
                self._add_settlement(skill, each)
            self._database.write("DELETE FROM real_use WHERE name = ?", [skill])

    def import_result(self, skill: str, result: UseResult) -> None:
        """Store a result whose episode may be read only later. Call this inside a transaction."""
        self._database.write(
            """INSERT OR IGNORE INTO use_results SELECT ?1, ?2, ?3, ?4, ?5
               WHERE ?2 NOT IN (SELECT episode FROM forgotten)""",
            (skill, *result),
        )
        self._database.write("DELETE FROM real_use")

    def import_settlement(self, skill: str, settlement: Settlement) -> None:
        """Unless it is known, or its episodes were forgotten. Call it inside a transaction."""
        lead, database = settlement.lead, self._database
        sql = f"SELECT count(*) FROM forgotten WHERE episode IN {_GIVEN}"
        is_forgotten = database.value(sql, [json.dumps(lead.episodes)]) == len(set(lead.episodes))
        known = ((each.at, each.lead.key) for each in self.settlements([skill]))
        if not is_forgotten and (settlement.at, lead.key) not in known:
            self._add_settlement(skill, settlement)
            database.write("DELETE FROM real_use")

    def _add_settlement(self, skill: str, settlement: Settlement) -> None:
        sql = "INSERT INTO settlements (skill, document) VALUES (?, ?)"
        self._database.write(sql, (skill, self._database.document(settlement)))

    def cached(self, place: Place, source: str, inputs: str) -> RealUse | None:
        sql = """SELECT document FROM real_use
                 WHERE name = ? AND path = ? AND source = ? AND inputs = ?"""
        document = self._database.value(sql, (*place, source, inputs))
        return self._database.record(document, RealUse) if document else None

    def cache(self, place: Place, source: str, inputs: str, derived: RealUse) -> None:
        if not self._database.is_read_only:
            row = (*place, source, inputs, self._database.document(derived))
            self._database.write("INSERT OR REPLACE INTO real_use VALUES (?, ?, ?, ?, ?)", row)

    def strike(self, cases: Collection[str]) -> None:
        """Blank the notes that name these cases, since they may quote their checks."""
        self._database.write(
            """UPDATE settlements SET document = json_set(document, '$.note', '') WHERE EXISTS (
                   SELECT 1 FROM json_each(?)
                   WHERE instr(json_extract(document, '$.note'), 'case ' || value))""",
            [json.dumps(list(cases))],
        )

    def drop_forgotten(self) -> None:
        """Call it inside the transaction that deleted episodes."""
        write = self._database.write
        write("DELETE FROM real_use")
        write("DELETE FROM use_results WHERE episode NOT IN (SELECT id FROM episodes)")
        write(
            """DELETE FROM settlements WHERE NOT EXISTS (
                   SELECT 1 FROM json_each(settlements.document, '$.lead.episodes') AS shown
                   JOIN episodes ON episodes.id = shown.value)"""
        )
