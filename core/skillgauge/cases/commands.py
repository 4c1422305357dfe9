"""The commands of `cases`, and their options."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import click
from attrs import evolve, field

from skillgauge.cli.flags import DossierRoot, host_flag
from skillgauge.kernel import Command, Report, hookimpl, lazy_commands
from skillgauge.kernel.episodes import LOCAL
from skillgauge.replay.options import ReplayOptions
from skillgauge.settings import plugin_settings
from skillgauge.settings.flags import Flag, FlagsOf
from skillgauge.study.flags import (
    PathArgument,
    SkillPaths,
    read_response,
    replay_flags_except,
)
from skillgauge.study.parameters import flags_of
from skillgauge.study.requests import command, commands_in, request
from skillgauge.study.workbench import PathLike, Workbench, as_path, as_paths, as_texts

if TYPE_CHECKING:
    from skillgauge.cases.approval import ApproveReport
    from skillgauge.cases.lint_report import LintReport
    from skillgauge.cases.listing import CaseListReport, GradeReport
    from skillgauge.cases.mining.export import ExportReport
    from skillgauge.cases.mining.report import MineReport
    from skillgauge.cases.review.cards import Kind
    from skillgauge.cases.review.session import Decide, ReviewReport
    from skillgauge.cases.schema import SchemaReport
    from skillgauge.gauge import Gauge
    from skillgauge.store import Store

DRAFTS_OF_A_SOURCE = 10
_KINDS = ("drafts", "shadows", "episodes", "instructions", "grades", "graded")


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return [*commands_in(__name__), *lazy_commands(__name__, "review")]


@command("cases list")
class ListCasesRequest:
    """List the cases of a suite, a skill, or a folder of skills."""

    path: PathArgument = field(kw_only=False)

    def run(self, bench: Workbench) -> "CaseListReport":
        """The cases of a suite, a skill, or a folder of skills."""
        from skillgauge.cases.listing import list_cases

        with _store_if_any(bench) as store:
            return list_cases(bench.kernel, store, bench.located(self.path))


@command("cases lint")
class LintCasesRequest:
    """Find errors, thin coverage and checks that cannot fail.

    It counts what a study with the same --judge, --sandbox and --allow-tool would grade, and
    calls no model.
    """

    path: PathArgument = field(kw_only=False)
    repeats: Annotated[
        int | None, Flag(metavar="K", help="Work out the detectable drop for K trials.")
    ] = None
    dossier_root: DossierRoot = None
    options: Annotated[
        ReplayOptions | None, FlagsOf(ReplayOptions, ("judges", "sandbox", "allowed_tools"))
    ] = None

    def run(self, bench: Workbench) -> "LintReport":
        """What is wrong or weak in those cases, and the drop that they can detect.

        Its counts are for a study with the judges, sandbox and tools of `options`.
        """
        from skillgauge.cases.lint import StudyFlags
        from skillgauge.cases.lint_report import lint

        with _store_if_any(bench) as store:
            given = self.options or ReplayOptions()
            flags = StudyFlags(bool(given.judges), given.sandbox, given.allowed_tools)
            return lint(
                bench.kernel,
                store,
                bench.located(self.path),
                self.repeats,
                as_path(self.dossier_root),
                flags,
            )


@command("cases approve")
class ApproveCasesRequest:
    """Promote draft cases, so that studies run them."""

    path: PathArgument = field(kw_only=False)
    cases: Annotated[
        Iterable[str], Flag("--case", metavar="ID", help="Only this draft. Repeatable.")
    ] = ()

    def run(self, bench: Workbench) -> "ApproveReport":
        """Promote the drafts with these ids, or all of them."""
        from skillgauge.cases.approval import approve

        with _store_if_any(bench) as store:
            return approve(bench.kernel, store, bench.located(self.path), as_texts(self.cases))


@command("cases schema")
class CasesSchemaRequest:
    """Print the JSON Schema of cases.yaml.

    It includes the assertion types of plugins.
    """

    instructions: Annotated[bool, Flag(help="Print the schema of instructions.yaml instead.")] = (
        False
    )

    def run(self, bench: Workbench) -> "SchemaReport":
        """The JSON Schema of cases.yaml, with every installed assertion type."""
        from skillgauge.cases.schema import instructions_schema, suite_schema

        return (instructions_schema if self.instructions else suite_schema)(bench.kernel)


@command("grade")
class GradeRequest:
    """Check a saved response against one case of SUITE (a suite file, or a skill)."""

    suite: PathArgument = field(kw_only=False)
    case: Annotated[str, Flag(metavar="ID", help="The case to check against.")]
    response: Annotated[
        str, Flag(reads=PathLike, convert=read_response, help="A text file, or - for stdin.")
    ]
    options: Annotated[
        ReplayOptions | None,
        replay_flags_except(
            "repeats", "jobs", "mode", "allowed_tools", "allow_draft", "fresh", "dry_run"
        ),
    ] = None

    async def run(self, bench: Workbench) -> "GradeReport":
        """Check the text of a response against one case. Only a judge needs the store."""
        from skillgauge.cases.listing import case_in, grade_response
        from skillgauge.kernel.episodes import PROVENANCE
        from skillgauge.replay.questions import JUDGING
        from skillgauge.study import Question
        from skillgauge.suites.grading import Grading

        settings = plugin_settings(bench.kernel, bench.settings())
        found = case_in(bench.kernel, bench.located(self.suite), self.case)
        if not (self.options and self.options.judges):
            return await grade_response(
                Grading(bench.kernel, "", settings=settings), found, self.response
            )
        async with bench.session(self.options) as session:
            grading = session.grading("")
            if PROVENANCE in found.extra and (calls := grading.questions(found)):
                # With no lane, the session does not see the case.
                text = found.prompt + self.response
                asked = [
                    Question(asset="", purpose=JUDGING, target=judge, prompt=text)
                    for judge in session.judges
                ]
                for question in asked:
                    session.quote(question, ())
                session.approve(session.questions.plan(each, calls, calls) for each in asked)
            [report] = await session.drive([grade_response(grading, found, self.response)])
            return evolve(report, warnings=(*report.warnings, *session.warnings))


@command("cases mine")
class MineCasesRequest:
    """Draft cases from your own history.

    No model is called, and the drafts stay in the store.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    host: Annotated[str | None, host_flag(help="Only this host's history.")] = None
    limit: Annotated[
        int,
        Flag(metavar="N", show_default=True, help="The most drafts of each source for a skill."),
    ] = DRAFTS_OF_A_SOURCE

    def run(self, bench: Workbench) -> "MineReport":
        """Draft cases from history into the store: up to `limit` of each source for a skill."""
        from skillgauge.cases.mining.mine import mine

        with bench.context() as context:
            return mine(context, as_paths(self.paths), host=self.host, limit=self.limit)


