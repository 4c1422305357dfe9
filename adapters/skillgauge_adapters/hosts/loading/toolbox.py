"""The MCP servers and permissions of the two hosts that keep them in the same way."""

from collections.abc import Sequence
from pathlib import Path

from skillgauge.kernel import Machine, Toolbox
from skillgauge_adapters.hosts.loading.settings import Layers
from skillgauge_adapters.manifests.untyped_json import table, texts


def read_toolbox(machine: Machine, settings: Sequence[Layers], own: Sequence[Path]) -> Toolbox:
    """`own` are the user's files that list servers, for every project or for one."""
    folders = [machine.cwd, *machine.cwd.parents]
    files = Layers([*own, *(folder / ".mcp.json" for folder in folders)]).whole()
    projects = [files.table("projects", str(folder)) for folder in folders]
    servers = [*files.table("mcpServers"), *(n for p in projects for n in table(p, "mcpServers"))]
    off = {name for project in projects for name in texts(project, "disabledMcpServers")}
    off.update(name for each in settings for name in each.whole().texts("disabledMcpjsonServers"))
    return Toolbox(
        mcp_servers=tuple(name for name in servers if name not in off),
        denied_tools=tuple(rule for each in settings for rule in each.texts("permissions", "deny")),
        variables=tuple(name for each in settings for name in each.table("env")),
    )
