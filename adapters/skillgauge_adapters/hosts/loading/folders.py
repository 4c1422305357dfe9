"""Finding skills as a host does, and the ones that it passes over without a word."""

import errno
import glob
import os
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from skillgauge.kernel import SKILL_FILE, Location, Machine, Problem
from skillgauge_adapters.hosts.loading.rules import Rules

_DOCUMENTS = frozenset({"readme.md", "changelog.md", "license.md"})

Found = Iterator[Location | Problem]


def home_folder(machine: Machine, variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else the default one in the user's home."""
    named = machine.environ.get(variable)
    return expand(machine, named) if named else machine.home / default


def expand(machine: Machine, path: str) -> Path:
    if path == "~" or path.startswith("~/"):
        return machine.home / path[2:]
    return machine.cwd / path


def repository_folders(machine: Machine) -> list[Path]:
    """The working folder and its parents up to the repository's root. Empty outside one."""
    folders = [machine.cwd, *machine.cwd.parents]
    for count, folder in enumerate(folders, 1):
        if os.path.exists(folder / ".git"):
            return folders[:count]
    return []


@frozen
class Origin:
    """What the skills of one root have in common."""

    source: str
    plugin: str | None = None
    enabled: bool = True


class Finder:
    """Gives each skill once, however many links and roots lead to it."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._seen: set[str] = set()

    def skills(self, root: Path, origin: Origin, *, may_be_skill: bool = False) -> Found:
        if may_be_skill and os.path.isfile(root / SKILL_FILE):
            if self._is_new(os.path.realpath(root)):
                yield self._location(root / SKILL_FILE, root, origin)
        elif os.path.isdir(root):
            yield from self._visit(str(root), os.path.realpath(root), 0, origin, in_skill=False)
        elif os.path.islink(root):
            yield _dangling(str(root))

    def _visit(self, folder: str, real: str, depth: int, origin: Origin, in_skill: bool) -> Found:
        if not self._is_new(real):
            return
        try:
            with os.scandir(folder) as scan:
                children = sorted(scan, key=lambda child: (child.name.casefold(), child.name))
        except OSError as error:
            yield Problem("unreadable", f"{folder} cannot be read: {error.strerror}")
            return
        if self._rules.fails_on_link_loops:
            for child in filter(_is_loop, children):
                reason = (
                    f"{self._rules.host} lists no skill at all while {child.path} links to itself"
                )
                yield Problem("link-loop", reason, "error")
        manifests = [child for child in children if child.name.casefold() == "skill.md"]
        if manifests:
            yield self._skill(folder, manifests[0], depth, origin)
        in_skill = in_skill or (depth > 0 and bool(manifests))
        if depth < self._rules.depth:
            for child in children:
                if child not in manifests:
                    yield from self._child(child, real, depth + 1, origin, in_skill)
        elif not in_skill:
            for nested in sorted(glob.glob(os.path.join(glob.escape(folder), "*", SKILL_FILE))):
                yield self._ignored(nested, "it is nested too deep")

    def _child(
        self, child: os.DirEntry[str], parent: str, depth: int, origin: Origin, in_skill: bool
    ) -> Found:
        is_link = child.is_symlink()
        if is_link and not os.path.exists(child.path):
            # A link inside a skill is that skill's own problem, reported with its files.
            if not in_skill:
                yield _dangling(child.path)
        elif not child.is_dir():
            if depth == 1 and _is_flat_skill(child.name):
                path = Path(child.path)
                if self._rules.flat_files:
                    yield self._location(path, path, origin)
                else:
                    yield self._ignored(child.path, f"a skill is a folder that holds {SKILL_FILE}")
        elif self._rules.hidden_folders or not child.name.startswith("."):
            real = os.path.realpath(child.path) if is_link else os.path.join(parent, child.name)
            yield from self._visit(child.path, real, depth, origin, in_skill)
        elif not in_skill and os.path.exists(os.path.join(child.path, SKILL_FILE)):
            yield self._ignored(child.path, "its folder is hidden")

    def _skill(
        self, folder: str, manifest: os.DirEntry[str], depth: int, origin: Origin
    ) -> Location | Problem:
        # Where file names ignore case, the host finds skill.md too.
        if manifest.name != SKILL_FILE and not os.path.exists(os.path.join(folder, SKILL_FILE)):
            return self._ignored(manifest.path, f"it must be called {SKILL_FILE}")
        if manifest.is_symlink():
            if not os.path.exists(manifest.path):
                return _dangling(manifest.path)
            if not self._rules.linked_manifests:
                return self._ignored(manifest.path, "it is a link; link its folder instead")
        path = Path(folder)
        if depth == 0 and self._rules.flat_files:
            return self._location(path / SKILL_FILE, path / SKILL_FILE, origin)
        if depth == 0 and self._rules.named_by_folder:
            return self._ignored(manifest.path, "a skill needs a folder of its own")
        name = None
        if self._rules.named_by_folder:
            name = f"{origin.plugin}:{path.name}" if origin.plugin else path.name
        return self._location(path / SKILL_FILE, path, origin, name)

    def _location(
        self, manifest: Path, folder: Path, origin: Origin, name: str | None = None
    ) -> Location:
        return Location(
            manifest=manifest,
            folder=folder,
            source=origin.source,
            name=name,
            plugin=origin.plugin,
            enabled=origin.enabled,
        )

    def _is_new(self, real: str) -> bool:
        is_new = real not in self._seen
        self._seen.add(real)
        return is_new

    def _ignored(self, path: str, reason: str) -> Problem:
        return Problem("ignored", f"{self._rules.host} ignores {path}: {reason}")


def _is_flat_skill(filename: str) -> bool:
    return filename.endswith(".md") and filename.casefold() not in _DOCUMENTS


def _is_loop(child: os.DirEntry[str]) -> bool:
    try:
        if child.is_symlink():
            child.stat()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def _dangling(path: str) -> Problem:
    return Problem("dangling-link", f"{path} is a link that leads nowhere")
