"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from typing import TYPE_CHECKING

from skillgauge.study.base import GaugeBase, PathLike, as_path

if TYPE_CHECKING:
    from skillgauge.inventory.status.marks import MarkReport
    from skillgauge.inventory.status.models import ModelReport
    from skillgauge.inventory.status.overview import StatusReport


class StatusApi(GaugeBase):
    def status(self, *, host: str | None = None, root: PathLike | None = None) -> "StatusReport":
        """Each installed asset with its verdict, problems and risk, and what to do about it."""
        from skillgauge.inventory.status.overview import status

        with self._context() as context:
            return status(context, host, as_path(root))

    def mark(
        self,
        name: str,
        *,
        note: str | None = None,
        retired: bool | None = None,
        root: PathLike | None = None,
    ) -> "MarkReport":
        """Keep a note or a retire mark on an asset. None leaves it as it is; "" drops the note."""
        from skillgauge.inventory.status.marks import mark

        with self._context() as context:
            return mark(context, name, as_path(root), note=note, retired=retired)

    def check_model(
        self, *, host: str | None = None, root: PathLike | None = None
    ) -> "ModelReport":
        """Compare each host's model with its stamp. A host's first check stamps it."""
        from skillgauge.inventory.status.models import check_models

        with self._context() as context:
            return check_models(context, host, as_path(root))

    def bump_model(
        self,
        model: str | None = None,
        *,
        host: str | None = None,
        root: PathLike | None = None,
        note: str | None = None,
    ) -> "ModelReport":
        """Stamp a host with `model`, or each host with the one that its settings name."""
        from skillgauge.inventory.status.models import bump_model

        with self._context() as context:
            return bump_model(context, model, host, as_path(root), note)
