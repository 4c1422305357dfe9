"""The commands of `production`, and their options.

`corpus` is where the product's plugin finds its rules, and `dossier_root` the repository that the
records pin. Plain episodes, such as a skill's, need neither. A time must have a zone.
"""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click
from attrs import evolve, field

from skillgauge.cli.flags import DossierRoot, host_flag
from skillgauge.kernel import Command, Report, hookimpl, lazy_commands
from skillgauge.replay.options import ReplayOptions
from skillgauge.settings.flags import Argument, Flag
from skillgauge.study.flags import PathArgument
from skillgauge.study.parameters import flags_of
from skillgauge.study.requests import command, commands_in, request
from skillgauge.study.workbench import PathLike, Paths, Workbench, as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.gauge import Gauge
    from skillgauge.production.evidence.audit import AuditRequest, EvidenceReport
    from skillgauge.production.evidence.bundles import BundleReport
    from skillgauge.production.evidence.verify import VerifyReport
    from skillgauge.production.grades.export import GradesReport
    from skillgauge.production.importing import ImportReport
    from skillgauge.production.phase_replay.report import RecordedReport
    from skillgauge.production.shadow.partition import PartitionReport
    from skillgauge.production.shadow.report import ShadowReport
    from skillgauge.production.shadow.train import EvaluateReport, TrainReport

MIN_WINDOW_DAYS = 14

_Start = Annotated[
    str | datetime, Flag("--from", metavar="TIME", help="The start, inclusive, with a time zone.")
]
_End = Annotated[
    str | datetime, Flag("--to", metavar="TIME", help="The end, exclusive, with a time zone.")
]
_Host = Annotated[str | None, host_flag(help="Only this product's episodes.")]
_Corpus = Annotated[
    PathLike | None, Flag(help="The product's corpus, whose manifest has its settings.")
]
_MinDays = Annotated[int, Flag(show_default=True, help="The shortest window.")]
_Strict = Annotated[bool, Flag(help="Refuse a shorter window, not just fail it.")]
_Out = Annotated[PathLike, Flag(metavar="FOLDER", help="Where to write. It must not exist.")]
_Task = Annotated[
    PathLike, Flag(metavar="FILE", help="The task.json that `shadow partition` wrote.")
]


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return [*commands_in(__name__), *lazy_commands(__name__, "shadow report")]


@command("history import")
class ImportHistoryRequest:
    """Add a product's episodes, grades and shadow verdicts from JSON Lines files.

    Either every line is taken or none, and importing a line again changes nothing.
    """

    files: Annotated[Paths, Argument(metavar="FILE...")] = field(kw_only=False)

    def run(self, bench: Workbench) -> "ImportReport":
        """Add the episodes, grades and shadow verdicts of JSON Lines files: all, or none."""
        from skillgauge.production.importing import import_history

        with bench.context() as context:
            return import_history(bench.kernel, context.store, as_paths(self.files))


@command("evidence audit")
class AuditEvidenceRequest:
    """Judge the production, live episodes of a window, as things stood at its end.

    A TIME is such as 2026-03-01T00:00:00Z. The same window gives the same bytes of JSON.
    """

    start: _Start = field(kw_only=False)
    end: _End = field(kw_only=False)
    host: _Host = None
    corpus: _Corpus = None
    dossier_root: DossierRoot = None
    approvals: Annotated[
        PathLike | None, Flag(help='A JSON file: {"NAME": {"revision": ..., "reference": ...}}.')
    ] = None
    min_days: _MinDays = MIN_WINDOW_DAYS
    strict: _Strict = False

    def run(self, bench: Workbench) -> "EvidenceReport":
        """Judge the production, live episodes from `start`, inclusive, to `end`, exclusive."""
        from skillgauge.production.evidence.audit import audit

        audited = _audited(bench, self)
        with bench.context() as context, context.store.ledger.reading():
            return audit(context.store, audited).report


