"""The flags and help of this feature's commands."""

from typing import Any

import click

from skillgauge.advice.api import AdviceApi
from skillgauge.cli.flags import host
from skillgauge.kernel import Report
from skillgauge.study import flags


@click.command()
@flags.paths
@host
@click.option("--model", metavar="TARGET", help="Check its abilities, and measure triggering.")
@click.option("--waive", multiple=True, metavar="NEED", help="It does not matter. This is kept.")
@click.option("--unwaive", multiple=True, metavar="NEED", help="Take a waiver back.")
@click.option("--verbose", is_flag=True, help="Also show the needs that are met or optional.")
@flags.replay_options_except("mode")
@click.pass_obj
def fit(gauge: AdviceApi, /, **arguments: Any) -> Report:
    """Check that this machine has what each skill or plugin needs.

    PATH is an asset, or a folder that holds assets; without one, the installed ones. None of an
    asset's code is run, and without --model no model is called.

    Here --judge scores how well a skill's style matches your USER.md and the answers that you
    adopted. That sends them to the judge, so it asks first.
    """
    return gauge.fit(**arguments)


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@flags.model
@host
@flags.cases
@flags.replay_options
@click.pass_obj
def vet(gauge: AdviceApi, /, **arguments: Any) -> Report:
    """Decide on a new skill: its environment, its triggering, then its lift.

    It ends in accept, reject or undecided. On accept, the skill's fingerprint and cases are
    recorded, and its trials are the baseline of a later audit. Nothing is installed.
    """
    return gauge.vet(**arguments)


@click.command()
@click.option("--need", required=True, metavar="TEXT", help="The task, in a few words.")
@click.option(
    "--catalog",
    "catalogs",
    multiple=True,
    type=flags.ANY_PATH,
    help="A marketplace.json, or its folder, to search beside the hosts' own.",
)
@host
@click.pass_obj
def suggest(gauge: AdviceApi, /, **arguments: Any) -> Report:
    """Find an installed asset for a need, or else candidates in catalogues on disk.

    It calls no model, fetches nothing and installs nothing.
    """
    return gauge.suggest(**arguments)
