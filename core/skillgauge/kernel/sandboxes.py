"""Confining the commands of a trial."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol, runtime_checkable

from attrs import field, frozen, validators

from skillgauge.kernel.machine import Machine

_MEMORY_MB = 8192
_PROCESSES = 512
_REQUESTS = 1000


@frozen
class Mount:
    """A file or folder of this machine, and the path at which confined commands see it."""

    source: Path
    target: str
    writable: bool = False


@frozen(kw_only=True)
class Confinement:
    """All that confined commands may reach."""

    mounts: tuple[Mount, ...]
    hidden: tuple[Path, ...] = ()
    """Paths that are not readable, even inside a mount. A mount deeper inside one of these still
    shows."""
    workdir: str | None = None
    """Where commands start. None keeps the folder that they were started in."""
    ports: tuple[int, ...] = ()
    """The ports of servers on this machine's 127.0.0.1 that the command may reach."""
    domains: tuple[str, ...] = ()
    """Domains that are reachable through an HTTP proxy. Each is `NAME`, `*.NAME` or `NAME:PORT`."""
    online: bool = False
    """Keep this machine's network. Only a sandbox that fits `SharesNetwork` is asked to."""
    scratch: Path
    """An empty folder for the sandbox's own files. Commands cannot write there."""


@runtime_checkable
class Sandbox(Protocol):
    """A way to confine a trial's commands."""

    @property
    def name(self) -> str:
        """The value of `name` under `[sandbox]` in the settings."""

    @property
    def moves_paths(self) -> bool:
        """Whether a mount's target may differ from its source. A case's `workdir` needs that."""

    def confine(self, confinement: Confinement) -> AbstractAsyncContextManager[Sequence[str]]:
        """Yield the words to put before a command to confine it, as often as needed.

        The command keeps its environment, standard streams and exit code. Raise `TargetError`,
        saying what to install, if the sandbox is missing. It is tested before any model is called.
        """


@runtime_checkable
class SharesNetwork(Protocol):
    """A sandbox that moves paths and honours `Confinement.online`, and so can hold a host that
    logs in by itself."""

    @property
    def shares_network(self) -> bool: ...


@frozen(kw_only=True)
class Isolation:
    """The sandbox that a study uses, and what each of its trials gets there."""

    sandbox: Sandbox
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    environ: Mapping[str, str] = field(factory=dict, repr=False, hash=False)
    domains: tuple[str, ...] = ()
    disk_bytes: int
    memory_bytes: int = _MEMORY_MB << 20
    processes: int = _PROCESSES
    requests: int = _REQUESTS
    """The most that one trial may send to its model through the gateway."""


@frozen(kw_only=True)
class SandboxSettings:
    """What a confined trial gets beyond its workspace and the system's programs."""

    name: str | None = None
    read: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    """Models that a trial may call through the gateway, beside its own."""
    disk_mb: int = field(default=1024, validator=validators.ge(1))
    memory_mb: int = field(default=_MEMORY_MB, validator=validators.ge(1))
    processes: int = field(default=_PROCESSES, validator=validators.ge(1))
    requests: int = field(default=_REQUESTS, validator=validators.ge(1))


@frozen(kw_only=True)
class SandboxRequest:
    """What this machine has and asks for. A cluster's workers go by their own instead."""

    sandboxes: Mapping[str, Sandbox]
    settings: SandboxSettings
    machine: Machine
    store: Path
    hidden: tuple[Path, ...] = ()
    """Skills and suites, which no trial may read where they lie."""
