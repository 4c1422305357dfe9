"""The flags and help of this feature's commands."""

from pathlib import Path
from typing import Any

import click

from skillgauge.cases.flags import dossier_root, read_response
from skillgauge.kernel import Report
from skillgauge.repair.api import RepairApi
from skillgauge.study import flags


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@click.option("--model", required=True, metavar="TARGET", help="RUNNER:MODEL that writes them.")
@click.option(
    "--prompt", "prompts", multiple=True, metavar="TEXT", help="A task to write checks for."
)
@click.option(
    "--count",
    type=int,
    metavar="N",
    help="Tasks to propose.  [default: 6, if there are none to work on]",
)
@click.option(
    "--section", "sections", multiple=True, metavar="HEADING", help="Draft for this section only."
)
@click.option(
    "--no-sandbox", "shell", flag_value=False, default=True, help="Write none that need one."
)
@flags.replay_options_except("repeats", "mode", "judges", "allowed_tools", "allow_draft")
@click.pass_obj
def cases_generate(gauge: RepairApi, /, **arguments: Any) -> Report:
    """Write draft cases for a skill, into a new file in its evals folder.

    The tasks are those of --prompt, or else the suite's cases that have no assertions, or else
    new ones that the model proposes, with near misses as negative cases.
    """
    return gauge.generate_cases(**arguments)


@click.command()
@flags.paths
@click.option("--model", metavar="TARGET", help="Whose failures.  [default: the last measured]")
@click.option("--verifier", metavar="TARGET", help="A model that adds root causes and wording.")
@click.option("--experiment", is_flag=True, help="Replay failing cases loaded and offered.")
@click.option("--response", type=flags.ANY_PATH, help="A saved output to diagnose, or - for stdin.")
@click.option("--prompt", metavar="TEXT", help="The task of --response, if it is no --case.")
@flags.cases
@dossier_root
@flags.replay_options_except("mode")
@click.pass_obj
def diagnose(gauge: RepairApi, /, response: Path | None, **arguments: Any) -> Report:
    """Say why stored trials failed, and where in SKILL.md to mend it.

    No model is called without --verifier or --experiment.
    """
    return gauge.diagnose(response=read_response(response) if response else None, **arguments)


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@click.option("--model", required=True, metavar="TARGET", help="RUNNER:MODEL it must work on.")
@click.option("--generator", metavar="TARGET", help="Revises the skill.  [default: --model]")
@click.option("--verifier", metavar="TARGET", help="Checks revisions.  [default: --model]")
@click.option("--rounds", default=5, metavar="N", show_default=True, help="Oracle rounds.")
@click.option("--retries", default=15, metavar="N", show_default=True, help="Revisions a round.")
@click.option("--apply", is_flag=True, help="Write the repair to SKILL.md, unless it is rejected.")
@flags.cases
@flags.replay_options
@click.pass_obj
def evolve(gauge: RepairApi, /, **arguments: Any) -> Report:
    """Repair a copy of a skill, and prove the repair on held-out cases.

    Half of the skill's cases choose the repair, and the others test it once. The result is a diff
    and a log. The same command resumes, or shows the same result again.
    """
    return gauge.evolve(**arguments)


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@flags.model
@click.option("--assume-covered", is_flag=True, help="Your cases exercise all that matters.")
@click.option("--frequency", type=float, metavar="N", help="Uses a month.  [default: real use]")
@click.option("--apply", is_flag=True, help="Write the slimmed text, if it is proven.")
@flags.cases
@flags.replay_options_except("mode")
@click.pass_obj
def slim(gauge: RepairApi, /, **arguments: Any) -> Report:
    """Find the sections of a skill, CLAUDE.md or AGENTS.md that --model no longer needs.

    A section that no case exercises is never cut. The slimmed text is proven no worse than the
    original on new trials. The result is a diff.
    """
    return gauge.slim(**arguments)
