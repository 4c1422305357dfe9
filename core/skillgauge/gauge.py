"""The public API, made of each feature's part. The command line is one of its callers."""

from skillgauge.advice.api import AdviceApi
from skillgauge.cases.api import CasesApi
from skillgauge.cases.history_api import HistoryApi
from skillgauge.check.api import CheckApi
from skillgauge.inventory.api import InventoryApi
from skillgauge.inventory.setup.api import SetupApi
from skillgauge.inventory.status.api import StatusApi
from skillgauge.measure.api import MeasureApi
from skillgauge.production.api import RecordsApi
from skillgauge.repair.api import RepairApi
from skillgauge.store.api import StorageApi
from skillgauge.sweep.api import SweepApi
from skillgauge.view.api import ViewApi


class Gauge(
    AdviceApi,
    CasesApi,
    CheckApi,
    HistoryApi,
    InventoryApi,
    MeasureApi,
    RecordsApi,
    RepairApi,
    SetupApi,
    StorageApi,
    SweepApi,
    ViewApi,
    StatusApi,
):
    """One method per command, each returning that command's report.

    It prints nothing and never exits; expected failures raise `SkillgaugeError`. A method that
    may wait for a model has an `_async` twin, for use inside an event loop.

    `home` is the store's folder, and `machine` is where hosts are looked for. `on_event` hears of
    progress. `confirm` is asked before a large spend, and before history is sent to a model;
    without it, such a study needs `yes` in its options, or for a spend a budget.

    `trust_settings` accepts the working folder's `skillgauge.toml`, whatever it holds.
    """
