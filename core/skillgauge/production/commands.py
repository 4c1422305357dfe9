"""The flags and help of this feature's commands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from skillgauge.cases.flags import dossier_root
from skillgauge.cli.flags import host_option
from skillgauge.kernel import Report
from skillgauge.production.api import MIN_WINDOW_DAYS, RecordsApi
from skillgauge.study import flags


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=flags.ANY_PATH)
@click.pass_obj
def history_import(gauge: RecordsApi, files: tuple[Path, ...]) -> Report:
    """Add a product's episodes, grades and shadow verdicts from JSON Lines files.

    Either every line is taken or none, and importing a line again changes nothing.
    """
    return gauge.import_history(files)


_Callback = Callable[..., Report]
_host = host_option(help="Only this product's episodes.")
_corpus = click.option(
    "--corpus", type=flags.ANY_PATH, help="The product's corpus, whose manifest has its settings."
)


def _audit_flags(*, needs_approvals: bool) -> Callable[[_Callback], _Callback]:
    options = (
        click.option("--from", "start", required=True, metavar="TIME", help="Inclusive; zoned."),
        click.option("--to", "end", required=True, metavar="TIME", help="Exclusive; zoned."),
        _host,
        _corpus,
        dossier_root,
        click.option(
            "--approvals",
            type=flags.ANY_PATH,
            required=needs_approvals,
            help='A JSON file: {"NAME": {"revision": ..., "reference": ...}}.',
        ),
        click.option(
            "--min-days", default=MIN_WINDOW_DAYS, show_default=True, help="The shortest window."
        ),
        click.option("--strict", is_flag=True, help="Refuse a shorter window, not just fail it."),
    )

    def decorate(command: _Callback) -> _Callback:
        for flag in reversed(options):
            command = flag(command)
        return command

    return decorate


@click.command()
@_audit_flags(needs_approvals=False)
@click.pass_obj
def evidence_audit(gauge: RecordsApi, /, **arguments: Any) -> Report:
    """Judge the production, live episodes of a window, as things stood at its end.

    A TIME is such as 2026-03-01T00:00:00Z. The same window gives the same bytes of JSON.
    """
    return gauge.audit_evidence(**arguments)


@click.command()
@click.argument("folder", type=flags.ANY_PATH)
@_audit_flags(needs_approvals=True)
@click.option("--code", required=True, metavar="REVISION", help="The product's code that ran.")
@click.option("--model", metavar="NAME", help="Its model, if the episode does not record it.")
@click.option("--prompt", metavar="ID", help="Its prompt, if the episode records no phases.")
@click.option("--episode", metavar="ID", help="The one to show.  [default: the first gate block]")
@click.option("--force", is_flag=True, help="Replace the bundle that is in FOLDER.")
@click.option("--redact", is_flag=True, help="Leave out people's text and ids, for publishing.")
@click.pass_obj
def evidence_bundle(gauge: RecordsApi, /, **arguments: Any) -> Report:
    """Write a window's audit and one of its episodes to FOLDER, with a hash of each file."""
    return gauge.bundle_evidence(**arguments)


@click.command()
@click.argument("folder", type=flags.ANY_PATH)
@click.option("--digest", metavar="SHA256", help="What `evidence bundle` printed.")
@click.option("--in-store", is_flag=True, help="Its episode must also be in the store, unchanged.")
@click.pass_obj
def evidence_verify(gauge: RecordsApi, /, **arguments: Any) -> Report:
    """Fail if any file of a bundle was changed, added, removed or linked."""
    return gauge.verify_evidence(**arguments)


@click.command()
@click.argument("folder", required=False, type=flags.ANY_PATH)
@click.option("--since", metavar="TIME", help="Only grades given from then on; needs a zone.")
@click.option("--scan-id", metavar="ID", help="Only this scan or conversation.")
@_host
@_corpus
@dossier_root
@click.pass_obj
def grades_export(gauge: RecordsApi, /, **arguments: Any) -> Report:
    """Turn finalised grades into cases, each with its seven human scores.

    With a new FOLDER, it writes one suite there for each skill or product, for `run --cases`.
    """
    return gauge.export_grades(**arguments)


_file = partial(click.option, required=True, type=flags.ANY_PATH, metavar="FILE")
_task = _file("--task", help="The task.json that `shadow partition` wrote.")
_out = _file("--out", metavar="FOLDER", help="Where to write. It must not exist.")
_cost = partial(click.option, type=float, default=1.0, metavar="COST", show_default=True)


def _prefer_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.default_map = {"format_": "json"}


@click.command()
@click.option("--since", metavar="TIME", help="Verdicts from this instant on. It needs a zone.")
@click.option("--scan-id", metavar="ID", help="Verdicts on this scan or conversation.")
@click.option(
    "--json",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_prefer_json,
    help="Short for --format json.",
)
@click.pass_obj
def shadow_report(gauge: RecordsApi, since: str | None, scan_id: str | None) -> Report:
    """Compare shadow verdicts with the live model and with people.

    Give either --since or --scan-id.
    """
    return gauge.shadow_report(since=since, scan_id=scan_id)


@click.command()
@_out
@click.option("--subject", metavar="NAME", help="The skill or classifier, if there are several.")
@click.option("--seed", type=int, default=0, metavar="N", help="Decides which groups are held out.")
@click.pass_obj
def shadow_partition(gauge: RecordsApi, out: Path, subject: str | None, seed: int) -> Report:
    """Freeze a grouped train and held-out split."""
    return gauge.shadow_partition(out, subject=subject, seed=seed)


@click.command()
@_task
@_out
@click.option("--catalogue-version", metavar="VERSION", help="The verdicts' version, if several.")
@_cost("--c-fp", help="The cost of a false positive.")
@_cost("--c-fn", help="The cost of a false negative.")
@click.pass_obj
def shadow_train(gauge: RecordsApi, /, **arguments: Any) -> Report:
    """Fit weights on the train episodes alone.

    It needs the `train` extra.
    """
    return gauge.shadow_train(**arguments)


@click.command()
@_task
@_file("--weights", help="The weight-set.json that `shadow train` wrote.")
@click.pass_obj
def shadow_evaluate(gauge: RecordsApi, task: Path, weights: Path) -> Report:
    """Measure fitted weights on the held-out episodes."""
    return gauge.shadow_evaluate(task, weights)
