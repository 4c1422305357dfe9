"""What git ignores and tracks. The rules are read here, since git cannot leave one of them out."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import PurePath
from typing import NamedTuple

from skillgauge.files.text import MIB

_UNSET = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""Set inside a git hook, where they would override the repository that a path lies in."""


class Rule(NamedTuple):
    folder: str
    """The folder from which it names paths, with a final separator."""
    pattern: re.Pattern[str]
    ignores: bool
    only_folders: bool
    last_part: str
    """A pattern for the last name in the paths that it matches."""

    def matches(self, path: str, is_folder: bool) -> bool:
        if self.only_folders and not is_folder:
            return False
        found = self.pattern.search(path[len(self.folder) :].replace(os.sep, "/"))
        # A group is set where only a folder on the way has matched.
        return found is not None and found.lastindex is None


class Scope(NamedTuple):
    """The rules for the children of one folder. A later rule wins."""

    rules: tuple[Rule, ...] = ()
    sources: tuple[str, ...] = ()
    repository: str | None = None
    names: re.Pattern[str] | None = None
    """Matches every name that a rule could, so that most files cost one test."""

    def rule_against(self, path: str, is_folder: bool, dropped: Collection[Rule]) -> Rule | None:
        if not (self.names and self.names.match(path.rpartition(os.sep)[2])):
            return None
        for rule in reversed(self.rules):
            if rule.matches(path, is_folder) and rule not in dropped:
                return rule if rule.ignores else None
        return None


class Git:
    """Remembers its answers. It takes real paths. A .gitignore counts without a repository.

    Nothing above `top` counts.
    """

    def __init__(self, top: str | None = None) -> None:
        outside = PurePath(top).parents if top else ()
        self._scopes = {str(folder): Scope() for folder in outside}
        self._real: dict[str, str] = {}
        self._tracked: dict[str, frozenset[str]] = {}

    def scope(self, folder: str) -> Scope:
        if (known := self._scopes.get(folder)) is not None:
            return known
        outer, files = os.path.dirname(folder), [f"{folder}{os.sep}.gitignore"]
        if os.access(f"{folder}{os.sep}.git", os.F_OK):
            scope = Scope(repository=folder)
            files[:0] = self._users_rules, os.path.join(_common_folder(folder), "info", "exclude")
        else:
            scope = Scope() if outer == folder else self.scope(outer)
            if scope.repository is None and folder == self._home:
                files = []  # It is meant for the user's repositories.
        for file in files:
            if os.access(file, os.F_OK):
                rules = (*scope.rules, *_rules(file, folder))
                names = re.compile("|".join(rule.last_part for rule in rules))
                scope = Scope(rules, (*scope.sources, file), scope.repository, names)
        self._scopes[folder] = scope
        return scope

    def real(self, folder: str) -> str:
        """As `os.path.realpath`, but quicker for many folders that lie side by side."""
        outer, name = os.path.split(folder)
        if name in ("", ".", "..") or os.path.islink(folder):
            return os.path.realpath(folder)
        if outer not in self._real:
            self._real[outer] = os.path.join(os.path.realpath(outer), "")
        return self._real[outer] + name

    def tracks(self, path: str) -> bool:
        if (repository := self.scope(os.path.dirname(path)).repository) is None:
            return False
        if repository not in self._tracked:
            listed = _ask_git("-C", repository, "ls-files", "-z")
            self._tracked[repository] = frozenset(listed.split("\0"))
        return os.path.relpath(path, repository).replace(os.sep, "/") in self._tracked[repository]

    def index_of(self, path: str) -> str | None:
        """The file that changes when git starts or stops tracking this path."""
        repository = self.scope(os.path.dirname(path)).repository
        return repository and os.path.join(_git_folder(repository), "index")

    @cached_property
    def _home(self) -> str:
        return os.path.realpath(os.path.expanduser("~"))

    @cached_property
    def _users_rules(self) -> str:
        named = _ask_git("config", "--global", "--includes", "--path", "core.excludesFile")
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.join(self._home, ".config")
        return named.strip() or os.path.join(settings, "git", "ignore")


def _ask_git(*arguments: str) -> str:
    """Empty if git is missing or refuses. Then nothing is tracked, which keeps more private."""
    environ = {name: value for name, value in os.environ.items() if name not in _UNSET}
    command = ("git", "-c", "core.fsmonitor=false", *arguments)
    try:
        return os.fsdecode(subprocess.run(command, capture_output=True, env=environ).stdout)
    except OSError:
        return ""


def _git_folder(repository: str) -> str:
    """In a worktree or a submodule, `.git` is a file that names the folder."""
    named = _text(os.path.join(repository, ".git")).removeprefix("gitdir:").strip()
    return os.path.join(repository, named if named and "\0" not in named else ".git")


def _common_folder(repository: str) -> str:
    own = _git_folder(repository)
    return os.path.join(own, _text(os.path.join(own, "commondir")).strip().replace("\0", ""))


def _rules(file: str, folder: str) -> Iterator[Rule]:
    for line in re.split(r"\r?\n", _text(file)):
        if rule := _rule(line if line.endswith("\\ ") else line.rstrip(" ")):
            yield rule._replace(folder=os.path.join(folder, ""))


@cache
def _rule(line: str) -> Rule | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    written = line.removesuffix("/")
    with suppress(ValueError, re.error):  # Git, too, passes over a malformed line.
        if (read := GitIgnoreSpecPattern(written)).regex is not None:
            last = written.removeprefix("!").rpartition("/")[2]
            name, _ = GitIgnoreSpecPattern.pattern_to_regex(f"/{last}")
            unnamed = re.sub(r"\(\?P<\w+>", "(?:", name or "")
            return Rule("", read.regex, bool(read.include), line.endswith("/"), unnamed)
    return None


def _text(path: str) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(MIB).decode("utf-8-sig", errors="surrogateescape")
    return ""
