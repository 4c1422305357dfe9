"""The versions that formats 1 and 2 stored, whose snapshots and fingerprints followed other rules.

They lose their private files at once. Their results move to today's fingerprint when the skill is
next read: see `discovery.upgrade`. A new store has none.
"""

import hashlib
import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillgauge.files.ignoring import Git
from skillgauge.kernel.cases import Case, File
from skillgauge.store.blobs import digest_of
from skillgauge.store.database import Database
from skillgauge.store.facts import Facts
from skillgauge.store.snapshots import Snapshots, name_in, private_files

_OWN = "asset = ? AND fingerprint = ?"
_SHORTEST_LINE = 8


class OldVersion(NamedTuple):
    asset: str
    fingerprint: str
    format: int
    removed: list[str]
    """The private files that its snapshot has lost, by their paths in it."""
    compared: str | None
    """The last of today's fingerprints that it was compared with."""


class OldVersions:
    def __init__(self, database: Database, snapshots: Snapshots, facts: Facts) -> None:
        self._facts = facts
        self._database = database
        self._snapshots = snapshots
        self._git = Git()

    @property
    def is_unscreened(self) -> bool:
        """The migration leaves a row without a fingerprint, which `screen_all` removes."""
        sql = "SELECT 1 FROM old_versions WHERE asset = '' AND fingerprint = ''"
        return not self._database.is_read_only and bool(self._database.value(sql))

    def screen_all(self) -> None:
        for fingerprint, folder in self._snapshots.all():
            self.screen(fingerprint, folder)
        self._database.write("DELETE FROM old_versions WHERE fingerprint = ''")

    def screen(self, fingerprint: str, folder: Path) -> None:
        """Remove the private files from an old copy, and note it for the move of its results."""
        if not self.format_of(fingerprint):
            self._database.write(
                """INSERT INTO old_versions (asset, fingerprint, format) SELECT ifnull(
                       (SELECT asset FROM studies WHERE fingerprint = ?1), ?2), ?1, 2""",
                (fingerprint, name_in(folder)),
            )
        self.remove(fingerprint, folder, self.private_files(fingerprint, folder))

    def screen_imported(self, fingerprint: str, folder: Path) -> None:
        """The file may have brought results that an earlier move did not see."""
        self.screen(fingerprint, folder)
        sql = "UPDATE old_versions SET is_settled = 0, compared = NULL WHERE fingerprint = ?"
        self._database.write(sql, (fingerprint,))
        vars(self).pop("_waiting", None)

    def private_files(self, fingerprint: str, folder: Path) -> list[str]:
        """Git is asked about the folder in which the skill was last studied."""
        places = self._database.rows(
            """SELECT json_extract(how, '$.path') FROM studies WHERE asset IN (
                   SELECT asset FROM old_versions WHERE fingerprint = ?1)
               ORDER BY fingerprint = ?1 DESC, id DESC""",
            (fingerprint,),
        )
        origins = [Path(place) for (place,) in places if isinstance(place, str)]
        return private_files(folder, origins, self._git)

    def remove(self, fingerprint: str, folder: Path, names: Collection[str]) -> None:
        own = (
            "fingerprint = ?1 AND asset IN (SELECT asset FROM old_versions WHERE fingerprint = ?1)"
        )
        for name in names:
            self._remove_from_traces(File(name, (folder / name).read_bytes()), own, fingerprint)
            self._database.write(
                "UPDATE old_versions SET removed = json_insert(removed, '$[#]', ?) "
                "WHERE fingerprint = ?",
                (name, fingerprint),
            )
            (folder / name).unlink(missing_ok=True)
            for emptied in Path(name).parents[:-1]:
                if not any((folder / emptied).iterdir()):
                    (folder / emptied).rmdir()

    def suites_with_files(self) -> Iterator[tuple[str, tuple[Case, ...]]]:
        sql = """SELECT digest, cases FROM suites WHERE instr(cases, '"blob":')"""
        for digest, cases in list(self._database.rows(sql)):
            yield digest, self._database.record(cases, tuple[Case, ...])

    def drop_fixtures(self, files: Iterable[File], old_input: str, new_input: str | None) -> None:
        """The case's trials move to `new_input`, except those that named one of the files."""
        touched = [
            t for file in files for t in self._remove_from_traces(file, "input = ?", old_input)
        ]
        self._database.write(
            """UPDATE trials SET input = ifnull(?, input)
               WHERE input = ? AND id NOT IN (SELECT value FROM json_each(?))""",
            (new_input, old_input, json.dumps(touched)),
        )

    def replace_suite(self, digest: str, cases: Sequence[Case]) -> None:
        database = self._database
        document = database.document(list(cases), sort_keys=True)
        new = hashlib.sha256(document.encode()).hexdigest()
        database.write("INSERT OR IGNORE INTO suites VALUES (?, ?)", (new, document))
        database.write("UPDATE studies SET suite = ? WHERE suite = ?", (new, digest))
        database.write("DELETE FROM suites WHERE digest = ?", (digest,))
        database.blobs.drop_unused()

    def format_of(self, fingerprint: str) -> int | None:
        sql = "SELECT max(format) FROM old_versions WHERE fingerprint = ?"
        found: int | None = self._database.value(sql, (fingerprint,))
        return found

    def to_compare(self, asset: str, fingerprint: str | None) -> list[OldVersion]:
        """The versions of this asset that may turn out to be the one with this fingerprint."""
        if asset not in self._waiting or self._database.is_read_only:
            return []
        rows = self._database.rows(
            """SELECT asset, fingerprint, format, removed, compared FROM old_versions
               WHERE asset = ?1 AND NOT is_settled AND compared IS NOT ?2
               ORDER BY fingerprint = ?2 DESC""",
            (asset, fingerprint),
        )
        return [OldVersion(*row)._replace(removed=self._database.parsed(row[3])) for row in rows]

    def note_other(self, old: OldVersion, fingerprint: str) -> None:
        sql = f"UPDATE old_versions SET compared = ? WHERE {_OWN}"
        self._database.write(sql, (fingerprint, old.asset, old.fingerprint))

    def moved_to(self, fingerprint: str) -> str | None:
        """None unless the version is an old one."""
        sql = "SELECT ifnull(moved_to, fingerprint) FROM old_versions WHERE fingerprint = ?"
        found: str | None = self._database.value(sql, (fingerprint,))
        return found

    def former_fingerprint(self, fingerprint: str) -> str:
        sql = "SELECT fingerprint FROM old_versions WHERE moved_to = ? ORDER BY rowid DESC"
        found: str = self._database.value(sql, (fingerprint,)) or fingerprint
        return found

    def move(self, old: OldVersion, new: str, setup_now: Callable[[int, str], str | None]) -> None:
        """Move the trials that still hold, and their conclusions if all do.

        `setup_now` takes a trial and its setup. It gives today's setup, or None if it is wrong.
        """
        database, own = self._database, (old.asset, old.fingerprint)
        sql = f"SELECT id, setup FROM trials WHERE {_OWN} AND trace IS NOT NULL"
        setups = {trial: setup_now(trial, was) for trial, was in list(database.rows(sql, own))}
        for trial, setup in setups.items():
            if setup is not None:
                sql = "UPDATE trials SET fingerprint = ?, setup = ? WHERE id = ?"
                database.write(sql, (new, setup, trial))
        # These were replayed by a person in the real host, with every file in place.
        database.write(f"UPDATE OR IGNORE recorded SET fingerprint = ? WHERE {_OWN}", (new, *own))
        sql = f"UPDATE old_versions SET moved_to = ?, is_settled = 1 WHERE {_OWN}"
        database.write(sql, (new, *own))
        change = (old.fingerprint, new)
        database.write("UPDATE inventories SET assets = replace(assets, ?, ?)", change)
        if None in setups.values():
            return
        for table in ("trials", "studies"):
            database.write(f"UPDATE {table} SET fingerprint = ? WHERE {_OWN}", (new, *own))
        for table in ("facts", "sightings"):
            sql = f"UPDATE OR REPLACE {table} SET version = ? WHERE name = ? AND version = ?"
            database.write(sql, (new, *own))
        sql = "UPDATE facts SET document = replace(document, ?, ?) WHERE name = ?"
        database.write(sql, (*change, old.asset))
        self._facts.index = None
        for table, column in (("studies", "result"), ("cases", "document")):
            sql = f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE asset = ?"
            database.write(sql, (*change, old.asset))
        database.write("UPDATE fingerprints SET filed = ?2 WHERE filed = ?1", change)
        database.write("DELETE FROM fingerprints WHERE scanned = ?", (old.fingerprint,))

    def set_apart(self, old: OldVersion, new: str) -> None:
        """Give a version another fingerprint, because its own now stands for other files."""
        self.move(old, new, lambda _, setup: setup)
        self._database.write(
            "UPDATE OR REPLACE old_versions SET fingerprint = ?, is_settled = 0, moved_to = NULL "
            f"WHERE {_OWN}",
            (new, old.asset, old.fingerprint),
        )

    def rename_rivals(self, old: str, new: str) -> None:
        """Both are digests of the fingerprints of the skills that a trial was also offered."""
        if old != new and not self._database.is_read_only:
            sql = "UPDATE trials SET setup = replace(setup, ?1, ?2) WHERE instr(setup, ?1)"
            self._database.write(sql, (old, new))

    @cached_property
    def _waiting(self) -> set[str]:
        sql = "SELECT asset FROM old_versions WHERE NOT is_settled"
        return {asset for (asset,) in self._database.rows(sql)}

    def _remove_from_traces(self, file: File, condition: str, value: str) -> list[int]:
        """A workspace or a tool's result may hold a copy. Gives the trials that named the file."""
        database, name, touched = self._database, posixpath.basename(file.path), []
        text = file.content.decode(errors="replace")
        lines = [line for line in map(str.strip, text.split("\n")) if len(line) >= _SHORTEST_LINE]
        database.write("PRAGMA secure_delete = ON")
        sql = f"SELECT id FROM trials WHERE {condition} AND json_valid(trace)"
        for (trial,) in list(database.rows(sql, (value,))):
            document = database.value("SELECT trace FROM trials WHERE id = ?", (trial,))
            trace = json.loads(document)
            touched += [trial] if name in json.dumps(trace.get("tool_calls")) else []
            for message in trace.get("messages") or ():
                if message["role"] == "tool":
                    message["text"] = _without(lines, message["text"])
            if trace.get("workspace"):
                copy = (file.path, digest_of(file))
                trace["workspace"] = [
                    f for f in trace["workspace"] if (f["path"], f["blob"]) != copy
                ]
            if trace != json.loads(document):
                document = json.dumps(trace, separators=(",", ":"))
                database.write("UPDATE trials SET trace = ? WHERE id = ?", (document, trial))
        return touched


def _without(lines: Iterable[str], text: str) -> str:
    shown = sorted((line for line in set(lines) if line in text), key=len, reverse=True)
    return re.sub("|".join(map(re.escape, shown)), "[private]", text) if shown else text
