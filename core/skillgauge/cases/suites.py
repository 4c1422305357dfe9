"""What can be read of the suites under a path, faults and all."""

import os
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.assets import read_asset, read_manifest
from skillgauge.discovery.search import search
from skillgauge.kernel import (
    SKILL_FILE,
    SUITE_FOLDER,
    Case,
    FoundSuite,
    InputError,
    Kernel,
    Location,
)
from skillgauge.store import Store
from skillgauge.suites.loading import other_subject, stored_beside
from skillgauge.suites.needs import Outline
from skillgauge.suites.search import FoundCases, Suites


@frozen(kw_only=True)
class Suite:
    """The suite of one skill, or of a path that belongs to no skill."""

    name: str
    path: Path
    found: FoundCases
    location: Location | None = None
    """The location of the suite's asset."""
    is_skill: bool = False
    stored: tuple[Case, ...] = ()

    @property
    def in_files(self) -> list[Case]:
        return self.found.cases

    @property
    def errors(self) -> list[str]:
        return self.found.errors

    @property
    def cases(self) -> list[Case]:
        return [*self.in_files, *self.stored]


def suites_under(
    kernel: Kernel, store: Store | None, path: Path, repository: Path | None = None
) -> list[Suite]:
    """The suite of each skill under `path`, or else the one that `path` is."""
    suites = Suites(kernel, repository)
    is_tree = (path.is_dir() and path.name != SUITE_FOLDER) or path.name == SKILL_FILE
    if is_tree and (skills := list(search(path, [SKILL_FILE]))):
        own = [_of_skill(kernel, suites, store, skill) for skill in skills]
        return own + (_left_over(suites, path, own) if path.is_dir() else [])
    if asset := other_subject(kernel, path):
        found = suites.of(asset.location.folder, asset.name)
        return [Suite(name=asset.name, path=path, found=found, location=asset.location)]
    found = suites.at(path)
    if not (found.cases or found.errors):
        suites.cases_at(path)  # It says why.
    return [Suite(name=Path(os.path.abspath(path)).name, path=path, found=found)]


def _of_skill(kernel: Kernel, suites: Suites, store: Store | None, skill: Location) -> Suite:
    folder = skill.folder
    try:
        name = read_manifest(skill, kernel.manifest_readers).name
    except InputError as error:
        broken = FoundCases((FoundSuite(skill.manifest, error=str(error)),))
        return Suite(name=folder.name, path=folder, found=broken)
    found = suites.of(folder, name)
    stored: tuple[Case, ...] = ()
    if store and store.cases.assets():
        stored = tuple(
            stored_beside(found.cases, store, read_asset(skill, kernel.manifest_readers))
        )
    return Suite(name=name, path=folder, found=found, location=skill, is_skill=True, stored=stored)


def _left_over(suites: Suites, root: Path, taken: list[Suite]) -> list[Suite]:
    """The suites that are for none of these skills. Left out, they would be lost in silence."""
    places = {_place(case) for suite in taken for case in suite.in_files}
    named = {os.path.abspath(f.path) for suite in taken for f in suite.found.files if not f.cases}
    left = []
    for file in suites.under(root).files:
        cases = [_skipped(case) for case in file.cases if _place(case) not in places]
        if cases or (file.unread and os.path.abspath(file.path) not in named):
            found = FoundCases((evolve(file, cases=cases),))
            left.append(Suite(name=os.path.relpath(file.path, root), path=file.path, found=found))
    return left


def _place(case: Case) -> tuple[str, str]:
    return os.path.abspath(case.origin), case.prompt


def _skipped(case: Case) -> Case:
    skill = case.skill or next(iter((*case.expects, *case.forbids)), None)
    why = f"its skill {skill!r} is not here" if skill else "nothing says which skill it is for"
    return evolve(case, blocker=f"{why}: give its file to a skill with --cases")


def outline_of(kernel: Kernel, suite: Suite) -> Outline:
    if suite.location is None:
        return Outline()
    readers = kernel.manifest_readers
    asset = (
        read_asset(suite.location, readers) if suite.is_skill else other_subject(kernel, suite.path)
    )
    return Outline.of(asset) if asset else Outline()
