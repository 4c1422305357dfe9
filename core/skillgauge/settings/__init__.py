"""`skillgauge.toml`, and where the store lives."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import platformdirs
from attrs import evolve

from skillgauge.files.records import checked, parse_toml
from skillgauge.files.text import read_text
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.manager import Kernel
from skillgauge.settings.schema import MAX_JOBS, HostSettings, PluginSettings, Settings

__all__ = [
    "MAX_JOBS",
    "SETTINGS_FILE",
    "TRUST_VARIABLE",
    "HostSettings",
    "PluginSettings",
    "Settings",
    "default_home",
    "load_settings",
    "plugin_settings",
    "require_plugins",
]

DEFAULT_RUNNER = "anthropic"
"""The runner of a model that a file names without one."""
SETTINGS_FILE = "skillgauge.toml"
TRUST_VARIABLE = "SKILLGAUGE_TRUST_SETTINGS"


def default_home() -> Path:
    return Path(os.environ.get("SKILLGAUGE_HOME") or platformdirs.user_data_dir("skillgauge"))


def load_settings(home: Path, cwd: Path, *, trusted: bool = False) -> Settings:
    """The user's own settings, with the working folder's on top, entry by entry.

    That folder may be a stranger's, so what is dangerous there needs the user's trust.
    """
    merged: dict[str, Any] = {}
    places: dict[str, str] = {}
    settings = Settings()
    for folder in dict.fromkeys((home, cwd)):
        if not (path := folder / SETTINGS_FILE).exists():
            continue
        text = read_text(path)
        for key, value in _tables_apart(document := parse_toml(text, path)).items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_tables else value
        own, settings = settings, checked(merged, Settings, path, "settings")
        places |= dict.fromkeys(document.get("runners", ()), str(folder))
        # A folder cannot bring back a plugin that the user has disabled.
        disabled = tuple(dict.fromkeys((*own.plugins.disable, *settings.plugins.disable)))
        plugins = evolve(settings.plugins, disable=disabled)
        settings = evolve(settings, runner_folders=places, plugins=plugins)
        is_trusted = trusted or os.environ.get(TRUST_VARIABLE) == "1"
        if not is_trusted and folder.resolve() != home.resolve():
            from skillgauge.settings.trust import require_trust

            require_trust(home, path, text, own, settings)
    return settings


def _tables_apart(document: dict[str, Any]) -> dict[str, Any]:
    """`[plugins]` has keys of ours, and tables that belong to the plugins."""
    if not isinstance(plugins := document.get("plugins"), dict):
        return document
    tables = {name: value for name, value in plugins.items() if isinstance(value, dict)}
    own = {name: value for name, value in plugins.items() if name not in tables}
    return document | {"plugins": own, "plugin_tables": tables}


def plugin_settings(kernel: Kernel, settings: Settings) -> dict[type, Any]:
    """The checked values of each table that a plugin declares, by its class."""
    written = settings.plugin_tables
    return {
        table.record: checked(
            written.get(name, {}), table.record, Path(SETTINGS_FILE), f"plugins.{name}"
        )
        for name, table in kernel.settings_tables.items()
    }


def require_plugins(kernel: Kernel, names: Iterable[str]) -> None:
    for name in names:
        plugin = next((plugin for plugin in kernel.plugins if plugin.name == name), None)
        if plugin is None:
            state = "is not installed. `skillgauge plugins` lists those that are"
        elif plugin.disabled:
            state = "is disabled. Take it out of `require` or `disable`"
        elif plugin.error:
            state = f"is broken: {plugin.error}"
        else:
            continue
        raise InputError(f"[plugins] in skillgauge.toml requires {name!r}, which {state}.")
