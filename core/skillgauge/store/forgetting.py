"""Deleting episodes, with everything that was made from them."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from skillgauge.kernel.cases import Case
from skillgauge.kernel.episodes import PROVENANCE, SUBAGENT
from skillgauge.store.database import Database
from skillgauge.store.episodes import Selection
from skillgauge.store.facts import Facts
from skillgauge.store.leads import Leads
from skillgauge.store.revisions import revisions_of
from skillgauge.store.snapshots import Snapshots

_GIVEN = "(SELECT value FROM json_each(?))"
_UP_TO = "substr(input, 1, instr(input, '{}') - 1)"
_ASKS = "json_extract(setup, '$.asks')"


class Forgotten(NamedTuple):
    episodes: int
    cases: int
    trials: int
    studies: int
    adopted: list[str]
    """The skills whose own text is now a repair that was written from these episodes."""


class Forgetting:
    def __init__(self, database: Database, snapshots: Snapshots) -> None:
        self._database = database
        self._snapshots = snapshots

    def forget(
        self,
        selection: Selection,
        ids: Collection[str],
        shown: Callable[[Case], str],
        *,
        everything: bool,
        dry_run: bool,
    ) -> Forgotten:
        """The episodes that are selected and, if any are given, among `ids`.

        `shown` gives the digest with which the `input` of a case's trials begins. `everything`
        also takes the cases of episodes that are not here, such as those that an import brought.
        """
        with self._database.transaction():
            episodes = self._episodes(selection, ids)
            # A case also rests on the prompt after its episode, which adopted or corrected it.
            sources = {
                *episodes,
                *self._column(f"episodes WHERE id IN {_GIVEN}", episodes, "previous"),
            }
            cases, suites, made = self._made_from(None if everything else sources)
            studies = self._column(f"studies WHERE suite IN {_GIVEN}", suites)
            assets = [
                *self._column(f"cases WHERE rowid IN {_GIVEN}", cases, "asset"),
                *self._column(f"studies WHERE id IN {_GIVEN}", studies, "asset"),
            ]
            trials = self._trials(episodes, [*sources], [shown(case) for case in made], assets)
            studies = [*{*studies, *self._evolutions_with(trials)}]
            revisions = revisions_of(self._database, studies, self._snapshots)
            trials = self._with_judgments([*trials, *revisions.trials])
            asked = self._column(
                f"episodes WHERE run_kind != '{SUBAGENT}' AND id IN {_GIVEN}", episodes
            )
            if not dry_run:
                self._delete(episodes, {"cases": cases, "studies": studies, "trials": trials})
                Facts(self._database).strike(gone := {case.id for case in made})
                Leads(self._database).strike(gone)
                self._write(f"DELETE FROM suites WHERE digest IN {_GIVEN}", suites)
                for table in ("checks", "rulings"):
                    self._write(f"DELETE FROM {table} WHERE trial IN {_GIVEN}", trials)
                self._database.blobs.drop_unused()
                # Before the commit, so that after a crash the same command still finds them.
                self._discard(revisions.versions)
        return Forgotten(len(asked), len(cases), len(trials), len(studies), revisions.adopted)

    def drop_delegated_steps(self) -> bool:
        """Delete the steps of subagents that worked for a forgotten episode.

        Their transcripts are files of their own, which may be read at any time. Returns whether
        there were any.
        """
        deleted = self._database.changes(
            f"""DELETE FROM steps WHERE episode IN (
                    SELECT e.id FROM forgotten AS f CROSS JOIN episodes AS e USING (conversation)
                    WHERE e.run_kind = '{SUBAGENT}' AND e.started_at >= f.started_at
                        AND NOT EXISTS (
                            SELECT 1 FROM episodes WHERE conversation = f.conversation
                                AND started_at > f.started_at AND started_at <= e.started_at
                                AND run_kind != '{SUBAGENT}'))"""
        )
        return deleted > 0

    def has_happened(self) -> bool:
        return bool(self._database.value("SELECT EXISTS (SELECT * FROM forgotten)"))

    def scrub(self) -> bool:
        """Rewrite the database and its log, where deleted text would otherwise stay.

        Returns False if another process is reading, so that the log could not be emptied.
        """
        self._database.write("VACUUM")
        return not self._database.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def _episodes(self, selection: Selection, ids: Collection[str]) -> list[str]:
        condition, parameters = selection.sql()
        rows = self._database.rows(f"SELECT id FROM episodes e WHERE {condition}", parameters)
        return [name for (name,) in rows if not ids or name in ids]

    def _made_from(self, episodes: set[str] | None) -> tuple[list[int], list[str], list[Case]]:
        """The stored cases and suites that come from these (None is any), and every such case."""
        made: list[Case] = []

        def collect(documents: Sequence[Mapping[str, Any]]) -> bool:
            before = len(made)
            for document in documents:
                sources = document.get("extra", {}).get(PROVENANCE)
                if not isinstance(sources, list):
                    continue
                if episodes is None or episodes.intersection(map(str, sources)):
                    made.append(self._database.record(json.dumps(document), Case))
            return len(made) > before

        rows = self._database.rows
        cases = [
            n
            for n, c in rows("SELECT rowid, document FROM cases")
            if collect([self._database.parsed(c)])
        ]
        suites = [
            d
            for d, c in rows("SELECT digest, cases FROM suites")
            if collect(self._database.parsed(c))
        ]
        return cases, suites, made

    def _trials(
        self, episodes: list[str], sources: list[str], inputs: list[str], assets: list[str]
    ) -> list[int]:
        replays = self._column(f"trials WHERE {_UP_TO.format('.')} IN {_GIVEN}", inputs)
        quoting = f"trials WHERE input IN (SELECT input FROM quotes WHERE episode IN {_GIVEN})"
        replays += self._column(quoting, episodes)
        replays += self._column(f"{quoting} AND {_ASKS} = 'service'", sources)
        # A diagnosis or a repair may quote any of an asset's cases, and does not say which.
        advice = f"trials WHERE {_ASKS} NOT IN ('judge', 'service') AND asset IN {_GIVEN}"
        return [*replays, *self._column(advice, assets)]

    def _with_judgments(self, trials: list[int]) -> list[int]:
        judgments = f"trials WHERE {_ASKS} = 'judge' AND {_UP_TO.format(':')} IN {_GIVEN}"
        return list({*trials, *self._column(judgments, [*map(str, trials)])})

    def _evolutions_with(self, trials: list[int]) -> list[int]:
        """An evolution also uses cases that are not in its suite, such as another skill's."""
        used = f"SELECT * FROM json_tree(how, '$.trials') WHERE atom IN {_GIVEN}"
        return self._column(f"studies WHERE kind LIKE '%evolve' AND EXISTS ({used})", trials)

    def _discard(self, versions: Collection[str]) -> None:
        self._write(f"DELETE FROM seals WHERE snapshot IN {_GIVEN}", [*versions])
        with self._database.explained():
            for version, folder in self._snapshots.all():
                if version in versions:
                    self._snapshots.discard(folder)

    def _delete(self, episodes: list[str], rows: Mapping[str, list[int]]) -> None:
        for table, numbers in rows.items():
            self._write(f"DELETE FROM {table} WHERE rowid IN {_GIVEN}", numbers)
        for table in ("uses", "grades", "shadows", "quotes", "steps"):
            self._write(f"DELETE FROM {table} WHERE episode IN {_GIVEN}", episodes)
        self._write(
            f"""INSERT OR IGNORE INTO forgotten
                SELECT id, iif(run_kind = '{SUBAGENT}', NULL, conversation), started_at
                FROM episodes WHERE id IN {_GIVEN}""",
            episodes,
        )
        self._write(f"DELETE FROM episodes WHERE id IN {_GIVEN}", episodes)
        self.drop_delegated_steps()
        Leads(self._database).drop_forgotten()
        self._database.write(
            """DELETE FROM listings
               WHERE id NOT IN (SELECT listing FROM episodes WHERE listing IS NOT NULL)"""
        )

    def _column(self, source: str, given: Sequence[object], column: str = "id") -> list[Any]:
        rows = self._database.rows(f"SELECT {column} FROM {source}", [json.dumps(given)])
        return [value for (value,) in rows]

    def _write(self, sql: str, given: Sequence[object]) -> None:
        self._database.write(sql, [json.dumps(given)])
