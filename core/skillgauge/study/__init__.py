"""What a study is made of. docs/extending/studies-of-your-own.md shows how to write one."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillgauge.replay.arms import Arm
    from skillgauge.replay.lane import Lane
    from skillgauge.replay.plan import PlannedArm
    from skillgauge.replay.questions import Question
    from skillgauge.replay.results import Result, Results, tally
    from skillgauge.replay.session import Session
    from skillgauge.stats.rule import decide
    from skillgauge.stats.verdicts import Rule, Verdict
    from skillgauge.store.studies import StudyRecord
    from skillgauge.study.comparison import Comparison
    from skillgauge.study.lifecycle import Study, conduct
    from skillgauge.study.pair import Pair
    from skillgauge.study.recording import Recording
    from skillgauge.study.stored import Stored, TrialRecord
    from skillgauge.study.subjects import Subject, load_skills_or_suites, load_subjects, with_cases
    from skillgauge.study.summaries import ArmSummary, StudyReport, study_fields, summarise_lane
    from skillgauge.study.uses import recent_uses
    from skillgauge.study.verdicts import verdict_of, warn_of_losses
    from skillgauge.suites.loading import outcome_checks_only
    from skillgauge.suites.trace_grades import TraceGrade

__all__ = [
    "Arm", "ArmSummary", "Comparison", "Lane", "Pair", "PlannedArm", "Question", "Recording",
    "Result", "Results", "Rule", "Session", "Stored", "Study", "StudyRecord", "StudyReport",
    "Subject", "TraceGrade", "TrialRecord", "Verdict", "conduct", "decide",
    "load_skills_or_suites", "load_subjects", "outcome_checks_only", "recent_uses", "study_fields",
    "summarise_lane", "tally", "verdict_of", "warn_of_losses", "with_cases",
]  # fmt: skip

_MODULES = {
    "replay.arms": ("Arm",),
    "replay.lane": ("Lane",),
    "replay.plan": ("PlannedArm",),
    "replay.questions": ("Question",),
    "replay.results": ("Result", "Results", "tally"),
    "replay.session": ("Session",),
    "stats.rule": ("decide",),
    "suites.trace_grades": ("TraceGrade",),
    "stats.verdicts": ("Rule", "Verdict"),
    "store.studies": ("StudyRecord",),
    "study.comparison": ("Comparison",),
    "study.lifecycle": ("Study", "conduct"),
    "study.pair": ("Pair",),
    "study.stored": ("Stored", "TrialRecord"),
    "study.recording": ("Recording",),
    "study.subjects": ("Subject", "load_skills_or_suites", "load_subjects", "with_cases"),
    "suites.loading": ("outcome_checks_only",),
    "study.summaries": ("ArmSummary", "StudyReport", "study_fields", "summarise_lane"),
    "study.uses": ("recent_uses",),
    "study.verdicts": ("verdict_of", "warn_of_losses"),
}

if not TYPE_CHECKING:
    # On first use, so that a command which takes only the flags starts quickly.
    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"skillgauge.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
