"""The files that the tools work on. With no sandbox they are names in a table, and read-only."""

import posixpath
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from skillgauge.kernel import Request, Snapshot

MAX_READ_BYTES = 200_000


class ToolRefusal(Exception):
    """An error for the model to read."""


class Files(Protocol):
    @property
    def workdir(self) -> str: ...

    @property
    def tree(self) -> str:
        """Where the skill's plugin is."""

    def folder_of(self, skill: Snapshot) -> str: ...

    async def read(self, path: str) -> bytes | None:
        """The start of a file, or a folder's listing. None if there is nothing at this path."""

    async def call(self, name: str, given: Mapping[str, Any]) -> str:
        """Use a tool that runs or writes."""


class TableOfFiles:
    """A lookup here can never reach the disk outside a snapshot."""

    workdir = "/workspace"
    tree = "/plugin"

    def __init__(self, request: Request) -> None:
        self._request = request
        self._siblings = request.skill.sibling_snapshots() if request.skill else ()

    def folder_of(self, skill: Snapshot) -> str:
        if skill.kind == "instructions":
            return self.workdir
        if skill.root and (skill is self._request.skill or skill in self._siblings):
            inside = skill.folder.relative_to(skill.root).as_posix()
            return posixpath.normpath(f"{self.tree}/{inside}")
        return f"/skills/{skill.name}"

    async def read(self, path: str) -> bytes | None:
        if (source := self._table.get(path)) is not None:
            return source if isinstance(source, bytes) else source.read_bytes()
        folder = path.rstrip("/") + "/"
        return "\n".join(sorted(n for n in self._table if n.startswith(folder))).encode() or None

    async def call(self, name: str, given: Mapping[str, Any]) -> str:
        raise ToolRefusal(f"There is no tool called {name}.")

    @cached_property
    def _table(self) -> dict[str, bytes | Path]:
        request, own = self._request, self._request.skill
        skills = [*(request.rivals if request.mode == "offered" else ()), *([own] if own else [])]
        places = [(self.folder_of(skill), skill.folder) for skill in skills]
        if own and own.root:
            places.append((self.tree, own.root))
        table: dict[str, bytes | Path] = {
            f"{place}/{path.relative_to(folder).as_posix()}": path
            for place, folder in places
            for path in folder.rglob("*")
            if path.is_file()
        }
        return table | {f"{self.workdir}/{file.path}": file.content for file in request.files}
