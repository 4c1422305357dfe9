"""What people and shadows made of episodes. Both are append-only."""

import json
from collections.abc import Iterator

from attrs import evolve

from skillgauge.files.records import to_json_value
from skillgauge.kernel import Grade
from skillgauge.kernel.episodes import ShadowVerdict
from skillgauge.store.database import Database


class Grades:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, grade: Grade) -> None:
        """Store a grade. Its revision must be new: take the number from `revisions`."""
        self._database.write(
            "INSERT INTO grades VALUES (?, ?, ?, ?)",
            (grade.episode, grade.shadow or 0, grade.revision, json.dumps(to_json_value(grade))),
        )

    def revisions(self, episode: str, shadow: int | None = None) -> list[Grade]:
        """The revisions of the episode's grade, or of one shadow verdict's grade, lowest first."""
        rows = self._database.rows(
            "SELECT document FROM grades WHERE episode = ? AND shadow = ? ORDER BY revision",
            (episode, shadow or 0),
        )
        return [self._database.record(document, Grade) for (document,) in rows]

    def latest(self, episode: str, shadow: int | None = None) -> Grade | None:
        revisions = self.revisions(episode, shadow)
        return revisions[-1] if revisions else None


class Shadows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, verdict: ShadowVerdict) -> int:
        """Returns the id that it is given."""
        return self._database.write(
            "INSERT INTO shadows VALUES (NULL, ?, ?, ?, ?)",
            (
                *(verdict.episode, verdict.subject, verdict.decided_at),
                json.dumps(to_json_value(verdict)),
            ),
        )

    def of_episode(self, episode: str) -> list[ShadowVerdict]:
        """The episode's verdicts, oldest first: by time, then by id."""
        return self._where("episode = ?", episode)

    def of_subject(self, subject: str) -> list[ShadowVerdict]:
        """The subject's verdicts, oldest first: by time, then by id."""
        return self._where("subject = ?", subject)

    def latest(self, since: float | None, conversation: str | None) -> Iterator[ShadowVerdict]:
        """Each subject's last verdict on each episode, errors too, filtered only afterwards."""
        query = """SELECT id, document FROM shadows s
            WHERE id = (SELECT id FROM shadows WHERE episode = s.episode AND subject = s.subject
                ORDER BY decided_at DESC, id DESC LIMIT 1)
            AND (? IS NULL OR decided_at >= ?)
            AND (? IS NULL OR episode IN (SELECT id FROM episodes WHERE conversation = ?))
            ORDER BY decided_at, id"""
        rows = self._database.rows(query, (since, since, conversation, conversation))
        return (self._verdict(*row) for row in rows)

    def subjects(self) -> list[str]:
        rows = self._database.rows("SELECT DISTINCT subject FROM shadows ORDER BY subject")
        return [subject for (subject,) in rows]

    def _where(self, condition: str, value: str) -> list[ShadowVerdict]:
        rows = self._database.rows(
            f"SELECT id, document FROM shadows WHERE {condition} ORDER BY decided_at, id", (value,)
        )
        return [self._verdict(*row) for row in rows]

    def _verdict(self, verdict_id: int, document: str) -> ShadowVerdict:
        return evolve(self._database.record(document, ShadowVerdict), id=verdict_id)
