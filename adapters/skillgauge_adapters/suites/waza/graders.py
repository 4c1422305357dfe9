"""waza's graders and expectations, as our checks."""

import re
import shlex
from collections import Counter
from pathlib import Path

from skillgauge.kernel import MAX_WEIGHT, usual_tool_name
from skillgauge_adapters.suites.builder import CHECKS_FOLDER, CaseBuilder
from skillgauge_adapters.suites.checks import add_pattern, add_tool, add_tool_lists, mocked_tools
from skillgauge_adapters.suites.documents import read_suite_text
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
    "regex_match": False,
    "must_match": False,
    "matches": False,
    "regex_not_match": True,
    "must_not_match": True,
}
"""For each key, whether its patterns must not match."""

_WHOLE = {"message": "all"}
_ORDERS = {"exact_match": "exact", "in_order_match": "in_order"}
_ABOUT_THE_GRADER = ("name", "description", "model", "continue_session", "mode", "reasoning_effort")


def add_expected(expected: Fields, builder: CaseBuilder) -> None:
    # waza reads these keys, and grades nothing by them.
    expected.ignore("outcomes", "behavior", "tool_calls")
    _add_text(expected, builder, 1.0)
    if choices := expected.texts("output_contains_any"):
        builder.check("matches_regex", "|".join(map(re.escape, choices)))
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
        case "tool_calls":
            _add_calls(config, builder, weight)
        case "diff":
            _add_diff(config, builder, weight, folder)
        case "action_sequence":
            _add_sequence(config, builder, weight)
        case "json_schema" if config.flag("extract_json", False):
            builder.cannot_run(label, "JSON is not picked out of the text around it")
            return
        case "json_schema":
            name, schema = config.optional("schema_file"), config.value("schema")
            schema = schema or (name and read_suite_text(builder.locate(name, folder)))
            builder.check("json_schema", schema, weight, **_WHOLE)
        case "prompt" | "llm":
            _add_criterion(label, grader, config, builder, weight, folder)
        case "skill_invocation":
            required = config.texts("required_skills")
            builder.expects += required
            builder.forbids += config.texts("forbidden_skills")
            # Beside named skills, `allow_extra` changes waza's score and never its verdict.
            if not config.flag("allow_extra", True) and not (required or builder.forbids):
                builder.is_negative = True
            elif len(required) > 1:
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
            add_program(builder, label, words + arguments, folder, weight, prints_verdict=False)
        case "script":
            script = config.optional("script") or grader.text("script")
            program = "node" if script.endswith("js") else "python3"
            add_program(builder, label, [program, script], folder, weight, takes_json=True)
        case "code":
            if (language := config.name("language") or "python") != "python":
                builder.cannot_run(label, f"its {language} is not run")
                return
            for expression in config.texts("assertions") or grader.texts("assertions"):
                add_expression(builder, expression, weight)
        case _:
            builder.cannot_run(label)
            return
    for fields in dict.fromkeys((grader, config)):
        fields.ignore(*_ABOUT_THE_GRADER)
        builder.name_the_rest(fields, f"{label}:")


def _add_text(config: Fields, builder: CaseBuilder, weight: float, file: str | None = None) -> None:
    where = {"file": file, "raw": True} if file else {}
    for key, (kind, case_sensitive) in _SUBSTRINGS.items():
        for text in config.texts(key):
            builder.check(kind, text, weight, case_sensitive=case_sensitive, **where)
    for key, is_negated in _PATTERNS.items():
        for pattern in config.texts(key):
            add_pattern(builder, pattern, weight, is_negated, syntax="go", **(where or _WHOLE))


def _add_files(config: Fields, builder: CaseBuilder, weight: float) -> None:
    for key, kind in (("must_exist", "file_exists"), ("must_not_exist", "file_not_exists")):
        for path in config.texts(key):
            builder.check(kind, path, weight, anywhere=True, raw=True)
    for patterns in config.sections("content_patterns"):
        _add_text(patterns, builder, weight, patterns.text("path"))
        builder.name_the_rest(patterns, "the content pattern")


def _add_diff(config: Fields, builder: CaseBuilder, weight: float, folder: Path) -> None:
    config.ignore("update_snapshots")
    # Snapshots are named from where waza is started, which may be any folder above the suite.
    context = Path(config.optional("context_dir") or "").parts
    bases = [folder.joinpath(*context[place:]) for place in range(len(context) + 1)]
    for expected in config.sections("expected_files"):
        path = expected.text("path")
        builder.check("file_exists", path, weight, anywhere=True, raw=True)
        for fragment in expected.texts("contains"):
            kind = "not_contains" if fragment[0] == "-" else "contains"
            if text := re.sub(r"^[+-]", "", fragment).strip():
                builder.check(kind, text, weight, case_sensitive=True, file=path, raw=True)
        if snapshot := expected.optional("snapshot"):
            copy = f"{CHECKS_FOLDER}/snapshot-{len(builder.assertions)}"
            builder.hide(snapshot, *bases, folder / "fixtures", to=copy)
            script = shlex.join(["diff", "--", copy, path])
            builder.check_by_script(f"{path} equals {snapshot}", script, weight)
        builder.name_the_rest(expected, "the expected file")


def _add_criterion(
    label: str, grader: Fields, config: Fields, builder: CaseBuilder, weight: float, folder: Path
) -> None:
    prompt = config.optional("prompt")
    criteria = prompt or config.optional("rubric") or grader.text("rubric")
    config.ignore("rubric")
    if re.fullmatch(r"\S+\.(md|txt)", criteria):
        criteria = read_suite_text(builder.locate(criteria, folder))
    elif not prompt and re.fullmatch(r"[\w-]+", criteria):
        builder.cannot_run(label, f"the rubric {criteria} is built into waza")
        return
    if config.name("mode") == "pairwise":
        builder.pairwise(criteria)
    else:
        builder.criterion(criteria, weight)


def _add_calls(config: Fields, builder: CaseBuilder, weight: float) -> None:
    least, most = config.whole("min_calls"), config.whole("max_calls")
    if least or most is not None:
        builder.check("calls_tool", "*", weight, min=least, max=most, attempts=True)
    add_tool_lists(builder, config, weight, attempts=True)
    for call in config.sections("expect"):
        add_tool(builder, call.text("tool"), weight, wanted=True, attempts=True)
        builder.name_the_rest(call, "the expected call's")


def _add_tools(config: Fields, builder: CaseBuilder, weight: float) -> None:
    # To waza, a limit of 0 is no limit.
    if most_calls := config.whole("max_tool_calls"):
        builder.check("calls_tool", "*", weight, max=most_calls)
    add_tool_lists(builder, config, weight, attempts=True)


def _add_sequence(config: Fields, builder: CaseBuilder, weight: float) -> None:
    tools, mode = config.texts("expected_actions"), config.text("matching_mode")
    if mode == "exact_match" and any(each.kind == "command" for each in builder.mocks):
        builder.cannot_run("an exact `action_sequence`", "a mocked command counts as a call here")
    elif mode in _ORDERS:
        named = [mocked_tools(builder).get(tool) or usual_tool_name(tool) for tool in tools]
        builder.check("tool_order", named, weight, match=_ORDERS[mode])
    elif mode == "any_order_match":
        for tool, times in Counter(tools).items():
            add_tool(builder, tool, weight, wanted=True, min=times, attempts=True)
    else:
        raise config.error("matching_mode", f"must be {', '.join(_ORDERS)} or any_order_match")
