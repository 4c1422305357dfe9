"""The commands that measure."""

from typing import Any

import click

from skillgauge.cli import options
from skillgauge.gauge import Gauge
from skillgauge.kernel.reports import Report


@click.command()
@options.paths
@click.option(
    "--baseline", metavar="TARGET", help="RUNNER:MODEL that worked.  [default: the previous]"
)
@click.option("--model", metavar="TARGET", help="RUNNER:MODEL to measure.  [default: the current]")
@click.option(
    "--attribute", is_flag=True, help="Replay the last stored version too: model or edit?"
)
@click.option("--against", metavar="GIT_REF", help="As --attribute, with the version from git.")
@options.cases
@options.threshold(default=20.0)
@click.option(
    "--max-cost-rise",
    type=float,
    metavar="PERCENT",
    help="A clear rise in a trial's cost past this is a finding.",
)
@options.replay_options
@click.pass_obj
def audit(gauge: Gauge, /, **arguments: Any) -> Report:
    """Say which skills got worse from --baseline to --model.

    PATH is a skill, or a folder that holds skills; without one, the installed skills. Each is
    replayed until its verdict is known. Trials are stored as they end, so the same
    command resumes.

    With --against and no --baseline it is the gate for a pull request: it replays the skills that
    were edited, in both versions, on --model alone.
    """
    return gauge.audit(**arguments)


@click.command()
@options.paths
@options.model
@options.cases
@options.dossier_root
@options.replay_options
@click.pass_obj
def run(gauge: Gauge, /, **arguments: Any) -> Report:
    """Run each skill's suite on one model, once unless --repeats says more.

    PATH may also be a suite that needs no skill, such as a Phase 1 corpus.
    """
    return gauge.run(**arguments)


@click.command()
@options.paths
@options.model
@click.option("--baseline", metavar="TARGET", help="Give a verdict on recall lost since this one.")
@click.option("--among-installed", is_flag=True, help="Offer your other installed skills too.")
@options.cases
@options.threshold(default=20.0)
@options.replay_options_except("mode", "judges")
@click.pass_obj
def triggers(gauge: Gauge, /, **arguments: Any) -> Report:
    """Measure whether a model chooses each skill when it should, and only then.

    The model is shown the skill's name and description, and a trial ends once it is chosen. Each
    case runs 3 times, unless --repeats or a --baseline's verdict takes another number.
    """
    return gauge.triggers(**arguments)


@click.command()
@options.paths
@options.model
@click.option("--frequency", type=float, metavar="N", help="Such tasks a month.  [default: 30]")
@click.option("--value", type=float, metavar="USD", help="What a success is worth.  [default: 1]")
@click.option(
    "--marginal-cost",
    type=float,
    metavar="USD",
    help="What the skill adds to a task's cost.  [default: as measured]",
)
@options.cases
@options.replay_options
@click.pass_obj
def ablate(gauge: Gauge, /, **arguments: Any) -> Report:
    """Run the same cases with and without each skill: does it earn its tokens?

    Each skill is replayed in rounds until it is known to help, to harm, or to be unneeded.
    """
    return gauge.ablate(**arguments)


@click.command()
@options.paths
@click.option("--baseline", metavar="TARGET", help="[default: that of each skill's last audit]")
@options.threshold()
@click.pass_obj
def regress(gauge: Gauge, /, **arguments: Any) -> Report:
    """Show stored pass rates by fingerprint and model, with verdicts. No model is called.

    Without PATH it shows every skill in the store.
    """
    return gauge.regress(**arguments)


@click.command()
@click.argument("skill")
@click.argument("case")
@click.option("--model", metavar="TARGET", help="Only the trials on this target.")
@click.option("--trial", type=int, metavar="ID", help="Only this trial.")
@click.option(
    "--restore",
    type=options.ANY_PATH,
    metavar="DIR",
    help="Write the last trial's workspace into this new folder.",
)
@click.pass_obj
def show(gauge: Gauge, /, **arguments: Any) -> Report:
    """Print a case's stored trials: every message, tool call, result and check.

    SKILL is a name or a path, and CASE is a case's id. No model is called.
    """
    return gauge.show(**arguments)
