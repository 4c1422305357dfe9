"""This feature's part of `Gauge`."""

from typing import TYPE_CHECKING

from skillgauge.inventory.setup.plugins import PluginsReport
from skillgauge.study.base import GaugeBase

if TYPE_CHECKING:
    from skillgauge.inventory.setup.trust import TrustReport


class SetupApi(GaugeBase):
    def plugins(self) -> PluginsReport:
        """Each plugin, with what it provides or why it failed."""
        return PluginsReport(plugins=self.kernel.plugins)

    def trust(self, *, revoke: bool = False) -> "TrustReport":
        """Trust the working folder's `skillgauge.toml` as it is now, or take that back."""
        from skillgauge.inventory.setup.trust import trust

        return trust(self._home, self._machine.cwd, revoke=revoke)
