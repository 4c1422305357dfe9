"""A large store, made by copying one skill's real files, trials and facts under other names."""

import shutil
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.lineage import note_place
from skillgauge.study.standings_today import StandingsToday


def multiply(gauge, skill, names, root):
    """The copies' folders are made in `root`."""
    for name in names:
        file = shutil.copytree(skill, root / name) / "SKILL.md"
        file.write_text(file.read_text("utf-8").replace(skill.name, name), "utf-8")
    with gauge.stored() as stored:
        store, today = stored.context.store, StandingsToday(stored.context)
        [original] = today.at([skill])
        facts = today.standings.facts(original.identity)
        for copy in list(today.at([root / name for name in names])):
            note_place(store, copy.identity)
            with store.transaction():
                ids = _copy_trials(store.database, skill.name, copy.identity)
                for fact in facts:
                    store.facts.add(copy.identity.place, _as(copy.identity, fact.renumbered(ids)))


def _copy_trials(database, name, copy):
    every = [row[1] for row in database.rows("PRAGMA table_info(trials)")]
    kept = ", ".join(each for each in every if each not in ("id", "asset", "fingerprint"))
    sql = f"INSERT INTO trials (asset, fingerprint, {kept}) SELECT ?, ?, {kept} FROM trials "
    own = [*database.rows("SELECT id FROM trials WHERE asset = ? ORDER BY id", [name])]
    return {n: database.write(f"{sql} WHERE id = ?", (copy.name, copy.version, n)) for (n,) in own}


def _as(copy, fact):
    own = {"name": copy.name, "version": copy.version}
    seen = (o.changed(lambda side: evolve(side, **own), lambda p: p) for o in fact.observations)
    return evolve(fact, skill=Path(copy.path).name, observations=tuple(seen), **own)
