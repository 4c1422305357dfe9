"""What a model found when it read a skill, beside the instructions."""

from collections.abc import Collection

from attrs import frozen

from skillgauge.store.database import Database


@frozen
class ReadNeed:
    kind: str
    name: str
    quote: str
    """The skill's words that show the need. It counts only while they stand."""
    is_essential: bool = False

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@frozen
class Reading:
    passages: tuple[str, ...]
    """The digests of the passages that were read."""
    needs: tuple[ReadNeed, ...] = ()
    in_vain: bool = False
    """Whether tasks were asked for and none was given. That is not paid for again."""


class Readings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, asset: str, version: str, reading: Reading) -> None:
        row = (asset, version, self._database.document(reading))
        self._database.write("INSERT OR REPLACE INTO readings VALUES (NULL, ?, ?, ?)", row)

    def rename(self, old: str, new: str, versions: Collection[str]) -> None:
        sql = "UPDATE OR REPLACE readings SET asset = ? WHERE asset = ? AND version = ?"
        for version in versions:
            self._database.write(sql, (new, old, version))

    def latest(self, assets: Collection[str], versions: Collection[str]) -> Reading | None:
        """The newest reading of any of these versions, under any of these names."""
        sql = "SELECT id, version, document FROM readings WHERE asset = ?"
        rows = [row for asset in assets for row in self._database.rows(sql, (asset,))]
        own = max((row for row in rows if row[1] in versions), default=None)
        return self._database.record(own[2], Reading) if own else None
