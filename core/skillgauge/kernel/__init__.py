"""The plugin API: hooks, protocols, records and errors. It imports nothing else of ours."""

from skillgauge.kernel.assets import (
    SKILL_FILE,
    SUITE_FOLDER,
    AssetKind,
    Manifest,
    PluginParts,
    Problem,
    Snapshot,
)
from skillgauge.kernel.cases import (
    ANSWER_FILE,
    COMMAND,
    MAX_TOKENS,
    MAX_TURNS,
    MAX_WEIGHT,
    TRIED,
    Assertion,
    Case,
    DescribesKeys,
    File,
    SimulatedUser,
)
from skillgauge.kernel.commands import lazy_commands
from skillgauge.kernel.episodes import (
    LIVE,
    LOCAL,
    PROVENANCE,
    SUBAGENT,
    Ending,
    Episode,
    Grade,
    KeepsTranscripts,
    ShadowVerdict,
    TranscriptReading,
    Use,
    listing_tokens,
)
from skillgauge.kernel.errors import (
    InputError,
    NoAnswerError,
    NotAskedError,
    SkillgaugeError,
    StoreError,
    TargetError,
    TrialError,
    UnknownModelError,
)
from skillgauge.kernel.hookspecs import hookimpl
from skillgauge.kernel.hosts import (
    HostAdapter,
    KeepsLogs,
    LocatesUnderRoot,
    Location,
    LogLevel,
    LogLine,
    Machine,
    ModelSetting,
    ProbesHost,
    Registration,
    Review,
    ReviewsAssets,
    TakesHooks,
    TakesSkills,
    TellsModel,
    Treatment,
)
from skillgauge.kernel.manager import Kernel, explain, pick
from skillgauge.kernel.needs import (
    DeclaresNeeds,
    DeclaresServers,
    KeepsCatalogues,
    Need,
    NeedKind,
    TellsToolbox,
    Toolbox,
)
from skillgauge.kernel.pipelines import Ask, ReadsPinned, RunsPhases
from skillgauge.kernel.protocols import (
    AsksJudges,
    AssertionType,
    Command,
    DescribesModels,
    Grader,
    GradingContext,
    HasUsualModel,
    Judge,
    ManifestReader,
    ReadsSingleFiles,
    ReportSink,
    Runner,
    RunTrial,
    SettingsTable,
    SuiteReader,
    TakesParameters,
)
from skillgauge.kernel.reports import (
    Block,
    Excerpt,
    Heading,
    Interval,
    Item,
    Outcome,
    Rate,
    Report,
    Scatter,
    Table,
    Text,
    Tone,
    count,
    printable,
    readable_blocks,
)
from skillgauge.kernel.sandboxes import Confinement, Isolation, Mount, Sandbox, SharesNetwork
from skillgauge.kernel.suites import FoundSuite, SuiteFinder, SuiteSearch
from skillgauge.kernel.targets import Target
from skillgauge.kernel.tools import TOOL_NAMES, usual_tool_name
from skillgauge.kernel.trials import (
    NO_ANSWER,
    TRIGGER,
    Check,
    Feature,
    Message,
    Mode,
    ModelInfo,
    NextMessage,
    Price,
    Progress,
    Request,
    Score,
    ToolCall,
    Trace,
    Ungraded,
    Usage,
)

__all__ = [
    "ANSWER_FILE", "COMMAND", "LIVE", "LOCAL", "MAX_TOKENS", "MAX_TURNS", "MAX_WEIGHT", "NO_ANSWER",
    "PROVENANCE", "SKILL_FILE", "SUBAGENT", "SUITE_FOLDER", "TOOL_NAMES", "TRIED", "TRIGGER", "Ask",
    "AsksJudges", "Assertion", "AssertionType", "AssetKind", "Block", "Case", "Check", "Command",
    "Confinement", "DeclaresNeeds", "DeclaresServers",
    "DescribesKeys", "DescribesModels", "Ending", "Episode",
    "Excerpt", "Feature", "File", "FoundSuite", "Grade", "Grader", "GradingContext",
    "HasUsualModel", "Heading", "HostAdapter", "InputError", "Interval", "Isolation", "Item",
    "Judge", "KeepsCatalogues", "KeepsLogs", "KeepsTranscripts", "Kernel", "LocatesUnderRoot",
    "Location", "LogLevel", "LogLine", "Machine", "Manifest", "ManifestReader", "Message", "Mode",
    "ModelInfo", "ModelSetting", "Mount", "Need", "NeedKind", "NextMessage", "NoAnswerError",
    "NotAskedError", "Outcome", "PluginParts", "Price", "ProbesHost", "Problem", "Progress", "Rate",
    "ReadsPinned", "ReadsSingleFiles", "Registration", "Report", "ReportSink", "Request", "Review",
    "ReviewsAssets", "RunTrial", "Runner", "RunsPhases", "Sandbox", "Scatter", "Score",
    "SettingsTable", "ShadowVerdict", "SharesNetwork", "SimulatedUser", "SkillgaugeError",
    "Snapshot", "StoreError", "SuiteFinder", "SuiteReader", "SuiteSearch", "Table", "TakesHooks",
    "TakesParameters", "TakesSkills", "Target", "TargetError", "TellsModel", "TellsToolbox", "Text",
    "Tone", "ToolCall", "Toolbox", "Trace", "TranscriptReading", "Treatment", "TrialError",
    "Ungraded", "UnknownModelError", "Usage", "Use", "count", "explain", "hookimpl",
    "lazy_commands", "listing_tokens", "pick", "printable", "readable_blocks", "usual_tool_name",
]  # fmt: skip
