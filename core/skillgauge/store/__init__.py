"""One SQLite database and the asset snapshots, in a folder that only its owner can read."""

from pathlib import Path

from skillgauge.store.cases import Cases
from skillgauge.store.checks import Checks
from skillgauge.store.claims import Claims
from skillgauge.store.database import Database
from skillgauge.store.episodes import Episodes
from skillgauge.store.fingerprints import Fingerprints
from skillgauge.store.forgetting import Forgetting
from skillgauge.store.grades import Grades, Shadows
from skillgauge.store.inventory import Inventories, Marks, Stamps
from skillgauge.store.ledger import Ledger
from skillgauge.store.recorded import RecordedVerdicts
from skillgauge.store.routes import Routes
from skillgauge.store.snapshots import Snapshots
from skillgauge.store.studies import Studies
from skillgauge.store.transcripts import Transcripts
from skillgauge.store.trials import Trials
from skillgauge.store.usage import Sums


class Store:
    """Open for one command, on one thread. Any number of processes can share the folder."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._database = Database(home / "skillgauge.db")
        self.trials = Trials(self._database)
        self.studies = Studies(self._database)
        self.routes = Routes(self._database)
        self.claims = Claims(self._database, home / "running")
        self.checks = Checks(self._database)
        self.fingerprints = Fingerprints(self._database)
        self.cases = Cases(self._database)
        self.recorded = RecordedVerdicts(self._database)
        self.inventories = Inventories(self._database)
        self.stamps = Stamps(self._database)
        self.marks = Marks(self._database)
        self.episodes = Episodes(self._database)
        self.grades = Grades(self._database)
        self.shadows = Shadows(self._database)
        self.ledger = Ledger(self._database)
        self.transcripts = Transcripts(self._database)
        self.sums = Sums(self._database)
        self.forgetting = Forgetting(self._database)
        self.snapshots = Snapshots(home / "snapshots")

    def close(self) -> None:
        self.claims.close()
        self._database.close()
