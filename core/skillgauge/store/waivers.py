"""The needs that the user has waived. They are kept by the asset's name, so they outlive edits."""

from skillgauge.store.database import Database


class Waivers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_asset(self, asset: str) -> set[str]:
        rows = self._database.rows("SELECT need FROM waivers WHERE asset = ?", (asset,))
        return {need for (need,) in rows}

    def put(self, asset: str, need: str, *, is_waived: bool) -> None:
        self._database.write("DELETE FROM waivers WHERE asset = ? AND need = ?", (asset, need))
        if is_waived:
            self._database.write("INSERT OR IGNORE INTO waivers VALUES (?, ?)", (asset, need))
