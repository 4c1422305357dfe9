"""What a host adapter must look like, and the records that it hands over.

`HostAdapter` is all that a host needs. Each further ability is a protocol of its own, found with
`isinstance`. Only `ProbesHost` may run anything, and none may write or read a credential.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

from attrs import field, frozen

from skillgauge.kernel.assets import AssetKind, Manifest, Problem
from skillgauge.kernel.machine import Machine as Machine
from skillgauge.kernel.protocols import Named

OWN_SKILL = "skillgauge"
"""The name of the skill that `install` writes, and of its folder."""

LogLevel = Literal["debug", "info", "warning", "error"]


@frozen(kw_only=True)
class Location:
    """Where a host would find one asset."""

    manifest: Path
    folder: Path
    """Equal to `manifest` for a flat `name.md` skill, which is that file alone."""
    source: str
    """Tells apart assets of one name on a host, such as `user`. It is `project` for whatever
    depends on the working folder, so that a scan from elsewhere does not call that removed."""
    name: str | None = None
    """The host's name for the asset, if that does not come from the manifest."""
    plugin: str | None = None
    """The name of the plugin that brings this skill."""
    enabled: bool = True
    """False if the host's settings switch off the asset or its plugin."""
    undecided: str | None = None
    """What else decides whether an enabled asset is on, if the files cannot tell."""


@runtime_checkable
class HostAdapter(Named, Protocol):
    """Says where a host keeps its skills and plugins."""

    def roots(self, machine: Machine) -> Sequence[Path]:
        """The host's own folders, whether or not they exist. It is present if one does."""

    def locate(self, machine: Machine) -> Iterable[Location | Problem]:
        """The assets that the host would try to load, in its order of precedence.

        A `Problem` is about no loadable asset: a dangling link, or settings that cannot be read.
        """


@runtime_checkable
class LocatesUnderRoot(Protocol):
    """A host that finds its own assets under `--root`.

    Without this ability, `--root` is searched to any depth.
    """

    def locate_under(self, root: Path) -> Iterable[Location | Problem]:
        """Like `locate`, by the host's own rules, but in a folder that the user named."""


@frozen(kw_only=True)
class Treatment:
    """What a host makes of one asset."""

    name: str
    loaded: bool
    """False if the asset is switched off, rejected or shadowed."""
    switched_off: bool = False
    """Whether a setting that matches on the manifest disables the asset. `Location.enabled` cannot
    tell that."""
    on_demand: bool = False
    """Whether the host loads the asset only when some file is touched, so a probe misses it."""
    problems: tuple[Problem, ...] = ()
    """Problems that replace the manifest's, since one host rejects what another forgives."""


@frozen(kw_only=True)
class Review:
    """What a host makes of all its assets."""

    treatments: Sequence[Treatment]
    """One for each asset, in the order given."""
    problems: tuple[Problem, ...] = ()
    """Problems of the assets together, such as a listing over the host's budget."""


@runtime_checkable
class ReviewsAssets(Protocol):
    """A host that says how it treats each asset.

    Without this ability, every enabled asset counts as loaded, with its manifest's problems.
    """

    def review(self, machine: Machine, assets: Sequence[tuple[Location, Manifest]]) -> Review:
        """Judge all the readable assets, in the order located. Their `body` may be left out."""


@frozen(kw_only=True)
class LogLine:
    """One parsed line of a host's log."""

    level: LogLevel
    message: str
    source: str | None = None
    """The name of the asset that it is about, as far as the line tells."""
    routine: bool = False
    """Whether a healthy host logs this line too, so that no asset is blamed for it."""


@runtime_checkable
class KeepsLogs(Protocol):
    """A host whose logs `probe` can search."""

    def log_globs(self, machine: Machine) -> Sequence[str]:
        """Absolute patterns for `glob.glob`."""

    def parse_log_line(self, line: str, path: Path) -> LogLine | None:
        """Parse a line, or return None if the format is not this host's.

        `<iso> [level] [source] text` is then tried.
        """


@frozen(kw_only=True)
class Registration:
    """An asset as the running host reports it."""

    name: str
    """The asset's name, as `Treatment.name` spells it."""
    kind: AssetKind
    loaded: bool = True
    manifest: Path | None = None
    """The manifest's path, if the host reports it. It outranks the name, which a rejected manifest
    has not given."""
    capabilities: Mapping[str, tuple[str, ...]] = field(factory=dict)
    """What works, spelled as in its manifest. A surface that the host does not tell is absent."""
    errors: tuple[str, ...] = ()
    """The errors, in the host's own words."""


@runtime_checkable
class ProbesHost(Protocol):
    """A host that `probe --active` can ask what it has loaded."""

    async def probe(self, machine: Machine, options: Mapping[str, Any]) -> Sequence[Registration]:
        """Start the real host, with no model call, and ask what it registered.

        What is built into the host is left out. `options` is `[runners.NAME]` of the settings.
        Raise `TargetError` if the host cannot be started or does not answer in time.
        """


@frozen(kw_only=True)
class ModelSetting:
    """The model that a host's settings choose."""

    model: str
    origin: str
    """The file or the environment variable that names it."""


@runtime_checkable
class TellsModel(Protocol):
    """A host whose settings name its model."""

    def current_model(self, machine: Machine) -> ModelSetting | None:
        """The model that its settings choose, or None if they leave that to the host.

        Raise `InputError` if they cannot be read.
        """


@runtime_checkable
class TakesSkills(Protocol):
    """A host to which `install` can add its skill."""

    def install_roots(self, machine: Machine) -> Sequence[Path]:
        """The skills folders for `install`. One is used only if its parent exists."""


@runtime_checkable
class TakesHooks(Protocol):
    """A host to which `install --hook` can add a start-up hook."""

    def hooks_files(self, machine: Machine) -> Sequence[Path]:
        """The JSON files whose `hooks.SessionStart` it runs, for `install --hook`."""
