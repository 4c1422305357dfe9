"""A temporary store that holds only what may be published.

It starts empty and is given what is listed here, so a table that is added later stays private.
"""

import json
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

from attrs import evolve

from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.store import Store
from skillgauge.store.fact_records import Fact, Side
from skillgauge.store.selection import select_facts, select_rows

_GIVEN = "IN (SELECT value FROM json_each(?))"
_BLOB = re.compile(r'"blob":\s*"([0-9a-f]{64})"')
_WHOLE = ("sightings", "instructions", "fingerprints", "adoptions", "old_versions", "recorded")
_WITHOUT_NOTES = (
    "stamps (id, host, stamped_at, model, configured, served)",
    "marks (asset, retired)",
)


@contextmanager
def public_copy(store: Store) -> Iterator[Store]:
    """The results, less the user's history, all that was made from it, and people's notes."""
    with (
        tempfile.TemporaryDirectory(prefix="skillgauge-") as folder,
        closing(Store(Path(folder))) as copy,
    ):
        copy.snapshots = store.snapshots
        store.database.write("BEGIN")  # One view of the store, whatever is added meanwhile.
        try:
            names = list(dict.fromkeys(place.name for place, _ in store.facts.latest_places()))
            with copy.transaction():
                _copy_rows(copy, store, names)
            _copy_facts(copy, store, names)
        finally:
            store.database.write("ROLLBACK")
        yield copy


def _copy_rows(copy: Store, store: Store, names: Sequence[str]) -> None:
    blobs: set[str] = set()

    def take(table: str, condition: str = "", given: Collection[object] = ()) -> None:
        name, _, columns = table.partition(" ")
        sql = f"SELECT {columns.strip('()') or '*'} FROM {name}"
        sql, values = (
            (f"{sql} WHERE {condition}", [json.dumps([*given])]) if condition else (sql, [])
        )
        for row in store.database.rows(sql, values):
            marks = ", ".join("?" * len(row))
            copy.database.write(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)
            blobs.update(*(_BLOB.findall(each) for each in row if isinstance(each, str)))

    former = (each.fact.name for each in store.facts.named(names))
    assets = sorted({*names, *former, *store.studies.assets()})
    chosen, _ = select_rows(store.database, assets, with_history=False)
    for table in (*_WHOLE, *_WITHOUT_NOTES):
        take(table)
    take("cases", f"rowid {_GIVEN} ORDER BY rowid", chosen.cases)
    take("trials", f"id {_GIVEN}", chosen.trials)
    take("checks", f"trial {_GIVEN}", chosen.trials)
    take("rulings (trial, criterion, met, votes)", f"trial {_GIVEN}", chosen.trials)
    take("suites", f"digest IN (SELECT suite FROM studies WHERE id {_GIVEN})", chosen.studies)
    take("studies", f"id {_GIVEN}", chosen.studies)
    take("blobs", f"digest {_GIVEN}", sorted(blobs))


def _copy_facts(copy: Store, store: Store, names: Sequence[str]) -> None:
    for name in names:
        selected = select_facts(store.facts, [name], with_history=False)
        whole = [each.fact for each in store.facts.named([name])]
        suites = {each.suite: store.facts.kept_cases(each.suite) for each in whole}
        # A fact that does not list every case does not say which were mined.
        mined = {case.id for own in suites.values() for case in own if PROVENANCE in case.extra}
        for (_, place, fact), original in zip(selected, whole, strict=True):
            suite = copy.facts.keep_cases([c for c in suites[original.suite] if c.id not in mined])
            copy.facts.add(place, evolve(_recounted(fact.without(mined), original), suite=suite))


def _recounted(fact: Fact, whole: Fact) -> Fact:
    """The fact, with counts that leave out the trials of the cases that it has lost."""
    every = chain.from_iterable(each.sides for each in whole.observations)
    left = chain.from_iterable(each.sides for each in fact.observations)
    had: Sequence[tuple[Side, int]] = [(a, len(b.cases)) for a, b in zip(left, every, strict=True)]

    def recount(side: Side) -> Side:
        if (cases := next(n for each, n in had if each is side)) == len(side.cases):
            return side
        rounds = max(1, (side.passed + side.failed) // cases)  # Later trials are follow-ups.
        results = [trial.passed for case in side.cases.values() for trial in case.trials[:rounds]]
        return evolve(side, passed=results.count(True), failed=results.count(False))

    counted = (each.changed(recount, lambda proof: proof) for each in fact.observations)
    return evolve(fact, observations=tuple(counted))
