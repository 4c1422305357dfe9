"""This feature's part of `Gauge`.

`corpus` is where the product's plugin finds its rules, and `dossier_root` the repository that the
records pin. Plain episodes, such as a skill's, need neither. A time must have a zone.
"""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.store.episodes import Selection
from skillgauge.study.base import GaugeBase, PathLike, Paths, as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.production.evidence.audit import AuditRequest, EvidenceReport
    from skillgauge.production.evidence.bundles import BundleReport
    from skillgauge.production.evidence.verify import VerifyReport
    from skillgauge.production.grades.export import GradesReport
    from skillgauge.production.importing import ImportReport
    from skillgauge.production.products import Products
    from skillgauge.production.shadow.partition import PartitionReport
    from skillgauge.production.shadow.report import ShadowReport
    from skillgauge.production.shadow.train import EvaluateReport, TrainReport

MIN_WINDOW_DAYS = 14


class RecordsApi(GaugeBase):
    def import_history(self, files: Paths) -> "ImportReport":
        """Add the episodes, grades and shadow verdicts of JSON Lines files: all, or none."""
        from skillgauge.production.importing import import_history

        with self._context() as context:
            return import_history(self.kernel, context.store, as_paths(files))

    def export_grades(
        self,
        folder: PathLike | None = None,
        *,
        since: str | datetime | None = None,
        scan_id: str | None = None,
        host: str | None = None,
        corpus: PathLike | None = None,
        dossier_root: PathLike | None = None,
    ) -> "GradesReport":
        """Finalised grades as cases. With a new `folder`, they are written there for `run`."""
        from skillgauge.files.times import instant
        from skillgauge.production.grades.export import export_grades

        start = None if since is None else instant(since, "--since")
        selection = Selection(conversation=scan_id, host=host)
        products = self._products(corpus, dossier_root)
        with self._context() as context:
            return export_grades(context.store, products, selection, start, as_path(folder))

    def audit_evidence(
        self,
        start: str | datetime,
        end: str | datetime,
        *,
        host: str | None = None,
        corpus: PathLike | None = None,
        dossier_root: PathLike | None = None,
        approvals: PathLike | None = None,
        min_days: int = MIN_WINDOW_DAYS,
        strict: bool = False,
    ) -> "EvidenceReport":
        """Judge the production, live episodes from `start`, inclusive, to `end`, exclusive."""
        from skillgauge.production.evidence.audit import audit

        products = self._products(corpus, dossier_root)
        request = _request(start, end, host, products, approvals, min_days, strict)
        with self._context() as context, context.store.ledger.reading():
            return audit(context.store, request).report

    def bundle_evidence(
        self,
        folder: PathLike,
        start: str | datetime,
        end: str | datetime,
        *,
        approvals: PathLike,
        code: str,
        model: str | None = None,
        prompt: str | None = None,
        episode: str | None = None,
        force: bool = False,
        redact: bool = False,
        host: str | None = None,
        corpus: PathLike | None = None,
        dossier_root: PathLike | None = None,
        min_days: int = MIN_WINDOW_DAYS,
        strict: bool = False,
    ) -> "BundleReport":
        """Write that audit and one episode to `folder`, with the identities of what made it."""
        from skillgauge.production.evidence.bundles import bundle

        products = self._products(corpus, dossier_root)
        request = _request(start, end, host, products, approvals, min_days, strict)
        stated = {"code": code, "model": model, "prompt": prompt}
        with self._context() as context:
            return bundle(
                context,
                request,
                Path(folder),
                episode_id=episode,
                stated=stated,
                force=force,
                redact=redact,
            )

    def verify_evidence(
        self, folder: PathLike, *, digest: str | None = None, in_store: bool = False
    ) -> "VerifyReport":
        """Check a bundle against its manifest, and the manifest against `digest`."""
        from skillgauge.production.evidence.verify import verify

        if not in_store:
            return verify(Path(folder), digest, None)
        with self._context() as context:
            return verify(Path(folder), digest, context.store)

    def shadow_report(
        self, *, since: str | datetime | None = None, scan_id: str | int | None = None
    ) -> "ShadowReport":
        """Compare the latest verdicts from `since` on, or of one scan, with model and people."""
        from skillgauge.production.shadow.report import shadow_report

        with self._context() as context:
            scan = None if scan_id is None else str(scan_id)
            return shadow_report(context.store, since=since, scan_id=scan)

    def shadow_partition(
        self, out: PathLike, *, subject: str | None = None, seed: int = 0
    ) -> "PartitionReport":
        """Write a grouped train and held-out split, and the task that pins it, to a new folder."""
        from skillgauge.production.shadow.partition import freeze_partition

        with self._context() as context:
            return freeze_partition(context.store, Path(out), subject=subject, seed=seed)

    def shadow_train(
        self,
        task: PathLike,
        out: PathLike,
        *,
        catalogue_version: str | None = None,
        c_fp: float = 1.0,
        c_fn: float = 1.0,
    ) -> "TrainReport":
        """Fit weights on a task's train episodes, and write the evidence to a new folder.

        `c_fp` and `c_fn` are the costs of a false positive and a false negative.
        """
        from skillgauge.production.shadow.files import pinned_partition
        from skillgauge.production.shadow.train import train

        partition = pinned_partition(Path(task))
        with self._context() as context:
            return train(
                context,
                partition,
                Path(out),
                catalogue_version=catalogue_version,
                c_fp=c_fp,
                c_fn=c_fn,
            )

    def shadow_evaluate(self, task: PathLike, weights: PathLike) -> "EvaluateReport":
        """Measure a weight set on the held-out episodes of the task that it was trained with."""
        from skillgauge.production.shadow.files import pinned_partition
        from skillgauge.production.shadow.train import evaluate

        partition = pinned_partition(Path(task))
        with self._context() as context:
            return evaluate(context.store, partition, Path(weights))

    def _products(self, corpus: PathLike | None, dossier_root: PathLike | None) -> "Products":
        from skillgauge.production.products import Products

        return Products(self.kernel, as_path(corpus), as_path(dossier_root))


def _request(
    start: str | datetime,
    end: str | datetime,
    host: str | None,
    products: "Products",
    approvals: PathLike | None,
    min_days: int,
    strict: bool,
) -> "AuditRequest":
    from skillgauge.files.times import Window
    from skillgauge.production.evidence.approvals import read_approvals
    from skillgauge.production.evidence.audit import AuditRequest

    return AuditRequest(
        window=Window.between(start, end),
        host=host,
        min_days=min_days,
        strict=strict,
        products=products,
        approvals=read_approvals(as_path(approvals)),
    )
