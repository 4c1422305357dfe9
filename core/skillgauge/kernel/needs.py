"""What an asset needs of its surroundings, and what a host can tell of them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from attrs import frozen

from skillgauge.kernel.assets import Problem
from skillgauge.kernel.machine import Machine

NeedKind = Literal[
    "program",
    "system-package",
    "python-package",
    "node-package",
    "variable",
    "mcp-server",
    "tool",
    "os",
    "path",
    "language",
    "context",
    "images",
]


@frozen
class Need:
    """Something that an asset needs, such as a program."""

    kind: NeedKind
    name: str
    file: str = ""
    """The POSIX path, inside the asset, of the file that shows it."""
    line: int = 1
    declared: bool = False
    """Whether the asset's author lists this need. Otherwise it is inferred from what the asset
    does."""
    optional: bool = False
    """Whether the need is called optional, applies only on some condition, or may be just an
    example."""
    version: str = ""
    """A range, such as `>=3.10`."""
    alternatives: tuple[str, ...] = ()
    """Other needs of this kind that would do as well."""
    self_installed: bool = False
    """Whether the asset installs what it needs in one of its own steps."""


@runtime_checkable
class DeclaresNeeds(Protocol):
    """An optional ability of a manifest reader. Without it, needs are only inferred."""

    def needs(self, path: Path, folder: Path) -> Iterable[Need]:
        """What the manifest and the files that it names declare. It may raise `InputError`."""


@runtime_checkable
class DeclaresServers(Protocol):
    """An optional ability of a manifest reader, for the MCP servers that a plugin brings.

    Without it, `fit` does not check that such a server can start.
    """

    def server_needs(self, plugin: Path, server: str) -> Iterable[Need]:
        """What the server needs to start: nothing, if the plugin in that folder has no such server.

        It may raise `InputError`.
        """


@frozen(kw_only=True)
class Toolbox:
    """What a host's settings give to every asset. It holds names, and never a value."""

    mcp_servers: tuple[str, ...] = ()
    """The MCP servers, except those that plugins bring."""
    remote_prefixes: tuple[str, ...] = ()
    """How the names of servers start that are set up in an account, and so cannot be seen."""
    denied_tools: tuple[str, ...] | None = None
    """Rules such as `WebFetch` or `Bash(curl:*)`. None if the host has no such rules."""
    variables: tuple[str, ...] = ()


@runtime_checkable
class TellsToolbox(Protocol):
    """An optional ability of a host adapter. Without it, its servers and tools are unknown."""

    def toolbox(self, machine: Machine) -> Toolbox:
        """Raise `InputError` if the settings cannot be read."""


@runtime_checkable
class KeepsCatalogues(Protocol):
    """An optional ability of a host adapter, for the marketplaces that `suggest` searches."""

    def catalogues(self, machine: Machine) -> Iterable[Path | Problem]:
        """The host's marketplaces on disk: each a marketplace.json, or the folder it describes."""
