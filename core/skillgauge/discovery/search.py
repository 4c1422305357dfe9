"""Finding the assets under a path."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillgauge.discovery.listing import MAX_DEPTH, TOOLING_FOLDERS, manifest_name
from skillgauge.kernel.assets import SKILL_FILE, Problem
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.hosts import Location

__all__ = [
    "EVALS",
    "RULESYNC",
    "TESTS",
    "TOOLING_FOLDERS",
    "explore",
    "location_in",
    "manifest_name",
    "search",
]

RULESYNC = ".rulesync"
"""The folder of a project's own skills, from which rulesync writes a copy for each host."""

EVALS = re.compile(r"(skill[-_]?)?(evals?|evaluations?)", re.IGNORECASE)
"""The names of folders such as `evals`."""
TESTS = re.compile(r"tests?|testing|e2e|benchmarks?", re.IGNORECASE)
"""With `EVALS`, the names of the folders in which a repository keeps suites beside its skills."""

_TEST_MATERIAL = re.compile(r"(__)?(evals?|tests?|(test[-_]?)?fixtures|test[-_]?data)(__)?", re.I)
_TRASH = re.compile(r"\.trash(es|-\d+)?|\$recycle\.bin", re.IGNORECASE)


def search(path: Path, filenames: Sequence[str]) -> Iterator[Location]:
    """Every asset at or under `path`, at any depth, once however many links lead to it."""
    return (found for found in explore(path, filenames) if isinstance(found, Location))


def explore(path: Path, filenames: Sequence[str]) -> Iterator[Location | Problem]:
    """Like `search`, but also yields a problem for each place that could not be searched."""
    root = Path(os.path.abspath(path))
    for filename in sorted(filenames, key=len, reverse=True):
        if root.as_posix().endswith("/" + filename) and os.path.isfile(root):
            root = root.parents[filename.count("/")]
    if not os.path.isdir(root):
        found = "is a file" if os.path.exists(root) else "does not exist"
        raise InputError(f"{path} {found}. Name a skill's folder, or a folder that holds skills.")
    return _explore(root, filenames, set(), 0)


def location_in(folder: Path, filenames: Sequence[str]) -> Location | None:
    """The asset that this folder is, if it is one."""
    for filename in filenames:
        if os.path.lexists(os.path.join(folder, filename)):
            return Location(manifest=folder / filename, folder=folder, source=str(folder.parent))
    return None


def _explore(
    folder: Path, filenames: Sequence[str], seen: set[tuple[int, int]], depth: int
) -> Iterator[Location | Problem]:
    if depth > MAX_DEPTH:
        yield Problem("too-deep", f"{folder} is nested deeper than {MAX_DEPTH} folders")
        return
    try:
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:
            return
        seen.add((status.st_dev, status.st_ino))
        if location := location_in(folder, filenames):
            yield location
            # What lies inside a skill is its own material. A plugin holds skills.
            if location.manifest.suffix == ".md":
                return
        with os.scandir(folder) as scan:
            # Links come last, so that an asset is found under its real name.
            children = sorted((child.is_symlink(), child.name, child.path) for child in scan)
    except OSError as error:
        yield Problem("unreadable", f"{folder} cannot be read: {error.strerror}")
        return
    # `.x/plugin.json` marks this folder as a plugin, and not `.x` as another.
    skipped = TOOLING_FOLDERS | {name.partition("/")[0] for name in filenames}
    for is_link, name, path in children:
        if name in skipped or _TRASH.fullmatch(name):
            continue
        if os.path.isdir(path):
            if _holds_only_copies(folder, name, depth):
                continue
            yield from _explore(folder / name, filenames, seen, depth + 1)
        elif is_link and location is None and not os.path.exists(path):
            yield Problem("dangling-link", f"{path} is a link that leads nowhere")
        elif location is None and name.upper() == "SKILL.MD" and SKILL_FILE in filenames:
            yield Problem("wrong-case", f"{path} is not read: rename it to {SKILL_FILE}")


def _holds_only_copies(parent: Path, name: str, depth: int) -> bool:
    """Whether the folder holds only copies of skills.

    Skills among tests are fixtures, and those in a skill's workspace are its old versions.
    """
    if name.endswith("-workspace"):
        is_aside = (parent / name.removesuffix("-workspace") / SKILL_FILE).exists()
    else:  # Inside a folder of skills, `tests` is a kind of skill.
        is_aside = (
            bool(_TEST_MATERIAL.fullmatch(name)) and "skills" not in parent.parts[-depth - 1 :]
        )
    return is_aside and not (parent / name / SKILL_FILE).exists()
