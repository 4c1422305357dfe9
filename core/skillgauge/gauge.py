"""The public API, made of each feature's part. The command line is one of its callers."""

from skillgauge_features.advice.api import AdviceApi
from skillgauge_features.cases.api import CasesApi
from skillgauge_features.check.api import CheckApi
from skillgauge_features.history.api import HistoryApi
from skillgauge_features.inventory.api import InventoryApi
from skillgauge_features.measure.api import MeasureApi
from skillgauge_features.records.api import RecordsApi
from skillgauge_features.repair.api import RepairApi
from skillgauge_features.setup.api import SetupApi
from skillgauge_features.status.api import StatusApi
from skillgauge_features.storage.api import StorageApi
from skillgauge_features.sweep.api import SweepApi
from skillgauge_features.view.api import ViewApi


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
