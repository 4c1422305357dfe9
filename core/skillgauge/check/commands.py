"""The flags and help of this feature's command."""

from typing import Any

import click

from skillgauge.check.api import CheckApi
from skillgauge.kernel import Report
from skillgauge.study import flags


@click.command()
@flags.paths
@click.option("--model", metavar="TARGET", help="RUNNER:MODEL to check.  [default: your host's]")
@click.option(
    "--baseline", metavar="TARGET", help="RUNNER:MODEL that worked.  [default: the last checked]"
)
@click.option(
    "--generator", metavar="TARGET", help="The model that drafts cases.  [default: --model]"
)
@click.option(
    "--if-changed",
    is_flag=True,
    help="Skip the skills already checked in this version on this model.",
)
@click.option(
    "--no-history",
    "history",
    flag_value=False,
    default=True,
    help="Draft no cases from your conversations.",
)
@click.option(
    "--no-sandbox",
    "sandbox_if_any",
    flag_value=False,
    default=True,
    help="Run trials with no sandbox, and so with no shell.",
)
@click.option(
    "--save-cases", is_flag=True, help="Also write the kept drafts to each skill's evals/."
)
@flags.replay_options_except("case_ids", "allow_draft")
@click.pass_obj
def check(gauge: CheckApi, /, **arguments: Any) -> Report:
    """Say which skills broke, even those with no cases. It needs no flag.

    PATH is a skill, a folder of skills, or an installed skill's name; without one, all that are
    installed. A skill with no cases gets a few, drafted and then tried. The first check records
    today's model. Each later one compares a new model or an edit with that.
    """
    return gauge.check(**arguments)
