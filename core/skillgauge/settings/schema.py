"""The keys of `skillgauge.toml`, with their types and defaults."""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import field, frozen, validators

from skillgauge.kernel.sandboxes import SandboxSettings
from skillgauge.kernel.trials import Price

MAX_JOBS = 10_000


@frozen(kw_only=True)
class HostSettings:
    """A custom host, or additions to one that has an adapter."""

    root: str | None = None
    manifests: tuple[str, ...] = ()
    """The file names that mark an asset. The first that exists wins."""
    discover: Literal["dirs", "deps"] = "dirs"
    """Search the root's folders, or take the dependencies in its package.json."""
    logs: tuple[str, ...] = ()


@frozen(kw_only=True)
class PluginSettings:
    """Plugins to require or disable, by the names that `skillgauge plugins` shows."""

    require: tuple[str, ...] = ()
    disable: tuple[str, ...] = ()


@frozen(kw_only=True)
class HistorySettings:
    keep_results: bool = False
    """Whether episodes keep the text of tools' results, and not only whether each failed."""


@frozen(kw_only=True)
class Settings:
    jobs: int = field(default=4, validator=[validators.ge(1), validators.le(MAX_JOBS)])
    timeout: float = field(default=300.0, validator=validators.gt(0))
    max_age_days: float = field(default=7.0, validator=validators.ge(0))
    max_usage: float = field(default=80.0, validator=[validators.gt(0), validators.le(100)])
    """The percentage of a subscription's limit at which a study stops."""
    prices: Mapping[str, Price] = field(factory=dict)
    """Prices, by model name."""
    runners: Mapping[str, Mapping[str, Any]] = field(factory=dict)
    runner_folders: Mapping[str, str] = field(factory=dict)
    """Where the file lies that has each `[runners.NAME]`."""
    targets: Mapping[str, Mapping[str, Any]] = field(factory=dict)
    hosts: Mapping[str, HostSettings] = field(factory=dict)
    history: HistorySettings = HistorySettings()
    plugins: PluginSettings = PluginSettings()
    plugin_tables: Mapping[str, Mapping[str, Any]] = field(factory=dict)
    """Each `[plugins.NAME]`, as it was written."""
    sandbox: SandboxSettings = field(factory=SandboxSettings)
