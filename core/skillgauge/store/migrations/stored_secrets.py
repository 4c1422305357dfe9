"""Masking the secrets that an earlier release stored, or put in an export.

Masking changes what results are filed under: a mined case's prompt, and the text that a judge was
shown. Each result is filed anew, so that none is paid for again. That takes the graders, so the
migration only leaves a note in `upgrades`, and this does the work.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from attrs import evolve

from skillgauge.files.history_masking import HistoryMasking
from skillgauge.files.masking import REDACTED, Masker, Masks
from skillgauge.files.private import is_secret
from skillgauge.files.secret_values import looks_random
from skillgauge.kernel.cases import Case
from skillgauge.kernel.codec import from_json_value
from skillgauge.kernel.episodes import LOCAL, PROVENANCE, Episode
from skillgauge.kernel.errors import StoreError
from skillgauge.kernel.trials import Trace
from skillgauge.store import Store
from skillgauge.store.inputs import case_inputs
from skillgauge.store.migrations.private_files import remove_private_files
from skillgauge.store.migrations.unfinished import note_work, unfinished_work

_MOST_BYTES = 1 << 20
_ASSIGNED = re.compile(r"""(?m)^[\w ]+= ?["']?([\w+/=!@#$%^&*-]+)["']?$""")
_ASKS = "json_extract(setup, '$.asks')"
_OF_LOCAL_EPISODES = f"episode IN (SELECT id FROM episodes WHERE environment = '{LOCAL}')"


class Regrading(Protocol):
    """The work that takes the graders, which the store cannot import."""

    def keep_grades(
        self, asset: str, case: Case, original: Trace, masked: Trace, trial: int
    ) -> None:
        """Store the grades that masking would change."""

    def judges_inputs(self, asset: str, case: Case, trace: Trace, trial: int) -> Iterable[str]:
        """The keys of the judges' answers about this trace. No judge is called."""


def remove_stored_secrets(
    store: Store, environ: Mapping[str, str], grading: Regrading
) -> str | None:
    """Returns a warning, if there is one.

    A kill at any point leaves the note, and the next command goes on from there.
    """
    database = store.database
    if database.is_read_only:
        database.write("PRAGMA query_only = OFF")  # Its older format was converted in a copy.
    with database.transaction():
        # Read again under the lock: another process may have done it meanwhile.
        if unfinished_work(store) == "masking":
            removal = SecretRemoval(store, environ, grading, store.snapshots.find)
            removal.from_history()
            removal.from_results()
            note_work(store, "rewriting")
    if database.is_read_only:
        database.write("PRAGMA query_only = ON")
        return None
    # Only now: the private files have told which texts in the traces are secrets.
    remove_private_files(store)
    try:
        if store.forgetting.scrub():
            note_work(store, None)
    except StoreError as error:
        return f"Old secrets stay in the store's unused space for now. {error}"
    return None


class SecretRemoval:
    """Call its methods inside a transaction. A damaged row is left for its reader to report."""

    def __init__(
        self,
        store: Store,
        environ: Mapping[str, str],
        grading: Regrading,
        folder_of: Callable[[str], Path | None],
    ) -> None:
        self._store = store
        self._database = store.database
        self._grading = grading
        self._folder_of = folder_of
        self._masker = Masker(environ)
        self._history = HistoryMasking(environ)
        self._of_episode: dict[str, Masks] = {}
        self._of_version: dict[str, Masks] = {}
        self._cases: defaultdict[tuple[str, str], list[tuple[Case, Case, str, Masks]]]
        self._cases = defaultdict(list)
        """By asset and input: each case as it was and as it is, its new input, and its secrets."""
        self.found = Masks()

    def from_history(self) -> None:
        """A product's records are kept exactly, since its audits depend on that."""
        order = f"environment = '{LOCAL}' ORDER BY conversation, started_at"
        self._rewrite("episodes", "document", order, self._episode)
        self._rewrite("transcripts", "bookmark", "1", self._history.bookmark)
        for masks in self._history.found.values():
            self.found.update(masks)
        for table in ("grades", "shadows"):
            self._rewrite(table, "document", _OF_LOCAL_EPISODES, self._remark)

    def from_results(self, after_trial: int = 0) -> None:
        self._stored_cases()
        self._suites()
        for (_, old), versions in self._cases.items():
            # A mined case that was also written to a file keeps its trials under the file's text.
            versions[:] = [each for each in versions if each[2] == old] or versions
        later = f"id > {after_trial:d}"
        sql = f"""SELECT id, asset, fingerprint, input FROM trials
                  WHERE {later} AND trace IS NOT NULL AND ifnull({_ASKS}, '') IN ('', 'user')"""
        for row in list(self._database.rows(sql)):
            self._trial(*row)
        for (asset, old), versions in self._cases.items():
            if (new := versions[-1][2]) != old:
                sql = "UPDATE trials SET input = ? WHERE asset = ? AND input = ?"
                self._database.write(sql, (new, asset, old))

        self._rewrite("trials", "error", later, self._error)
        if self.found:
            self._rewrite("trials", "trace", f"{later} AND {_ASKS} != 'judge'", self.found.apply)
            self._rewrite("studies", "result", "1", self.found.apply)
        sql = "SELECT rowid, output FROM checks WHERE trial > ? AND key NOT LIKE 'before masking %'"
        for row, output in list(self._database.rows(sql, [after_trial])):
            if (masked := self._masker.record(output, found=self.found)) != output:
                self._database.write("UPDATE checks SET output = ? WHERE rowid = ?", (masked, row))
        self._database.blobs.drop_unused()

    def _rewrite(self, table: str, column: str, where: str, mask: Callable[[Any], Any]) -> None:
        sql = f"SELECT rowid FROM {table} WHERE json_valid({column}) AND {where}"
        for (row,) in list(self._database.rows(sql)):
            text = self._database.value(f"SELECT {column} FROM {table} WHERE rowid = ?", [row])
            value = json.loads(text)
            try:
                masked = mask(value)
            except (ValueError, TypeError, LookupError, AttributeError, ExceptionGroup):
                continue
            if masked != value:
                # A study's result is compared as text with that of the next one.
                separators = None if table == "studies" else (",", ":")
                sql = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                self._database.write(sql, (json.dumps(masked, separators=separators), row))

    def _error(self, text: str) -> str:
        return self._masker.message(self._masker.record(text, found=self.found))

    def _episode(self, document: dict[str, Any]) -> dict[str, Any]:
        masked = self._history.episode(from_json_value(document, Episode))
        if masks := self._history.found.get(masked.conversation):
            self._of_episode[masked.id] = masks
        texts = ("prompt", "output", "next_prompt")
        return document | {name: getattr(masked, name) for name in texts if name in document}

    def _remark(self, document: dict[str, Any]) -> dict[str, Any]:
        """A person's grade of an episode, or a shadow's answer to it."""
        return self._masker.history(document, Masks(self._of_episode.get(document["episode"], {})))

    def _stored_cases(self) -> None:
        for row, asset, text in list(
            self._database.rows("SELECT rowid, asset, document FROM cases")
        ):
            if case := self._read(text, Case):
                [masked] = self._masked_cases([asset.removeprefix("dismissed/")], [case])
                if masked != case:
                    sql = "UPDATE cases SET document = ? WHERE rowid = ?"
                    self._database.write(sql, (self._database.document(masked), row))

    def _suites(self) -> None:
        write = self._database.write
        users = defaultdict(list)
        for digest, asset in self._database.rows("SELECT DISTINCT suite, asset FROM studies"):
            users[digest].append(asset)
        for digest, text in list(self._database.rows("SELECT digest, cases FROM suites")):
            cases = list(self._read(text, tuple[Case, ...]) or ())
            if (masked := self._masked_cases(users[digest], cases)) != cases:
                document = self._database.document(masked, sort_keys=True)
                new = hashlib.sha256(document.encode()).hexdigest()
                write("INSERT OR IGNORE INTO suites VALUES (?, ?)", (new, document))
                write("UPDATE studies SET suite = ? WHERE suite = ?", (new, digest))
                write("DELETE FROM suites WHERE digest = ?", (digest,))

    def _masked_cases(self, assets: Sequence[str], cases: Sequence[Case]) -> list[Case]:
        """What a suite's author wrote is test data. Only what was mined is masked."""
        secrets = [Masks() for _ in cases]
        masked = list(map(self._masked_case, cases, secrets))
        before, after = case_inputs(cases), case_inputs(masked)
        for old, new, masks in zip(cases, masked, secrets, strict=True):
            self.found.update(masks)
            for asset in assets:
                versions = self._cases[asset, before[old.id]]
                if (version := (old, new, after[new.id], masks)) not in versions:
                    versions.append(version)
        return masked

    def _masked_case(self, case: Case, masks: Masks) -> Case:
        sources = case.extra.get(PROVENANCE)
        if not isinstance(sources, list) or self._is_in_a_file(case):
            return case
        for source in map(str, sources):
            sql = "SELECT environment FROM episodes WHERE id = ?"
            if self._database.value(sql, [source]) not in (None, LOCAL):
                return case
            masks.update(self._of_episode.get(source, {}))
        return self._masker.history(case, masks)

    def _is_in_a_file(self, case: Case) -> bool:
        """The file still has the old text, and its trials must stay filed under that."""
        sql = "SELECT 1 FROM cases WHERE id = ? AND json_extract(document, '$.origin') = ?"
        return bool(case.origin) and not self._database.value(sql, [case.id, case.origin])

    def _trial(self, trial: int, asset: str, fingerprint: str, case_input: str) -> None:
        text = self._database.value("SELECT trace FROM trials WHERE id = ?", [trial])
        if not (original := self._read(text, Trace)):
            return
        versions = self._cases.get((asset, case_input), [])
        masks = Masks({k: v for *_, own in versions for k, v in own.items()})
        masks.update(self._in_private_files(fingerprint))
        given: list[object] = [
            evolve(new, files=tuple(file for file in new.files if not is_secret(file.path, "")))
            for _, new, _, _ in versions
        ]
        given.append(self._folder_of(fingerprint) if fingerprint else None)
        if not versions:  # Such as a draft that was dropped. Its prompt may be from the history.
            masks.update(self.found)
            given += [m.text for m in original.messages or () if m.role == "user" and fingerprint]
        try:
            masked = self._masker.record(original, *given, found=masks)
        except StoreError:
            return
        if masked is original and all(old == new for old, new, _, _ in versions):
            return
        self.found.update({k: v for k, v in masks.items() if k not in self.found})
        sql = "UPDATE trials SET trace = ? WHERE id = ?"
        self._database.write(sql, (self._database.document(masked), trial))
        answers = f"asset = ? AND {_ASKS} = 'judge' AND fingerprint = ''"
        for old, new, _, _ in versions:
            for was, now in zip(old.rubric, new.rubric, strict=True):
                sql = (
                    "UPDATE OR REPLACE rulings SET criterion = ? WHERE trial = ? AND criterion = ?"
                )
                self._database.write(sql, (now, trial, was))
            if masked is not original:
                self._grading.keep_grades(asset, new, original, masked, trial)
            before = self._grading.judges_inputs(asset, old, original, trial)
            after = self._grading.judges_inputs(asset, new, masked, trial)
            for was, now in zip(before, after, strict=False):
                sql = f"UPDATE trials SET input = ? WHERE {answers} AND input = ?"
                self._database.write(sql, (now, asset, was))
        sql = f"SELECT id FROM trials WHERE {answers} AND input GLOB '{trial:d}:*'"
        for (answer,) in list(self._database.rows(sql, [asset])):
            self._rewrite("trials", "trace", f"id = {answer:d}", masks.apply)

    def _in_private_files(self, fingerprint: str) -> Masks:
        """A trial may have read the skill's `.env`, and repeated a value with no label."""
        if fingerprint not in self._of_version:
            masks = self._of_version[fingerprint] = Masks()
            if folder := self._folder_of(fingerprint) if fingerprint else None:
                for name in self._store.old_versions.private_files(fingerprint, folder):
                    if is_secret(name, "") and (folder / name).stat().st_size < _MOST_BYTES:
                        text = (folder / name).read_text("utf-8", "replace")
                        self._masker.history(text, masks)
                        values = filter(looks_random, _ASSIGNED.findall(text))
                        masks.update({value.encode(): REDACTED.encode() for value in values})
        return self._of_version[fingerprint]

    def _read(self, text: str, record_type: Any) -> Any:
        with suppress(StoreError):
            return self._database.record(text, record_type)
