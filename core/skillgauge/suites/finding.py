"""Where the suites of a skill are: in its own folder, and in the plugin or project around it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.places import MAX_LEVELS_IN_PLUGIN, SKILLS_FOLDER
from skillgauge.discovery.search import search
from skillgauge.kernel.assets import SKILL_FILE, SUITE_FOLDER
from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.manager import Kernel, explain
from skillgauge.kernel.pipelines import ReadsPinned
from skillgauge.kernel.protocols import SuiteReader


@frozen
class PluginShare:
    """One skill's part in the suite of its plugin."""

    skill: str
    siblings: tuple[str, ...]
    """Every skill of the plugin, this one too."""
    plugin: str

    def of(self, cases: Sequence[Case]) -> Iterator[Case]:
        for case in cases:
            named = self._named_by(case)
            if named == self.skill or not (case.skill or case.should_trigger):
                yield case
            elif named not in self.siblings:
                # Run on every skill, it would fail all but one. Left out, it would be lost.
                problem = f"names {named!r}" if named else "names no skill"
                way_out = f"move it to {SUITE_FOLDER}/SKILL/, or pass it to one skill with --cases"
                skills = ", ".join(self.siblings)
                yield evolve(case, blocker=f"it {problem}, and its plugin has {skills}; {way_out}")

    def _named_by(self, case: Case) -> str | None:
        named = (case.skill or self.plugin).removeprefix(f"{self.plugin}:")
        if named != self.plugin or named in self.siblings:
            return named
        return self.skill if len(self.siblings) == 1 else None


@frozen
class SuiteFile:
    path: Path
    root: Path
    """No fixture may come from outside it."""
    readers: tuple[SuiteReader, ...]
    share: PluginShare | None = None

    def read(self, repository: Path | None = None) -> Sequence[Case] | None:
        """None if it is in no known format. `repository` holds the sources that it pins."""
        for reader in self.readers:
            try:
                if repository and isinstance(reader, ReadsPinned):
                    reader = reader.with_repository(repository)
                cases = reader.read(self.path, self.root)
            except InputError:
                raise
            except Exception as error:
                reason = f"the {reader.name!r} reader failed: {explain(error)}"
                raise InputError(f"{self.path}: {reason}") from error
            if cases is not None:
                return list(self.share.of(cases)) if self.share else cases
        return None


def files_of_asset(kernel: Kernel, folder: Path) -> list[SuiteFile]:
    if folder.is_file():
        return _files_of_single_file(kernel, Path(os.path.abspath(folder)))
    files = _files_in(kernel, folder / SUITE_FOLDER, folder)
    if not (folder / SKILL_FILE).exists():
        return files
    skill = Path(os.path.abspath(folder))
    for outer in skill.parents[:MAX_LEVELS_IN_PLUGIN]:
        evals = outer / SUITE_FOLDER
        if evals.is_dir() and (plugin := _plugin_name(kernel, outer)):
            share = PluginShare(skill.name, skills_of(outer), plugin)
            shared = (
                evolve(file, share=share)
                for file in _files_in(kernel, evals, outer)
                if file.path.relative_to(evals).parts[0] not in share.siblings
            )
            return [*files, *_files_in(kernel, evals / skill.name, outer), *shared]
        if outer / SKILLS_FOLDER == skill.parent and (evals / skill.name).is_dir():
            return files + _files_in(kernel, evals / skill.name, evals / skill.name)
        if outer.name.startswith("."):
            break  # The evals of a project are not about the skills installed in it.
    return files


def _files_of_single_file(kernel: Kernel, path: Path) -> list[SuiteFile]:
    """`NAME.cases.yaml` beside it, or `evals/NAME/` beside it or beside its folder."""
    readers = tuple(kernel.suite_readers.values())
    beside = path.with_suffix(".cases.yaml")
    files = [SuiteFile(beside, path.parent, readers)] if beside.exists() else []
    for root in path.parents[:2]:
        files += _files_in(kernel, root / SUITE_FOLDER / path.stem, root)
    if files or path.parent.name == SKILLS_FOLDER:
        return files
    plain = _files_in(kernel, path.parent / SUITE_FOLDER, path.parent)
    return [file for file in plain if file.path.parent.name == SUITE_FOLDER]


def files_at(kernel: Kernel, path: Path) -> list[SuiteFile]:
    """The suites at a path that the user named: a suite, a folder of them, or an asset."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.name == SKILL_FILE:
        path = path.parent
    if (path / SKILL_FILE).exists() and (files := files_of_asset(kernel, path)):
        return files
    if (path / SUITE_FOLDER).is_dir():
        path = path / SUITE_FOLDER
    root = _root_of(kernel, Path(os.path.abspath(path if path.is_dir() else path.parent)))
    readers = tuple(kernel.suite_readers.values())
    return _files_in(kernel, path, root) or [SuiteFile(path, root, readers)]


def skills_of(asset: Path) -> tuple[str, ...]:
    """The folder names of a plugin's skills, or of the skill that `asset` is."""
    evals = Path(os.path.abspath(asset / SUITE_FOLDER))
    folders = (found.folder for found in search(asset, [SKILL_FILE]))
    return tuple(folder.name for folder in folders if not folder.is_relative_to(evals))


def _files_in(kernel: Kernel, evals: Path, root: Path) -> list[SuiteFile]:
    found: dict[Path, list[SuiteReader]] = {}
    for reader in kernel.suite_readers.values() if evals.is_dir() else ():
        try:
            for path in reader.find(evals):
                found.setdefault(path, []).append(reader)
        except Exception as error:
            reason = f"the {reader.name!r} reader cannot look for suites: {explain(error)}"
            raise InputError(f"{evals}: {reason}") from error
    # Shortest first, so that cases.yaml comes before the drafts that were added to it.
    paths = sorted(found, key=lambda path: (len(path.suffixes), path))
    return [SuiteFile(path, root, tuple(found[path])) for path in paths]


def _root_of(kernel: Kernel, folder: Path) -> Path:
    """The asset whose `evals` folder is or holds `folder`; failing that, `folder` itself."""
    for evals in (each for each in (folder, *folder.parents) if each.name == SUITE_FOLDER):
        if (evals.parent / SKILL_FILE).exists() or _plugin_name(kernel, evals.parent):
            return evals.parent
    return folder


def _plugin_name(kernel: Kernel, folder: Path) -> str | None:
    """None if it is no plugin. Its folder will not do: a host may name that for the version."""
    for reader in kernel.manifest_readers.values():
        for filename in reader.filenames:
            if filename != SKILL_FILE and os.path.isfile(folder / filename):
                try:
                    return reader.read(folder / filename, folder).name
                except Exception:
                    return folder.name  # A broken manifest is for `scan` to report.
    return None
