"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from skillgauge import Notice
from skillgauge.study.base import GaugeBase, PathLike, as_path, blocking

if TYPE_CHECKING:
    from skillgauge.inventory.fingerprint_report import FingerprintReport
    from skillgauge.inventory.hosts_report import HostsReport
    from skillgauge.inventory.install import InstallReport
    from skillgauge.inventory.probe import ProbeReport
    from skillgauge.inventory.scan import ScanReport


class InventoryApi(GaugeBase):
    def scan(self, *, host: str | None = None, root: PathLike | None = None) -> "ScanReport":
        """List what each host has installed, with its problems and what changed."""
        from skillgauge.inventory.scan import scan

        with self._context() as context:
            return scan(context, host, as_path(root))

    def fingerprint(self, path: PathLike) -> "FingerprintReport":
        """The hash of each asset under `path`, and the files that count. It stores nothing."""
        from skillgauge.inventory.fingerprint_report import show_fingerprints

        return show_fingerprints(self.kernel, self._located(path))

    def hosts(self) -> "HostsReport":
        """Each host, with its folders and the number of assets in them."""
        from skillgauge.inventory.hosts_report import list_hosts

        with self._context() as context:
            return list_hosts(context)

    def add_host(
        self,
        name: str,
        *,
        root: PathLike,
        manifests: Sequence[str] = (),
        discover: Literal["dirs", "deps"] = "dirs",
        logs: Sequence[str] = (),
    ) -> "HostsReport":
        """Write a custom host into the settings file in the store's folder."""
        from skillgauge.inventory.hosts_report import add_host, added_host

        with self._context() as context:
            written = add_host(
                context, name, Path(root), manifests=manifests, discover=discover, logs=logs
            )
        with self._context() as context:
            return added_host(context, name, written)

    async def probe_async(
        self, *, host: str | None = None, root: PathLike | None = None, active: bool = False
    ) -> "ProbeReport":
        """Read hosts' logs. `active` also starts each host, with the user's hooks and servers."""
        from skillgauge.inventory.probe import STARTS_THINGS, probe

        with self._context() as context:
            if active:
                context.emit(Notice(STARTS_THINGS))
            return await probe(context, host, as_path(root), active=active)

    def install(
        self,
        *,
        host: str | None = None,
        remove: bool = False,
        dry_run: bool = False,
        hook: bool = False,
    ) -> "InstallReport":
        """Put the skill that teaches an agent this command line into each host that is present."""
        from skillgauge.inventory.install import install

        with self._context() as context:
            return install(context, host, remove=remove, dry_run=dry_run, hook=hook)

    probe = blocking(probe_async)