@command("evidence bundle")
class BundleEvidenceRequest:
    """Write a window's audit and one of its episodes to FOLDER, with a hash of each file."""

    folder: PathArgument = field(kw_only=False)
    start: _Start = field(kw_only=False)
    end: _End = field(kw_only=False)
    host: _Host = None
    corpus: _Corpus = None
    dossier_root: DossierRoot = None
    approvals: Annotated[
        PathLike, Flag(help='A JSON file: {"NAME": {"revision": ..., "reference": ...}}.')
    ]
    min_days: _MinDays = MIN_WINDOW_DAYS
    strict: _Strict = False
    code: Annotated[str, Flag(metavar="REVISION", help="The product's code that ran.")]
    model: Annotated[
        str | None, Flag(metavar="NAME", help="Its model, if the episode does not record it.")
    ] = None
    prompt: Annotated[
        str | None, Flag(metavar="ID", help="Its prompt, if the episode records no phases.")
    ] = None
    episode: Annotated[
        str | None, Flag(metavar="ID", help="The one to show.  [default: the first gate block]")
    ] = None
    force: Annotated[bool, Flag(help="Replace the bundle that is in FOLDER.")] = False
    redact: Annotated[bool, Flag(help="Leave out people's text and ids, for publishing.")] = False

    def run(self, bench: Workbench) -> "BundleReport":
        """Write that audit and one episode to `folder`, with the identities of what made it."""
        from skillgauge.production.evidence.bundles import bundle

        audited = _audited(bench, self)
        stated = {"code": self.code, "model": self.model, "prompt": self.prompt}
        with bench.context() as context:
            return bundle(
                context,
                audited,
                Path(self.folder),
                episode_id=self.episode,
                stated=stated,
                force=self.force,
                redact=self.redact,
            )


@command("evidence verify")
class VerifyEvidenceRequest:
    """Fail if any file of a bundle was changed, added, removed or linked."""

    folder: PathArgument = field(kw_only=False)
    digest: Annotated[
        str | None, Flag(metavar="SHA256", help="What `evidence bundle` printed.")
    ] = None
    in_store: Annotated[bool, Flag(help="Its episode must also be in the store, unchanged.")] = (
        False
    )

    def run(self, bench: Workbench) -> "VerifyReport":
        """Check a bundle against its manifest, and the manifest against `digest`."""
        from skillgauge.production.evidence.verify import verify

        if not self.in_store:
            return verify(Path(self.folder), self.digest, None)
        with bench.context() as context:
            return verify(Path(self.folder), self.digest, context.store)


@command("grades export")
class ExportGradesRequest:
    """Turn finalised grades into cases, each with its seven human scores.

    With a new FOLDER, it writes one suite there for each skill or product, for `run --cases`.
    """

    folder: Annotated[PathLike | None, Argument()] = field(kw_only=False, default=None)
    since: Annotated[
        str | datetime | None,
        Flag(metavar="TIME", help="Only grades given from then on; needs a zone."),
    ] = None
    scan_id: Annotated[str | None, Flag(metavar="ID", help="Only this scan or conversation.")] = (
        None
    )
    host: _Host = None
    corpus: _Corpus = None
    dossier_root: DossierRoot = None

    def run(self, bench: Workbench) -> "GradesReport":
        """Finalised grades as cases. With a new `folder`, they are written there for `run`."""
        from skillgauge.files.times import instant
        from skillgauge.production.grades.export import export_grades
        from skillgauge.production.products import Products
        from skillgauge.store.episodes import Selection

        start = None if self.since is None else instant(self.since, "--since")
        selection = Selection(conversation=self.scan_id, host=self.host)
        products = Products(bench.kernel, as_path(self.corpus), as_path(self.dossier_root))
        with bench.context() as context:
            return export_grades(context.store, products, selection, start, as_path(self.folder))


@request
class ShadowReportRequest:
    since: Annotated[
        str | datetime | None,
        Flag(metavar="TIME", help="Verdicts from this instant on. It needs a zone."),
    ] = None
    scan_id: Annotated[
        str | int | None, Flag(metavar="ID", help="Verdicts on this scan or conversation.")
    ] = None

    def run(self, bench: Workbench) -> "ShadowReport":
        """Compare the latest verdicts from `since` on, or of one scan, with model and people."""
        from skillgauge.production.shadow.report import shadow_report

        with bench.context() as context:
            scan = None if self.scan_id is None else str(self.scan_id)
            return shadow_report(context.store, since=self.since, scan_id=scan)


