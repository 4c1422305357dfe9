"""Find the agent skills that got worse when the model changed.

`Gauge` is the API. Plugin authors import from `skillgauge.kernel`, and test with
`skillgauge.testing`. Every other module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillgauge.gauge import Gauge
    from skillgauge.kernel import InputError, Kernel, Report, SkillgaugeError, hookimpl
    from skillgauge.measure.ablation.report import AblationReport
    from skillgauge.measure.audit.report import AuditReport
    from skillgauge.measure.run import RunReport
    from skillgauge.measure.triggers.report import TriggersReport
    from skillgauge.replay.options import Event, Notice, ReplayOptions, TrialEnded
    from skillgauge.replay.plan import Plan

__all__ = [
    "AblationReport",
    "AuditReport",
    "Event",
    "Gauge",
    "InputError",
    "Kernel",
    "Notice",
    "Plan",
    "ReplayOptions",
    "Report",
    "RunReport",
    "SkillgaugeError",
    "TrialEnded",
    "TriggersReport",
    "hookimpl",
]

_MODULES = {
    "AblationReport": "skillgauge.measure.ablation.report",
    "AuditReport": "skillgauge.measure.audit.report",
    "Event": ".replay.options",
    "Gauge": ".gauge",
    "Notice": ".replay.options",
    "Plan": ".replay.plan",
    "ReplayOptions": ".replay.options",
    "RunReport": "skillgauge.measure.run",
    "TrialEnded": ".replay.options",
    "TriggersReport": "skillgauge.measure.triggers.report",
}

if not TYPE_CHECKING:
    # On first use, so that `skillgauge --help` imports none of it.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES.get(name, ".kernel"), __name__), name)
