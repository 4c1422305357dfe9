"""The note of what an upgrade still has to do, which outlasts a killed command."""

from typing import Literal

from skillgauge.store import Store

Work = Literal["masking", "rewriting"]


def unfinished_work(store: Store) -> Work | None:
    work: Work | None = store.database.value("SELECT unfinished FROM upgrades WHERE format = 3")
    return work


def note_work(store: Store, work: Work | None) -> None:
    store.database.write("UPDATE upgrades SET unfinished = ? WHERE format = 3", [work])


def has_old_verdicts(store: Store) -> bool:
    return bool(store.database.value("SELECT 1 FROM studies WHERE lacks_fact LIMIT 1"))
