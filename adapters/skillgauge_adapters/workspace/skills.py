"""Puts the skills of one trial where its runner looks for them."""

import os
import re
import shutil
from pathlib import Path

from skillgauge.files.trees import link_or_copy
from skillgauge.kernel import SKILL_FILE, Request, Snapshot, TrialError
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.layout import Layout
from skillgauge_adapters.workspace.placeholders import expand, instructions_for, without_command

_LOADED_FOLDER = ".skill"  # Where no host looks, so the skill is not offered as well.
TASK_SKILLS = ".task-skills"
"""The folder for the other skills that a task comes with, which are files of its case."""
_OWN_MODEL = re.compile(r"\A(\W*---\r?\n(?:(?!---).*\n)*?)model:.*\n")
"""A command's `model:` line, which would keep it from running on the model that is measured."""


class StagedSkills:
    def __init__(self, box: Box, request: Request, layout: Layout) -> None:
        self.prompt = request.prompt
        self.offered: dict[str, Snapshot] = {}
        self.folders: dict[str, Path] = {}
        """The folder of every staged skill, by name."""
        self.in_plugin = False
        """The skill is offered as part of its plugin, and not in the host's skills folder."""
        self.paths: list[Path] = []
        """What we put in the working folder, which is no part of what the trial leaves."""
        self._box = box
        self._request = request
        self._layout = layout
        self._siblings = request.skill.sibling_snapshots() if request.skill else ()

    def stage(self) -> None:
        self._stage_skills()
        self._stage_siblings()
        self._link_skills()

    def _stage_skills(self) -> None:
        request, skill, layout = self._request, self._request.skill, self._layout
        if request.mode == "offered":
            taken = {request.withheld, *(sibling.name for sibling in self._siblings)}
            rivals = (rival for rival in request.rivals if rival.name not in taken)
            self.offered = {each.name: each for each in (*rivals, *([skill] if skill else []))}
            for each in self.offered.values():
                self._copy(each, layout.skills_folder)
        elif skill is None:
            return
        elif skill.kind == "plugin":
            self._copy_tree(skill.root or skill.folder, skill.folder)
        elif skill.kind == "instructions":
            self._stage_instructions(skill)
        elif (
            request.by_name and layout.invocation and (skill.kind == "skill" or layout.has_commands)
        ):
            self.offered = {skill.name: skill}
            self._copy(skill, layout.skills_folder)
            typed = layout.invocation.format(name=skill.name)
            self.prompt = f"{typed} {without_command(skill, request.prompt)}".strip()
        else:
            folder = self._box.shown(self._copy(skill, layout.skills_folder and _LOADED_FOLDER))
            if layout.skills_folder:
                body = instructions_for(
                    skill, request.prompt, folder, self._box.shown(self._box.tree)
                )
                self.prompt = (
                    f"Use the {skill.name} skill for the request that follows it. Its files are "
                    f"in {folder}.\n\n<skill>\n{body}\n</skill>\n\n{request.prompt}"
                )

    def _stage_siblings(self) -> None:
        """Their files came with the skill's tree."""
        for each in self._siblings:
            assert each.root is not None
            real = self.folders[each.name] = self._box.tree / each.folder.relative_to(each.root)
            self.offered[each.name] = each
            self._expand(self._box.tree, real)
            is_loaded = self.in_plugin and real.parent == self._box.tree / "skills"
            if self._layout.skills_folder and not is_loaded:
                link = self._box.cwd / self._layout.skills_folder / _folder_name(each)
                self.make_room(link)
                link_or_copy(Path(self._box.shown(real)), link)

    def _link_skills(self) -> None:
        """Link the skills at the paths where a task written for a container looks for them."""
        own = self.folders.get(self._request.skill.name) if self._request.skill else None
        for place in self._request.skill_folders:
            link = self._box.cwd / place
            others = {
                link.with_name(each.name): each for each in self._box.cwd.glob(f"{TASK_SKILLS}/*")
            }
            for path, real in (others | ({link: own} if own else {})).items():
                if not os.path.lexists(path):
                    self.make_room(path)
                    link_or_copy(Path(self._box.shown(real)), path)

    def _stage_instructions(self, skill: Snapshot) -> None:
        """Copy the instructions' files into the project that they describe.

        A case's own files win.
        """
        for source in (path for path in skill.folder.rglob("*") if path.is_file()):
            name = source.relative_to(skill.folder).as_posix()
            is_definition = name == SKILL_FILE
            if target := self._layout.instructions_file if is_definition else name:
                require_plain(copy := self._box.cwd / target, self._box.cwd)
                if is_definition or not copy.exists():
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, copy)
                    self.paths.append(copy)

    def _copy(self, skill: Snapshot, parent: str | None) -> Path:
        folder = self._box.cwd / parent if parent else self._box.skills
        folder /= _folder_name(skill)
        if skill.root is None or skill is not self._request.skill:
            self.make_room(folder)
            shutil.copytree(skill.folder, folder)
            # A flat `name.md` skill is that file alone.
            if len(found := list(folder.iterdir())) == 1:
                found[0].rename(folder / SKILL_FILE)
            self._expand(folder, folder)
            self.folders[skill.name] = folder
            return folder
        real = self.folders[skill.name] = self._copy_tree(skill.root, skill.folder)
        self._expand(self._box.tree, real)
        is_usual = skill.plugin is not None and real.parent == self._box.tree / "skills"
        if skill.name in self.offered and is_usual and self._layout.loads_plugins:
            self.in_plugin = True
        elif parent:
            self.make_room(folder)
            link_or_copy(Path(self._box.shown(real)), folder)
        return real

    def _copy_tree(self, root: Path, folder: Path) -> Path:
        shutil.copytree(root, self._box.tree, dirs_exist_ok=True)
        return self._box.tree / folder.relative_to(root)

    def make_room(self, folder: Path) -> None:
        if folder.is_relative_to(self._box.cwd):
            self.paths.append(folder)
        require_plain(folder, self._box.root)
        folder.parent.mkdir(parents=True, exist_ok=True)

    def _expand(self, within: Path, skill: Path) -> None:
        """Expand plugin variables and relative paths in the skill's Markdown files.

        Not every host knows those variables, or follows `../` out of a linked folder.
        """
        tree = self._box.shown(self._box.tree) if within == self._box.tree else None
        for path in within.rglob("*.md"):
            if path.is_file() and path.is_relative_to(skill):
                text = path.read_bytes().decode(errors="surrogateescape")
                beside = path.parent, self._box.shown(path.parent)
                expanded = expand(text, self._box.shown(skill), tree, beside if tree else None)
                if path == skill / SKILL_FILE and self._is_command:
                    expanded = _OWN_MODEL.sub(r"\1", expanded)
                if expanded != text:
                    path.write_bytes(expanded.encode(errors="surrogateescape"))

    @property
    def _is_command(self) -> bool:
        return self._request.skill is not None and self._request.skill.kind == "command"


def _folder_name(skill: Snapshot) -> str:
    return re.sub(r"^\.|[/\\\0]", "_", skill.name)


def require_plain(path: Path, base: Path) -> None:
    """Refuse a path through a link that a setup made, since we write from outside the sandbox."""
    if any(each.is_symlink() for each in (path, *path.parents) if each.is_relative_to(base)):
        raise TrialError(f"the setup put a link in the way of {path.relative_to(base)}", "setup")
