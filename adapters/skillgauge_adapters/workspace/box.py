"""The folders of one trial, and how they look from inside its sandbox."""

import tempfile
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath

from skillgauge.files.programs import outermost
from skillgauge.kernel import Confinement, Isolation, Mount
from skillgauge_adapters.workspace.limits import with_system_limits

USUAL_WORKDIR = "/workspace"
_GIT_SETTINGS = """\
[user]
name = Trial
email = trial@example.invalid
[init]
defaultBranch = main
"""


class Box:
    """A trial's folders.

    With `real_paths`, the sandbox moves nothing, because a program outside it shares them.
    """

    def __init__(
        self,
        root: Path,
        isolation: Isolation | None,
        workdir: str | None = None,
        *,
        real_paths: bool = False,
    ) -> None:
        self.root = root
        self.isolation = isolation
        self.cwd = root / "workspace"
        self.home = root / "host"
        """The folder for a host's own state, outside the folder that the model works in."""
        self.user_home = root / "home"
        self.tmp = root / "tmp"
        self.skills = root / "skills"
        self.tree = root / "plugin"
        """A skill's plugin, or whatever else holds both the skill and the files that it uses."""
        self.mount_points: set[Path] = set()
        """Folders of the workspace that exist only to show something else in the sandbox."""
        self.variables: dict[str, str] = {}
        """What the case and its mocks add to the environment of commands."""
        self.added_folders: list[Path] = []
        self.replaced: dict[Path, Path] = {}
        """Programs that commands must not reach, each with its stand-in."""
        self.ports: list[int] = []
        self.proxy: dict[str, str] = {}
        """The variables that lead to a proxy of ours, which takes the place of the sandbox's."""
        self.starter: list[str] = []
        """The words that start a command inside its sandbox."""
        self._places = {
            self.cwd: workdir or USUAL_WORKDIR,
            self.home: "/trial/host",
            self.user_home: "/trial/home",
            self.tmp: "/tmp",
            self.skills: "/skills",
            self.tree: "/plugin",
        }
        self._moves = bool(isolation and isolation.sandbox.moves_paths and not real_paths)
        for folder in self._places:
            folder.mkdir()
        if isolation:
            self.set_up_git()

    def set_up_git(self) -> None:
        (self.user_home / ".gitconfig").write_text(_GIT_SETTINGS)

    def add_folder(self, name: str) -> Path:
        """A folder that every sandbox shows from now on, and that the trial can write."""
        if (folder := self.root / name) not in self._places:
            folder.mkdir()
            self._places[folder] = f"/trial/{name}"
            self.added_folders.append(folder)
        return folder

    def shown(self, path: Path) -> str:
        """How the trial spells a path of this box."""
        for folder, place in self._places.items() if self._moves else ():
            if path.is_relative_to(folder):
                return str(PurePosixPath(place, path.relative_to(folder)))
        return str(path)

    @property
    def environ(self) -> dict[str, str]:
        """All the variables of a confined command."""
        assert self.isolation is not None
        own = {"HOME": self.user_home, "TMPDIR": self.tmp, "PWD": self.cwd}
        shown = {name: self.shown(path) for name, path in own.items()}
        return {**self.isolation.environ, **self.variables, **self.proxy, **shown}

    @asynccontextmanager
    async def confined(
        self,
        *,
        readable: Iterable[Path] = (),
        read_only: Iterable[Path] = (),
        ports: Sequence[int] = (),
        keep_cwd: bool = False,
        more: Iterable[Mount] = (),
        hidden: Iterable[Path] = (),
        online: bool = False,
    ) -> AsyncIterator[list[str]]:
        """The words that confine a command. `read_only` are paths of this box.

        With `online`, they confine a host whose commands run elsewhere.
        """
        isolation = self.isolation
        assert isolation is not None
        shared = outermost((*isolation.readable, *readable))
        locked = set(read_only)
        mounts = [Mount(path, str(path)) for path in shared]
        mounts += (Mount(path, self.shown(path), True) for path in self._places.keys() - locked)
        mounts += (Mount(path, self.shown(path)) for path in locked)
        mounts += more
        hidden = [*hidden]
        for program, stand_in in () if online else self.replaced.items():
            for place in _within([program], shared):
                if isolation.sandbox.moves_paths:
                    mounts.append(Mount(stand_in, str(place)))
                else:
                    hidden.append(place)
        if isolation.sandbox.moves_paths:
            # So that whatever a trial can write counts towards its limit.
            others = {"/tmp", "/var/tmp", "/dev/shm"} - {mount.target for mount in mounts}
            mounts += (Mount(self.tmp, place, True) for place in others)
        workdir = PurePosixPath(self.shown(self.cwd))
        inside = (path for path in shared if path.is_relative_to(workdir))
        self.mount_points.update(self.cwd / path.relative_to(workdir) for path in inside)
        confinement = Confinement(
            mounts=tuple(sorted(mounts, key=lambda mount: PurePosixPath(mount.target).parts)),
            hidden=(*_within(isolation.hidden, shared), *hidden),
            workdir=None if keep_cwd else str(workdir),
            ports=(*ports, *self.ports),
            domains=() if self.proxy else isolation.domains,
            online=online,
            scratch=Path(tempfile.mkdtemp(prefix="s", dir=self.root)),
        )
        async with isolation.sandbox.confine(confinement) as words:
            # A sandbox may have set a proxy of its own by then.
            proxy = ["/usr/bin/env", *map("=".join, self.proxy.items())] if self.proxy else []
            yield [*with_system_limits(words, isolation), *(() if online else proxy + self.starter)]


def _within(hidden: Iterable[Path], shared: Sequence[Path]) -> Iterable[Path]:
    """Where the shared folders would show these paths, through a link too."""
    real = {folder: folder.resolve() for folder in shared if folder.is_dir()}
    return outermost(
        folder / path.relative_to(source)
        for path in hidden
        for folder, source in real.items()
        if path.is_relative_to(source) and path.exists()
    )
