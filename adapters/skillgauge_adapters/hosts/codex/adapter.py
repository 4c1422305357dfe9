"""What Codex loads, and what it says about that."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillgauge.files.records import read_toml
from skillgauge.kernel import (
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
from skillgauge_adapters.hosts.codex.layout import home
from skillgauge_adapters.hosts.codex.listing import listing_problems
from skillgauge_adapters.hosts.loading.folders import (
    Finder,
    Found,
    Origin,
    expand,
    repository_folders,
)
from skillgauge_adapters.hosts.loading.logs import level, under
from skillgauge_adapters.hosts.loading.plugins import InstalledPlugin, not_installed, with_skills
from skillgauge_adapters.hosts.loading.review import (
    Assets,
    host_name,
    is_set,
    settle,
    treat,
)
from skillgauge_adapters.hosts.loading.rules import Rules
from skillgauge_adapters.hosts.loading.settings import Layers
from skillgauge_adapters.hosts.transcripts.locations import files_under
from skillgauge_adapters.manifests.untyped_json import dig, tables, text

RULES = Rules(
    host="Codex",
    depth=6,
    hidden_folders=False,
    linked_manifests=False,
    plugin_prefix=True,
    description_limit=1024,
    rejects=frozenset({
        "no-frontmatter", "broken-frontmatter", "bom", "tab-indent", "no-description",
        "duplicate-identity", "name-too-long",
    }),
    forgives=frozenset({"description-not-text"}),
)  # fmt: skip
MANIFESTS = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")
MAX_NAME = 64

_LOG_LINE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z +([A-Z]+) (.*)")


class Codex:
    name = "codex"

    def roots(self, machine: Machine) -> Sequence[Path]:
        return [home(machine), machine.home / ".agents"]

    def transcripts(self, machine: Machine) -> Iterable[Path]:
        for folder in ("sessions", "archived_sessions"):
            yield from files_under(home(machine) / folder, ".jsonl", ".jsonl.zst")

    def read_transcript(self, path: Path, reading: TranscriptReading) -> Iterable[Episode]:
        from skillgauge_adapters.hosts.codex.transcripts import CodexTranscript

        return CodexTranscript(path, reading).episodes()

    def hooks_files(self, machine: Machine) -> Sequence[Path]:
        return [home(machine) / "hooks.json"]

    def install_roots(self, machine: Machine) -> Sequence[Path]:
        """One folder to install into: Codex reads both of its folders, so one copy is enough."""
        return [root / "skills" for root in filter(os.path.isdir, self.roots(machine))][-1:]

    def spare_roots(self, machine: Machine) -> Sequence[Path]:
        return [root / "skills" for root in filter(os.path.isdir, self.roots(machine))][:-1]

    def locate(self, machine: Machine) -> Found:
        config, finder = _config(machine), Finder(RULES)
        yield from config.problems
        yield from finder.skills(machine.home / ".agents/skills", Origin("user"))
        yield from finder.skills(home(machine) / "skills", Origin("codex-home"))
        for folder in repository_folders(machine) or [machine.cwd]:
            for root in (".agents/skills", ".codex/skills"):
                yield from finder.skills(folder / root, Origin("project"))
        plugins_are_on = config.table("features").get("plugins") is not False
        for id_, entry in sorted(config.table("plugins").items()):
            name, _, marketplace = text(id_).partition("@")
            versions = home(machine) / "plugins/cache" / marketplace / name
            enabled = plugins_are_on and dig(entry, "enabled") is not False
            if active := _active_version(versions):
                plugin = InstalledPlugin(id_, active, enabled)
                yield from with_skills(plugin, MANIFESTS, finder, replace_usual=True)
            elif enabled:
                yield not_installed(id_, versions)

    def locate_under(self, root: Path) -> Found:
        finder = Finder(RULES)
        if any(os.path.lexists(root / manifest) for manifest in MANIFESTS):
            plugin = InstalledPlugin(root.name, root, True)
            yield from with_skills(plugin, MANIFESTS, finder, replace_usual=True)
            return
        for skills in (root, root / ".agents/skills", root / ".codex/skills"):
            yield from finder.skills(skills, Origin("user"))

    def review(self, machine: Machine, assets: Assets) -> Review:
        config = _config(machine).table()
        switches = _Switches(machine, config)
        alone = (
            treat(RULES, *asset, switched_off=switches.is_off(*asset), more=_problems(*asset))
            for asset in assets
        )
        treatments = settle(RULES, assets, alone, shadows=())
        problems = listing_problems(RULES, home(machine), config, assets, treatments)
        return Review(treatments=treatments, problems=problems)

    def current_model(self, machine: Machine) -> ModelSetting | None:
        config = _config(machine)
        profile = text(config.table(), "profile")
        return config.model("profiles", profile, "model") or config.model("model")

    def toolbox(self, machine: Machine) -> Toolbox:
        config = _config(machine).whole()
        servers = config.table("mcp_servers")
        return Toolbox(
            mcp_servers=tuple(n for n in servers if dig(servers, n, "enabled") is not False),
            variables=tuple(config.table("shell_environment_policy", "set")),
        )

    def catalogues(self, machine: Machine) -> Iterator[Path | Problem]:
        config, fetched = _config(machine), home(machine) / ".tmp"
        yield from config.problems
        for name, entry in config.table("marketplaces").items():
            is_local = text(entry, "source_type") == "local"
            yield Path(text(entry, "source")) if is_local else fetched / "marketplaces" / text(name)
        personal = machine.home / ".agents/plugins/marketplace.json"
        yield from filter(os.path.exists, (personal, fetched / "plugins"))

    def log_globs(self, machine: Machine) -> Sequence[str]:
        return [under(home(machine), "log/*.log")]

    def parse_log_line(self, line: str, path: Path) -> LogLine | None:
        found = _LOG_LINE.match(line)
        if found is None:
            return None
        severity = level(found[1])
        # Below a warning it logs each command, and the commands that read skills name them.
        return LogLine(level=severity, message=found[2], routine=severity in ("debug", "info"))

    async def probe(self, machine: Machine, options: Mapping[str, Any]) -> Sequence[Registration]:
        from skillgauge_adapters.hosts.codex.probe import probe

        return await probe(machine, options)


def _config(machine: Machine) -> Layers:
    """The user's config.toml, and those of a project that it trusts."""
    own = home(machine) / "config.toml"
    folders = repository_folders(machine) or [machine.cwd]
    projects = Layers([own], read_toml).table("projects")
    if all(dig(projects, str(folder), "trust_level") != "trusted" for folder in folders):
        folders = []
    return Layers([own, *(folder / ".codex/config.toml" for folder in folders[::-1])], read_toml)


