"""Where trials and their checks run: on this machine, or on a cluster."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple, Protocol, runtime_checkable

from skillgauge.kernel.cases import File
from skillgauge.kernel.protocols import Named, Runner
from skillgauge.kernel.sandboxes import Isolation
from skillgauge.kernel.sandboxes import SandboxRequest as SandboxRequest
from skillgauge.kernel.sandboxes import SandboxSettings as SandboxSettings
from skillgauge.kernel.targets import Target

LOCAL_EXECUTOR = "local"
"""The name of the executor for this machine."""


class CheckJob(NamedTuple):
    """A check's command, with its files."""

    command: str
    files: tuple[File, ...]
    workdir: str | None
    seconds: float
    env: Mapping[str, str] = {}


class Ran(NamedTuple):
    """How a check's command ended."""

    exit_code: int | None
    """None if the command ran out of time."""
    output: str


class WorkingSandbox(NamedTuple):
    """The sandbox that a machine got."""

    isolation: Isolation
    policy: Mapping[str, object]
    """What the settings add that can change a trial."""
    run_check: Callable[[Isolation, CheckJob], Awaitable[Ran]]


class Workers(Protocol):
    """The connected workers of an executor."""

    def stand_in(self, runner: Runner, target: Target) -> Runner:
        """A runner that takes this one's trials on the workers."""

    def sandbox(self, request: SandboxRequest) -> WorkingSandbox:
        """Raise `TargetError` if none works."""

    def close(self) -> None: ...


@runtime_checkable
class Executor(Named, Protocol):
    """A place to run trials, such as a cluster."""

    def connect(self, address: str) -> Workers:
        """Called once a command, with the ADDRESS of `--executor NAME://ADDRESS`."""
