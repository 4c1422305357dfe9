"""The flags and help of this feature's commands."""

from pathlib import Path
from typing import Any

import click

from skillgauge import ReplayOptions
from skillgauge.cases.api import CasesApi
from skillgauge.cases.flags import dossier_root, read_response
from skillgauge.kernel import Report
from skillgauge.study import flags


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@click.pass_obj
def cases_list(gauge: CasesApi, path: Path) -> Report:
    """List the cases of a suite, a skill, or a folder of skills."""
    return gauge.list_cases(path)


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@click.option("--repeats", type=int, metavar="K", help="Work out the detectable drop for K trials.")
@dossier_root
@flags.replay_options_only("judges", "sandbox", "allowed_tools")
@click.pass_obj
def cases_lint(gauge: CasesApi, /, **arguments: Any) -> Report:
    """Find errors, thin coverage and checks that cannot fail.

    It counts what a study with the same --judge, --sandbox and --allow-tool would grade, and
    calls no model.
    """
    return gauge.lint_cases(**arguments)


@click.command()
@click.argument("path", type=flags.ANY_PATH)
@click.option("--case", "ids", multiple=True, metavar="ID", help="Only this draft. Repeatable.")
@click.pass_obj
def cases_approve(gauge: CasesApi, path: Path, ids: tuple[str, ...]) -> Report:
    """Promote draft cases, so that studies run them."""
    return gauge.approve_cases(path, cases=ids)


@click.command()
@click.pass_obj
def cases_schema(gauge: CasesApi) -> Report:
    """Print the JSON Schema of cases.yaml.

    It includes the assertion types of plugins.
    """
    return gauge.cases_schema()


@click.command()
@click.argument("suite", type=flags.ANY_PATH)
@click.option("--case", required=True, metavar="ID", help="The case to check against.")
@click.option("--response", required=True, type=flags.ANY_PATH, help="A text file, or - for stdin.")
@flags.replay_options_except(
    "repeats", "jobs", "mode", "allowed_tools", "allow_draft", "fresh", "dry_run"
)
@click.pass_obj
def grade(
    gauge: CasesApi, suite: Path, case: str, response: Path, options: ReplayOptions
) -> Report:
    """Check a saved response against one case of SUITE (a suite file, or a skill)."""
    return gauge.grade(suite, case=case, response=read_response(response), options=options)