def _active_version(versions: Path) -> Path | None:
    """The version in use: `local`, or else the highest. The cache also keeps old versions."""

    def rank(folder: Path) -> tuple[bool, list[int], bool, str]:
        release, dash, _ = folder.name.partition("-")
        numbers = [int(number) for number in re.findall(r"\d+", release)]
        return folder.name == "local", numbers, not dash, folder.name

    return max(filter(os.path.isdir, versions.glob("*")), key=rank, default=None)


class _Switches:
    """`[[skills.config]]`, whose entries name a skill or the path of its SKILL.md."""

    def __init__(self, machine: Machine, config: dict[str, Any]) -> None:
        self._names: dict[str, bool] = {}
        self._paths: dict[str, bool] = {}
        for entry in tables(config, "skills", "config"):
            is_off = entry.get("enabled") is False
            if path := text(entry, "path"):
                self._paths[os.path.realpath(expand(machine, path))] = is_off
            else:
                self._names[text(entry, "name")] = is_off

    def is_off(self, location: Location, manifest: Manifest) -> bool:
        if manifest.kind == "plugin":
            return False
        by_name = self._names.get(host_name(RULES, location, manifest), False)
        if not self._paths:
            return by_name
        return self._paths.get(os.path.realpath(location.manifest), by_name)


def _problems(location: Location, manifest: Manifest) -> Iterator[Problem]:
    if manifest.kind == "plugin":
        return
    if len(manifest.name) > MAX_NAME:
        yield Problem("name-too-long", f"the name is over {MAX_NAME} characters")
    policy = "agents/openai.yaml"
    if is_set(manifest, "disable-model-invocation") and not os.path.exists(
        location.folder / policy
    ):
        yield Problem(
            "ignored-field",
            "Codex ignores `disable-model-invocation`; set "
            f"`policy.allow_implicit_invocation: false` in {policy}",
        )
