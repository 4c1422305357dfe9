"""skill-up's `eval.yaml`, which lists a file for each case."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from skillgauge.kernel import Case, Scoring
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.checks import add_pattern, add_tool
from skillgauge_adapters.suites.documents import (
    EVAL_YAML,
    files_named,
    gather,
    keys_of,
    load,
    located,
    under_key,
)
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.fixtures import Fixtures

_USUAL_THRESHOLD = 0.7
_OF_A_RUN = ("type", "model", "timeout_seconds")


class SkillUpReader:
    name = "skill-up"

    def find(self, evals: Path) -> Iterable[Path]:
        return files_named(evals, EVAL_YAML)

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = load(path)
        if "files" not in keys_of(under_key(document, "cases")):
            return None
        fixtures = Fixtures(path, root)
        # Paths start at the skill's folder.
        bases = (root, path.parent)
        with located(path):
            listed = Fields(document, "", 1).section("cases").texts("files")
            files = [CaseBuilder(path, 1, fixtures).locate(each, *bases) for each in listed]

        def read_case(file: Path) -> Case:
            builder, suite = CaseBuilder(file, 1, fixtures), Fields(document, "", 1)
            with located(path):
                _add_surroundings(suite, builder)
                _add_expected(suite.section("cases").section("defaults").section("expect"), builder)
            with located(file):
                case = Fields(load(file), "a case", 1)
                prompt, *builder.turns = _messages(case.section("input"), builder)
                _add_context(case.section("context"), builder, bases)
                builder.block_for(("mcp", "user_simulator"), case)
                _add_expected(case.section("expect"), builder)
                own = case.section("judge")
                _add_judge(own if own.name("type") else suite.section("judge"), builder)
                return builder.build(case.name("id") or file.stem, prompt, extra=case.rest())

        return gather(files, read_case)


def _messages(given: Fields, builder: CaseBuilder) -> Iterator[str]:
    for turn in (turns := given.sections("turns")):
        turn.ignore("role", "timeout_seconds")
        yield turn.text("content")
        builder.block_for(turn.unread, turn)
    if not turns:
        yield given.text("prompt")


def _add_surroundings(suite: Fields, builder: CaseBuilder) -> None:
    environment = suite.section("environment")
    builder.add_env(environment.value("env"))
    builder.setup += (step.text("run") for step in environment.sections("setup_steps"))
    builder.block_for(("image", "sandbox_template", "servers"), environment, suite.section("mcp"))
    if len(suite.items("skills")) > 1:
        builder.block("it installs several `skills`, and a trial gets one")


def _add_context(context: Fields, builder: CaseBuilder, bases: Sequence[Path]) -> None:
    if fixture := context.optional("repo_fixture"):
        builder.stage(fixture, *bases, to=".")
    for name, text in getattr(context.value("files"), "spelling", {}).items():
        builder.stage_text(name, text)
    builder.block_for(context.unread, context)


def _add_expected(expect: Fields, builder: CaseBuilder) -> None:
    _add_texts(expect.texts("must_contain"), builder, wanted=True)
    _add_texts(expect.texts("must_not_contain"), builder, wanted=False)
    for each in expect.sections("file_contains"):
        options = {"case_sensitive": True, "file": each.text("path"), "raw": True}
        builder.check("contains", each.text("content"), **options)
    _add_rule(expect, builder)


def _add_judge(judge: Fields, builder: CaseBuilder) -> None:
    judge.ignore(*_OF_A_RUN)
    for rule in judge.sections("success"):
        _add_rule(rule, builder)
    for rule in judge.sections("failure"):
        contains = rule.section("output_contains")
        if contains.keys == {"any"} or (
            contains.keys == {"all"} and len(contains.items("all")) == 1
        ):
            _add_texts(contains.texts("any") + contains.texts("all"), builder, wanted=False)
        elif contains.keys:
            builder.cannot_run("a failure rule", "it fails only when several things hold at once")
        builder.name_the_rest(rule, "the failure rule")
    if criteria := judge.texts("criteria"):
        for text in criteria:
            builder.criterion(text)
        share = judge.number("pass_threshold", 1, _USUAL_THRESHOLD)
        builder.scoring = Scoring(parts=tuple(map(Scoring, criteria)), threshold=share)
    builder.name_the_rest(judge, "the judge's")


def _add_rule(rule: Fields, builder: CaseBuilder) -> None:
    contains, matches = rule.section("output_contains"), rule.section("output_matches")
    _add_texts(contains.texts("all"), builder, wanted=True)
    _add_texts(contains.texts("not"), builder, wanted=False)
    patterns = [(each, False) for each in matches.texts("all")]
    patterns += ((each, True) for each in matches.texts("not"))
    for choices in ([*map(re.escape, contains.texts("any"))], matches.texts("any")):
        patterns += [("|".join(f"(?:{each})" for each in choices), False)] if choices else ()
    for pattern, is_negated in patterns:
        add_pattern(builder, pattern, 1.0, is_negated, syntax="go", message="last")
    for key, kind in (("files_exist", "file_exists"), ("files_not_exist", "file_not_exists")):
        for path in rule.texts(key):
            builder.check(kind, path, anywhere=True, raw=True)
    if call := rule.section_or_none("tool_called"):
        add_tool(builder, call.text("name"), wanted=True, attempts=True)
        builder.name_the_rest(call, "the call's")
    if rule.whole("exit_code"):  # With 0, it holds for every trial that is no error.
        builder.cannot_run("`exit_code`", "a trial that ends in an error is never graded")
    for fields in (contains, matches, rule):
        builder.name_the_rest(fields, "the rule")


def _add_texts(texts: Iterable[str], builder: CaseBuilder, *, wanted: bool) -> None:
    for text in texts:
        kind = "contains" if wanted else "not_contains"
        builder.check(kind, text, case_sensitive=True, message="last")
