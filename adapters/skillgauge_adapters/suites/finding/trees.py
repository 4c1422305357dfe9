"""Trees of tests that lie beside the skills, and name them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from skillgauge.discovery.search import EVALS
from skillgauge.kernel import SKILL_FILE, Case, FoundSuite, SuiteReader
from skillgauge_adapters.suites.finding.files import SuiteFiles, file_of, folders_under
from skillgauge_adapters.suites.finding.skills import plain

_ENDING = re.compile(r"([._-](evals?|tests?|cases|triggers?))*(\.\w+)?$", re.IGNORECASE)
_LEVELS_OUTSIDE_GIT = 5


def outer_folders(skill: Path) -> Iterator[Path]:
    """The folders above a skill, up to its repository's root.

    Never a home folder, or one that every user shares.
    """
    home = Path.home()
    is_in_git = any(
        os.path.lexists(each / ".git")
        for each in (skill, *skill.parents)
        if not home.is_relative_to(each)
    )
    inner = skill
    for outer in skill.parents if is_in_git else skill.parents[:_LEVELS_OUTSIDE_GIT]:
        if os.path.lexists(inner / ".git") or home.is_relative_to(outer):
            return
        try:
            if outer.stat().st_mode & 0o1000:
                return
        except OSError:
            return
        yield (inner := outer)


class SuiteTree:
    """Read once, with each case filed under the names that it and its path give."""

    def __init__(self, readers: Sequence[SuiteReader], top: Path) -> None:
        self.top = top
        files = SuiteFiles(readers)
        add_suites_under(files, top, top.parent)
        self.found = files.all()
        self._by_name: defaultdict[str, list[tuple[FoundSuite, Case | None]]] = defaultdict(list)
        for file in self.found:
            for case in file.cases or (None,):
                for name in self._names(file, case):
                    self._by_name[name].append((file, case))

    def mentions(self, names: Collection[str]) -> bool:
        return any(name in self._by_name for name in names)

    def of(
        self, skill: Path, names: Collection[str], exists: Callable[[str], bool]
    ) -> Iterator[FoundSuite]:
        own: dict[Path, dict[int, Case]] = {}
        for file, case in (
            entry for name in sorted(names) for entry in self._by_name.get(name, ())
        ):
            first = next((n for n in self._names(file, case) if n in names or exists(n)), None)
            if first not in names or self._is_for_a_namesake(
                skill, file_of(case) if case else str(file.path)
            ):
                continue
            if case is None:
                yield file
            else:
                own.setdefault(file.path, {})[id(case)] = case
        yield from (FoundSuite(path, list(cases.values())) for path, cases in own.items())

    def _names(self, file: FoundSuite, case: Case | None) -> list[str]:
        """The skill names that a case may be for, surest first.

        The order is what the file says, where it lies, then which skill the case wants.
        """
        *folders, filename = Path(file_of(case) if case else file.path).parts[
            len(self.top.parts) :
        ] or [""]
        by_place = [_ENDING.sub("", each, count=1) for each in (filename, *reversed(folders))]
        said, wanted = ([case.skill or ""], [*case.expects, *case.forbids]) if case else ([], [])
        return [
            *dict.fromkeys(
                filter(None, map(plain, (*said, *reversed(folders[-1:]), *by_place, *wanted)))
            )
        ]

    def _is_for_a_namesake(self, skill: Path, file: str) -> bool:
        """Whether the file is for another skill of the same name.

        `tests/B/build` is not for `plugins/A/skills/build`, if plugin B has a `build` too.
        """
        within = skill.parts[len(self.top.parent.parts) :]
        for group in set(Path(file).parts[len(self.top.parts) : -1]).difference(within):
            for place in range(len(within) - 1):
                if self.top.parent.joinpath(
                    *within[:place], group, *within[place + 1 :], SKILL_FILE
                ).exists():
                    return True
        return False


def add_suites_under(files: SuiteFiles, top: Path, root: Path, but: Collection[Path] = ()) -> None:
    """Add every file in a folder for evals, and elsewhere the files named like a suite."""
    done = set(but)
    for folder, names in folders_under(top, done):
        if EVALS.fullmatch(folder.name):
            files.add_tree(folder, root)
            done.add(folder)
        else:
            files.add_named(folder, names, root)
