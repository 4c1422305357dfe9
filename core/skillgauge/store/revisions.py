"""The versions of a skill that `evolve` wrote. Each may quote any case that its search saw."""

import json
from collections.abc import Collection
from typing import NamedTuple

from skillgauge.store.database import Database
from skillgauge.store.snapshots import Snapshots, name_in

_GIVEN = "(SELECT value FROM json_each(?1))"
_EVOLUTIONS = f"(SELECT * FROM studies WHERE kind LIKE '%evolve' AND id IN {_GIVEN})"


class Revisions(NamedTuple):
    versions: set[str]
    """The fingerprints of those that the user has not made their own."""
    trials: set[int]
    """The trials that were shown a revision, and so may repeat it."""
    adopted: list[str]
    """The skills of which the user has applied a revision, and then studied it."""


def revisions_of(
    database: Database, studies: Collection[int], snapshots: Snapshots | None = None
) -> Revisions:
    """What the evolutions among these studies wrote. `snapshots` adds those with no trial yet."""

    def column(sql: str, given: Collection[object] = studies) -> list[str]:
        return [each for (each,) in database.rows(sql, [json.dumps([*given])])]

    if not (assets := column(f"SELECT DISTINCT asset FROM {_EVOLUTIONS}")):
        return Revisions(set(), set(), [])
    # An interrupted search has not listed its revisions. So each version counts as one, unless
    # something else knows it.
    tried = column(f"SELECT DISTINCT fingerprint FROM trials WHERE asset IN {_GIVEN}", assets)
    copied = (
        v for v, folder in (snapshots.all() if snapshots else ()) if name_in(folder) in assets
    )
    versions = {v for v in {*tried, *copied} if v and not _is_known(database, v, studies)}
    trials = column(f"SELECT id FROM trials WHERE fingerprint IN {_GIVEN}", versions)
    trials += column(
        f"""SELECT trials.id FROM {_EVOLUTIONS} AS study, json_each(how, '$.trials') AS version,
                json_tree(version.value) AS trial JOIN trials ON trials.id = trial.atom
            WHERE version.key != study.fingerprint AND NOT pinned"""
    )
    adopted = column(
        f"""SELECT DISTINCT asset FROM {_EVOLUTIONS} AS study, json_each(result, '$.log') AS step
            JOIN sightings ON version = json_extract(step.value, '$.fingerprint')
            WHERE version != study.fingerprint ORDER BY asset"""
    )
    return Revisions(versions, set(map(int, trials)), adopted)


def _is_known(database: Database, version: str, apart_from: Collection[int]) -> bool:
    sql = f"""SELECT EXISTS (SELECT * FROM sightings WHERE version = ?2)
                  OR EXISTS (SELECT * FROM facts WHERE instr(document, ?2))
                  OR EXISTS (SELECT * FROM studies WHERE fingerprint = ?2 OR (
                      instr(how || ifnull(result, ''), ?2)
                      AND id NOT IN (SELECT id FROM {_EVOLUTIONS})))"""
    return bool(database.value(sql, [json.dumps([*apart_from]), version]))
