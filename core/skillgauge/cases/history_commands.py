"""The flags and help of this feature's commands."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skillgauge.cases.history_api import DRAFTS_OF_A_SOURCE, SHADOW_PROMPTS, HistoryApi
from skillgauge.cli.flags import host, host_option
from skillgauge.cli.progress import say
from skillgauge.kernel import LOCAL, Excerpt, InputError, Kernel, Report, pick
from skillgauge.study import flags

if TYPE_CHECKING:
    from skillgauge.cases.review.cards import Action, Kind, ReviewCard


def _time(context: click.Context, flag: click.Parameter, text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter("write it as 2026-03-01 or 2026-03-01T14:00+01:00.") from None


@click.command()
@host
@click.pass_obj
def usage(gauge: HistoryApi, host: str | None) -> Report:
    """Show each asset's real use and net value, from the hosts' transcripts.

    Reading is local, and calls no model.
    """
    return gauge.usage(host=host)


@click.command()
@click.argument("episodes", metavar="[EPISODE]...", nargs=-1)
@click.option("--conversation", metavar="ID", help="Those of this session.")
@host_option(help="Those of this host.")
@click.option("--asset", metavar="NAME", help="Those that used this skill.")
@click.option("--since", metavar="TIME", callback=_time, help="Those from this date or time on.")
@click.option("--before", metavar="TIME", callback=_time, help="Those before it. No zone is UTC.")
@click.option("--all", "everything", is_flag=True, help="Every episode so far.")
@click.option("--dry-run", is_flag=True, help="Count what would go; delete nothing.")
@click.pass_obj
def history_forget(gauge: HistoryApi, /, **arguments: Any) -> Report:
    """Delete episodes, with the cases and trials made from them. They are not read again.

    An episode goes if it meets every condition given. The hosts' own files are left alone.
    """
    return gauge.forget(**arguments)


_host = host_option(help="Only this host's history.")


_limit = partial(click.option, "--limit", type=int, metavar="N", show_default=True)


@click.command()
@flags.paths
@_host
@_limit(default=DRAFTS_OF_A_SOURCE, help="The most drafts of each source for a skill.")
@click.pass_obj
def cases_mine(gauge: HistoryApi, paths: tuple[Path, ...], host: str | None, limit: int) -> Report:
    """Draft cases from your own history.

    No model is called, and the drafts stay in the store.
    """
    return gauge.mine_cases(paths, host=host, limit=limit)


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@click.pass_obj
def cases_export(gauge: HistoryApi, path: Path) -> Report:
    """Write approved mined cases to a skill's evals folder."""
    return gauge.export_cases(path)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=flags.ANY_PATH)
@flags.model
@_host
@_limit(default=SHADOW_PROMPTS, help="How many recent prompts to try.")
@click.option("--among-installed", is_flag=True, help="Offer the installed skills beside it.")
@flags.replay_options_except("repeats", "mode", "judges", "allowed_tools", "allow_draft")
@click.pass_obj
def shadow_run(gauge: HistoryApi, /, **arguments: Any) -> Report:
    """Try a skill on your recent prompts.

    They are sent to --model, once you agree. Writes are only simulated.
    """
    return gauge.shadow_run(**arguments)


@click.command()
@flags.paths
@click.option(
    "--only",
    type=click.Choice(["drafts", "shadows", "episodes", "grades", "graded"], case_sensitive=False),
    help="Only this kind. `grades` are a judge's, and `graded` are yours, to take back.",
)
@click.option(
    "--environment",
    default=LOCAL,
    metavar="NAME",
    help="Grade the records imported from there, in place of transcripts.",
)
@click.pass_obj
def review(
    gauge: HistoryApi, paths: tuple[Path, ...], only: "Kind | None", environment: str
) -> Report:
    """Approve drafts, judge shadow verdicts and grade episodes, with one key each.

    Without a terminal, it reads one key a line from stdin.
    """
    return gauge.review(
        paths, decide=partial(_decide, gauge.kernel), only=only, environment=environment
    )


def _decide(kernel: Kernel, card: "ReviewCard", left: int) -> "Action | tuple[Action, str]":
    moves: tuple[Action, ...] = ("skip", "undo", "quit")
    actions = {action[0]: action for action in (*card.choices, *moves)}
    decisions = "  ".join(f"[{action[0]}] {meaning}" for action, meaning in card.choices.items())
    others = "  ".join(f"[{move[0]}] {move}" for move in (*moves, "view in full"))
    is_typed = sys.stdin.isatty()
    # A script that gives no keys only asks what is waiting, and is shown no history.
    line = "" if is_typed else sys.stdin.readline()
    if not (is_typed or line):
        return "quit"
    say("")
    pick(kernel.report_sinks, "terminal", "format").write(card, sys.stderr)
    text = card.text
    try:
        while True:
            say(f"{decisions}\n{others}  ({left:,} left)")
            key, _, correction = (click.getchar() if is_typed else line).strip().partition(" ")
            if action := actions.get(key.lower()):
                if is_typed and (card.kind, action) == ("episodes", "no"):
                    question = "What was wrong? (Enter for nothing)"
                    correction = click.prompt(question, "", show_default=False, err=True)
                if action != "edit":
                    return action, correction.strip()
                if not (is_typed and (edited := click.edit(text, extension=".yaml"))):
                    return "skip"
                if _is_valid_edit(kernel, text := edited):
                    return "edit", text
            if key.lower() == "v":
                for excerpt in (block for block in card.page if isinstance(block, Excerpt)):
                    say(f"--- {excerpt.title}\n{excerpt.text}")
            if not is_typed:
                line = sys.stdin.readline() or "q"
    except (KeyboardInterrupt, EOFError, click.Abort):
        return "quit"


def _is_valid_edit(kernel: Kernel, text: str) -> bool:
    from skillgauge.cases.review.drafts import parse_edit

    try:
        parse_edit(kernel, text)
    except InputError as error:
        say(f"{error}\nPress e to go on with your text.")
        return False
    return True
