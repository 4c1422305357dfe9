"""The facts of each skill, filed by the place where it lay, and the standings derived from them."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from skillgauge.kernel.cases import Case
from skillgauge.store.database import Database
from skillgauge.store.fact_records import Fact
from skillgauge.store.studies import Studies

T = TypeVar("T")


class Place(NamedTuple):
    name: str
    path: str


class Sighting(NamedTuple):
    """One version of a skill at one place. `description` and `body` are digests, or empty."""

    name: str
    path: str
    version: str
    description: str = ""
    body: str = ""

    @property
    def place(self) -> Place:
        return Place(self.name, self.path)


class FiledFact(NamedTuple):
    id: int
    place: Place
    fact: Fact


def mined_in(facts: Iterable[Fact]) -> set[str]:
    return {case for fact in facts for case, shape in fact.cases.items() if shape.is_mined}


class Facts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.index: object = None
        """A place to keep what is built from the sightings. It is emptied when one moves."""
        self._last_added: dict[str, Fact] = {}
        """The last fact added, by its document. A study reads it back at once."""

    def sightings(self) -> list[Sighting]:
        """Where each studied version lay, oldest first."""
        rows = self._database.rows("SELECT * FROM sightings ORDER BY rowid")
        return list(map(Sighting._make, rows))

    def note(self, sighting: Sighting) -> None:
        self._database.write(
            """INSERT INTO sightings VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET description = excluded.description, body = excluded.body
               WHERE description || body = '' """,
            sighting,
        )

    def refile(self, old: Place, new: Place) -> None:
        """Give all that is known of a place to the place that its skill went to."""
        for table in ("sightings", "facts"):
            sql = f"UPDATE OR REPLACE {table} SET name = ?, path = ? WHERE name = ? AND path = ?"
            self._database.write(sql, (*new, *old))
        self.index = None

    def add(self, place: Place, fact: Fact) -> int:
        sql = "INSERT INTO facts (name, path, version, at, document) VALUES (?, ?, ?, ?, ?)"
        document = self._database.document(fact)
        self._last_added = {document: fact}
        return self._database.write(sql, (*place, fact.version, fact.at, document))

    def replace(self, number: int, fact: Fact) -> None:
        sql = "UPDATE facts SET document = ? WHERE id = ?"
        self._database.write(sql, (self._database.document(fact), number))

    def has(self, fact: Fact) -> bool:
        sql = """SELECT 1 FROM facts WHERE at = ? AND json_extract(document, '$.name') = ?
                     AND json_extract(document, '$.command') = ?"""
        return bool(self._database.value(sql, (fact.at, fact.name, fact.command)))

    def of(
        self, places: Collection[Place], name: str, versions: Collection[str], last: int = -1
    ) -> list[FiledFact]:
        """The facts of these places, and of these versions of `name` anywhere, oldest first."""
        names = json.dumps([name, *(place.name for place in places)])
        found = self._read(
            """name IN (SELECT value FROM json_each(?)) AND (
                   json_array(name, path) IN (SELECT json_array(
                       json_extract(value, '$[0]'), json_extract(value, '$[1]')) FROM json_each(?))
                   OR (name = ? AND version IN (SELECT value FROM json_each(?))))
               ORDER BY at DESC, id DESC LIMIT ?""",
            (names, json.dumps(list(places)), name, json.dumps(list(versions)), last),
        )
        return list(found)[::-1]

    def named(self, names: Collection[str]) -> list[FiledFact]:
        condition = "name IN (SELECT value FROM json_each(?)) ORDER BY at, id"
        return list(self._read(condition, [json.dumps(list(names))]))

    def present_names(self, name: str) -> list[str]:
        """What the skills are called now that had this name when they were studied."""
        sql = """SELECT DISTINCT name FROM facts
                 WHERE name != ?1 AND json_extract(document, '$.name') = ?1"""
        return [each for (each,) in self._database.rows(sql, [name])]

    def keep_cases(self, cases: Sequence[Case]) -> str:
        """Returns the digest by which a fact names them."""
        return Studies(self._database).key("", "", "", cases).suite

    def kept_cases(self, digest: str) -> tuple[Case, ...]:
        """Empty if they were forgotten, or left out of an export."""
        document = self._database.value("SELECT cases FROM suites WHERE digest = ?", (digest,))
        return self._database.record(document or "[]", tuple[Case, ...])

    def strike(self, cases: Collection[str]) -> None:
        """Remove the mined cases that have these ids from every fact."""
        sql = """SELECT DISTINCT name FROM facts, json_each(document, '$.cases')
                 WHERE key IN (SELECT value FROM json_each(?))"""
        for (name,) in list(self._database.rows(sql, [json.dumps(list(cases))])):
            filed = self.named([name])
            mined = mined_in(each.fact for each in filed).intersection(cases)
            for number, _, fact in filed:
                if (kept := fact.without(mined)) != fact:
                    self.replace(number, kept)

    def latest_places(self) -> list[tuple[Place, str]]:
        """Each place that has a fact, with the version of its newest."""
        sql = "SELECT name, path, version, max(at) FROM facts GROUP BY name, path"
        return [(Place(name, path), version) for name, path, version, _ in self._database.rows(sql)]

    def signatures(self) -> dict[Place, object]:
        """For each place, a value that changes when its facts do."""
        sql = """SELECT name, path, count(*), max(id), sum(length(document)) FROM facts
                 GROUP BY name, path"""
        return {Place(name, path): rest for name, path, *rest in self._database.rows(sql)}

    def revision(self) -> int:
        """A number that grows whenever a fact or a person's grade changes."""
        number: int = self._database.value("SELECT number FROM revision")
        return number

    def cached(self, place: Place, inputs: str, record: type[T], derive: Callable[[], T]) -> T:
        """What was derived from these inputs before. Any change to a fact or a grade forgets it."""
        database = self._database
        sql = "SELECT document FROM standings WHERE name = ? AND path = ? AND inputs = ?"
        if document := database.value(sql, (*place, inputs)):
            return database.record(document, record)
        revision = self.revision()
        derived = derive()
        if not database.is_read_only:
            # Not if another process has changed a fact meanwhile.
            database.write(
                "INSERT OR REPLACE INTO standings SELECT ?, ?, ?, ? FROM revision WHERE number = ?",
                (*place, inputs, database.document(derived), revision),
            )
        return derived

    def _read(self, condition: str, values: Collection[object]) -> Iterator[FiledFact]:
        sql = f"SELECT id, name, path, document FROM facts WHERE {condition}"
        for number, name, path, document in self._database.rows(sql, list(values)):
            fact = self._last_added.get(document) or self._database.record(document, Fact)
            yield FiledFact(number, Place(name, path), fact)
