"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from contextlib import AbstractContextManager

from skillgauge.inventory.status.api import StatusApi


class ViewApi(StatusApi):
    def view(self, *, port: int | None = None) -> AbstractContextManager[str]:
        """Serves the viewer on loopback while its block lasts. It gives the URL, with its token."""
        from skillgauge.view.server import serving

        return serving(self, self._home, port)
