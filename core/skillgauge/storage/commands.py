"""The commands of `storage`, and their options."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click
from attrs import field

from skillgauge.cli.flags import host_flag
from skillgauge.kernel import Command, InputError, hookimpl
from skillgauge.settings.flags import Argument, Flag
from skillgauge.study.requests import command, commands_in
from skillgauge.study.workbench import PathLike, Paths, Workbench, as_paths

if TYPE_CHECKING:
    from skillgauge.history.forget import ForgetReport
    from skillgauge.store.reports import PruneReport, StoreExportReport, StoreImportReport

USUAL_DAYS = 90

_FILE = click.Path(dir_okay=False, path_type=Path)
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


def _days(text: str) -> float:
    return _amount(text, _DAYS, "--older-than", "30d")


def _bytes(text: str) -> int:
    return int(_amount(text, _BYTES, "--max-size", "500MB"))


def _time(context: click.Context, flag: click.Parameter, text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter("write it as 2026-03-01 or 2026-03-01T14:00+01:00.") from None


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return commands_in(__name__)


@command("store prune")
class PruneStoreRequest:
    """Free space by deleting old trials, and the steps of old episodes.

    Pinned baselines, people's grades, the evidence of standing findings and every verdict stay.
    """

    older_than_days: Annotated[
        float | None,
        Flag(
            "--older-than",
            metavar="AGE",
            reads=str,
            convert=_days,
            help=f"Delete trials older than this, such as 30d or 12w. With no flag: {USUAL_DAYS}d.",
        ),
    ] = None
    max_bytes: Annotated[
        int | None,
        Flag(
            "--max-size",
            metavar="SIZE",
            reads=str,
            convert=_bytes,
            help="Delete the oldest until it fits, such as 500MB.",
        ),
    ] = None
    dry_run: Annotated[bool, Flag(help="Say what would go, and delete nothing.")] = False

    def run(self, bench: Workbench) -> "PruneReport":
        """Delete old trials that no baseline, person's grade or standing finding rests on."""
        from skillgauge.findings.protection import protected_trials
        from skillgauge.store.pruning import prune

        has_limit = self.older_than_days is not None or self.max_bytes is not None
        days = self.older_than_days if has_limit else USUAL_DAYS
        with bench.stored() as stored:
            return prune(
                stored.context.store,
                days,
                self.max_bytes,
                protected=protected_trials,
                dry_run=self.dry_run,
            )


@command("store export")
class ExportStoreRequest:
    """Write skills' trials, verdicts and baselines to a file. By default, those of all skills."""

    file: Annotated[PathLike, Argument(type=_FILE)] = field(kw_only=False)
    skills: Annotated[Paths, Argument(metavar="[PATH or NAME]...")] = field(
        kw_only=False, default=()
    )
    with_history: Annotated[
        bool,
        Flag(
            help="Also write what was made from your conversations: mined cases with their trials, "
            "the grades of episodes, and settled leads."
        ),
    ] = False

    def run(self, bench: Workbench) -> "StoreExportReport":
        """Write the results of these skills, by name or folder, or else of all.

        What was made from the user's conversations is left out, unless `with_history` is set.
        """
        from skillgauge.store.exporting import export

        with bench.stored() as stored:
            return export(
                stored.context.store,
                Path(self.file),
                as_paths(self.skills),
                home=stored.context.machine.home,
                with_history=self.with_history,
            )


@command("store import")
class ImportStoreRequest:
    """Add an exported file to this store. Importing it again changes nothing."""

    file: Annotated[PathLike, Argument(type=_FILE)] = field(kw_only=False)

    def run(self, bench: Workbench) -> "StoreImportReport":
        """Add what an exported file holds and the store lacks: all of it, or nothing."""
        from skillgauge.discovery.installed import survey_hosts
        from skillgauge.store.importing import import_file
        from skillgauge.study.grading_while_masking import GradingWhileMasking

        with bench.stored() as stored:
            context = stored.context
            grading = GradingWhileMasking(context)
            found = (each for host in survey_hosts(context, None) for each in host.found)
            installed = [os.path.realpath(each.location.folder) for each in found]
            environ = context.machine.environ
            return import_file(context.store, Path(self.file), environ, grading, installed)


@command("history forget")
class ForgetRequest:
    """Delete episodes, with the cases and trials made from them. They are not read again.

    An episode goes if it meets every condition given. The hosts' own files are left alone.
    """

    episodes: Annotated[str | Sequence[str], Argument(metavar="[EPISODE]...")] = field(
        kw_only=False, default=()
    )
    conversation: Annotated[str | None, Flag(metavar="ID", help="Those of this session.")] = None
    host: Annotated[str | None, host_flag(help="Those of this host.")] = None
    asset: Annotated[str | None, Flag(metavar="NAME", help="Those that used this skill.")] = None
    since: Annotated[
        datetime | None,
        Flag(metavar="TIME", reads=str, callback=_time, help="Those from this date or time on."),
    ] = None
    before: Annotated[
        datetime | None,
        Flag(
            metavar="TIME",
            reads=str,
            callback=_time,
            help="Those before this time. A time with no zone is UTC.",
        ),
    ] = None
    everything: Annotated[bool, Flag("--all", help="Every episode so far.")] = False
    dry_run: Annotated[bool, Flag(help="Count what would go; delete nothing.")] = False

    def run(self, bench: Workbench) -> "ForgetReport":
        """Delete the episodes that meet every condition given, and all that was made from them."""
        from skillgauge.history.forget import forget, seconds
        from skillgauge.store.episodes import Selection

        selection = Selection(
            conversation=self.conversation,
            host=self.host,
            asset=self.asset,
            since=seconds(self.since),
            until=seconds(self.before),
        )
        ids = [self.episodes] if isinstance(self.episodes, str) else self.episodes
        with bench.context() as context:
            return forget(context, ids, selection, everything=self.everything, dry_run=self.dry_run)
