"""Find the agent skills that got worse when the model changed.

`Gauge` is the API, and each of its reports can be imported from here. Plugin authors import from
`skillgauge.kernel`, and test with `skillgauge.testing`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillgauge.advice.fit_report import FitReport as FitReport
    from skillgauge.advice.preview import PreviewReport as PreviewReport
    from skillgauge.advice.suggest import SuggestReport as SuggestReport
    from skillgauge.advice.vet import VetReport as VetReport
    from skillgauge.cases.approval import ApproveReport as ApproveReport
    from skillgauge.cases.lint_report import LintReport as LintReport
    from skillgauge.cases.listing import CaseListReport as CaseListReport
    from skillgauge.cases.listing import GradeReport as GradeReport
    from skillgauge.cases.mining.export import ExportReport as ExportReport
    from skillgauge.cases.mining.report import MineReport as MineReport
    from skillgauge.cases.review.session import ReviewReport as ReviewReport
    from skillgauge.cases.schema import SchemaReport as SchemaReport
    from skillgauge.check.report import CheckReport as CheckReport
    from skillgauge.gauge import Gauge as Gauge
    from skillgauge.history.forget import ForgetReport as ForgetReport
    from skillgauge.inventory.fingerprint_report import FingerprintReport as FingerprintReport
    from skillgauge.inventory.hosts_report import HostsReport as HostsReport
    from skillgauge.inventory.install import InstallReport as InstallReport
    from skillgauge.inventory.probe import ProbeReport as ProbeReport
    from skillgauge.inventory.scan import ScanReport as ScanReport
    from skillgauge.inventory.setup.plugins import PluginsReport as PluginsReport
    from skillgauge.inventory.setup.trust import TrustReport as TrustReport
    from skillgauge.inventory.status.marks import MarkReport as MarkReport
    from skillgauge.inventory.status.models import ModelReport as ModelReport
    from skillgauge.inventory.status.overview import StatusReport as StatusReport
    from skillgauge.inventory.usage.report import UsageReport as UsageReport
    from skillgauge.kernel import InputError as InputError
    from skillgauge.kernel import Kernel as Kernel
    from skillgauge.kernel import Report as Report
    from skillgauge.kernel import SkillgaugeError as SkillgaugeError
    from skillgauge.kernel import hookimpl as hookimpl
    from skillgauge.measure.ablation.report import AblationReport as AblationReport
    from skillgauge.measure.audit.report import AuditReport as AuditReport
    from skillgauge.measure.baselines.pinning import PinReport as PinReport
    from skillgauge.measure.recorded.by_hand import BaselineReport as BaselineReport
    from skillgauge.measure.recorded.checklist import ChecklistReport as ChecklistReport
    from skillgauge.measure.regress.report import RegressReport as RegressReport
    from skillgauge.measure.run import RunReport as RunReport
    from skillgauge.measure.show import ShowReport as ShowReport
    from skillgauge.measure.show_episode import EpisodeReport as EpisodeReport
    from skillgauge.measure.triggers.report import TriggersReport as TriggersReport
    from skillgauge.production.evidence.audit import EvidenceReport as EvidenceReport
    from skillgauge.production.evidence.bundles import BundleReport as BundleReport
    from skillgauge.production.evidence.verify import VerifyReport as VerifyReport
    from skillgauge.production.grades.export import GradesReport as GradesReport
    from skillgauge.production.importing import ImportReport as ImportReport
    from skillgauge.production.phase_replay.report import RecordedReport as RecordedReport
    from skillgauge.production.shadow.partition import PartitionReport as PartitionReport
    from skillgauge.production.shadow.report import ShadowReport as ShadowReport
    from skillgauge.production.shadow.train import EvaluateReport as EvaluateReport
    from skillgauge.production.shadow.train import TrainReport as TrainReport
    from skillgauge.repair.diagnose_report import DiagnoseReport as DiagnoseReport
    from skillgauge.repair.evolve_report import EvolveReport as EvolveReport
    from skillgauge.repair.generate import GenerateReport as GenerateReport
    from skillgauge.repair.slimming.report import SlimReport as SlimReport
    from skillgauge.replay.options import Event as Event
    from skillgauge.replay.options import Notice as Notice
    from skillgauge.replay.options import ReplayOptions as ReplayOptions
    from skillgauge.replay.options import TrialEnded as TrialEnded
    from skillgauge.replay.plan import Plan as Plan
    from skillgauge.store.reports import PruneReport as PruneReport
    from skillgauge.store.reports import StoreExportReport as StoreExportReport
    from skillgauge.store.reports import StoreImportReport as StoreImportReport
    from skillgauge.sweep.report import SweepReport as SweepReport
    from skillgauge.view.export.report import ViewExportReport as ViewExportReport

_NAMES_BY_MODULE = {
    ".advice.fit_report": "FitReport",
    ".advice.preview": "PreviewReport",
    ".advice.suggest": "SuggestReport",
    ".advice.vet": "VetReport",
    ".cases.approval": "ApproveReport",
    ".cases.lint_report": "LintReport",
    ".cases.listing": "CaseListReport GradeReport",
    ".cases.mining.export": "ExportReport",
    ".cases.mining.report": "MineReport",
    ".cases.review.session": "ReviewReport",
    ".cases.schema": "SchemaReport",
    ".check.report": "CheckReport",
    ".gauge": "Gauge",
    ".history.forget": "ForgetReport",
    ".inventory.fingerprint_report": "FingerprintReport",
    ".inventory.hosts_report": "HostsReport",
    ".inventory.install": "InstallReport",
    ".inventory.probe": "ProbeReport",
    ".inventory.scan": "ScanReport",
    ".inventory.setup.plugins": "PluginsReport",
    ".inventory.setup.trust": "TrustReport",
    ".inventory.status.marks": "MarkReport",
    ".inventory.status.models": "ModelReport",
    ".inventory.status.overview": "StatusReport",
    ".inventory.usage.report": "UsageReport",
    ".kernel": "InputError Kernel Report SkillgaugeError hookimpl",
    ".measure.ablation.report": "AblationReport",
    ".measure.audit.report": "AuditReport",
    ".measure.baselines.pinning": "PinReport",
    ".measure.recorded.by_hand": "BaselineReport",
    ".measure.recorded.checklist": "ChecklistReport",
    ".measure.regress.report": "RegressReport",
    ".measure.run": "RunReport",
    ".measure.show": "ShowReport",
    ".measure.show_episode": "EpisodeReport",
    ".measure.triggers.report": "TriggersReport",
    ".production.evidence.audit": "EvidenceReport",
    ".production.evidence.bundles": "BundleReport",
    ".production.evidence.verify": "VerifyReport",
    ".production.grades.export": "GradesReport",
    ".production.importing": "ImportReport",
    ".production.phase_replay.report": "RecordedReport",
    ".production.shadow.partition": "PartitionReport",
    ".production.shadow.report": "ShadowReport",
    ".production.shadow.train": "EvaluateReport TrainReport",
    ".repair.diagnose_report": "DiagnoseReport",
    ".repair.evolve_report": "EvolveReport",
    ".repair.generate": "GenerateReport",
    ".repair.slimming.report": "SlimReport",
    ".replay.options": "Event Notice ReplayOptions TrialEnded",
    ".replay.plan": "Plan",
    ".store.reports": "PruneReport StoreExportReport StoreImportReport",
    ".sweep.report": "SweepReport",
    ".view.export.report": "ViewExportReport",
}

if not TYPE_CHECKING:
    _MODULES = {
        name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()
    }
    __all__ = sorted(_MODULES)

    # On first use, so that `skillgauge --help` imports none of it.
    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)
