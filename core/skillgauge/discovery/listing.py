"""An asset's files, each with the part that it plays."""

import os
import posixpath
import re
import stat
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from skillgauge.kernel.assets import SKILL_FILE, SUITE_FOLDER, Problem

MAX_FILES = 20_000
MAX_DEPTH = 32

TOOLING_FOLDERS = frozenset({
    "node_modules", ".git", ".hg", ".svn", ".jj", ".venv", "__pycache__", "__MACOSX", ".cache",
    ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox",
})  # fmt: skip
_TOP_LEVEL_ASIDE = re.compile(rf"test.*|docs|{SUITE_FOLDER}", re.IGNORECASE)
SCRIPT_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1")
_SUITE = re.compile(
    rf"(^|/)({SUITE_FOLDER}/|([^/]+\.)?cases\.ya?ml$|evals?\.(jsonl?|ya?ml)$)", re.IGNORECASE
)
_MEDIA = re.compile(
    r""".*\.(png|jpe?g|gif|webp|avif|bmp|ico|icns|svg|tiff?|heic
            |mp3|wav|ogg|flac|m4a|aac|opus|ttf|otf|woff2?|eot)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_INERT = re.compile(
    # A document, in any language: README.zh-CN.md and LICENSE-MIT, but not readme_gen.py.
    r"""(readme|changelog|licen[cs]e)
            (([._-][a-z]{2}([_-][a-z]{2,4})?)?\.(md|markdown|rst|txt|adoc))?
      | licen[cs]e[._-](mit|apache|bsd|l?gpl|mpl)[-\d.]*(md|txt)?
      | .*\.(map|lock|lockb|pyc)
      | package-lock\.json | npm-shrinkwrap\.json | pnpm-lock\.yaml
      | _(skillhub|knot|user|marketplace)_meta\.json
      | \.DS_Store | Thumbs\.db""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)

Role = Literal["behaviour", "media", "aside", "outside", "suite", "private"]
"""`behaviour` and `media` are fingerprinted and staged, and only the first is searched for what it
mentions. An `outside` link is fingerprinted by where it points. Trials get none of the others.
"""


class Entry(NamedTuple):
    name: str
    """The POSIX path from the asset's folder, in NFC, since macOS may spell it otherwise."""
    path: str
    role: Role
    status: os.stat_result


class Listing:
    """Walks one asset. `links` are files that the manifest points to, which always count."""

    def __init__(self, folder: Path, manifest: Path, links: Iterable[str] = ()) -> None:
        self.problems: list[Problem] = []
        self.skipped_folders: list[str] = []
        self.folders: list[str] = []
        """The folders that were searched."""
        self.indirect: set[str] = set()
        """The names of the files that may really lie elsewhere than their paths say."""
        self.dangling: list[str] = []
        self._folder = str(folder)
        self._manifest = manifest_name(folder, manifest)
        self._found: dict[str, Entry] = {}
        self._visited = 0
        # A flat `name.md` skill shares its folder with other skills, and is that file alone.
        if str(manifest) == self._folder:
            self._add(SKILL_FILE, str(manifest), "behaviour")
            return
        self._walk(self._folder, "", ("",))
        for link in links:
            self._add_linked(posixpath.normpath(link))

    @property
    def entries(self) -> list[Entry]:
        return [self._found[name] for name in sorted(self._found)]

    def _walk(self, directory: str, prefix: str, ancestors: tuple[str, ...]) -> None:
        """`ancestors` are where the folders on the way really lie, as `_place_of` spells it."""
        self.folders.append(directory)
        try:
            with os.scandir(directory) as scan:
                children = sorted(scan, key=lambda child: child.name)
        except OSError as error:
            self._report("unreadable", f"{prefix or './'} cannot be read: {error.strerror}")
            return
        for child in children:
            # Folders count too: a few links among them can make billions of paths.
            self._visited += 1
            if self._visited > MAX_FILES:
                self._report("too-many-files", f"only the first {MAX_FILES:,} files are read")
                return
            name = prefix + child.name
            is_folder = os.path.isdir(child.path) if child.is_symlink() else child.is_dir()
            if child.name in TOOLING_FOLDERS or (
                is_folder and not prefix and _TOP_LEVEL_ASIDE.fullmatch(child.name)
            ):
                self.skipped_folders.append(storable(name) + "/")
            elif not is_folder:
                self._add(name, child.path, _role(child.name))
            elif len(ancestors) > MAX_DEPTH:
                self._report("too-deep", f"{name} is nested deeper than {MAX_DEPTH} folders")
            elif not child.is_symlink():
                self._walk(child.path, name + "/", (*ancestors, f"{ancestors[-1]}{child.name}/"))
            elif (place := self._place_of(child.path)) in ancestors:
                self._report("link-loop", f"{name} is a link to a folder that holds it")
            elif place and _may_follow(place):
                before = len(self._found)
                self._walk(self._real_folder + place, name + "/", (*ancestors, place))
                self.indirect.update(islice(reversed(self._found), len(self._found) - before))
            else:
                self._add(name, child.path, "behaviour")

    def _add(self, name: str, path: str, role: Role) -> None:
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                followed = os.stat(path)
                self.indirect.add(storable(name))
                if name == self._manifest or _may_follow(self._place_of(path)):
                    status = followed
                elif role != "aside":
                    role = "outside"
        except OSError as error:
            if os.path.islink(path):
                self.dangling.append(path)
                self._report("dangling-link", f"{name} is a link that leads nowhere")
            else:
                self._report("unreadable", f"{name} cannot be read: {error.strerror}")
            return
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            name = storable(name)
            self._found[name] = Entry(name, path, role, status)
        else:
            self._report("special-file", f"{name} is not a regular file, and is skipped")

    def _add_linked(self, name: str) -> None:
        known = self._found.get(name)
        if known is not None:
            if known.role != "outside" and stat.S_ISREG(known.status.st_mode):
                self._found[name] = known._replace(role="behaviour")
            return
        path = os.path.join(self._folder, name)
        if os.path.isfile(path) and self._place_of(path):
            self._add(name, path, "behaviour")
            self.indirect.add(storable(name))

    def _place_of(self, path: str) -> str | None:
        """Where a path really leads inside the asset, with a final slash. None if it leads out."""
        real = os.path.join(os.path.realpath(path), "")
        inside = real.startswith(self._real_folder)
        return real.removeprefix(self._real_folder).replace(os.sep, "/") if inside else None

    @cached_property
    def _real_folder(self) -> str:
        return os.path.join(os.path.realpath(self._folder), "")

    def _report(self, code: str, message: str) -> None:
        problem = Problem(code, storable(message))
        if problem not in self.problems:
            self.problems.append(problem)


def manifest_name(folder: Path, manifest: Path) -> str:
    """The manifest's name inside its asset. A flat skill's file stands for its SKILL.md."""
    return "/".join(manifest.parts[len(folder.parts) :]) or SKILL_FILE


def is_suite(name: str) -> bool:
    """Whether this POSIX path is, by its name alone, a suite or part of one."""
    return _SUITE.search(name) is not None


def _may_follow(place: str | None) -> bool:
    """Whether a link may be followed.

    It must not show the model a file from elsewhere, or the answers.
    """
    return place is not None and not place.lower().startswith(f"{SUITE_FOLDER}/")


def _role(filename: str) -> Role:
    if _INERT.fullmatch(filename):
        return "aside"
    return "media" if _MEDIA.fullmatch(filename) else "behaviour"


def storable(name: str) -> str:
    """One spelling on every system, with bytes that are no UTF-8 spelt out."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", name).encode(errors="backslashreplace").decode()
