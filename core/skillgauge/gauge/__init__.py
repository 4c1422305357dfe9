"""The public API. The command line is one of its callers."""

from typing import TYPE_CHECKING

from skillgauge.gauge.advice import AdviceCommands
from skillgauge.gauge.cases import CaseCommands
from skillgauge.gauge.evidence import EvidenceCommands
from skillgauge.gauge.history import HistoryCommands
from skillgauge.gauge.inventory import InventoryCommands
from skillgauge.gauge.mining import MiningCommands
from skillgauge.gauge.plugins import PluginsReport
from skillgauge.gauge.shadow import ShadowCommands
from skillgauge.gauge.studies import StudyCommands
from skillgauge.gauge.sweep import SweepCommands
from skillgauge.gauge.verifier import VerifierCommands

if TYPE_CHECKING:
    from skillgauge.settings.trust import TrustReport


class Gauge(
    InventoryCommands,
    StudyCommands,
    SweepCommands,
    AdviceCommands,
    MiningCommands,
    CaseCommands,
    VerifierCommands,
    HistoryCommands,
    EvidenceCommands,
    ShadowCommands,
):
    """One method per command, each returning that command's report.

    It prints nothing and never exits; expected failures raise `SkillgaugeError`. A method that
    may wait for a model has an `_async` twin, for use inside an event loop.

    `home` is the store's folder, and `machine` is where hosts are looked for. `on_event` hears of
    progress. `confirm` is asked before a large spend, and before history is sent to a model;
    without it, such a study needs `yes` in its options, or for a spend a budget.

    `trust_settings` accepts the working folder's `skillgauge.toml`, whatever it holds.
    """

    def plugins(self) -> PluginsReport:
        """Each plugin, with what it provides or why it failed."""
        return PluginsReport(plugins=self.kernel.plugins)

    def trust(self, *, revoke: bool = False) -> "TrustReport":
        """Trust the working folder's `skillgauge.toml` as it is now, or take that back."""
        from skillgauge.settings.trust import trust

        return trust(self._home, self._machine.cwd, revoke=revoke)
