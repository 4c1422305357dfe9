"""Which cases and trials each study used for an asset, and what it concluded."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from attrs import field, frozen

from skillgauge.kernel.cases import Case
from skillgauge.stats.verdicts import Rule
from skillgauge.store.conclusions import record_of
from skillgauge.store.database import Database

T = TypeVar("T")

_SAME_KEY = "kind = ? AND asset = ? AND fingerprint = ? AND suite = ?"


class StudyKey(NamedTuple):
    kind: str
    asset: str
    fingerprint: str
    suite: str


@frozen(kw_only=True)
class Circumstances:
    """What every finished study records, whatever it concluded."""

    path: str | None = None
    """The asset's folder."""
    target: str | None = None
    """The target that the study measured. In a comparison, the candidate."""
    served: str | None = None
    judges: tuple[str, ...] | None = None
    doubt: str | None = None
    rule: Rule | None = None
    trials: Mapping[str, Mapping[str, tuple[int, ...]]] = field(factory=dict)
    """The ids of the trials that it used, by arm and case, as far as they are known."""

    @property
    def model(self) -> str | None:
        """The runner, and the model that was served."""
        return self.served and f"{str(self.target).partition(':')[0]}:{self.served}"


@frozen(kw_only=True)
class StudyRecord:
    """A stored study. `how` has its target, judges, rule and trials."""

    id: int
    started_at: float
    kind: str
    fingerprint: str
    suite: str
    """A digest of its cases."""
    how: Circumstances
    _conclusion: str | None = field(repr=False)
    _database: Database = field(repr=False, eq=False)

    @property
    def is_finished(self) -> bool:
        return self._conclusion is not None

    @property
    def trial_ids(self) -> set[int]:
        """The trials that its conclusion rests on."""
        return {trial for arm in self.how.trials.values() for own in arm.values() for trial in own}

    def conclusion(self, record: type[T]) -> T:
        """A finished study's conclusion, as an attrs class that has some or all of its keys."""
        if self._conclusion is None:
            raise ValueError(f"Study {self.id} was interrupted, and has no conclusion.")
        return self._database.record(self._conclusion, record)


class Studies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def key(self, kind: str, asset: str, fingerprint: str, cases: Sequence[Case]) -> StudyKey:
        """Store the cases, and return the study's key."""
        with self._database.transaction():
            document = self._database.document(list(cases), sort_keys=True)
            digest = hashlib.sha256(document.encode()).hexdigest()
            self._database.write("INSERT OR IGNORE INTO suites VALUES (?, ?)", (digest, document))
        return StudyKey(kind, asset, fingerprint, digest)

    def has(self, key: StudyKey) -> bool:
        return bool(self._database.value(f"SELECT 1 FROM studies WHERE {_SAME_KEY}", key))

    def begin(self, key: StudyKey) -> int:
        sql = "INSERT INTO studies (kind, asset, fingerprint, suite, started_at) VALUES (?,?,?,?,?)"
        return self._database.write(sql, (*key, time.time()))

    def twin(self, key: StudyKey, conclusion: Any, how: Circumstances) -> int | None:
        """A stored study that came to the same conclusion from the same trials."""
        record = record_of(key.kind)

        def read(result: str) -> object:
            # As the record, so that stored keys which nothing reads make no difference.
            return self._database.record(result, record) if record else result

        rows = self._database.rows(
            f"SELECT id, result FROM studies WHERE {_SAME_KEY} AND result NOT NULL AND how = ?",
            (*key, self._database.document(how)),
        )
        wanted = read(json.dumps(conclusion))
        return next((study for study, result in list(rows) if read(result) == wanted), None)

    def renew(self, study_id: int, in_place_of: int | None) -> None:
        """Make this study its asset's latest again, if another study or model has come since."""
        if in_place_of != study_id:
            self._database.write("DELETE FROM studies WHERE id = ?", (in_place_of,))
        self._database.write(
            """UPDATE studies AS own SET started_at = ? WHERE id = ? AND started_at < max(
                   (SELECT max(started_at) FROM studies WHERE asset = own.asset),
                   (SELECT ifnull(max(stamped_at), 0) FROM stamps))""",
            (time.time(), study_id),
        )

    def finish(self, study_id: int, conclusion: Any, how: Circumstances) -> None:
        self._database.write(
            "UPDATE studies SET result = ?, how = ? WHERE id = ?",
            (json.dumps(conclusion), self._database.document(how), study_id),
        )

    def assets(self) -> list[str]:
        rows = self._database.rows("SELECT DISTINCT asset FROM studies ORDER BY asset")
        return [name for (name,) in rows]

    def since(self, study: int) -> tuple[list[str], int]:
        sql = "SELECT asset, max(id) FROM studies NOT INDEXED WHERE id > ? GROUP BY asset"
        latest = dict(self._database.rows(sql, (study,)))
        return list(latest), max(latest.values(), default=study)

    def versions(self, asset: str) -> list[tuple[float, str]]:
        sql = "SELECT started_at, fingerprint FROM studies WHERE asset = ?"
        return list(self._database.rows(sql, (asset,)))

    def of_asset(self, asset: str, kind: str | None = None) -> list[StudyRecord]:
        """The asset's studies, or those of one kind, newest first."""
        rows = self._database.rows(
            """SELECT id, started_at, kind, fingerprint, suite, how, result FROM studies
               WHERE asset = ? AND kind = ifnull(?, kind) ORDER BY started_at DESC, id DESC""",
            (asset, kind),
        )
        return [
            StudyRecord(
                id=study_id,
                started_at=started_at,
                kind=kind,
                fingerprint=fingerprint,
                suite=suite,
                how=self._database.record(how, Circumstances),
                conclusion=result,
                database=self._database,
            )
            for study_id, started_at, kind, fingerprint, suite, how, result in rows
        ]

    def trials_of_revisions(self, asset: str) -> set[int]:
        """The trials by which `evolve` chose and tested the revisions that it wrote."""
        rows = self._database.rows(
            """SELECT trial.atom FROM studies, json_each(how, '$.trials') AS version,
                   json_tree(version.value) AS trial
               WHERE asset = ? AND kind LIKE '%evolve' AND version.key != fingerprint
                   AND trial.type = 'integer'""",
            (asset,),
        )
        return {trial for (trial,) in rows}

    def presumed_trials(self, study: int, arm: str) -> set[int]:
        """The trials that an arm may rest on, for a study that did not record its own."""
        rows = self._database.rows(
            """SELECT trials.id FROM studies, json_each(presumed_trials, '$.' || ?) AS presumed
               JOIN trials ON trials.id = presumed.value WHERE studies.id = ?""",
            (arm, study),
        )
        return {trial for (trial,) in rows}

    def suite(self, digest: str) -> tuple[Case, ...]:
        document = self._database.value("SELECT cases FROM suites WHERE digest = ?", (digest,))
        return self._database.record(document, tuple[Case, ...])
