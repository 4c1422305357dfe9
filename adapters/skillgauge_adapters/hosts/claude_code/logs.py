"""Claude Code's debug log, which `--debug` turns on, and the logs of its MCP servers."""

import json
import re
from pathlib import Path

from skillgauge.kernel import LogLine, Machine
from skillgauge_adapters.hosts.claude_code.layout import home
from skillgauge_adapters.hosts.loading.folders import home_folder
from skillgauge_adapters.hosts.loading.logs import level, subject, under
from skillgauge_adapters.manifests.untyped_json import text

_LINE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z \[([A-Z]+)\] (.*)")
_SUBJECT = re.compile(
    r'MCP server \\?"plugin:([^:"]+):|\bPlugin ([\w.-]+) has |Description invalid for (\S+)'
)
_SERVER_FOLDER = "mcp-logs-plugin-"


def globs(machine: Machine) -> list[str]:
    caches = (home_folder(machine, "XDG_CACHE_HOME", ".cache"), machine.home / "Library/Caches")
    servers = f"claude-cli-nodejs/*/{_SERVER_FOLDER}*/*.jsonl"
    return [under(home(machine), "debug/*.txt"), *(under(cache, servers) for cache in caches)]


def parse(line: str, path: Path) -> LogLine | None:
    if path.parent.name.startswith(_SERVER_FOLDER):
        return _server_line(line, path.parent.name.removeprefix(_SERVER_FOLDER))
    found = _LINE.match(line)
    if found is None:
        return None
    severity, message = level(found[1]), found[2]
    # At the debug level it reports every optional file that a plugin does not have.
    is_routine = severity == "debug" or "Failed to save config with lock" in message
    return LogLine(
        level=severity, message=message, source=subject(_SUBJECT, message), routine=is_routine
    )


def _server_line(line: str, plugin_and_server: str) -> LogLine | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    error = text(entry, "error")
    return LogLine(
        # A healthy server's greeting on stderr is filed as an error too.
        level="error" if error and not error.startswith("Server stderr:") else "info",
        message=error or text(entry, "debug"),
        source=_plugin(plugin_and_server),
        routine=not error,
    )


def _plugin(joined: str) -> str:
    """The plugin's part of a joined plugin and server name.

    A dash joins the two, and may also be in both. Servers are often named after their plugin.
    """
    words = joined.split("-")
    repeat = next((n for n in range(1, len(words)) if words[n] == words[0]), len(words) - 1)
    return "-".join(words[:repeat])
