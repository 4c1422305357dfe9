"""Keeping the file tools of a `-p` host to the trial's own files.

They run inside the host, which may hold a login or have no sandbox. So each call is checked here.
"""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from skillgauge_adapters.driver import Workspace

EDITING = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit"})
FILE_TOOLS = EDITING | {"Read", "Glob", "Grep"}
_PATH_KEYS = ("file_path", "path", "notebook_path")
_MENTION = re.compile(r'@(?="([^"\n]{1,1024})"|(\S{1,1024}))')


def defused(text: str, workspace: Workspace, beside: Path | None = None) -> str:
    """Disable the `@path` mentions that lead out of the trial.

    The host attaches the file that `@path` names, even from outside the workspace.
    """

    def defuse(mention: re.Match[str]) -> str:
        bases = (workspace.cwd, beside or workspace.cwd)
        paths = (os.path.join(base, path) for base in bases for path in _spellings(mention))
        return "@\N{ZERO WIDTH SPACE}" if any(map(workspace.is_outside, paths)) else "@"

    return _MENTION.sub(defuse, text)


def _spellings(mention: re.Match[str]) -> list[str]:
    written = mention[1] or mention[2]
    paths = (written, re.split(r"[#:]|\W*$", written)[0], re.split(r"(?a)[^\w./~-]", written)[0])
    return [os.path.expanduser(path) for path in paths]


class Guard:
    def __init__(self, workspace: Workspace, settings_folders: Collection[str]) -> None:
        self._workspace = workspace
        self._settings_folders = settings_folders
        self._writable = (workspace.cwd, workspace.tmp, workspace.user_home)

    def prepare(self) -> None:
        """Refuses what would give the host orders, before it starts."""
        workspace = self._workspace
        workspace.require_unconfigured()
        self._defuse_instructions(workspace.cwd)
        for folder in (*workspace.folders.values(), workspace.tree):
            for path in folder.rglob("*.md"):
                self._defuse(path, set())

    def refusal(self, tool: str, given: Mapping[str, Any], cwd: str | None) -> str | None:
        if tool.startswith("mcp__"):
            return None  # Its server is in the sandbox.
        written = [str(given[key]) for key in _PATH_KEYS if given.get(key)]
        pattern = str(given.get("pattern" if tool == "Glob" else "glob") or "")
        if ".." in pattern or re.search(r"[{,][/~]", pattern):
            return f"{pattern} may leave the workspace."
        start = os.path.join(cwd or self._workspace.cwd, *map(_expanded, written[:1]))
        for path in (start, os.path.join(start, _expanded(pattern)), *written[1:]):
            # The host may resolve `..` before or after it follows a link.
            spellings = (self._workspace.cwd / path, os.path.normpath(self._workspace.cwd / path))
            if not all(self._allows(Path(each).resolve(), tool in EDITING) for each in spellings):
                return f"{path.rstrip('/')} is outside the workspace, or read-only."
        return None

    def _allows(self, path: Path, writes: bool) -> bool:
        if writes:
            is_settings = any(part.lower() in self._settings_folders for part in path.parts)
            return any(map(path.is_relative_to, self._writable)) and not is_settings
        workspace = self._workspace
        shown = (*self._writable, workspace.tree, workspace.skills, workspace.home)
        if not any(map(path.is_relative_to, shown)):
            return False
        # With a file, the host reads the instructions that lie beside it and above it.
        for folder in (each for each in path.parents if each.is_relative_to(workspace.cwd)):
            if workspace.link_out(folder):
                return False
            self._defuse_instructions(folder)
        return True

    def _defuse_instructions(self, folder: Path) -> None:
        for pattern in ("AGENTS*.md", "CLAUDE*.md", "CODEBUDDY*.md"):
            for path in folder.glob(pattern):
                self._defuse(path, set())

    def _defuse(self, path: Path, seen: set[Path]) -> None:
        """The file, and those of the trial that it attaches."""
        path = path.resolve()
        if path in seen or not path.is_relative_to(self._workspace.root) or not path.is_file():
            return
        seen.add(path)
        text = path.read_bytes().decode(errors="surrogateescape")
        if (safe := defused(text, self._workspace, path.parent)) != text:
            path.write_bytes(safe.encode(errors="surrogateescape"))
        for mention in _MENTION.finditer(safe):
            for attached in (path.parent / each for each in _spellings(mention)):
                if os.path.exists(attached):
                    self._defuse(attached, seen)


def _expanded(path: str) -> str:
    return os.path.expanduser(path.strip())
