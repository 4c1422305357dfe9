"""Deterministic checks, and the grader that runs a case's assertions."""

from collections.abc import Iterable

from skillgauge.kernel import AssertionType, Grader, hookimpl
from skillgauge_graders.assertions.actions import FileExists, RunsCommand
from skillgauge_graders.assertions.formats import OutputFormat
from skillgauge_graders.assertions.grader import AssertionGrader
from skillgauge_graders.assertions.json_path import JsonPath
from skillgauge_graders.assertions.promptfoo import Promptfoo
from skillgauge_graders.assertions.schema import JsonSchema
from skillgauge_graders.assertions.text import Contains, MatchesRegex
from skillgauge_graders.assertions.tools import CallsTool, ToolOrder
from skillgauge_graders.assertions.vally import Vally


@hookimpl
def skillgauge_assertion_types() -> Iterable[AssertionType]:
    return [
        Contains("contains", wanted=True),
        Contains("not_contains", wanted=False),
        MatchesRegex("matches_regex", wanted=True),
        MatchesRegex("not_matches_regex", wanted=False),
        OutputFormat(),
        JsonSchema(),
        JsonPath(),
        CallsTool(),
        ToolOrder(),
        FileExists("file_exists", wanted=True),
        FileExists("file_not_exists", wanted=False),
        RunsCommand(),
        Promptfoo(),
        Vally(),
    ]


@hookimpl
def skillgauge_graders() -> Iterable[Grader]:
    return [AssertionGrader()]
