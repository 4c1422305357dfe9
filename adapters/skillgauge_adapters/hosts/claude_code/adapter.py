"""What Claude Code loads, and what it says about that."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from attrs import evolve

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
    Treatment,
)
from skillgauge_adapters.hosts.claude_code import logs
from skillgauge_adapters.hosts.claude_code.layout import home
from skillgauge_adapters.hosts.loading.folders import Finder, Found, Origin, repository_folders
from skillgauge_adapters.hosts.loading.plugins import Installed, InstalledPlugin, with_skills
from skillgauge_adapters.hosts.loading.review import (
    Assets,
    is_set,
    over_budget,
    settle,
    treat,
)
from skillgauge_adapters.hosts.loading.rules import Rules
from skillgauge_adapters.hosts.loading.settings import Layers
from skillgauge_adapters.hosts.loading.toolbox import read_toolbox
from skillgauge_adapters.hosts.transcripts.locations import files_under
from skillgauge_adapters.manifests.untyped_json import text

RULES = Rules(
    host="Claude Code",
    named_by_folder=True,
    plugin_prefix=True,
    description_limit=1536,
    forgives=frozenset({"bom", "tab-indent", "description-not-text"}),
)
MANIFEST = ".claude-plugin/plugin.json"
_CATALOGUE = ".claude-plugin/marketplace.json"

_BUILT_IN_LISTING = 6_400
"""The characters that the host's own skills take of the budget."""
_OLDER_MODEL = re.compile(r"claude-(3|[a-z]+-4(-[0-6])?(?!-?\d\b))")


class ClaudeCode:
    name = "claude-code"

    def roots(self, machine: Machine) -> Sequence[Path]:
        return [home(machine)]

    def transcripts(self, machine: Machine) -> Iterable[Path]:
        return files_under(home(machine) / "projects", ".jsonl")

    def read_transcript(self, path: Path, reading: TranscriptReading) -> Iterable[Episode]:
        from skillgauge_adapters.hosts.claude_code.transcripts import ClaudeTranscript

        return ClaudeTranscript(path, reading).episodes()

    def hooks_files(self, machine: Machine) -> Sequence[Path]:
        return [home(machine) / "settings.json"]

    def install_roots(self, machine: Machine) -> Sequence[Path]:
        return [home(machine) / "skills"]

    def locate(self, machine: Machine) -> Found:
        settings, finder = _settings(machine), Finder(RULES)
        flags = settings.table("enabledPlugins")
        yield from settings.problems
        yield from _own_skills(home(machine) / "skills", finder, flags)
        folders = repository_folders(machine) or [machine.cwd, *machine.cwd.parents]
        for folder in takewhile(lambda folder: folder != machine.home, folders):
            yield from finder.skills(folder / ".claude/skills", Origin("project"))
        installed = Installed(home(machine), [_CATALOGUE], prefer_source=True)
        for found in installed.plugins(flags, machine.cwd):
            if isinstance(found, Problem):
                yield found
                continue
            name = found.id.partition("@")[2]
            is_known = installed.knows(name) or name in settings.table("extraKnownMarketplaces")
            if found.enabled and not is_known:
                reason = f"{found.id} is not loaded, since the marketplace {name} is unknown"
                yield Problem("unknown-marketplace", f"{reason}: add that again", "error")
                found = found._replace(enabled=False)
            # Two plugins of one marketplace may share a folder.
            yield from with_skills(found, [MANIFEST], Finder(RULES))

    def locate_under(self, root: Path) -> Found:
        skills = next(filter(os.path.isdir, (root / ".claude/skills", root / "skills")), root)
        if os.path.lexists(root / MANIFEST):
            return with_skills(InstalledPlugin(root.name, root, True), [MANIFEST], Finder(RULES))
        return _own_skills(skills, Finder(RULES), {}, may_be_skill=True)

    def review(self, machine: Machine, assets: Assets) -> Review:
        layers = _settings(machine)
        settings, overrides = layers.table(), layers.table("skillOverrides")
        limit = _number(settings.get("skillListingMaxDescChars")) or RULES.description_limit
        rules = evolve(RULES, description_limit=int(limit))
        alone = (_treat(rules, overrides, *asset) for asset in assets)
        treatments = settle(rules, assets, alone, shadows=None)
        size = _BUILT_IN_LISTING + sum(_listed(rules, overrides, assets, treatments))
        effect = "some skills are listed without a description"
        budget = _budget(settings, {**machine.environ, **layers.table("env")})
        return Review(treatments=treatments, problems=over_budget(rules, size, budget, effect))

    def current_model(self, machine: Machine) -> ModelSetting | None:
        settings, variable = _settings(machine), "ANTHROPIC_MODEL"
        named = machine.environ.get(variable)
        return (
            settings.model("env", variable)
            or (ModelSetting(model=named, origin=variable) if named else None)
            or settings.model("model")
        )

    def toolbox(self, machine: Machine) -> Toolbox:
        folder = home(machine) if machine.environ.get("CLAUDE_CONFIG_DIR") else machine.home
        toolbox = read_toolbox(machine, [_settings(machine)], [folder / ".claude.json"])
        return evolve(toolbox, remote_prefixes=("claude_ai_",))

    def catalogues(self, machine: Machine) -> Iterable[Path | Problem]:
        return Installed(home(machine), [_CATALOGUE], prefer_source=True).marketplaces()

    def log_globs(self, machine: Machine) -> Sequence[str]:
        return logs.globs(machine)

    def parse_log_line(self, line: str, path: Path) -> LogLine | None:
        return logs.parse(line, path)

    async def probe(self, machine: Machine, options: Mapping[str, Any]) -> Sequence[Registration]:
        from skillgauge_adapters.hosts.claude_code.probe import probe

        return await probe(machine, options)


