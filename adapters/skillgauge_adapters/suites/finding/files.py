"""Reading the suites in a folder, and naming the files that only look like one."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from skillgauge.discovery.search import TESTS, TOOLING_FOLDERS
from skillgauge.kernel import (
    SKILL_FILE,
    SUITE_FOLDER,
    Case,
    FoundSuite,
    InputError,
    SuiteReader,
    explain,
)
from skillgauge_adapters.suites.documents import files_named, is_other_data, read_suite_text

SUITE_NAME = re.compile(
    r"((.+[._-])?evals?([._-].+)?|(.+\.)?cases|promptfoo.*|trigger.*|criteria)\.(jsonl?|ya?ml|csv)"
    r"|case\.yaml|task\.toml",
    re.IGNORECASE,
)
_MATERIAL = re.compile(
    r"_*(fixtures?|files|inputs?|outputs?|results?|runs|mocks|assets|templates?|examples?|references?"
    r"|samples?|snapshots|test[-_]?data|environment|solution|drafts|archived?)_*|.*-workspace|iteration-\d+",
    re.IGNORECASE,
)
_DATA_FILE = re.compile(r".+\.(jsonl?|ya?ml|csv)", re.IGNORECASE)
_DATA = re.compile(
    rf"{_DATA_FILE.pattern}|.+\.(toml|feature)|.*(scenario|eval|case).*\.md", re.IGNORECASE
)
_HOLDS_PROMPTS = re.compile(
    r"""(?im)(^|[\s"',;{#-])(prompts?|quer(y|ies)|question|stimuli|scenarios?|input_messages)(["']?\s*[:,;=]|\t|$)"""
)
_LISTS_TASKS = re.compile(r"(?m)^tasks(_from)?:")
_MOST_FOLDERS = 20_000
_DEEPEST = 6


def file_of(case: Case) -> str:
    return os.path.abspath(case.origin.rpartition(":")[0] or case.origin)


def folders_under(top: Path, done: Collection[Path] = ()) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files' names, parents first. Skills and test material are not entered.

    Nor are those in `done`, which the caller may add to as it goes.
    """
    pending = [(str(top), 0)]
    for _ in range(_MOST_FOLDERS):
        if not pending:
            return
        folder, depth = pending.pop()
        with suppress(OSError), os.scandir(folder) as scan:
            entries = sorted((e for e in scan if e.name[0] != "."), key=lambda entry: entry.name)
            names = [each.name for each in entries if not each.is_dir()]
            path = Path(folder)
            if (depth and SKILL_FILE in names) or path in done:
                continue
            yield path, names
            if path in done:
                continue
            # What lies inside a task or a case is its own material.
            if depth < _DEEPEST and not {"task.toml", "case.yaml", "criteria.json"} & {*names}:
                inner = (each for each in reversed(entries) if each.is_dir(follow_symlinks=False))
                pending += (
                    (each.path, depth + 1)
                    for each in inner
                    if each.name not in TOOLING_FOLDERS and not _MATERIAL.fullmatch(each.name)
                )


class SuiteFiles:
    """The files of one place. A file that two suites include gives its cases once."""

    def __init__(self, readers: Sequence[SuiteReader]) -> None:
        self.found: list[FoundSuite] = []
        self._readers = readers
        self._taken: set[str] = set()
        self._suspects: list[tuple[Path, Path]] = []
        self._others: list[tuple[Path, Path]] = []
        """Files that may be anything, so nothing is said of one that is no suite."""

    def add_folder(self, folder: Path, root: Path, *, is_sure: bool = False) -> None:
        """Add a folder's suites.

        With `is_sure`, they are the asset's own, so a broken one is an error.
        """
        claims: dict[Path, list[SuiteReader]] = {}
        for reader in self._readers if folder.is_dir() else ():
            try:
                for path in reader.find(folder):
                    claims.setdefault(path, []).append(reader)
            except Exception as error:
                reason = f"the {reader.name!r} reader cannot look for suites: {explain(error)}"
                self._fail(folder, f"{folder}: {reason}", is_sure)
        # Shortest first, so that cases.yaml comes before the drafts that were added to it.
        for path in sorted(
            claims,
            key=lambda path: (
                len(path.suffixes),
                len(path.parts),
                "-" in path.stem and path.suffix == ".json",
                path,
            ),
        ):
            self.add_file(path, root, claims[path], is_sure=is_sure)

    def add_tree(self, top: Path, root: Path, *, is_sure: bool = False) -> None:
        """A folder that is meant for suites, with the folders in it."""
        for folder, names in folders_under(top):
            left = (name for name in names if _DATA.fullmatch(name) or name.endswith(".md"))
            if folder == top or any(
                os.path.abspath(folder / name) not in self._taken for name in left
            ):
                self.add_folder(folder, root, is_sure=is_sure and folder == top)
                self._suspects += ((folder / each, root) for each in filter(_DATA.fullmatch, names))

    def add_named(self, folder: Path, names: Iterable[str], root: Path) -> None:
        """From files of every kind, add only those that are named like a suite."""
        for name in filter(SUITE_NAME.fullmatch, names):
            if not is_other_data(folder / name):
                # A table may be part of another suite, so it is looked at last.
                if not name.lower().endswith(".csv"):
                    self.add_file(folder / name, root, is_quiet=True)
                self._suspects.append((folder / name, root))

    def add_beside_skill(self, skill: Path) -> None:
        """Add the suites of any name beside SKILL.md, and in the skill's folders for tests.

        A file that SKILL.md names is the skill's own data, such as the questions of a quiz.
        """
        with suppress(InputError, OSError):
            tests = (top for top in files_named(skill, TESTS) if not top.is_symlink())
            folders = [skill, *(folder for top in tests for folder, _ in folders_under(top))]
            if paths := [path for folder in folders for path in files_named(folder, _DATA_FILE)]:
                own_text = read_suite_text(skill / SKILL_FILE)
                self._others += ((path, skill) for path in paths if path.name not in own_text)

    def add_file(
        self,
        path: Path,
        root: Path,
        readers: Sequence[SuiteReader] = (),
        *,
        is_sure: bool = False,
        is_quiet: bool = False,
    ) -> None:
        if (place := os.path.abspath(path)) in self._taken:
            return
        try:
            cases = _read(readers or self._readers, path, root)
        except InputError as error:
            self._fail(path, str(error), is_sure)
            cases = []
        if cases is None and is_quiet:
            return
        if cases is None:
            self.found.append(FoundSuite(path, unread=_UNKNOWN))
        fresh = [case for case in cases or () if file_of(case) not in self._taken]
        self._taken.update([place, *map(file_of, fresh)])
        self.found += (
            FoundSuite(Path(file_of(c)), unread=c.blocker) for c in fresh if not c.prompt
        )
        if real := [case for case in fresh if case.prompt]:
            self.found.append(FoundSuite(path, real))

    def all(self) -> list[FoundSuite]:
        given = {name for f in self.found for c in f.cases for name in _fixture_names(c)}
        for files in (self._suspects, self._others):
            for path, root in files:
                place = os.path.abspath(path)
                if place not in self._taken and path.name not in given:
                    with suppress(InputError):
                        self._add_by_content(path, root, is_quiet=files is self._others)
                    self._taken.add(place)
        return self.found

    def _add_by_content(self, path: Path, root: Path, *, is_quiet: bool) -> None:
        """Add a file that no format claims by its name, or say that it only looks like a suite."""
        if path.parts[-2:] == (SUITE_FOLDER, "instructions.yaml"):
            return  # The skill's instructions, which may quote any words.
        text = read_suite_text(path)
        holds_prompts = _HOLDS_PROMPTS.search(text)
        if not (holds_prompts or _LISTS_TASKS.search(text)):
            return
        if self._is_part_of_one(path) or is_other_data(path):
            return
        with suppress(InputError):
            # Prompts with no checks could be anything.
            if any(map(_checks_something, _read(self._readers, path, root) or ())):
                self.add_file(path, root)
                return
        if holds_prompts and not is_quiet:
            self.found.append(FoundSuite(path, unread=_UNKNOWN))

    def _is_part_of_one(self, path: Path) -> bool:
        """Whether the file belongs to a suite that was already found.

        Examples are a task that is switched off, and the notes beside a checklist.
        """
        folder = os.path.abspath(path.parent)
        is_task = path.parent.name == "tasks" or path.name in ("scenario.json", "instructions.json")
        return is_task and any(
            place.startswith(folder) for place in self._taken - {os.path.abspath(path)}
        )

    def _fail(self, path: Path, message: str, is_sure: bool) -> None:
        reason = message.removeprefix(f"{path}:").strip().removesuffix(".")
        unread = f"line {reason}" if reason[:1].isdigit() else reason
        self.found.append(
            FoundSuite(path, error=message) if is_sure else FoundSuite(path, unread=unread)
        )


_UNKNOWN = "it looks like a suite, but is in no known format"


def _checks_something(case: Case) -> bool:
    is_about_choice = not case.should_trigger or case.expects or case.forbids
    return bool(case.assertions or case.rubric or is_about_choice)


def _fixture_names(case: Case) -> Iterator[str]:
    return (file.path.rpartition("/")[2] for file in (*case.files, *case.check_files))


def _read(readers: Sequence[SuiteReader], path: Path, root: Path) -> Sequence[Case] | None:
    for reader in readers:
        try:
            if (cases := reader.read(path, root)) is not None:
                return cases
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{path}: the {reader.name!r} reader failed: {explain(error)}"
            ) from error
    return None
