"""The instructions that a model drafted from each skill, and what the user made of them."""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import evolve, frozen

from skillgauge.kernel.cases import Instruction
from skillgauge.store.database import Database


@frozen
class DraftedInstruction:
    instruction: Instruction
    state: Literal["draft", "approved", "dropped"] = "draft"
    version: str = ""
    """The fingerprint of the skill that it was read from."""
    reworded: Instruction | None = None
    """What was drafted from its new wording. It grades nothing until the user accepts it."""

    def accepted(self) -> "DraftedInstruction":
        if self.reworded is None:
            return self
        own = self.instruction
        new = evolve(self.reworded, id=own.id, quote=own.quote)
        return evolve(self, instruction=new, reworded=None)


class SavedInstructions(NamedTuple):
    version: str
    """The version that the skill had when the list was saved."""
    saved_at: float
    document: str


class Instructions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, asset: str, version: str, drafted: Sequence[DraftedInstruction]) -> None:
        """Store the skill's whole list. It supersedes the lists of its earlier versions."""
        sql = "SELECT ifnull(max(saved_at), 0) FROM instructions"
        at = max(time.time(), self._database.value(sql) + 1e-6)  # The clock may have been set back.
        self._database.write(
            "INSERT OR REPLACE INTO instructions VALUES (?, ?, ?, ?)",
            (asset, version, at, self._database.document(list(drafted))),
        )

    def rename(self, old: str, new: str, versions: Collection[str]) -> None:
        sql = "UPDATE OR REPLACE instructions SET asset = ? WHERE asset = ? AND version = ?"
        for version in versions:
            self._database.write(sql, (new, old, version))

    def saved(self, asset: str) -> Iterator[SavedInstructions]:
        sql = "SELECT version, saved_at, document FROM instructions WHERE asset = ?"
        return map(SavedInstructions._make, list(self._database.rows(sql, (asset,))))

    def read(self, saved: SavedInstructions) -> list[DraftedInstruction]:
        return list(self._database.record(saved.document, tuple[DraftedInstruction, ...]))
