"""The flags and help of this feature's commands."""

from typing import Any

import click

from skillgauge.cases.flags import dossier_root
from skillgauge.kernel import InputError, Report
from skillgauge.study import flags
from skillgauge.sweep.api import SweepApi


@click.command()
@flags.paths
@click.option(
    "--configs",
    required=True,
    type=flags.ANY_PATH,
    metavar="FILE",
    help="A YAML file with a baseline and candidates; with --recorded, with variants.",
)
@click.option("--recorded", is_flag=True, help="Replay imported episodes' phases, not a suite.")
@click.option(
    "--authorize-plan-sha256", metavar="HASH", help="With --recorded: run the plan of this hash."
)
@click.option("--corpus", type=flags.ANY_PATH, help="With --recorded: the product's corpus.")
@dossier_root
@flags.cases
@flags.replay_options
@click.pass_obj
def sweep(gauge: SweepApi, /, recorded: bool, **arguments: Any) -> Report:
    """Compare configurations of models with a baseline, dimension by dimension.

    PATH is a skill, a folder of skills, or a Phase 1 corpus; without one, the folder `corpus`
    beside FILE. --jobs and --repeats override the file's `concurrency` and `seeds`.

    With --recorded it previews a plan, and calls no model until it is given that plan's hash.
    """
    of_recorded = {name: arguments.pop(name) for name in ("authorize_plan_sha256", "corpus")}
    if not recorded:
        if any(of_recorded.values()):
            raise InputError("--authorize-plan-sha256 and --corpus go with --recorded.")
        return gauge.sweep(**arguments)
    given = arguments["options"]
    of_suites = (arguments.pop("paths"), arguments.pop("cases"), given.case_ids, given.allow_draft)
    of_trials = (given.repeats, given.judges, given.mode, given.allowed_tools, given.sandbox)
    if any((*of_suites, *of_trials, given.user_model)):
        raise InputError(
            "--recorded replays each recording once, and no suite. It takes no PATH, --cases, "
            "--case, --repeats, --judge, --mode, --allow-tool, --allow-draft, --sandbox or "
            "--user-model."
        )
    return gauge.sweep_recorded(**arguments, **of_recorded)
