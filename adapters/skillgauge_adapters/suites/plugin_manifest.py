"""What a plugin's manifest says that its suite depends on."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgauge.kernel import SUITE_FOLDER, InputError
from skillgauge_adapters.suites.documents import load, under_key

_MANIFESTS = (".claude-plugin/plugin.json", "plugin.json")


def suite_folders(plugin: Path) -> list[Path]:
    """The plugin's `evals`, and the folder that its manifest names in `experimental.evals`."""
    named = under_key(under_key(_manifest(plugin), "experimental"), "evals")
    is_plain = isinstance(named, str) and re.fullmatch(r"(\./)?(\w[\w.-]*/)+/?", f"{named}/")
    folders = (plugin / SUITE_FOLDER, *([plugin / named] if is_plain else ()))
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def declared_servers(plugin: Path) -> dict[str, str]:
    """For each of the plugin's MCP servers, the name that it has in the names of its tools."""
    manifest = _manifest(plugin)
    listed = under_key(manifest, "mcp_servers")
    names: list[str] = []
    for each in (".mcp.json", *(listed if isinstance(listed, list) else [listed])):
        is_inside = isinstance(each, str) and ".." not in each and not Path(each).anchor
        servers = _json(plugin / each) if is_inside else each
        servers = under_key(servers, "mcp_servers") or servers
        names += servers if isinstance(servers, dict) else ()
    prefix = f"plugin_{under_key(manifest, 'name') or plugin.absolute().name}_"
    return {_as_in_tools(name): _as_in_tools(prefix + name) for name in names}


def _as_in_tools(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _manifest(plugin: Path) -> Any:
    return next(filter(None, (_json(plugin / name) for name in _MANIFESTS)), None)


def _json(path: Path) -> Any:
    with suppress(InputError):  # A broken manifest is for `scan` to report.
        return load(path) if path.is_file() else None
    return None
