"""What WorkBuddy and CodeBuddy load, and what they say about that."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillgauge.kernel import (
    OWN_SKILL,
    SKILL_FILE,
    Episode,
    Location,
    LogLine,
    Machine,
    Manifest,
    ModelSetting,
    Problem,
    Registration,
    Review,
    Toolbox,
    TranscriptReading,
)
from skillgauge_adapters.hosts.loading.folders import Finder, Found, Origin
from skillgauge_adapters.hosts.loading.logs import level, subject, under
from skillgauge_adapters.hosts.loading.plugins import Installed, InstalledPlugin, with_skills
from skillgauge_adapters.hosts.loading.review import Assets, is_set, settle, treat
from skillgauge_adapters.hosts.loading.rules import Rules
from skillgauge_adapters.hosts.loading.settings import Layers
from skillgauge_adapters.hosts.loading.toolbox import read_toolbox
from skillgauge_adapters.hosts.transcripts.locations import files_under
from skillgauge_adapters.hosts.workbuddy.layout import home

RULES = Rules(
    host="WorkBuddy",
    tells_manual=False,
    depth=5,
    description_limit=200,
    forgives=frozenset({"description-cut", "bom"}),
)
_PLUGIN_FOLDERS = (".codebuddy-plugin", ".workbuddy-plugin", ".claude-plugin")
_MANIFESTS = [f"{folder}/plugin.json" for folder in _PLUGIN_FOLDERS]
_CATALOGUES = [f"{folder}/marketplace.json" for folder in _PLUGIN_FOLDERS]
_OTHER_HOSTS = frozenset({".claude", ".codex", ".agents", ".dsh"})

# The time is spelled as the user's locale has it.
_LOG_LINE = re.compile(r"\[[^\]]*\d:\d\d[^\]]*\] \[([A-Z][a-z]+)\](?: \[pid=\d+\])? +(.*)")
_SUBJECT = re.compile(r"(?:plugin|for|extension:) ([\w.-]+)@[\w.-]+|\b[Pp]lugin ([\w.-]+):")
_ROUTINE = re.compile(r"user-state\.json|enterpriseId is missing|Failed to initialize watcher")


class WorkBuddy:
    name = "workbuddy"

    def roots(self, machine: Machine) -> Sequence[Path]:
        """The desktop app's homes, abroad and in China, and the command line's."""
        desktop = [machine.home / ".workbuddy-ai", machine.home / ".workbuddy"]
        if machine.environ.get("CODEBUDDY_CONFIG_DIR"):
            return list(dict.fromkeys([home(machine), *desktop]))
        return [*desktop, home(machine)]

    def transcripts(self, machine: Machine) -> Iterable[Path]:
        for root in self.roots(machine):
            yield from files_under(root / "projects", ".jsonl")

    def read_transcript(self, path: Path, reading: TranscriptReading) -> Iterable[Episode]:
        from skillgauge_adapters.hosts.workbuddy.transcripts import WorkBuddyTranscript

        return WorkBuddyTranscript(path, reading).episodes()

    def hooks_files(self, machine: Machine) -> Sequence[Path]:
        return [root / "settings.json" for root in self.roots(machine)]

    def install_roots(self, machine: Machine) -> Sequence[Path]:
        return [root / "skills" for root in self.roots(machine)]

    def locate(self, machine: Machine) -> Found:
        finder = Finder(RULES)
        if machine.cwd != machine.home:
            yield from finder.skills(machine.cwd / ".codebuddy/skills", Origin("project"))
        for root in filter(os.path.isdir, self.roots(machine)):
            yield from _in_home(root, _settings(machine, root), machine.cwd, finder)
        for root in _roots_of_own_skill(machine):
            yield from finder.skills(root, Origin("project"))

    def locate_under(self, root: Path) -> Found:
        if any(os.path.lexists(root / manifest) for manifest in _MANIFESTS):
            return with_skills(InstalledPlugin(root.name, root, True), _MANIFESTS, Finder(RULES))
        if os.path.isdir(root / "skills"):
            return _in_home(root, Layers([root / "settings.json"]), root, Finder(RULES))
        return Finder(RULES).skills(root, Origin("user"))

    def review(self, machine: Machine, assets: Assets) -> Review:
        overrides = {
            _label(root): _settings(machine, root).table("skillOverrides")
            for root in self.roots(machine)
        }
        first = next(filter(None, overrides.values()), {})

        def is_off(location: Location, manifest: Manifest) -> bool:
            if manifest.kind == "plugin":
                return False
            own = overrides.get(location.source.partition(":")[0], first)
            return is_set(manifest, "disable") or own.get(manifest.name) == "off"

        alone = (
            treat(RULES, *asset, switched_off=is_off(*asset), more=_problems(asset[1]))
            for asset in assets
        )
        return Review(treatments=settle(RULES, assets, alone, shadows=("project",)))

    def current_model(self, machine: Machine) -> ModelSetting | None:
        if model := machine.environ.get("CODEBUDDY_MODEL"):
            return ModelSetting(model=model, origin="CODEBUDDY_MODEL")
        models = (_settings(machine, root).model("model") for root in self.roots(machine))
        return next(filter(None, models), None)

    def toolbox(self, machine: Machine) -> Toolbox:
        roots = self.roots(machine)
        own = [root / name for root in roots for name in ("mcp.json", ".mcp.json")]
        settings = [_settings(machine, root) for root in roots]
        return read_toolbox(machine, settings, [machine.home / ".codebuddy.json", *own])

    def catalogues(self, machine: Machine) -> Iterator[Path | Problem]:
        for root in self.roots(machine):
            yield from Installed(root, _CATALOGUES, prefer_source=False).marketplaces()

    async def probe(self, machine: Machine, options: Mapping[str, Any]) -> Sequence[Registration]:
        from skillgauge_adapters.hosts.workbuddy.probe import probe

        return await probe(machine, options, self.roots(machine))

    def log_globs(self, machine: Machine) -> Sequence[str]:
        return [under(root, "logs/*/*.log") for root in self.roots(machine)]

    def parse_log_line(self, line: str, path: Path) -> LogLine | None:
        found = _LOG_LINE.match(line)
        if found is None:
            return None
        severity, message = level(found[1]), found[2]
        return LogLine(
            level=severity,
            message=message,
            source=subject(_SUBJECT, message),
            # Only the host writes here, and below a warning it reports no failure.
            routine=severity in ("debug", "info") or bool(_ROUTINE.search(message)),
        )


def _label(root: Path) -> str:
    return root.name.lstrip(".")


def _settings(machine: Machine, root: Path) -> Layers:
    # In the user's home, .codebuddy is one of the host's homes and no project.
    names = () if machine.cwd == machine.home else ("settings.json", "settings.local.json")
    return Layers([root / "settings.json", *(machine.cwd / ".codebuddy" / name for name in names)])


def _in_home(root: Path, settings: Layers, cwd: Path, finder: Finder) -> Found:
    label = _label(root)
    yield from settings.problems
    yield from finder.skills(root / "skills", Origin(label))
    yield from finder.skills(root / "connectors/skills", Origin(f"{label}:connectors"))
    installed = Installed(root, _CATALOGUES, prefer_source=False)
    for found in installed.plugins(settings.table("enabledPlugins"), cwd):
        if isinstance(found, Problem):
            yield found
        else:
            yield from with_skills(found, _MANIFESTS, finder, source=f"{label}:{found.id}")


def _roots_of_own_skill(machine: Machine) -> Iterator[Path]:
    """An agent that runs us from our own skill's folder shows where its host keeps skills."""
    for folder in (machine.cwd, *machine.cwd.parents):
        is_ours = folder.name == OWN_SKILL and os.path.isfile(folder / SKILL_FILE)
        if is_ours and folder.parent.parent.name not in _OTHER_HOSTS:
            yield folder.parent


def _problems(manifest: Manifest) -> Iterator[Problem]:
    if any(problem.code == "bom" for problem in manifest.problems):
        reason = "WorkBuddy reads no frontmatter after a byte order mark: save it without one"
        yield Problem("no-frontmatter", reason, "error")
