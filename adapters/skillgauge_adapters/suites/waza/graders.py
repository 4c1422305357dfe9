"""waza's graders and expectations, as our checks."""

import re
import shlex
from collections import Counter
from pathlib import Path

from skillgauge.files.text import read_text
from skillgauge.kernel import MAX_WEIGHT, usual_tool_name
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.checks import add_tool, add_tool_lists
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.programs import add_program
from skillgauge_adapters.suites.waza.expressions import add_expression

_SUBSTRINGS = {
    "contains": ("contains", None),
    "must_contain": ("contains", None),
    "output_contains": ("contains", None),
    "contains_cs": ("contains", True),
    "not_contains": ("not_contains", None),
    "must_not_contain": ("not_contains", None),
    "output_not_contains": ("not_contains", None),
    "output_excludes": ("not_contains", None),
    "not_contains_cs": ("not_contains", True),
}
"""For each key (older spellings too): our assertion type, and whether letter case matters."""

_PATTERNS = {
    "regex_match": "matches_regex",
    "must_match": "matches_regex",
    "matches": "matches_regex",
    "regex_not_match": "not_matches_regex",
    "must_not_match": "not_matches_regex",
}
_ORDERS = {"exact_match": "exact", "in_order_match": "in_order"}
_ABOUT_THE_GRADER = ("name", "description", "model", "continue_session", "mode")


def add_expected(expected: Fields, builder: CaseBuilder) -> None:
    _add_text(expected, builder, 1.0)
    if choices := expected.texts("output_contains_any"):
        builder.check("matches_regex", "|".join(map(re.escape, choices)))
    for outcome in expected.sections("outcomes"):
        if (kind := outcome.optional("type")) != "task_completed":  # Otherwise it is an error.
            builder.cannot_run(f"the outcome {kind!r}")
    _add_tools(behavior := expected.section("behavior"), builder, 1.0)
    builder.name_the_rest(behavior, "the limit")
    builder.name_the_rest(expected, "the expectation")


def add_grader(grader: Fields, builder: CaseBuilder, folder: Path) -> None:
    """Add a grader's checks to the case. `folder` is the folder of eval.yaml."""
    # A task's grader that has only `assertions` is one of code.
    kind = (grader.name("type") or ("code" if grader.value("assertions") else "")).lower()
    label = f"{kind} grader {grader.optional('name', 'ref') or ''!r}".lstrip()
    weight = grader.number("weight", MAX_WEIGHT, 1.0)
    config = grader.section("config") if "config" in grader.keys else grader
    match kind:
        case "text" | "regex" | "keyword":
            _add_text(config, builder, weight)
        case "file":
            _add_files(config, builder, weight)
        case "behavior" | "tool_constraint":
            _add_tools(config, builder, weight)
        case "action_sequence":
            _add_sequence(config, builder, weight)
        case "json_schema" if name := config.optional("schema_file"):
            builder.check("json_schema", read_text(builder.locate(name, folder)), weight)
        case "json_schema":
            builder.check("json_schema", config.value("schema"), weight)
        case "prompt" | "llm" if config.name("mode") != "pairwise":
            criteria = config.optional("prompt", "rubric") or grader.text("rubric")
            is_file = re.fullmatch(r"\S+\.(md|txt)", criteria)
            builder.rubric.append(
                read_text(builder.locate(criteria, folder)) if is_file else criteria
            )
        case "skill_invocation":
            required = config.texts("required_skills")
            builder.expects += required
            builder.forbids += config.texts("forbidden_skills")
            if not config.flag("allow_extra", True) and not required:
                builder.is_negative = True
            elif not config.flag("allow_extra", True) or len(required) > 1:
                builder.cannot_run(label, "only whether this skill is chosen counts")
        case "trigger":
            builder.is_negative |= (config.name("mode") or "").lower() == "negative"
            config.ignore("skill_path", "threshold")
        case "program":
            config.ignore("timeout")
            command, arguments = config.text("command"), config.texts("args")
            try:
                words = shlex.split(command)
            except ValueError as error:
                raise config.error("command", f"cannot be split into words: {error}") from None
            add_program(builder, label, words + arguments, folder, weight)
        case "script":
            script = config.optional("script") or grader.text("script")
            program = "node" if script.endswith("js") else "python3"
            add_program(builder, label, [program, script], folder, weight, takes_json=True)
        case "code":
            config.ignore("language")
            for expression in config.texts("assertions") or grader.texts("assertions"):
                add_expression(builder, expression, weight)
        case _:
            builder.cannot_run(label)
            return
    for fields in dict.fromkeys((grader, config)):
        fields.ignore(*_ABOUT_THE_GRADER)
        builder.name_the_rest(fields, f"{label}:")


def _add_text(config: Fields, builder: CaseBuilder, weight: float, file: str | None = None) -> None:
    for key, (kind, case_sensitive) in _SUBSTRINGS.items():
        for text in config.texts(key):
            builder.check(kind, text, weight, case_sensitive=case_sensitive, file=file)
    for key, kind in _PATTERNS.items():
        for pattern in config.texts(key):
            builder.check(kind, pattern, weight, flags="", file=file)


def _add_files(config: Fields, builder: CaseBuilder, weight: float) -> None:
    for key, exists in (("must_exist", True), ("must_not_exist", False)):
        for path in config.texts(key):
            builder.check_file(path, weight, exists=exists)
    for patterns in config.sections("content_patterns"):
        _add_text(patterns, builder, weight, patterns.text("path"))
        builder.name_the_rest(patterns, "the content pattern")


def _add_tools(config: Fields, builder: CaseBuilder, weight: float) -> None:
    # To waza, a limit of 0 is no limit.
    if most_calls := config.whole("max_tool_calls"):
        builder.check("calls_tool", "*", weight, max=most_calls)
    add_tool_lists(builder, config, weight)


def _add_sequence(config: Fields, builder: CaseBuilder, weight: float) -> None:
    tools, mode = config.texts("expected_actions"), config.text("matching_mode")
    if mode in _ORDERS:
        builder.check("tool_order", [*map(usual_tool_name, tools)], weight, match=_ORDERS[mode])
    elif mode == "any_order_match":
        for tool, times in Counter(tools).items():
            add_tool(builder, tool, weight, wanted=True, min=times)
    else:
        raise config.error("matching_mode", f"must be {', '.join(_ORDERS)} or any_order_match")
