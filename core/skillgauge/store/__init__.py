"""One SQLite database and the asset snapshots, in a folder that only its owner can read."""

from contextlib import AbstractContextManager
from pathlib import Path

from skillgauge.store.cases import Cases
from skillgauge.store.checks import Checks
from skillgauge.store.claims import Claims
from skillgauge.store.database import Database
from skillgauge.store.episode_totals import Ledger
from skillgauge.store.episodes import Episodes
from skillgauge.store.facts import Facts
from skillgauge.store.fingerprints import Fingerprints
from skillgauge.store.forgetting import Forgetting
from skillgauge.store.grades import Grades, Shadows
from skillgauge.store.instructions import Instructions
from skillgauge.store.inventory import Inventories
from skillgauge.store.leads import Leads
from skillgauge.store.migrations.old_versions import OldVersions
from skillgauge.store.readings import Readings
from skillgauge.store.recorded import RecordedVerdicts
from skillgauge.store.retirements import Retirements
from skillgauge.store.routes import Routes
from skillgauge.store.rulings import Rulings
from skillgauge.store.seals import Seals
from skillgauge.store.snapshots import Snapshots
from skillgauge.store.stamps import Marks, Stamps
from skillgauge.store.steps import Steps
from skillgauge.store.studies import Studies
from skillgauge.store.summaries import Summaries
from skillgauge.store.transcripts import Transcripts
from skillgauge.store.trial_headers import TrialHeaders
from skillgauge.store.trials import Trials
from skillgauge.store.usage import Sums
from skillgauge.store.waivers import Waivers


class Store:
    """Open for one command, on one thread. Any number of processes can share the folder."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.database = Database(home / "skillgauge.db")
        self.trials = Trials(self.database)
        self.trial_headers = TrialHeaders(self.database)
        self.studies = Studies(self.database)
        self.retirements = Retirements(self.database)
        self.facts = Facts(self.database)
        self.routes = Routes(self.database)
        self.claims = Claims(self.database, home / "running")
        self.rulings = Rulings(self.database)
        self.waivers = Waivers(self.database)
        self.checks = Checks(self.database)
        self.fingerprints = Fingerprints(self.database)
        self.cases = Cases(self.database)
        self.instructions = Instructions(self.database)
        self.readings = Readings(self.database)
        self.inventories = Inventories(self.database)
        self.episodes = Episodes(self.database)
        self.steps = Steps(self.database)
        self.summaries = Summaries(self.database)
        self.leads = Leads(self.database)
        self.ledger = Ledger(self.database)
        self.grades = Grades(self.database)
        self.shadows = Shadows(self.database)
        self.stamps = Stamps(self.database)
        self.marks = Marks(self.database)
        self.recorded = RecordedVerdicts(self.database)
        self.transcripts = Transcripts(self.database)
        self.sums = Sums(self.database)
        self.seals = Seals(self.database)
        self.snapshots = Snapshots(home / "snapshots")
        self.forgetting = Forgetting(self.database, self.snapshots)
        self.old_versions = OldVersions(self.database, self.snapshots, self.facts)

    @property
    def is_read_only(self) -> bool:
        return self.database.is_read_only

    def transaction(self) -> AbstractContextManager[None]:
        """All that the block writes is stored, or none of it."""
        return self.database.transaction()

    def explained(self) -> AbstractContextManager[None]:
        """Turn errors from work in the store's folder into a message that explains them."""
        return self.database.explained()

    def close(self) -> None:
        self.claims.close()
        self.database.close()