@command("shadow partition")
class ShadowPartitionRequest:
    """Freeze a grouped train and held-out split."""

    out: _Out = field(kw_only=False)
    subject: Annotated[
        str | None, Flag(metavar="NAME", help="The skill or classifier, if there are several.")
    ] = None
    seed: Annotated[int, Flag(metavar="N", help="Decides which groups are held out.")] = 0

    def run(self, bench: Workbench) -> "PartitionReport":
        """Write a grouped train and held-out split, and the task that pins it, to a new folder."""
        from skillgauge.production.shadow.partition import freeze_partition

        with bench.context() as context:
            return freeze_partition(
                context.store, Path(self.out), subject=self.subject, seed=self.seed
            )


@command("shadow train")
class ShadowTrainRequest:
    """Fit weights on the train episodes alone.

    It needs the `train` extra.
    """

    task: _Task = field(kw_only=False)
    out: _Out = field(kw_only=False)
    catalogue_version: Annotated[
        str | None, Flag(metavar="VERSION", help="The verdicts' version, if several.")
    ] = None
    c_fp: Annotated[
        float, Flag(metavar="COST", show_default=True, help="The cost of a false positive.")
    ] = 1.0
    c_fn: Annotated[
        float, Flag(metavar="COST", show_default=True, help="The cost of a false negative.")
    ] = 1.0

    def run(self, bench: Workbench) -> "TrainReport":
        """Fit weights on a task's train episodes, and write the evidence to a new folder.

        `c_fp` and `c_fn` are the costs of a false positive and a false negative.
        """
        from skillgauge.production.shadow.files import pinned_partition
        from skillgauge.production.shadow.train import train

        partition = pinned_partition(Path(self.task))
        with bench.context() as context:
            return train(
                context,
                partition,
                Path(self.out),
                catalogue_version=self.catalogue_version,
                c_fp=self.c_fp,
                c_fn=self.c_fn,
            )


@command("shadow evaluate")
class ShadowEvaluateRequest:
    """Measure fitted weights on the held-out episodes."""

    task: _Task = field(kw_only=False)
    weights: Annotated[
        PathLike, Flag(metavar="FILE", help="The weight-set.json that `shadow train` wrote.")
    ] = field(kw_only=False)

    def run(self, bench: Workbench) -> "EvaluateReport":
        """Measure a weight set on the held-out episodes of the task that it was trained with."""
        from skillgauge.production.shadow.files import pinned_partition
        from skillgauge.production.shadow.train import evaluate

        partition = pinned_partition(Path(self.task))
        with bench.context() as context:
            return evaluate(context.store, partition, Path(self.weights))


@request
class SweepRecordedRequest:
    configs: PathLike
    authorize_plan_sha256: str | None = None
    corpus: PathLike | None = None
    dossier_root: PathLike | None = None
    options: ReplayOptions | None = None

    async def run(self, bench: Workbench) -> "RecordedReport":
        """Preview a replay of recorded phases; given that preview's hash, run it."""
        from skillgauge.production.phase_replay.config import read_recorded_file
        from skillgauge.production.phase_replay.study import replay_phases
        from skillgauge.production.products import Products

        file = read_recorded_file(bench.target_in_file, Path(self.configs))
        products = Products(bench.kernel, as_path(self.corpus), as_path(self.dossier_root))
        options = self.options or ReplayOptions()
        previews = options.dry_run or self.authorize_plan_sha256 is None
        async with bench.session(evolve(options, dry_run=previews)) as session:
            return await replay_phases(session, file, products, self.authorize_plan_sha256)


def _prefer_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.default_map = {"format_": "json"}


@click.command()
@flags_of(ShadowReportRequest)
@click.option(
    "--json",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_prefer_json,
    help="Short for --format json.",
)
@click.pass_obj
def shadow_report(gauge: "Gauge", since: str | None, scan_id: str | None) -> Report:
    """Compare shadow verdicts with the live model and with people.

    Give either --since or --scan-id.
    """
    return gauge.shadow_report(since=since, scan_id=scan_id)


def _audited(
    bench: Workbench, given: AuditEvidenceRequest | BundleEvidenceRequest
) -> "AuditRequest":
    from skillgauge.files.times import Window
    from skillgauge.production.evidence.approvals import read_approvals
    from skillgauge.production.evidence.audit import AuditRequest
    from skillgauge.production.products import Products

    return AuditRequest(
        products=Products(bench.kernel, as_path(given.corpus), as_path(given.dossier_root)),
        window=Window.between(given.start, given.end),
        host=given.host,
        min_days=given.min_days,
        strict=given.strict,
        approvals=read_approvals(as_path(given.approvals)),
    )
