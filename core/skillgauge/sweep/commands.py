"""The commands of `sweep`, and their options."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import click
from attrs import field

from skillgauge.cli.flags import DossierRoot
from skillgauge.kernel import Command, InputError, Report, hookimpl, lazy_commands
from skillgauge.replay.options import ReplayOptions
from skillgauge.settings.flags import Flag
from skillgauge.study.flags import ANY_PATH, Cases, Inherit, Options, SkillPaths
from skillgauge.study.parameters import flags_of
from skillgauge.study.requests import request
from skillgauge.study.workbench import PathLike, Workbench, as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.gauge import Gauge
    from skillgauge.sweep.report import SweepReport


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(__name__, "sweep")


@request
class SweepRequest:
    paths: SkillPaths = field(kw_only=False, default=())
    configs: Annotated[
        PathLike,
        Flag(
            metavar="FILE",
            help="A YAML file with a baseline and candidates; with --recorded, with variants.",
        ),
    ]
    dossier_root: DossierRoot = None
    cases: Cases = None
    inherit: Inherit = True
    options: Options = None

    async def run(self, bench: Workbench) -> "SweepReport":
        """Compare the candidates in the file `configs` with its baseline, on skills or a corpus."""
        from skillgauge.sweep.config import read_sweep_file
        from skillgauge.sweep.study import sweep

        file = read_sweep_file(bench.kernel, bench.target_in_file, Path(self.configs))
        options = file.beneath(self.options or ReplayOptions())
        async with bench.study(
            options,
            self.paths,
            ("judge", "sandbox") if self.paths else (),
            others=[each.target for each in file.configs],
            inherits=self.inherit,
        ) as (session, _):
            return await sweep(
                session,
                file,
                as_paths(self.paths),
                suite=as_path(self.cases),
                repository=as_path(self.dossier_root),
            )


@click.command()
@flags_of(SweepRequest, "paths", "configs")
@click.option("--recorded", is_flag=True, help="Replay imported episodes' phases, not a suite.")
@click.option(
    "--authorize-plan-sha256", metavar="HASH", help="With --recorded: run the plan of this hash."
)
@click.option("--corpus", type=ANY_PATH, help="With --recorded: the product's corpus.")
@flags_of(SweepRequest, "dossier_root", "cases", "inherit", "options")
@click.pass_obj
def sweep(gauge: "Gauge", /, recorded: bool, **arguments: Any) -> Report:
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
    del arguments["inherit"]
    of_suites = (arguments.pop("paths"), arguments.pop("cases"), given.case_ids, given.allow_draft)
    of_trials = (given.repeats, given.judges, given.mode, given.allowed_tools, given.sandbox)
    if any((*of_suites, *of_trials, given.user_model)):
        raise InputError(
            "--recorded replays each recording once, and no suite. It takes no PATH, --cases, "
            "--case, --repeats, --judge, --mode, --allow-tool, --allow-draft, --sandbox or "
            "--user-model."
        )
    return gauge.sweep_recorded(**arguments, **of_recorded)
