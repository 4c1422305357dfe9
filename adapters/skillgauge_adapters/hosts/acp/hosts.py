"""Where OpenCode, Copilot CLI and Gemini CLI look for skills, and keep their transcripts."""

import json
import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from skillgauge.files.text import read_text
from skillgauge.kernel import (
    Episode,
    InputError,
    Machine,
    Manifest,
    ModelSetting,
    Problem,
    Review,
    TranscriptReading,
)
from skillgauge_adapters.hosts.loading.folders import (
    Finder,
    Found,
    Origin,
    home_folder,
    repository_folders,
)
from skillgauge_adapters.hosts.loading.review import Assets, settle, treat
from skillgauge_adapters.hosts.loading.rules import Rules
from skillgauge_adapters.hosts.transcripts.locations import files_under
from skillgauge_adapters.manifests.untyped_json import table, text, texts

_COMMENT_OR_LAST_COMMA = re.compile(
    r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*\n)*[}\]])', re.DOTALL
)


def _parsed(content: str, origin: object) -> dict[str, Any]:
    """Parse an agent's settings. All three agents allow comments in their JSON."""
    try:
        found = json.loads(
            _COMMENT_OR_LAST_COMMA.sub(lambda m: m[1] or "", content).strip() or "{}"
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not valid JSON: {error}.") from None
    return found if isinstance(found, dict) else {}


def _read(*paths: Path) -> dict[str, Any]:
    return {k: v for p in paths if p.is_file() for k, v in _parsed(read_text(p), p).items()}


def opencode_settings(machine: Machine) -> dict[str, Any]:
    """The user's own OpenCode settings.

    A project's may be a stranger's, and could name an endpoint.
    """
    root, environ = OpenCode().roots(machine)[0], machine.environ
    files = [root / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    named = [Path(path) for path in [environ.get("OPENCODE_CONFIG")] if path]
    inline = _parsed(environ.get("OPENCODE_CONFIG_CONTENT", ""), "OPENCODE_CONFIG_CONTENT")
    return _read(*files, *named) | inline


class _AgentHost(ABC):
    name: str
    """The name of the host, and also of its program."""
    rules: ClassVar[Rules]
    in_project: ClassVar[Sequence[str]]
    in_home: ClassVar[Sequence[str]]
    """Other hosts' folders, which this host reads too. Both lists are in its order of
    precedence."""
    looks_above: ClassVar[bool] = True

    @abstractmethod
    def roots(self, machine: Machine) -> Sequence[Path]: ...

    @abstractmethod
    def settings(self, machine: Machine) -> tuple[str, Collection[str]]:
        """The agent's model, and the skills that are switched off."""

    def own_folders(self, machine: Machine) -> Iterator[tuple[Path, str]]:
        yield self.roots(machine)[0] / "skills", "user"
        yield from ((machine.home / name, name.partition("/")[0][1:]) for name in self.in_home)

    def install_roots(self, machine: Machine) -> Sequence[Path]:
        return [self.roots(machine)[0] / "skills"]

    def locate(self, machine: Machine) -> Found:
        # It reads other hosts' folders, so those do not show that it is here.
        is_installed = shutil.which(self.name, path=machine.environ.get("PATH", os.defpath))
        if not (is_installed or os.path.isdir(self.roots(machine)[0])):
            return
        finder = Finder(self.rules)
        above = repository_folders(machine) if self.looks_above else []
        for folder in (each for each in above or [machine.cwd] if each != machine.home):
            for name in self.in_project:
                yield from finder.skills(folder / name, Origin("project"))
        for folder, source in self.own_folders(machine):
            yield from finder.skills(folder, Origin(source))

    def review(self, machine: Machine, assets: Assets) -> Review:
        problems: tuple[Problem, ...] = ()
        try:
            off = self.settings(machine)[1]
        except InputError as error:
            off, problems = (), (Problem("unreadable", str(error), "error"),)
        alone = (
            treat(self.rules, *each, switched_off=each[1].name in off, more=self._faults(each[1]))
            for each in assets
        )
        return Review(treatments=settle(self.rules, assets, alone, None), problems=problems)

    def _faults(self, manifest: Manifest) -> Iterator[Problem]:
        if "no-name" in self.rules.rejects and "name" not in manifest.declared:
            yield Problem("no-name", "the frontmatter has no name")
        if "over-description-limit" in self.rules.rejects and len(manifest.description) > 1024:
            yield Problem("over-description-limit", "its description is over 1,024 characters")

    def current_model(self, machine: Machine) -> ModelSetting | None:
        model = self.settings(machine)[0]
        return ModelSetting(model=model, origin=f"{self.rules.host}'s settings") if model else None


class OpenCode(_AgentHost):
    name = "opencode"
    rules = Rules(
        host="OpenCode",
        depth=6,
        description_limit=10**6,
        rejects=frozenset({"no-frontmatter", "no-name"}),
    )
    in_project = (".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills")
    in_home = (".opencode/skills", ".agents/skills", ".claude/skills")

    def roots(self, machine: Machine) -> Sequence[Path]:
        return [home_folder(machine, "XDG_CONFIG_HOME", ".config") / "opencode"]

    def own_folders(self, machine: Machine) -> Iterator[tuple[Path, str]]:
        yield self.roots(machine)[0] / "skill", "user"
        yield from super().own_folders(machine)

    def settings(self, machine: Machine) -> tuple[str, Collection[str]]:
        own = opencode_settings(machine)
        rules = table(own, "permission", "skill")
        return text(own, "model"), [name for name, rule in rules.items() if rule == "deny"]

    def transcripts(self, machine: Machine) -> Iterable[Path]:
        """Its databases. Each release channel has one, and OPENCODE_DB may name another."""
        data = home_folder(machine, "XDG_DATA_HOME", ".local/share") / "opencode"
        named = data / machine.environ.get("OPENCODE_DB", "opencode.db")
        return sorted({*data.glob("opencode*.db"), *filter(os.path.isfile, [named])})

    def read_transcript(self, path: Path, reading: TranscriptReading) -> Iterable[Episode]:
        from skillgauge_adapters.hosts.acp.opencode_transcripts import opencode_episodes

        return opencode_episodes(path, reading)


class Copilot(_AgentHost):
    name = "copilot"
    rules = Rules(
        host="Copilot CLI",
        depth=6,
        description_limit=10**6,
        rejects=frozenset(
            {"no-frontmatter", "broken-frontmatter", "unquoted-value", "over-description-limit"}
        ),
    )
    in_project = (".github/skills", ".agents/skills", ".claude/skills")
    in_home = (".agents/skills",)

    def roots(self, machine: Machine) -> Sequence[Path]:
        return [home_folder(machine, "COPILOT_HOME", ".copilot")]

    def own_folders(self, machine: Machine) -> Iterator[tuple[Path, str]]:
        yield from super().own_folders(machine)
        named = machine.environ.get("COPILOT_SKILLS_DIRS", "").split(",")
        yield from ((Path(each.strip()), "custom") for each in named if each.strip())

    def settings(self, machine: Machine) -> tuple[str, Collection[str]]:
        # Not its config.json, which may hold a token.
        own = _read(self.roots(machine)[0] / "settings.json")
        model = machine.environ.get("COPILOT_MODEL") or text(own, "model")
        return model, texts(own, "disabledSkills")

    def transcripts(self, machine: Machine) -> Iterable[Path]:
        sessions = self.roots(machine)[0] / "session-state"
        # A session's folder also holds the files that the model keeps.
        files = files_under(sessions, ".jsonl")
        return (
            p
            for p in files
            if p.parent == sessions or (p.name, p.parents[1]) == ("events.jsonl", sessions)
        )

    def read_transcript(self, path: Path, reading: TranscriptReading) -> Iterable[Episode]:
        from skillgauge_adapters.hosts.acp.copilot_transcripts import CopilotTranscript

        return CopilotTranscript(path, reading).episodes()


class Gemini(_AgentHost):
    name = "gemini"
    rules = Rules(
        host="Gemini CLI",
        description_limit=10**6,
        rejects=frozenset({"no-frontmatter", "no-name", "no-description"}),
    )
    in_project = (".agents/skills", ".gemini/skills")
    in_home = (".agents/skills",)
    looks_above = False

    def roots(self, machine: Machine) -> Sequence[Path]:
        return [home_folder(machine, "GEMINI_CLI_HOME", "") / ".gemini"]

    def own_folders(self, machine: Machine) -> Iterator[tuple[Path, str]]:
        yield from reversed(list(super().own_folders(machine)))
        for folder in filter(os.path.isdir, sorted(self.roots(machine)[0].glob("extensions/*"))):
            yield folder / "skills", f"extension:{folder.name}"

    def settings(self, machine: Machine) -> tuple[str, Collection[str]]:
        own = _read(self.roots(machine)[0] / "settings.json", machine.cwd / ".gemini/settings.json")
        model = machine.environ.get("GEMINI_MODEL") or text(own, "model", "name")
        return model, texts(own, "skills", "disabled")

    def transcripts(self, machine: Machine) -> Iterable[Path]:
        for chats in sorted(self.roots(machine)[0].glob("tmp/*/chats")):
            yield from files_under(chats, ".jsonl", ".json")

    def read_transcript(self, path: Path, reading: TranscriptReading) -> Iterable[Episode]:
        from skillgauge_adapters.hosts.acp.gemini_transcripts import GeminiTranscript

        return GeminiTranscript(path, reading).episodes()
