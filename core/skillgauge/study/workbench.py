"""What a job works with: the plugins, the settings, the store, and sessions over them."""

import os
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from skillgauge.kernel.machine import Machine
from skillgauge.kernel.manager import Kernel
from skillgauge.kernel.targets import Target
from skillgauge.replay.options import Context, Event, ReplayOptions
from skillgauge.replay.plan import Plan
from skillgauge.replay.targets import resolve, resolve_from_file
from skillgauge.settings import (
    DEFAULT_RUNNER,
    Settings,
    default_home,
    load_settings,
    plugin_settings,
    require_plugins,
)
from skillgauge.suites.search import Suites

if TYPE_CHECKING:
    from skillgauge.replay.session import Session
    from skillgauge.study.inheriting import Choice, Inherited
    from skillgauge.study.stored import Stored

T = TypeVar("T")


PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


class Workbench:
    """Each `Gauge` has one, and hands it to the request that it runs."""

    def __init__(
        self,
        kernel: Kernel | None,
        *,
        home: PathLike | None,
        machine: Machine | None,
        on_event: Callable[[Event], object] | None,
        confirm: Callable[[Plan], bool] | None,
        trust_settings: bool,
    ) -> None:
        self._trust_settings = trust_settings
        self.home = Path(home or default_home()).absolute()
        self.machine = machine or Machine(home=Path.home(), cwd=Path.cwd(), environ=os.environ)
        self.on_event = on_event or (lambda event: None)
        self._confirm = confirm
        self.kernel = kernel or Kernel(disable=self._read_settings().plugins.disable)

    def _read_settings(self) -> Settings:
        return load_settings(self.home, self.machine.cwd, trusted=self._trust_settings)

    def settings(self) -> Settings:
        settings = self._read_settings()
        require_plugins(self.kernel, settings.plugins.require)
        return settings

    def located(self, path: PathLike) -> Path:
        """Resolve a command's single PATH, which may be the name of an installed skill."""
        from skillgauge.discovery.installed import installed_skills

        if os.path.lexists(path) or len(Path(path).parts) != 1:
            return Path(path)
        with self.context() as context:
            named = installed_skills(context, named=os.fspath(path))
            return next((each.location.folder for each in named), Path(path))

    def target(self, text: str) -> Target:
        return resolve(self.settings(), text)

    def target_in_file(self, text: str) -> Target:
        return resolve_from_file(self.settings(), self.kernel, text, DEFAULT_RUNNER)

    def plugin_table(self, record: type[T]) -> T:
        values = plugin_settings(self.kernel, self.settings())
        return values[record] if record in values else record()

    @contextmanager
    def context(self) -> Iterator[Context]:
        # Only now, since some commands open no store.
        from skillgauge.store import Store
        from skillgauge.study.upgrade import finish_upgrade

        settings = self.settings()
        of_plugins = plugin_settings(self.kernel, settings)
        with closing(Store(self.home)) as store:
            context = Context(
                kernel=self.kernel,
                store=store,
                settings=settings,
                plugin_settings=of_plugins,
                suites=Suites(self.kernel),
                machine=self.machine,
                emit=self.on_event,
                confirm=self._confirm,
            )
            finish_upgrade(context)
            yield context

    @contextmanager
    def stored(self) -> Iterator["Stored"]:
        from skillgauge.study.stored import Stored

        with self.context() as context:
            yield Stored(context)

    @asynccontextmanager
    async def session(self, options: ReplayOptions | None = None) -> AsyncIterator["Session"]:
        from skillgauge.replay.session import Session
        from skillgauge.study.setup_warnings import warn_of_setup

        with self.context() as context:
            async with Session(context, options or ReplayOptions()) as session:
                warn_of_setup(session)
                yield session

    @asynccontextmanager
    async def study(
        self,
        options: ReplayOptions | None,
        paths: Paths,
        choices: Collection["Choice"] = ("model", "judge", "sandbox"),
        *,
        inherits: bool,
        model: str | None = None,
        generator: str | None = None,
        others: Sequence[Target] = (),
    ) -> AsyncIterator[tuple["Session", "Inherited"]]:
        """A session for these skills, with the `choices` of their last check that are left open."""
        from skillgauge.replay.session import Session
        from skillgauge.study.inheriting import inherit
        from skillgauge.study.setup_warnings import warn_of_setup

        with self.context() as context:
            async with Session(context, options or ReplayOptions()) as session:
                wanted = choices if inherits else ()
                chosen = inherit(
                    session,
                    as_paths(paths),
                    wanted,
                    model=model,
                    generator=generator,
                    others=others,
                )
                warn_of_setup(session)
                yield session, chosen


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def as_texts(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else [*texts]


def as_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
