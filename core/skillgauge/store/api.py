"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.study.base import GaugeBase, PathLike, Paths, as_paths

if TYPE_CHECKING:
    from skillgauge.store.reports import (
        PruneReport,
        StoreExportReport,
        StoreImportReport,
    )

USUAL_DAYS = 90


class StorageApi(GaugeBase):
    def prune_store(
        self,
        *,
        older_than_days: float | None = None,
        max_bytes: int | None = None,
        dry_run: bool = False,
    ) -> "PruneReport":
        """Delete old trials that no baseline, person's grade or standing finding rests on."""
        from skillgauge.store.pruning import prune

        if older_than_days is None and max_bytes is None:
            older_than_days = USUAL_DAYS
        with self.stored() as stored:
            return prune(stored, older_than_days, max_bytes, dry_run=dry_run)

    def export_store(
        self, file: PathLike, skills: Paths = (), *, with_history: bool = False
    ) -> "StoreExportReport":
        """Write the results of these skills, by name or folder, or else of all.

        What was made from the user's conversations is left out, unless `with_history` is set.
        """
        from skillgauge.store.exporting import export

        with self.stored() as stored:
            return export(stored, Path(file), as_paths(skills), with_history=with_history)

    def import_store(self, file: PathLike) -> "StoreImportReport":
        """Add what an exported file holds and the store lacks: all of it, or nothing."""
        from skillgauge.store.importing import import_file

        with self.stored() as stored:
            return import_file(stored, Path(file))
