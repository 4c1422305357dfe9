"""The ways in which a skill's instructions reach a model, and which version they were."""

import re
from collections.abc import Mapping
from typing import Any

from skillgauge.kernel import SKILL_FILE, skill_version

BASE_FOLDER = "Base directory for this skill: "

_WRAPPED = tuple(
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"<skill_content .*?<skill_instructions>(.*)</skill_instructions>",  # DeepSeek Harness
        rf"<skill_content [^\n]*\n# Skill: [^\n]*(.*)\n{BASE_FOLDER}",  # OpenCode
        r"<activated_skill [^\n]*\s*<instructions>(.*)</instructions>",  # Gemini CLI
        rf"{BASE_FOLDER}[^\n]*(.*)",  # Claude Code and WorkBuddy
    )
)
_FOLDER = re.compile(rf"{BASE_FOLDER}(.+)")
_APPENDED_ARGUMENTS = "\n\nARGUMENTS: "
_SHORTEST_ARGUMENTS = 12
"""Shorter ones may stand in a skill's own text by chance."""

_READING = re.compile(
    r"(?:^|[;&|(\n])\s*(?:cat|sed(?! -i)|head|tail|nl|bat|less|more|type|Get-Content)\s([^;&|>\n]*)"
)
_SKILL_PATH = re.compile(r"""[^\s"']*/SKILL\.md(?![\w.])""")
_ONE_READ = re.compile(r"""(?:cat|sed -n '?1,(\d+)p'?) +(?:"[^"]*"|'[^']*'|[^\s;&|<>]+)""")
_NUMBERED = re.compile(r"^ *\d+(?:\t|→|[:.] ?)(.*)", re.MULTILINE)
_FRONTMATTER = re.compile(r"\ufeff?---\s*\n.*?\n---[ \t\r]*\n(.*)", re.DOTALL)
_CUT = re.compile(r"(?i)(?:tokens|characters|chars|lines|output|been) truncated|\(Showing lines")
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path")
_RANGE_KEYS = ("limit", "end_line", "view_range")


def version_of(body: str, folder: str = "", arguments: str = "") -> str | None:
    """The version of instructions into which the host may have put its folder and arguments."""
    if _APPENDED_ARGUMENTS in body:
        body = body.partition(_APPENDED_ARGUMENTS)[0]
    elif arguments and arguments in body:
        if len(arguments) < _SHORTEST_ARGUMENTS:
            return None
        body = body.replace(arguments, "")
    if len(folder := folder.strip()) > 1:
        plugin = folder.rpartition("/skills/")[0] if "/plugins/" in folder else ""
        body = body.replace(folder, "").replace(plugin, "")
    return skill_version(body)


def version_of_load(text: str, arguments: str = "") -> str | None:
    """The version in the text with which a host hands a skill to the model."""
    folder = _FOLDER.search(text)
    for wrapper in _WRAPPED:
        if found := wrapper.match(text):
            return version_of(found[1], folder[1] if folder else "", arguments)
    return None


def version_of_file(text: str, path: str, most_lines: int | None = None) -> str | None:
    """The version in what a tool showed of a SKILL.md, unless that may be only a part of it."""
    if _CUT.search(text):
        return None
    if not text.startswith(("---", "\ufeff")):
        text = "\n".join(_NUMBERED.findall(text))
    found = _FRONTMATTER.match(text)
    if not found or (most_lines is not None and len(text.splitlines()) >= most_lines):
        return None
    return version_of(found[1], path.rpartition("/")[0] if path.startswith("/") else "")


def file_named(arguments: Mapping[str, Any]) -> str | None:
    """The SKILL.md that a call to a file tool names."""
    for key in _PATH_KEYS:
        if isinstance(path := arguments.get(key), str) and path.endswith(SKILL_FILE):
            return path.replace("\\", "/")
    return None


def files_printed(command: str) -> list[str]:
    """The SKILL.md files that a shell command prints."""
    readings = _READING.findall(command.replace("\\", "/"))
    return [path for operands in readings for path in _SKILL_PATH.findall(operands)]


def lines_asked(arguments: Mapping[str, Any], command: str | None) -> int | None:
    """The most lines that a reading shows: None for all of them, and 0 if that is not known."""
    if command is not None:
        found = _ONE_READ.fullmatch(command.strip())
        return (int(found[1]) if found[1] else None) if found else 0
    limit = next((arguments[key] for key in _RANGE_KEYS if key in arguments), None)
    return limit if isinstance(limit, int | None) else 0