@command("cases export")
class ExportCasesRequest:
    """Write approved mined cases to a skill's evals folder."""

    path: PathArgument = field(kw_only=False)

    def run(self, bench: Workbench) -> "ExportReport":
        """Write the approved cases that the store keeps for a skill to its `evals` folder."""
        from skillgauge.cases.mining.export import export

        with bench.context() as context:
            return export(context, bench.located(self.path))


@request
class ReviewRequest:
    paths: SkillPaths = field(kw_only=False, default=())
    only: Annotated[
        "Kind | None",
        Flag(
            type=click.Choice(_KINDS, case_sensitive=False),
            help="Only this kind. `grades` are a judge's, and `graded` are yours, to take back.",
        ),
    ] = None
    environment: Annotated[
        str,
        Flag(
            metavar="NAME", help="Grade the records imported from there, in place of transcripts."
        ),
    ] = LOCAL
    decide: "Decide"

    def run(self, bench: Workbench) -> "ReviewReport":
        """Call `decide(card, left)` on each draft, instruction, shadow verdict and episode.

        It returns a key of `card.choices`, or "skip", "undo" or "quit". For an episode,
        `("no", text)` also says what was wrong.
        """
        from skillgauge.cases.review.session import review

        with bench.context() as context:
            return review(
                context,
                as_paths(self.paths),
                self.decide,
                only=self.only,
                environment=self.environment,
            )


@click.command()
@flags_of(ReviewRequest)
@click.pass_obj
def review(gauge: "Gauge", /, **arguments: Any) -> Report:
    """Approve drafts, judge shadow verdicts and grade episodes, with one key each.

    Without a terminal, it reads one key a line from stdin.
    """
    from skillgauge.cases.review.keys import decide_by_key

    return gauge.review(decide=partial(decide_by_key, gauge.kernel), **arguments)


def _store_if_any(bench: Workbench) -> "AbstractContextManager[Store | None]":
    """The store, if it exists. Looking at a suite is no reason to create one."""
    from skillgauge.store import Store

    return closing(Store(bench.home)) if bench.home.exists() else nullcontext()
