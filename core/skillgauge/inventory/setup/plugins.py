"""What `plugins` returns."""

from collections.abc import Iterator

from attrs import frozen

from skillgauge.kernel import Block, Report, Table, Text
from skillgauge.kernel.manager import PluginInfo


@frozen(kw_only=True)
class PluginsReport(Report):
    command = "plugins"
    plugins: tuple[PluginInfo, ...]

    def blocks(self) -> Iterator[Block]:
        yield Table(
            ("plugin", "package", "provides"),
            [
                (
                    Text(plugin.name, "bad" if plugin.error else "plain"),
                    plugin.distribution or "-",
                    "\n".join(
                        f"{kind.replace('_', ' ')}: {', '.join(names)}"
                        for kind, names in plugin.provides.items()
                    )
                    or ("disabled" if plugin.disabled else "-"),
                )
                for plugin in self.plugins
            ],
        )
        for plugin in self.plugins:
            if plugin.error:
                yield Text(f"{plugin.name}: {plugin.error}", "bad")
