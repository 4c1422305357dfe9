"""An asset's suites: in its folder, in its plugin, and in its repository's trees of tests."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.search import EVALS, RULESYNC, TESTS
from skillgauge.kernel import (
    SKILL_FILE,
    SUITE_FOLDER,
    Case,
    FoundSuite,
    ManifestReader,
    SuiteReader,
)
from skillgauge_adapters.suites.documents import NATIVE_NAME
from skillgauge_adapters.suites.finding.files import SuiteFiles, file_of
from skillgauge_adapters.suites.finding.skills import as_seen_by, names_of, plain, skills_in
from skillgauge_adapters.suites.finding.trees import (
    SuiteTree,
    add_suites_under,
    outer_folders,
)
from skillgauge_adapters.suites.plugin_manifest import suite_folders

_LEVELS_IN_PLUGIN = 3
_SKILLS = "skills"


class UsualSearch:
    def __init__(self, readers: Sequence[SuiteReader], manifests: Sequence[ManifestReader]) -> None:
        self._readers = readers
        self._plugin_name = cache(partial(_plugin_name, manifests))
        self._outer = cache(lambda parent: list(outer_folders(parent / "any")))
        self._suite_folders = cache(suite_folders)
        self._trees_around = cache(self._trees_for_skills_in)
        self._trees = cache(self._trees_in)
        self._names_in = cache(lambda folder: set().union(*map(names_of, skills_in(folder))))
        self._siblings = cache(lambda plugin: {each: names_of(each) for each in skills_in(plugin)})

    def of_asset(self, folder: Path, name: str) -> list[FoundSuite]:
        whole = Path(os.path.abspath(folder))
        files = SuiteFiles(self._readers)
        if folder.is_file():
            _add_beside_file(files, whole)
            return self._for(files.all(), whole, {plain(name), plain(whole.stem)})
        names = {plain(name), plain(whole.name)}
        if not (folder / SKILL_FILE).exists():
            for evals in suite_folders(folder):
                files.add_folder(evals, folder, is_sure=True)
            return self._for(files.all(), whole, ())
        files.add_tree(folder / SUITE_FOLDER, folder, is_sure=True)
        add_suites_under(files, folder, folder)
        files.add_beside_skill(folder)
        shared = self._add_from_plugin(files, whole, names)
        found = files.all() + shared
        if whole.parts[-3:-1] == ("environment", _SKILLS):  # It came with a task.
            task = SuiteFiles(self._readers)
            task.add_folder(whole.parents[2], whole.parents[2])
            found += (
                evolve(f, cases=[c for c in f.cases if c.skill == whole.name]) for f in task.all()
            )
        seen = {file_of(case) for file in found for case in file.cases}
        seen.update(os.path.abspath(file.path) for file in found if not file.cases)
        outer = [] if (whole / ".git").exists() else self._outer(whole.parent)
        for tree in (tree for each in outer for tree in self._trees(each)):
            for file in tree.of(whole, names, partial(self._is_under, tree.top.parent)):
                cases = [case for case in file.cases if file_of(case) not in seen]
                if cases or (file.unread and os.path.abspath(file.path) not in seen):
                    found.append(evolve(file, cases=cases))
        return self._for(found, whole, names)

    def is_self_contained(self, folder: Path, name: str) -> bool:
        # The viewer asks this of every skill for each page, and `Path` is slow to build.
        parent, own_name = os.path.split(whole := os.path.abspath(folder))
        if (trees := self._trees_around(parent)) is None:
            return False
        names = {plain(name), plain(own_name)}
        is_skill = os.path.isfile(os.path.join(whole, SKILL_FILE))
        return is_skill and not any(tree.mentions(names) for tree in trees)

    def at(self, path: Path, folder: Path | None, name: str | None) -> list[FoundSuite]:
        path = path.parent if path.name == SKILL_FILE else path
        if (path / SKILL_FILE).exists():
            return self.of_asset(
                path, max(names_of(path), key=lambda each: each != plain(path.absolute().name))
            )
        path = path / SUITE_FOLDER if (path / SUITE_FOLDER).is_dir() else path
        root = self._root_of(Path(os.path.abspath(path if path.is_dir() else path.parent)))
        files = SuiteFiles(self._readers)
        if path.is_dir():
            files.add_tree(path, root, is_sure=True)
        if not files.found:
            files.add_file(path, root, is_sure=True)
        if folder is None and (root / SKILL_FILE).exists():
            folder = root
        names = {*names_of(folder), plain(name or "")} - {""} if folder else set()
        return self._for(files.all(), Path(os.path.abspath(folder or root)), names)

    def under(self, folder: Path) -> list[FoundSuite]:
        folder = Path(os.path.abspath(folder))
        if (folder / SKILL_FILE).exists():
            return []
        trees = self._trees(folder)
        files = SuiteFiles(self._readers)
        add_suites_under(files, folder, folder, but=[tree.top for tree in trees])
        return files.all() + [file for tree in trees for file in tree.found]

    def _is_under(self, folder: Path, skill: str) -> bool:
        return skill in self._names_in(folder)

    def _trees_for_skills_in(self, parent: str) -> list[SuiteTree] | None:
        """None if a task or a plugin may have suites for them too."""
        folder = Path(parent)
        if folder.parts[-2:] == ("environment", _SKILLS) or _is_near_evals(folder):
            return None
        return [tree for each in self._outer(folder) for tree in self._trees(each)]

    def _trees_in(self, folder: Path) -> list[SuiteTree]:
        with suppress(OSError):
            named = (
                name
                for name in os.listdir(folder)
                if EVALS.fullmatch(name) or TESTS.fullmatch(name)
            )
            tops = (folder / name for name in sorted(named))
            return [
                SuiteTree(self._readers, top)
                for top in tops
                if top.is_dir() and not (top / SKILL_FILE).exists()
            ]
        return []

    def _add_from_plugin(
        self, files: SuiteFiles, skill: Path, names: Collection[str]
    ) -> list[FoundSuite]:
        """Returns its part of the suites that all the plugin's skills share."""
        for outer in skill.parents[:_LEVELS_IN_PLUGIN]:
            tops = self._suite_folders(outer)
            plugin = self._plugin_name(outer) if tops else None
            is_beside = outer / _SKILLS == skill.parent
            if plugin or (is_beside and (outer / SUITE_FOLDER / skill.name).is_dir()):
                shared = []
                for evals in tops:
                    files.add_folder(evals / skill.name, outer, is_sure=True)
                    shared += self._share(outer, evals, plugin, names) if plugin else []
                return shared
            if outer.name.startswith(".") and outer.name != RULESYNC:
                break  # The plugin is a project, in which this skill is only installed.
        return []

    def _share(
        self, outer: Path, evals: Path, plugin: str, names: Collection[str]
    ) -> list[FoundSuite]:
        siblings = self._siblings(outer)
        every = set().union(*siblings.values())
        files = SuiteFiles(self._readers)
        files.add_folder(evals, outer, is_sure=True)

        def is_placed(path: Path) -> bool:
            """Whether the path names a skill. If so, it is found like any other tree of tests."""
            parts = Path(os.path.abspath(path)).parts[len(evals.parts) :]
            return any(plain(part.partition(".")[0]) in every for part in parts)

        def own(cases: Iterable[Case]) -> Iterator[Case]:
            for case in (case for case in cases if not is_placed(Path(file_of(case)))):
                named = plain(case.skill or next(iter((*case.expects, *case.forbids)), plugin))
                is_for_plugin = named == plain(plugin) and named not in every
                if named in names or (
                    is_for_plugin and (len(siblings) == 1 or not case.should_trigger)
                ):
                    yield case
                elif named not in every:
                    # Run on every skill, it would fail all but one. Left out, it would be lost.
                    problem = "names no skill" if is_for_plugin else f"names {named!r}"
                    way_out = (
                        f"move it to {SUITE_FOLDER}/SKILL/, or pass it to one skill with --cases"
                    )
                    skills = ", ".join(each.name for each in siblings)
                    yield evolve(
                        case, blocker=f"it {problem}, and its plugin has {skills}; {way_out}"
                    )

        return [
            evolve(f, cases=list(own(f.cases)))
            for f in files.found
            if f.cases or not is_placed(f.path)
        ]

    def _for(
        self, found: Iterable[FoundSuite], skill: Path, names: Collection[str]
    ) -> list[FoundSuite]:
        def exists(other: str) -> bool:
            near = list(outer_folders(skill)) or [skill]
            # The nearest first: the farthest may be a large folder that is no repository.
            return any(
                other in self._names_in(folder)
                for folder in near[: None if (near[-1] / ".git").exists() else 3]
            )

        taken: set[str] = set()
        suites: list[FoundSuite] = []
        for file in found:
            cases = [as_seen_by(case, names, exists) for case in file.cases]
            # Each file of another tool numbers its cases from 1.
            if not NATIVE_NAME.fullmatch(file.path.name) and not taken.isdisjoint(
                c.id for c in cases
            ):
                label = (
                    file.path.stem
                    if not any(f.path.stem == file.path.stem for f in suites)
                    else file.path.parent.name
                )
                cases = [evolve(case, id=f"{label}/{case.id}") for case in cases]
            taken.update(case.id for case in cases)
            suites.append(evolve(file, cases=cases))
        return suites

    def _root_of(self, folder: Path) -> Path:
        """The asset or project that holds the suite. No fixture may come from outside it."""
        for each in (folder, *folder.parents):
            outer = each.parent
            if (outer / SKILL_FILE).exists() or (
                each.name == SUITE_FOLDER and self._plugin_name(outer)
            ):
                return outer
        for each in (folder, *outer_folders(folder)):
            if EVALS.fullmatch(each.name) or TESTS.fullmatch(each.name):
                return each
        return folder


