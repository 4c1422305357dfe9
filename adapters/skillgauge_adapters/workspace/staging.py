"""One trial's workspace: the case's files and setup, the arm's skills, and what the trial left."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath

from attrs import frozen

from skillgauge.files.trees import put
from skillgauge.kernel import SKILL_FILE, File, Request, Snapshot, TrialError
from skillgauge_adapters.workspace import files
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.folders import empty, trial_folder
from skillgauge_adapters.workspace.links import link_or_copy
from skillgauge_adapters.workspace.references import expand, instructions_for, without_command
from skillgauge_adapters.workspace.shell import ShellError, shell_in

_LOADED_FOLDER = ".skill"  # Where no host looks, so the skill is not offered as well.
TASK_SKILLS = ".task-skills"
"""The other skills that a task comes with, which are files of its case."""
_QUOTED_CHARACTERS = 300
_OWN_MODEL = re.compile(r"\A(\W*---\r?\n(?:(?!---).*\n)*?)model:.*\n")
"""A command may name a model, and would then never run on the one that is measured."""


@frozen(kw_only=True)
class Layout:
    """Where a runner wants things. The defaults are for one that is no host."""

    skills_folder: str | None = None
    """Where in a workspace the host looks for skills."""
    settings_folders: Collection[str] = ()
    """Folders of a workspace that configure the host. A case may put nothing in them."""
    instructions_file: str | None = None
    invocation: str | None = None
    """How a prompt invokes the skill `{name}`."""
    has_commands: bool = False
    """It also takes a command, which may have no frontmatter, as a skill."""
    loads_plugins: bool = False
    """It is given `Workspace.tree` as a plugin, and finds the skills in it by itself."""


class Workspace(Box):
    def __init__(self, root: Path, request: Request, layout: Layout, *, real_paths: bool) -> None:
        super().__init__(root, request.isolation, request.workdir, real_paths=real_paths)
        self.prompt = request.prompt
        self.offered: dict[str, Snapshot] = {}
        self.folders: dict[str, Path] = {}
        """Of every staged skill, by name."""
        self.in_plugin = False
        """The skill is offered as part of its plugin, and not in the host's skills folder."""
        self._request = request
        self._layout = layout
        self._ours: list[Path] = []
        self._before: dict[str, files.Stamp] = {}

    async def prepare(self) -> None:
        for file in self._request.files:
            self._require_harmless(file)
        put(self._request.files, self.cwd)
        # Before any skill is there, so that both arms start from the same workspace.
        await self._run_setup()
        for ours in (self.home, self.skills, self.tree) if self._request.setup else ():
            empty(ours)
        self._stage_skills()
        self._link_skills()
        if self.isolation:
            ignored = self.user_home / ".config/git/ignore"
            _require_plain(ignored, self.user_home)
            ignored.parent.mkdir(parents=True, exist_ok=True)
            paths = (*self._layout.settings_folders, *(p.relative_to(self.cwd) for p in self._ours))
            ignored.write_text("".join(f"/{path}\n" for path in paths))
        if self.isolation or self._request.allowed_tools:
            self._before = files.stamps(self.cwd, self._ours)

    async def collect(self) -> tuple[tuple[File, ...], tuple[File, ...]]:
        """The workspace as the trial left it, and the files that it created or changed."""
        left_out, whole = {*self._ours, *self.mount_points}, self.isolation is not None
        return await asyncio.to_thread(files.collect, self.cwd, self._before, left_out, whole=whole)

    def add_own(self, path: str, text: str) -> None:
        """A file for the host, which is no part of what the trial leaves."""
        self._make_room(self.cwd / path)
        (self.cwd / path).write_text(text, encoding="utf-8")

    def is_outside(self, path: str) -> bool:
        """Whether this path, as seen from the workspace, names something beyond the trial."""
        full = os.path.join(self.cwd, path)
        return os.path.exists(full) and not Path(full).resolve().is_relative_to(self.root)

    def link_out(self, folder: Path) -> Path | None:
        """A document or settings folder in there that leads out of the trial."""
        names = os.listdir(folder) if folder.is_dir() else ()
        read = (n for n in names if n.endswith(".md") or n in self._layout.settings_folders)
        return next((folder / name for name in read if self.is_outside(str(folder / name))), None)

    def require_unconfigured(self) -> None:
        """Before a host outside the sandbox starts: the setup must have left it no orders."""
        settings = (self.cwd / name for name in self._layout.settings_folders)
        paths = (path for folder in settings for path in (*folder.glob("*"), *folder.glob("*/*")))
        planted = (p for p in paths if not any(own.is_relative_to(p) for own in self._ours))
        if found := self.link_out(self.cwd) or next(planted, None):
            raise TrialError(
                f"the setup made {found.relative_to(self.cwd)}, which would configure the host. "
                "With a key in place of a stored login, the host itself runs in the sandbox.",
                "setup",
            )

    def _require_harmless(self, file: File) -> None:
        parts = PurePosixPath(file.path).parts
        if any(part.lower() in self._layout.settings_folders for part in parts):
            raise TrialError(
                f"the case's file {file.path} would configure the host, and could run code or "
                "add a skill. Give it another path."
            )

    async def _run_setup(self) -> None:
        if not self._request.setup:
            return
        async with shell_in(self) as shell:
            for command in self._request.setup:
                failed = f"the setup `{command.strip()[:100]}` failed"
                try:
                    code, output = await shell.run(f"set -e\n{command}")
                except ShellError as error:
                    raise TrialError(f"{failed}: {error}", "setup") from error
                if code != 0:
                    said = output.strip()[-_QUOTED_CHARACTERS:]
                    reason = f"{failed} with exit code {code}: {said}"
                    raise TrialError(reason.removesuffix(": "), "setup")

    def _stage_skills(self) -> None:
        request, skill, layout = self._request, self._request.skill, self._layout
        if request.mode == "offered":
            rivals = (rival for rival in request.rivals if rival.name != request.withheld)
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
            folder = self.shown(self._copy(skill, layout.skills_folder and _LOADED_FOLDER))
            if layout.skills_folder:
                body = instructions_for(skill, request.prompt, folder, self.shown(self.tree))
                self.prompt = (
                    f"Use the {skill.name} skill for the request that follows it. Its files are "
                    f"in {folder}.\n\n<skill>\n{body}\n</skill>\n\n{request.prompt}"
                )

    def _link_skills(self) -> None:
        """A task written for a container looks for its skills at paths of its own."""
        own = self.folders.get(self._request.skill.name) if self._request.skill else None
        for place in self._request.skill_folders:
            link = self.cwd / place
            others = {link.with_name(each.name): each for each in self.cwd.glob(f"{TASK_SKILLS}/*")}
            for path, real in (others | ({link: own} if own else {})).items():
                if not os.path.lexists(path):
                    self._make_room(path)
                    link_or_copy(Path(self.shown(real)), path)

    def _stage_instructions(self, skill: Snapshot) -> None:
        """Its files lie in the project that it describes. A case's own files win."""
        for source in (path for path in skill.folder.rglob("*") if path.is_file()):
            name = source.relative_to(skill.folder).as_posix()
            is_definition = name == SKILL_FILE
            if target := self._layout.instructions_file if is_definition else name:
                _require_plain(copy := self.cwd / target, self.cwd)
                if is_definition or not copy.exists():
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, copy)
                    self._ours.append(copy)

    def _copy(self, skill: Snapshot, parent: str | None) -> Path:
        folder = self.cwd / parent if parent else self.skills
        folder /= re.sub(r"^\.|[/\\\0]", "_", skill.name)
        if skill.root is None or skill is not self._request.skill:
            self._make_room(folder)
            shutil.copytree(skill.folder, folder)
            # A flat `name.md` skill is that file alone.
            if len(found := list(folder.iterdir())) == 1:
                found[0].rename(folder / SKILL_FILE)
            self._expand(folder, folder)
            self.folders[skill.name] = folder
            return folder
        real = self.folders[skill.name] = self._copy_tree(skill.root, skill.folder)
        self._expand(self.tree, real)
        is_usual = skill.plugin is not None and real.parent == self.tree / "skills"
        if skill.name in self.offered and is_usual and self._layout.loads_plugins:
            self.in_plugin = True
        elif parent:
            self._make_room(folder)
            link_or_copy(Path(self.shown(real)), folder)
        return real

    def _copy_tree(self, root: Path, folder: Path) -> Path:
        shutil.copytree(root, self.tree, dirs_exist_ok=True)
        return self.tree / folder.relative_to(root)

    def _make_room(self, folder: Path) -> None:
        if folder.is_relative_to(self.cwd):
            self._ours.append(folder)
        _require_plain(folder, self.root)
        folder.parent.mkdir(parents=True, exist_ok=True)

    def _expand(self, within: Path, skill: Path) -> None:
        """Not every host knows a plugin's variables, or follows `../` out of a linked folder."""
        tree = self.shown(self.tree) if within == self.tree else None
        for path in within.rglob("*.md"):
            if path.is_file() and path.is_relative_to(skill):
                text = path.read_bytes().decode(errors="surrogateescape")
                beside = path.parent, self.shown(path.parent)
                expanded = expand(text, self.shown(skill), tree, beside if tree else None)
                if path == skill / SKILL_FILE and self._is_command:
                    expanded = _OWN_MODEL.sub(r"\1", expanded)
                if expanded != text:
                    path.write_bytes(expanded.encode(errors="surrogateescape"))

    @property
    def _is_command(self) -> bool:
        return self._request.skill is not None and self._request.skill.kind == "command"


def _require_plain(path: Path, base: Path) -> None:
    """We write from outside the sandbox, so never through a link that a setup made."""
    if any(each.is_symlink() for each in (path, *path.parents) if each.is_relative_to(base)):
        raise TrialError(f"the setup put a link in the way of {path.relative_to(base)}", "setup")


@asynccontextmanager
async def open_workspace(
    request: Request, layout: Layout, *, real_paths: bool = False, parent: Path | None = None
) -> AsyncIterator[Workspace]:
    """Ready for the trial, and held to its limit on disk use."""
    with trial_folder(parent) as root:
        workspace = Workspace(root, request, layout, real_paths=real_paths)
        async with workspace.disk_limited():
            await workspace.prepare()
            yield workspace
