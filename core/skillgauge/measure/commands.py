"""The flags and help of this feature's commands."""

from typing import Any

import click

from skillgauge.cases.flags import dossier_root
from skillgauge.kernel import Report
from skillgauge.measure.api import MeasureApi
from skillgauge.study import flags


@click.command()
@flags.paths
@click.option(
    "--baseline", metavar="TARGET", help="RUNNER:MODEL that worked.  [default: the previous]"
)
@click.option("--model", metavar="TARGET", help="RUNNER:MODEL to measure.  [default: the current]")
@click.option(
    "--attribute", is_flag=True, help="Replay the last stored version too: model or edit?"
)
@click.option("--against", metavar="GIT_REF", help="As --attribute, with the version from git.")
@flags.cases
@dossier_root
@flags.threshold(default=20.0)
@click.option(
    "--max-cost-rise",
    type=float,
    metavar="PERCENT",
    help="A clear rise in a trial's cost past this is a finding.",
)
@flags.replay_options
@click.pass_obj
def audit(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Say which skills got worse from --baseline to --model.

    PATH is a skill, or a folder that holds skills; without one, the installed skills. Each is
    replayed until its verdict is known. Trials are stored as they end, so the same
    command resumes.

    With --against and no --baseline it is the gate for a pull request: it replays the skills that
    were edited, in both versions, on --model alone.
    """
    return gauge.audit(**arguments)


@click.command()
@flags.paths
@flags.model
@flags.cases
@dossier_root
@flags.replay_options
@click.pass_obj
def run(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Run each skill's suite on one model, once unless --repeats says more.

    PATH may also be a suite that needs no skill, such as a Phase 1 corpus.
    """
    return gauge.run(**arguments)


@click.command()
@flags.paths
@flags.model
@click.option("--baseline", metavar="TARGET", help="Give a verdict on recall lost since this one.")
@click.option("--among-installed", is_flag=True, help="Offer your other installed skills too.")
@flags.cases
@flags.threshold(default=20.0)
@flags.replay_options_except("mode", "judges")
@click.pass_obj
def triggers(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Measure whether a model chooses each skill when it should, and only then.

    The model is shown the skill's name and description, and a trial ends once it is chosen. Each
    case runs 3 times, unless --repeats or a --baseline's verdict takes another number.
    """
    return gauge.triggers(**arguments)


@click.command()
@flags.paths
@flags.model
@click.option("--frequency", type=float, metavar="N", help="Such tasks a month.  [default: 30]")
@click.option("--value", type=float, metavar="USD", help="What a success is worth.  [default: 1]")
@click.option(
    "--marginal-cost",
    type=float,
    metavar="USD",
    help="What the skill adds to a task's cost.  [default: as measured]",
)
@flags.cases
@flags.replay_options
@click.pass_obj
def ablate(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Run the same cases with and without each skill: does it earn its tokens?

    Each skill is replayed in rounds until it is known to help, to harm, or to be unneeded.
    """
    return gauge.ablate(**arguments)


@click.command()
@flags.paths
@click.option("--baseline", metavar="TARGET", help="[default: that of each skill's last audit]")
@flags.threshold()
@click.pass_obj
def regress(gauge: MeasureApi, /, **arguments: Any) -> Report:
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
    type=flags.ANY_PATH,
    metavar="DIR",
    help="Write the last trial's workspace into this new folder.",
)
@click.pass_obj
def show(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Print a case's stored trials: every message, tool call, result and check.

    SKILL is a name or a path, and CASE is a case's id. No model is called.
    """
    return gauge.show(**arguments)


@click.command()
@flags.paths
@flags.model
@flags.cases
@flags.replay_options
@click.pass_obj
def baseline_accept(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Make --model, as it is now, the baseline, and close the findings on it.

    It takes the trials that the baseline lacks to outlive the model, or --repeats of each case.
    """
    return gauge.accept_baseline(**arguments)


@click.command()
@flags.paths
@flags.model
@flags.cases
@flags.replay_options_except("fresh")
@click.pass_obj
def baseline_deepen(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Add trials to the baseline of --model, so that it can outlive that model."""
    return gauge.deepen_baseline(**arguments)


allow_draft = click.option("--allow-draft", is_flag=True, help="Take draft cases too.")


replace = click.option(
    "--replace", is_flag=True, help="First drop all that was recorded for the assets in it."
)


@click.command()
@flags.paths
@click.option("--model", required=True, metavar="NAME", help="The model that will answer.")
@click.option(
    "--to",
    type=flags.ANY_PATH,
    default="checklist.json",
    show_default=True,
    help="The file to create.",
)
@click.option("--repeats", default=3, show_default=True, metavar="K", help="Replays of each case.")
@allow_draft
@click.pass_obj
def baseline_checklist(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Write the cases to replay by hand, with a slot for each verdict."""
    return gauge.write_checklist(**arguments)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=flags.ANY_PATH)
@replace
@allow_draft
@click.pass_obj
def baseline_record(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Merge the verdicts of filled-in checklists. Other models' rows stay."""
    return gauge.record_baseline(**arguments)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=flags.ANY_PATH)
@replace
@allow_draft
@click.pass_obj
def baseline_import(gauge: MeasureApi, /, **arguments: Any) -> Report:
    """Take in a Skill Auditor's golden/*.json and baseline-results.json, or their folder."""
    return gauge.import_baseline(**arguments)