def _is_near_evals(parent: Path) -> bool:
    """Whether a plugin's suites may be for the skills in this folder."""
    outer = (parent, *parent.parents)[:_LEVELS_IN_PLUGIN]
    return any(map(suite_folders, outer))


def _add_beside_file(files: SuiteFiles, path: Path) -> None:
    """Add a file's suites: `NAME.cases.yaml` beside it, or `evals/NAME/` beside it or its
    folder."""
    if (beside := path.with_suffix(".cases.yaml")).exists():
        files.add_file(beside, path.parent, is_sure=True)
    for root in path.parents[:2]:
        files.add_folder(root / SUITE_FOLDER / path.stem, root, is_sure=True)
    if not files.found and path.parent.name != _SKILLS:
        files.add_folder(path.parent / SUITE_FOLDER, path.parent, is_sure=True)
        files.found[:] = (each for each in files.found if each.path.parent.name == SUITE_FOLDER)


def _plugin_name(manifests: Sequence[ManifestReader], folder: Path) -> str | None:
    """The plugin's name, or None if the folder is no plugin.

    The folder's own name is not enough: a host may name it after the version.
    """
    for reader in manifests:
        for filename in reader.filenames:
            if filename != SKILL_FILE and os.path.isfile(folder / filename):
                try:
                    return reader.read(folder / filename, folder).name
                except Exception:
                    return folder.name  # A broken manifest is for `scan` to report.
    return None
