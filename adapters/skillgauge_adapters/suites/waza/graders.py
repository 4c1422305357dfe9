"""waza's graders and expectations, as our checks."""

import re
from collections import Counter
from pathlib import Path

from skillgauge.files.text import read_text
from skillgauge.kernel import MAX_WEIGHT
from skillgauge_adapters.suites.builder import RUNS_CODE, CaseBuilder
from skillgauge_adapters.suites.fields import Fields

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
"""By key, older spellings too: our type, and whether letter case matters."""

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
        builder.cannot_run(f"the outcome {outcome.optional('type')!r}")
    _add_tools(behavior := expected.section("behavior"), builder, 1.0)
    builder.name_the_rest(behavior, "the limit")
    builder.name_the_rest(expected, "the expectation")


def add_grader(grader: Fields, builder: CaseBuilder, skill: str | None, folder: Path) -> None:
    """`folder` is that of eval.yaml."""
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
        case "skill_invocation" if config.texts("required_skills") == [skill]:
            # That the skill is chosen is what a positive case says already.
            if not config.flag("allow_extra", True):
                builder.cannot_run(f"{label}: `allow_extra`")
        case "program" | "script":
            builder.cannot_decide(label)
            return
        case "code":
            builder.cannot_run(label, RUNS_CODE)
            return
        case _:
            builder.cannot_run(label)
            return
    for fields in dict.fromkeys((grader, config)):
        for key in _ABOUT_THE_GRADER:
            fields.value(key)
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
    bounds = {"required_tools": None, "expect_tools": None, "forbidden_tools": 0, "reject_tools": 0}
    for key, most in bounds.items():
        for entry in config.entries(key, "tool"):
            tool = entry if isinstance(entry, str) else entry.text("tool")
            if re.fullmatch(r"[\w-]+", tool) and (isinstance(entry, str) or not entry.rest()):
                builder.check("calls_tool", tool, weight, max=most)
            else:
                builder.cannot_run(f"`{key}` {tool}", "a tool is matched by its plain name")


def _add_sequence(config: Fields, builder: CaseBuilder, weight: float) -> None:
    tools, mode = config.texts("expected_actions"), config.text("matching_mode")
    if mode in _ORDERS:
        builder.check("tool_order", tools, weight, match=_ORDERS[mode])
    elif mode == "any_order_match":
        for tool, times in Counter(tools).items():
            builder.check("calls_tool", tool, weight, min=times)
    else:
        raise config.error("matching_mode", f"must be {', '.join(_ORDERS)} or any_order_match")