def _settings(machine: Machine) -> Layers:
    project = machine.cwd / ".claude"
    return Layers(
        [
            home(machine) / "settings.json",
            project / "settings.json",
            project / "settings.local.json",
        ]
    )


def _own_skills(
    root: Path, finder: Finder, flags: Mapping[str, Any], *, may_be_skill: bool = False
) -> Found:
    """The user's skills folder, in which a plugin may live too."""
    yield from finder.skills(root, Origin("user"), may_be_skill=may_be_skill)
    for manifest in sorted(glob.glob(f"*/{MANIFEST}", root_dir=root)):
        folder = (root / manifest).parents[1]
        id_ = f"{folder.name}@skills-dir"
        yield from with_skills(
            InstalledPlugin(id_, folder, bool(flags.get(id_, True))), [MANIFEST], finder
        )


def _treat(
    rules: Rules, overrides: Mapping[str, Any], location: Location, manifest: Manifest
) -> Treatment:
    if manifest.kind == "plugin":
        return treat(rules, location, manifest, more=_nameless(location, manifest))
    problems = tuple(map(_with_effect, manifest.problems))
    listed = evolve(manifest, description=_listed_text(manifest), problems=problems)
    is_off = _override(overrides, location) == "off"
    treatment = treat(rules, location, listed, switched_off=is_off)
    return evolve(treatment, on_demand=True) if "paths" in manifest.declared else treatment


def _nameless(location: Location, manifest: Manifest) -> Iterator[Problem]:
    is_readable = all(problem.severity != "error" for problem in manifest.problems)
    if is_readable and "name" not in manifest.declared and os.path.exists(location.manifest):
        yield Problem("no-name", "Claude Code drops a plugin whose manifest has no `name`", "error")


def _with_effect(problem: Problem) -> Problem:
    if problem.code not in ("no-frontmatter", "broken-frontmatter", "no-description"):
        return problem
    return evolve(problem, message=f"{problem}, so Claude Code describes it by its first line")


def _override(overrides: Mapping[str, Any], location: Location) -> Any:
    return None if location.plugin else overrides.get(location.folder.name)


def _listed_text(manifest: Manifest) -> str:
    return " - ".join(filter(None, (manifest.description, manifest.declared.get("when_to_use"))))


def _listed(
    rules: Rules, overrides: Mapping[str, Any], assets: Assets, treatments: Sequence[Treatment]
) -> Iterator[int]:
    """The length of each line that the model is shown."""
    for (location, manifest), treatment in zip(assets, treatments, strict=True):
        override = _override(overrides, location)
        is_hidden = (
            is_set(manifest, "disable-model-invocation") or override == "user-invocable-only"
        )
        if manifest.kind == "skill" and treatment.loaded and not (is_hidden or treatment.on_demand):
            shown = "" if override == "name-only" else _listed_text(manifest)
            yield len(f"- {treatment.name}: {shown[: rules.description_limit]}\n")


def _budget(settings: dict[str, Any], environ: dict[str, Any]) -> int:
    if fixed := _number(environ.get("SLASH_COMMAND_TOOL_CHAR_BUDGET")):
        return int(fixed)
    model = text(environ, "ANTHROPIC_MODEL") or text(settings, "model")
    # The context window in characters, as the host reckons it.
    window = 3_000_000
    if _OLDER_MODEL.search(model):
        window = 4_000_000 if model.endswith("[1m]") else 800_000
    return int(window * (_number(settings.get("skillListingBudgetFraction")) or 0.01))


def _number(value: object) -> float | None:
    return float(str(value)) if re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)) else None
