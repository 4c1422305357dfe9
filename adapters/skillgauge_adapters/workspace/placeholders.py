"""Filling in what a skill's text leaves to its host: folders, and a command's arguments."""

import os
import posixpath
import re
from pathlib import Path

from skillgauge.kernel import Snapshot

_PLUGIN_ROOT = re.compile(r"\$\{[A-Z]*_?PLUGIN_ROOT(?::-[^}]*)?\}|\$[A-Z]*_?PLUGIN_ROOT\b")
_SKILL_DIR = re.compile(r"\$\{[A-Z]+_SKILL_DIR\}")
_UPWARDS = re.compile(r"(?<![\w./}-])((?:\.\./)+)([\w@+-][\w.@+-]*)")


def with_plugin_root(text: str, root: str) -> str:
    """A plugin's settings, with its folder filled in."""
    return _PLUGIN_ROOT.sub(lambda _: root, text)


def expand(text: str, folder: str, root: str | None, beside: tuple[Path, str] | None = None) -> str:
    """`beside` is the text's own folder, as it is here and as the trial sees it."""
    text = _SKILL_DIR.sub(lambda _: folder, text)
    if root:
        text = with_plugin_root(text, root)
    if beside is None:
        return text

    def absolute(found: re.Match[str]) -> str:
        if not os.path.exists(beside[0] / found[0].rstrip(".")):
            return found[0]
        return posixpath.join(posixpath.normpath(posixpath.join(beside[1], found[1])), found[2])

    return _UPWARDS.sub(absolute, text)


def unexpanded_part(line: str) -> str:
    """The longest part of a line that `expand` is sure to leave as it is."""
    for reference in (_SKILL_DIR, _PLUGIN_ROOT, _UPWARDS):
        line = reference.sub("\n", line)
    return max(map(str.strip, line.split("\n")), key=len)


def instructions_for(skill: Snapshot, prompt: str, folder: str, root: str) -> str:
    """The body, for a runner that gives it to the model itself."""
    body = expand(skill.body, folder, root if skill.root else None)
    if skill.kind != "command":
        return body
    return body.replace("$ARGUMENTS", without_command(skill, prompt))


def without_command(skill: Snapshot, prompt: str) -> str:
    """A case may spell out the invocation, or give only what follows it."""
    return re.sub(rf"\A\s*[/$](?:[\w-]+:)?{re.escape(skill.name)}(?:\s+|\Z)", "", prompt)
