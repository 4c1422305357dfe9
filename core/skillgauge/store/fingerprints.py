"""Where one version of an asset is known under two fingerprints."""

from skillgauge.store.database import Database


class Fingerprints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def filed_as(self, scanned: str) -> str:
        """The fingerprint under which a scanned version's trials are stored.

        A scan reads no suite, so its fingerprint may count a check file that trials lack.
        """
        sql = "SELECT filed FROM fingerprints WHERE scanned = ?"
        filed: str = self._database.value(sql, (scanned,)) or scanned
        return filed

    def link(self, scanned: str, filed: str) -> None:
        if self.filed_as(scanned) != filed:
            sql = "INSERT OR REPLACE INTO fingerprints VALUES (?, ?)"
            self._database.write(sql, (scanned, filed))
