"""Finding the assets that the user means by the paths and names they gave."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.assets import Asset, PlacesAndSiblings, read_again, read_asset
from skillgauge.discovery.fingerprint import is_staged
from skillgauge.discovery.git import Commit
from skillgauge.discovery.hosts import Surroundings
from skillgauge.discovery.installed import installed_skills as installed_skills
from skillgauge.discovery.listing import Entry
from skillgauge.discovery.search import search
from skillgauge.discovery.skill_roots import repository_of
from skillgauge.files.frontmatter import declared_name
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.manager import Kernel
from skillgauge.kernel.protocols import HasAnswerFolders
from skillgauge.suites.loading import other_subject
from skillgauge.suites.mock_format import answer_files


def find_skills(context: Surroundings, paths: Sequence[Path]) -> list[Asset]:
    return find_assets(context, paths, skills_only=True)


def find_assets(
    context: Surroundings, paths: Sequence[Path], *, skills_only: bool = False
) -> list[Asset]:
    """A path that does not exist may be the name of an installed skill."""
    kernel = context.kernel
    places = PlacesAndSiblings(kernel.manifest_readers)
    found: dict[Path, Asset] = {}
    for path in paths:
        assets: list[Asset] = []
        if not os.path.lexists(path):
            assets = list(installed_skills(context, named=str(path)))
        is_file = path.is_file() and path.name != SKILL_FILE
        if not (assets or is_file):
            locations = search(path, [SKILL_FILE])
            assets = [
                read_asset(each, kernel.manifest_readers, places=places) for each in locations
            ]
        if not (assets or skills_only) and (other := other_subject(kernel, path)):
            assets = [other]
        if not assets and is_file:
            others = "" if skills_only else ", or a command, subagent or instruction file"
            raise InputError(
                f"{path} is a file. Name a skill's folder, a folder that holds skills{others}."
            )
        if not assets:
            raise InputError(
                f"There is no {SKILL_FILE} (in just those capitals) under {path.absolute()}. "
                "Name a skill's folder."
            )
        for asset in assets:
            found.setdefault(asset.location.folder.resolve(), asset)
    return list(found.values())


def is_emptied(context: Surroundings, path: Path, ref: str) -> bool:
    """Whether the path held skills in this commit, and now holds none."""
    if path.is_file() or (path.is_dir() and any(search(path, [SKILL_FILE]))):
        return False
    try:
        return Commit(path, ref, context.machine.environ).has_skill_under(path.resolve())
    except InputError:  # It may be the name of an installed skill, outside any repository.
        return False


def suite_paths(cases: Sequence[Case]) -> set[Path]:
    """The files in which these cases are written."""
    places = {case.origin.rpartition(":")[0] for case in cases}
    return {Path(place).resolve() for place in places if place}


def as_trials_get_it(context: Surroundings, asset: Asset, cases: Sequence[Case]) -> Asset:
    """With the other skills that its cases list, and without their answers."""
    listing = (case for case in cases if case.other_skills)
    if listed := sorted({path for case in listing for path in _listed_skills(asset, case)}):
        readers = context.kernel.manifest_readers
        asset = read_again(asset.manifest.kind, asset.location, readers, siblings=listed)
    return _without_answers(context, asset, cases)


def with_lacking_skills_noted(asset: Asset, case: Case) -> Case:
    """With a blocker, if it lists a skill that the asset's trials do not get."""
    given = {asset.name, *(sibling.name for sibling in asset.siblings)}
    for written in case.other_skills if asset.manifest.kind != "plugin" else ():
        folder = Path(case.origin.rpartition(":")[0]).parent / written
        if (declared_name(str(folder / SKILL_FILE)) or folder.resolve().name) not in given:
            reason = f"the skill {written} cannot be given to its trials. Move it beside this one"
            return evolve(case, blocker=case.blocker or reason)
    return case


def _listed_skills(asset: Asset, case: Case) -> list[Path]:
    """A stranger's suite can list only the skills that came with it."""
    suite = Path(case.origin.rpartition(":")[0]).parent
    homes = (asset.base.parent, asset.location.folder.parent.resolve(), asset.root)
    limits = [Path(each) for each in (*homes, repository_of(str(asset.base))) if each]
    folders = (Path(os.path.normpath(suite.resolve() / each)) for each in case.other_skills)
    return [each for each in folders if any(map(each.is_relative_to, limits))]


@lru_cache(maxsize=1)
def _readers_with_folders(kernel: Kernel) -> list[HasAnswerFolders]:
    """Cached, since testing for a protocol is slow and a study may have many skills."""
    return [each for each in kernel.suite_readers.values() if isinstance(each, HasAnswerFolders)]


def _without_answers(context: Surroundings, asset: Asset, cases: Sequence[Case]) -> Asset:
    """The asset without its suite, check files and mocks' answers, wherever they lie."""
    suites = suite_paths(cases)
    hidden = {file.content for case in cases for file in case.check_files if file.content.strip()}
    hidden |= answer_files([service for case in cases for service in case.mocks])
    names, sizes = {path.name for path in suites}, set(map(len, hidden))
    readers = _readers_with_folders(context.kernel) if suites else ()
    folders = {f for each in readers for path in suites for f in each.answer_folders(path, cases)}
    folders = {each for each in folders if not asset.base.is_relative_to(each)}

    def is_answer(entry: Entry) -> bool:
        path = Path(entry.path)
        if not is_staged(entry):
            return False
        if folders and not folders.isdisjoint(path.resolve().parents):
            return True
        if path.name in names and path.resolve() in suites:
            return True
        return entry.status.st_size in sizes and path.read_bytes() in hidden

    return asset.without(is_answer)
