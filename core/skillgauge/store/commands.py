"""The flags and help of this feature's commands."""

import re
from collections.abc import Mapping
from pathlib import Path

import click

from skillgauge.kernel import InputError, Report
from skillgauge.store.api import USUAL_DAYS, StorageApi

_DAYS = {"": 1, "h": 1 / 24, "d": 1, "day": 1, "days": 1, "w": 7, "y": 365}
_BYTES = {"b": 1} | {
    prefix + ending: base**power
    for power, prefix in enumerate("kmgt", 1)
    for ending, base in (("", 1000), ("b", 1000), ("ib", 1024))
}


def _amount(text: str, units: Mapping[str, float], flag: str, example: str) -> float:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if not found or found[2] not in units:
        raise InputError(f"{flag} cannot be {text!r}. Write it as in `{flag} {example}`.")
    return float(found[1]) * units[found[2]]


@click.command()
@click.option(
    "--older-than",
    metavar="AGE",
    help=f"Delete trials older than this, such as 30d or 12w. With no flag: {USUAL_DAYS}d.",
)
@click.option("--max-size", metavar="SIZE", help="Delete the oldest until it fits, such as 500MB.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and delete nothing.")
@click.pass_obj
def store_prune(
    gauge: StorageApi, older_than: str | None, max_size: str | None, dry_run: bool
) -> Report:
    """Free space by deleting old trials.

    Pinned baselines, people's grades, the evidence of standing findings and every verdict stay.
    """
    days = None if older_than is None else _amount(older_than, _DAYS, "--older-than", "30d")
    size = None if max_size is None else int(_amount(max_size, _BYTES, "--max-size", "500MB"))
    return gauge.prune_store(older_than_days=days, max_bytes=size, dry_run=dry_run)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("skills", metavar="[PATH or NAME]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--with-history",
    is_flag=True,
    help="Also write the cases mined from your conversations, and their trials and results.",
)
@click.pass_obj
def store_export(
    gauge: StorageApi, file: Path, skills: tuple[Path, ...], with_history: bool
) -> Report:
    """Write skills' trials, verdicts and baselines to a file. By default, those of all skills."""
    return gauge.export_store(file, skills, with_history=with_history)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.pass_obj
def store_import(gauge: StorageApi, file: Path) -> Report:
    """Add an exported file to this store. Importing it again changes nothing."""
    return gauge.import_store(file)
