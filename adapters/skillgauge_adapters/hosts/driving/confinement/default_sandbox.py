"""The sandbox of the trials that `--sandbox` did not ask for."""

import asyncio
from contextlib import AbstractAsyncContextManager
from typing import NoReturn

from attrs import evolve, frozen

from skillgauge.kernel import Confinement, Isolation, Machine, Request, TargetError
from skillgauge.kernel.executors import SandboxRequest, SandboxSettings
from skillgauge.settings import default_home
from skillgauge_adapters.sandboxes import skillgauge_sandboxes
from skillgauge_adapters.workspace.isolation import find_sandbox, isolation_in


@frozen
class MissingSandbox:
    """Stands where none works. A host's own sandbox can still be told what ours would show."""

    reason: str
    name = "none"
    moves_paths = False

    def confine(self, confinement: Confinement) -> AbstractAsyncContextManager[NoReturn]:
        raise TargetError(self.reason)


class DefaultSandbox:
    """Looked for and tested once, when the first trial needs it."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._found: asyncio.Future[Isolation] | None = None

    async def isolation(self, request: Request) -> Isolation:
        wanted = request.confinement or SandboxRequest(
            sandboxes={sandbox.name: sandbox for sandbox in skillgauge_sandboxes()},
            settings=SandboxSettings(),
            machine=self._machine,
            store=default_home(),
        )
        self._found = self._found or asyncio.ensure_future(asyncio.to_thread(_find, wanted))
        found = await asyncio.shield(self._found)
        return evolve(found, hidden=tuple({*found.hidden, *wanted.hidden}))


def settings_of(request: Request) -> SandboxSettings:
    return request.confinement.settings if request.confinement else SandboxSettings()


def _find(wanted: SandboxRequest) -> Isolation:
    try:
        return find_sandbox(wanted).isolation
    except TargetError as error:
        return isolation_in(MissingSandbox(str(error)), wanted)
