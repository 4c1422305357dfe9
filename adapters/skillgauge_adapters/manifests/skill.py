"""SKILL.md."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from skillgauge.files.text import decode, read_bytes, read_text
from skillgauge.kernel import Manifest, Need, Problem
from skillgauge_adapters.manifests.references import read_references
from skillgauge_adapters.manifests.untyped_json import texts

_HOST_FIELDS = ("name", "when_to_use", "disable-model-invocation", "user-invocable", "disable")
# Hosts read YAML 1.2, in which `no` and `on` are text.
_NUMBER_OR_FLAG = re.compile(r"[\d.+-]+|true|false", re.IGNORECASE)
_INSTRUCTIONS = re.compile(r"(CLAUDE|AGENTS|CODEBUDDY|GEMINI)(\.\w+)?\.md", re.IGNORECASE)
_ONLY_OF_SKILLS = ("no-frontmatter", "no-description")
_TOOL = re.compile(r"[^\s,()]+(?:\([^)]{0,500}\))?")


class SkillReader:
    name = "skill"
    filenames = ("SKILL.md",)

    def read(self, path: Path, folder: Path) -> Manifest:
        from skillgauge_adapters.manifests.frontmatter import split

        content = read_bytes(path)
        fields, body, problems = split(decode(content, path))
        readable = not any(problem.severity == "error" for problem in problems)
        if content.startswith(codecs.BOM_UTF8):
            problems.append(Problem("bom", "the file starts with a byte order mark"))

        def text(key: str) -> str:
            return "" if fields.get(key) is None else fields.spelling.get(key, "").strip()

        if readable and not text("description"):
            problems.append(Problem("no-description", "the frontmatter has no description"))
        tools = fields.get("allowed-tools") or ()
        tools = tools if isinstance(tools, list) else _TOOL.findall(text("allowed-tools"))
        declared: dict[str, object] = {key: text(key) for key in _HOST_FIELDS if text(key)}
        if fields.get("paths"):
            declared["paths"] = texts(fields, "paths")
        if _NUMBER_OR_FLAG.fullmatch(text("description")) and not isinstance(
            fields["description"], str
        ):
            reason = "YAML does not read the description as text; put it in quotes"
            problems.append(Problem("description-not-text", reason))
        is_flat = path == folder
        links, missing = read_references(body, path.parent)
        return Manifest(
            name=text("name") or (path.stem if is_flat else folder.name),
            kind="skill",
            description=text("description"),
            body=body.strip("\n"),
            declared=declared,
            capabilities={"tools": tuple(sorted(map(str, tools)))} if tools else {},
            links=links,
            problems=(*problems, *missing),
            manual=text("disable-model-invocation").lower() in ("true", "yes"),
        )

    def read_file(self, path: Path) -> Manifest | None:
        if path.suffix.lower() != ".md" or path.name.upper() == "SKILL.MD":
            return None
        if _INSTRUCTIONS.fullmatch(path.name):
            return Manifest(name=path.name, kind="instructions", body=read_text(path).strip("\n"))
        manifest = self.read(path, path)
        # Hosts ask for no frontmatter in these files.
        problems = tuple(each for each in manifest.problems if each.code not in _ONLY_OF_SKILLS)
        manifest = evolve(manifest, problems=problems, links=())
        folders = [folder.name for folder in path.parents[:2]]
        if "agents" in folders or path.name.endswith(".agent.md"):
            return evolve(manifest, kind="subagent")
        if not {"commands", "prompts"}.intersection(folders):
            if folders[:1] == ["skills"]:
                return manifest
            if "name" in manifest.declared and manifest.description:
                return evolve(manifest, kind="subagent")
            if not (manifest.description or "$ARGUMENTS" in manifest.body):
                return None
        return evolve(manifest, kind="command", name=path.stem, manual=True)

    def needs(self, path: Path, folder: Path) -> Iterable[Need]:
        from skillgauge_adapters.manifests.declared_needs import needs_of_skill

        return needs_of_skill(path, folder, self.read(path, folder).capabilities.get("tools", ()))
