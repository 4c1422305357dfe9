"""The MCP servers whose tools a text names."""

import re

from skillgauge.kernel import Need

_MCP_TOOL = re.compile(r"\bmcp__([\w-]{1,80}?)__\w")
MADE_UP = re.compile("server|example|my|name")
_PREFIXED_TOOL = re.compile(r"`(\w{1,40}):[\w-]+`")


def servers_in(text: str) -> list[Need]:
    return [Need("mcp-server", name) for name in _MCP_TOOL.findall(text)]


def servers_by_prefix(text: str, body: str) -> list[str]:
    """The servers in tool names such as `Tracker:create-issue`.

    A plugin's skill is named in the same way, so the skill's `body` must call the name an MCP.
    """
    names = dict.fromkeys(_PREFIXED_TOOL.findall(text))
    return [name for name in names if re.search(rf"(?i)\b{name}\W{{1,3}}MCP\b", body)]


def servers_called(body: str) -> list[str]:
    """The servers whose tools a skill names, in either way."""
    plain = (name for name in _MCP_TOOL.findall(body) if not MADE_UP.search(name))
    return list(dict.fromkeys([*plain, *servers_by_prefix(body, body)]))
