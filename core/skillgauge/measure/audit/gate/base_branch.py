"""A skill as the base branch has it: where it lay, and its cases and instructions there."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.git import Commit
from skillgauge.discovery.search import EVALS, TESTS
from skillgauge.files.frontmatter import declared_name
from skillgauge.files.text import read_bytes
from skillgauge.kernel import SKILL_FILE, Case, InputError, Instruction
from skillgauge.replay.options import Context
from skillgauge.study import Subject
from skillgauge.study.asset_paths import is_emptied
from skillgauge.suites.instructions import has_instruction_file, instructions_of
from skillgauge.suites.loading import instruction_faults, require_sound
from skillgauge.suites.search import Suites


@frozen
class BaseSuite:
    cases: tuple[Case, ...]
    instructions: tuple[Instruction, ...] | None
    """None if the skill had no file of instructions."""


class BaseBranch:
    """Copies out of `ref`, into `scratch`, only what a search for suites looks at."""

    def __init__(self, context: Context, ref: str, scratch: Path) -> None:
        self._context, self._ref, self._scratch = context, ref, scratch
        self._commits: dict[Path, Commit] = {}
        self._searched: set[Path] = set()
        self._moved: set[Path] = set()

    def place_of(self, subject: Subject) -> Path:
        """Where the skill lay: its own path, unless the pull request has moved it."""
        commit, path = self._commit(subject.path), subject.path.resolve()
        if path.is_file() or (commit.copy_of(path) / SKILL_FILE).exists():
            return path
        vacated = _vacated(commit)
        named = (folder for folder, name in vacated.items() if name == subject.name)
        if (place := next(named, None)) is None:
            # A new name must not turn a damaged skill into a new one, which nothing judges.
            kept = {f: _likeness(commit.copy_of(f), path) for f in vacated}
            place = max((f for f in kept if kept[f] > 0.5), key=kept.__getitem__, default=path)
        self._moved.add(place)
        return place

    def removed_from(self, paths: Sequence[Path]) -> list[str]:
        """The names of the skills that are gone. Ask `place_of` first, for those that moved."""
        tops = [path.resolve() for path in paths]
        for path in paths:
            if is_emptied(self._context, path, self._ref):
                self._commit(path)
        return [
            name
            for commit in self._commits.values()
            for folder, name in _vacated(commit).items()
            if folder not in self._moved and any(map(folder.is_relative_to, tops))
        ]

    def suite_of(self, subject: Subject) -> BaseSuite | None:
        """None if the base branch lacks the skill. Raises `InputError` if its suite is broken."""
        commit, kernel = self._commit(subject.path), self._context.kernel
        copy = commit.copy_of(self.place_of(subject))
        try:
            commit.export_files([copy])
            if not copy.exists():
                return None
            commit.export_files(list(self._trees_around(commit, copy)))
            cases = Suites(kernel).of(copy, subject.name).whole()
            require_sound(kernel, cases)
            instructions = self._instructions(subject, copy)
        except InputError as error:
            raise InputError(str(error).replace(f"{commit.copy_root}{os.sep}", "")) from error
        moved = (evolve(case, origin=_as_checked_out(commit, case.origin)) for case in cases)
        return BaseSuite(tuple(moved), instructions)

    def _instructions(self, subject: Subject, copy: Path) -> tuple[Instruction, ...] | None:
        if not has_instruction_file(copy):
            return None
        own = instructions_of(self._context.store, subject.identity._replace(path=copy))
        if faults := list(instruction_faults(self._context.kernel, own)):
            raise InputError("\n".join(faults))
        return own

    def _commit(self, path: Path) -> Commit:
        commit = Commit(path, self._ref, self._context.machine.environ)
        if commit.top not in self._commits:
            self._commits[commit.top] = commit
            readers = self._context.kernel.manifest_readers.values()
            # Which skill a shared case is for depends on which other skills there are.
            names = [name for reader in readers for name in reader.filenames]
            commit.export_named(self._scratch / str(len(self._commits)), names)
            (commit.copy_root / ".git").mkdir(parents=True)  # A search stops at a repository's top.
        return self._commits[commit.top]

    def _trees_around(self, commit: Commit, skill: Path) -> Iterator[Path]:
        for outer in (each for each in skill.parents if each.is_relative_to(commit.copy_root)):
            if outer not in self._searched:
                self._searched.add(outer)
                for each in commit.children(outer):
                    is_tree = EVALS.fullmatch(each.name) or TESTS.fullmatch(each.name)
                    if is_tree or each.name.endswith(".cases.yaml"):
                        yield each


def _vacated(commit: Commit) -> dict[Path, str]:
    """The folders that no longer hold a skill, each with the name that it had."""
    return {
        folder: declared_name(str(manifest)) or folder.name
        for manifest in sorted(commit.copy_root.rglob(SKILL_FILE))
        if not ((folder := commit.original_of(manifest.parent)) / SKILL_FILE).exists()
    }


def _likeness(old: Path, new: Path) -> float:
    """The share of their lines that two skills have in common."""
    files = (old / SKILL_FILE, new / SKILL_FILE)
    if not all(file.is_file() and not file.is_symlink() for file in files):
        return 0
    was, now = ({*map(bytes.strip, read_bytes(f).splitlines())} - {b"", b"---"} for f in files)
    return len(was & now) / max(len(was), len(now), 1)


def _as_checked_out(commit: Commit, origin: str) -> str:
    return origin.replace(str(commit.copy_root), str(commit.top), 1)
