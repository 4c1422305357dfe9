"""What DeepSeek Harness loads, and what it says about that."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillgauge.kernel import (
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
    TranscriptReading,
)
from skillgauge_adapters.hosts.deepseek.layout import home
from skillgauge_adapters.hosts.deepseek.profiles import (
    PATCH,
    plugins,
    profile_folders,
    profile_or_bundle,
    read_rows,
)
from skillgauge_adapters.hosts.loading.folders import (
    Finder,
    Found,
    Origin,
    expand,
    home_folder,
    repository_folders,
)
from skillgauge_adapters.hosts.loading.logs import level, under
from skillgauge_adapters.hosts.loading.review import Assets, settle, treat
from skillgauge_adapters.hosts.loading.rules import Rules
from skillgauge_adapters.hosts.loading.settings import Layers
from skillgauge_adapters.hosts.transcripts.locations import files_under
from skillgauge_adapters.manifests.cordis import read_yaml
from skillgauge_adapters.manifests.untyped_json import texts

RULES = Rules(
    host="DeepSeek Harness",
    tells_manual=False,
    flat_files=True,
    fails_on_link_loops=True,
    description_limit=500,
    rejects=frozenset({
        "no-frontmatter", "broken-frontmatter", "unquoted-value", "tab-indent", "duplicate-key",
        "duplicate-identity", "no-description", "description-not-text", "bad-name",
    }),
    forgives=frozenset({"bom"}),
)  # fmt: skip

_MODEL_ROW = "agent-default-model"
_KEBAB = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_DESKTOP_LINE = re.compile(r"\d{4}-\d\d-\d\d [\d:.]+ \[([IWED])\] \[([^\]]*)\] (.*)")
_FAILED_ROW = re.compile(
    r".*failed to apply loader entry \S+ \(([^()\s]+)\): |\s*\S+ \(([^()\s]+)\): \w*Error\b"
)


class DeepSeek:
    name = "deepseek"

    def roots(self, machine: Machine) -> Sequence[Path]:
        return [home(machine)]

    def transcripts(self, machine: Machine) -> Iterable[Path]:
        """Each session's newest file.

        A migration leaves a session's older files beside the newest.
        """
        files = files_under(home(machine) / "sessions", ".jsonl", ".jsonl.zstd")
        oldest_first = sorted(files, key=lambda path: [*map(int, re.findall(r"\d+", path.name))])
        return list({path.parent: path for path in oldest_first}.values())

    def read_transcript(self, path: Path, reading: TranscriptReading) -> Iterable[Episode]:
        from skillgauge_adapters.hosts.deepseek.transcripts import DeepSeekTranscript

        return DeepSeekTranscript(path, reading).episodes()

    def install_roots(self, machine: Machine) -> Sequence[Path]:
        return [home(machine) / "skills"]

    def locate(self, machine: Machine) -> Found:
        project = (repository_folders(machine) or [machine.cwd])[-1]
        # ~/.agents is shared with other hosts, and is no sign that this one is installed.
        if not os.path.isdir(home(machine)) and not os.path.isdir(project / ".dsh"):
            return
        patches = _patches(machine)
        yield from dict.fromkeys([*patches.problems, *_all_plugins(home(machine))])
        agents = home_folder(machine, "DSH_AGENTS_HOME", ".agents")
        custom = texts(patches.table("skill-filesystem", "config"), "customSkillDirs")
        own = {home(machine) / "skills": "user", agents / "skills": "agents"}
        finder = Finder(RULES)
        for root in (project / ".dsh/skills", project / ".agents/skills"):
            if root not in own:
                yield from finder.skills(root, Origin("project"))
        for folder in custom:
            yield from finder.skills(expand(machine, folder), Origin("custom"))
        for root, source in own.items():
            yield from finder.skills(root, Origin(source))

    def locate_under(self, root: Path) -> Found:
        finder = Finder(RULES)
        if os.path.exists(root / "package.json"):
            yield from profile_or_bundle(root)
        elif os.path.isdir(root / "profiles") or os.path.isdir(root / "skills"):
            yield from _all_plugins(root)
            yield from finder.skills(root / "skills", Origin("user"))
        else:
            for package in sorted(root.glob("*/package.json")):
                if not os.path.exists(package.with_name(SKILL_FILE)):
                    yield from profile_or_bundle(package.parent)
            yield from finder.skills(root, Origin("user"), may_be_skill=True)

    def review(self, machine: Machine, assets: Assets) -> Review:
        alone = (treat(RULES, *asset, more=_problems(*asset)) for asset in assets)
        return Review(treatments=settle(RULES, assets, alone, shadows=None))

    def current_model(self, machine: Machine) -> ModelSetting | None:
        # Older releases keep it in settings.yaml, and newer ones import that when they next boot.
        settings = Layers([home(machine) / "settings.yaml"], read_yaml)
        return settings.model(_MODEL_ROW, "model") or _patches(machine).model(
            _MODEL_ROW, "config", "model"
        )

    async def probe(self, machine: Machine, options: Mapping[str, Any]) -> Sequence[Registration]:
        from skillgauge_adapters.hosts.deepseek.probe import probe

        return await probe(machine, options)

    def log_globs(self, machine: Machine) -> Sequence[str]:
        folders = [home(machine)]
        if app_data := machine.environ.get("APPDATA"):
            folders.append(Path(app_data, "@deepseek-ai", "dsh-desktop"))
        return [under(folder, "logs/*.log") for folder in folders]

    def parse_log_line(self, line: str, path: Path) -> LogLine | None:
        if failed := _FAILED_ROW.match(line):
            return LogLine(level="error", message=line.strip(), source=failed[1] or failed[2])
        if found := _DESKTOP_LINE.match(line):
            return LogLine(level=level(found[1]), message=found[3], source=found[2])
        return None


def _all_plugins(root: Path) -> Found:
    # Every profile reads the home's patch, whose problems are told once.
    found = (item for profile in profile_folders(root) for item in plugins(profile, root))
    yield from dict.fromkeys(found)


def _patches(machine: Machine) -> Layers:
    """The user's patches. The home's is applied last, and of the profiles the first counts most."""
    folders = [*reversed(profile_folders(home(machine))), home(machine)]
    return Layers((folder / PATCH for folder in folders), read_rows)


def _problems(location: Location, manifest: Manifest) -> Iterator[Problem]:
    is_readable = all(problem.severity != "error" for problem in manifest.problems)
    name = manifest.declared.get("name", "")
    if manifest.kind == "skill" and is_readable and not _KEBAB.fullmatch(name):
        yield Problem("bad-name", "the frontmatter needs a `name` in lower-case-with-dashes")
