"""One trial's workspace: the case's files and setup, the arm's skills, and what the trial left."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path, PurePosixPath

from skillgauge.files.trees import put
from skillgauge.kernel import File, Isolation, Request, Snapshot, TrialError
from skillgauge_adapters.workspace import files
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.folders import empty, trial_folder
from skillgauge_adapters.workspace.layout import Layout
from skillgauge_adapters.workspace.limits import limited
from skillgauge_adapters.workspace.ports import offer_ports
from skillgauge_adapters.workspace.setup import Setup
from skillgauge_adapters.workspace.shell import shell_in
from skillgauge_adapters.workspace.skills import StagedSkills, require_plain


class Workspace(Box):
    """A trial's folders."""

    def __init__(
        self,
        root: Path,
        request: Request,
        layout: Layout,
        isolation: Isolation | None,
        *,
        real_paths: bool,
    ) -> None:
        super().__init__(root, isolation, request.workdir, real_paths=real_paths)
        self.variables |= request.env
        self.setup = Setup(self)
        self.closing = AsyncExitStack()
        """Ends the processes that run beside the trial."""
        self.closing.push_async_callback(self.setup.end)
        self._request = request
        self._layout = layout
        self._staged = StagedSkills(self, request, layout)
        self._ours = self._staged.paths
        self._before: dict[str, files.Stamp] = {}
        self.prepared: tuple[str, ...] | None = None
        """The paths in the workspace after the case's setup, if it has one."""

    @property
    def prompt(self) -> str:
        return self._staged.prompt

    @property
    def offered(self) -> dict[str, Snapshot]:
        return self._staged.offered

    @property
    def folders(self) -> dict[str, Path]:
        """The folder of every staged skill, by name."""
        return self._staged.folders

    @property
    def in_plugin(self) -> bool:
        """The skill is offered as part of its plugin, and not in the host's skills folder."""
        return self._staged.in_plugin

    async def prepare(self, *, is_guarded: bool) -> None:
        for file in self._request.files:
            self._require_harmless(file)
        put(self._request.files, self.cwd)
        # Before any skill is there, so that both arms start from the same workspace.
        if self._request.setup:
            await self._run_setup(is_guarded=is_guarded)
            for ours in (self.home, self.skills, self.tree):
                empty(ours)  # They are new folders then, which the setup's sandbox does not show.
        self._staged.stage()
        if self.isolation:
            ignored = self.user_home / ".config/git/ignore"
            require_plain(ignored, self.user_home)
            ignored.parent.mkdir(parents=True, exist_ok=True)
            paths = (*self._layout.settings_folders, *(p.relative_to(self.cwd) for p in self._ours))
            ignored.write_text("".join(f"/{path}\n" for path in paths))
        if self._request.isolation or self._request.allowed_tools:
            self._before = files.stamps(self.cwd, self._ours)
        if self._request.setup:
            self.prepared = files.names(self.cwd, self._ours)

    async def share_ports(self) -> None:
        """Make `starter` open the ports of mocks too, for a sandbox that is not ours."""
        folder = self.add_folder("ports")
        shell = await self.closing.enter_async_context(shell_in(self))
        starter, self.starter = self.starter, []  # Or it would offer the setup's ports again.
        await offer_ports(shell, self, folder)
        self.starter += starter

    async def collect(self) -> tuple[tuple[File, ...], tuple[File, ...]]:
        """The workspace as the trial left it, and the files that it created or changed."""
        await self.closing.aclose()
        left_out, whole = {*self._ours, *self.mount_points}, self._request.isolation is not None
        return await asyncio.to_thread(files.collect, self.cwd, self._before, left_out, whole=whole)

    def add_own(self, path: str, text: str) -> None:
        """A file for the host, which is no part of what the trial leaves."""
        self._staged.make_room(self.cwd / path)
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
        """Before a host that holds a login starts: the setup must have left it no orders."""
        settings = (self.cwd / name for name in self._layout.settings_folders)
        paths = (path for folder in settings for path in (*folder.glob("*"), *folder.glob("*/*")))
        planted = (p for p in paths if not any(own.is_relative_to(p) for own in self._ours))
        if found := self.link_out(self.cwd) or next(planted, None):
            raise TrialError(
                f"the setup made {found.relative_to(self.cwd)}, which would configure the host. "
                "With a key in place of a stored login, that is allowed.",
                "setup",
            )

    def _require_harmless(self, file: File) -> None:
        parts = PurePosixPath(file.path).parts
        if any(part.lower() in self._layout.settings_folders for part in parts):
            raise TrialError(
                f"the case's file {file.path} would configure the host, and could run code or "
                "add a skill. Give it another path."
            )

    async def _run_setup(self, *, is_guarded: bool) -> None:
        await self.setup.run(self._request.setup)
        if not (is_guarded and self.setup.leaders):
            return
        # What it left running could give orders to a host that holds a login. So it starts over,
        # with the host's folders locked. Locked at once, they would be in the way of `git clone`.
        await self.setup.end()
        self.require_unconfigured()
        for folder in (self.cwd, self.tmp, self.user_home, *self.added_folders):
            empty(folder)
        self.set_up_git()
        put(self._request.files, self.cwd)
        locked = [self.cwd / name for name in self._layout.settings_folders]
        for folder in locked:
            folder.mkdir()
        self.mount_points.update(locked)
        await self.setup.run(self._request.setup, read_only=locked)


@asynccontextmanager
async def open_workspace(
    request: Request,
    layout: Layout,
    isolation: Isolation | None = None,
    *,
    real_paths: bool = False,
    is_guarded: bool = False,
    parent: Path | None = None,
) -> AsyncIterator[Workspace]:
    """Ready for the trial, and held to its limits. `isolation` is for a request that has none.

    What the setup left running is paused, until `workspace.setup.resume()`.
    """
    with trial_folder(parent) as root:
        isolation = request.isolation or isolation
        workspace = Workspace(root, request, layout, isolation, real_paths=real_paths)
        async with limited(root, workspace.isolation), workspace.closing:
            await workspace.prepare(is_guarded=is_guarded)
            yield workspace
