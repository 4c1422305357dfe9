"""One vocabulary for the typed checks of other tools, whose names and keys mostly agree."""

import json
import re

from skillgauge.files import go_patterns
from skillgauge.files.patterns import search, validate_pattern
from skillgauge.kernel import ANSWER_FILE, COMMAND, TOOL_NAMES, usual_tool_name
from skillgauge_adapters.suites.builder import CHECKS_FOLDER, CaseBuilder
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.programs import add_command

_TEXT = re.compile(
    r"(?:(?P<place>output|file|response)_)?(?P<not>not_|does_not_)?"
    r"(?P<how>contains?|includes?|match(?:es)?|regex)(?:_(?P<what>phrase|text|string|pattern|regex))?"
)
_VALUE_KEYS = ("value", "substring", "phrase", "contains", "expected", "target")
_USUAL_TESTS = "if [ -f package.json ]; then npm test; else python3 -m pytest -q; fi"
_REPOSITORY = "[ -d .git ] || { git init -q && git add -A && git commit -qm start --allow-empty; }"
_IS_CLEAN = f"""left=$(git status --porcelain -- ':!{CHECKS_FOLDER}' ':!{ANSWER_FILE}') || exit
echo "$left"; [ -z "$left" ]"""
_ABOUT = ("type", "name", "id", "text", "description", "weight", "reason", "timeout")


def add_check(builder: CaseBuilder, kind: str, fields: Fields, weight: float = 1.0) -> bool:
    """Add a check of a kind that formats share, or return False.

    A key that is left unread is reported.
    """
    kind = kind.strip().lower().replace("-", "_")
    if text := _TEXT.fullmatch(kind):
        is_known = _add_text(builder, text, fields, weight)
    else:
        is_known = _add_other(builder, kind, fields, weight)
    if is_known:
        fields.ignore(*_ABOUT)
        builder.name_the_rest(fields, f"{kind}:")
    return is_known


def _add_text(builder: CaseBuilder, kind: re.Match[str], fields: Fields, weight: float) -> bool:
    file = fields.text("path", "file") if kind["place"] == "file" else None
    is_negated = fields.flag("negate", bool(kind["not"]))
    if kind["how"].startswith(("match", "regex")) or kind["what"] in ("pattern", "regex"):
        if (pattern := fields.optional("pattern", "regex", "value")) is None:
            return False
        add_pattern(builder, pattern, weight, is_negated, flags="i", file=file)
        return True
    if not (values := next(filter(None, map(fields.texts, _VALUE_KEYS)), None)):
        return False
    minds_case = fields.flag("case_sensitive", bool(file)) or None
    for value in values:
        own = "not_contains" if is_negated else "contains"
        builder.check(own, value, weight, file=file, case_sensitive=minds_case)
    return True


def _add_other(builder: CaseBuilder, kind: str, fields: Fields, weight: float) -> bool:
    match kind:
        case "file_exists" | "file_not_exists":
            is_absent = fields.flag("negate", kind == "file_not_exists")
            builder.check_file(fields.text("path", "file", "value"), weight, exists=not is_absent)
        case "file_unchanged":
            builder.check("file_not_exists", fields.text("path"), weight)
            builder.check("file_exists", fields.text("path"), weight, anywhere=True, raw=True)
        case "command_ran" | "command_not_ran":
            most = None if kind == "command_ran" else 0
            builder.check(
                "calls_tool", "Bash", weight, runs=fields.text("command", "contains"), max=most
            )
        case "tests_pass":
            builder.check(COMMAND, fields.optional("command") or _USUAL_TESTS, weight)
        case "git_clean" | "diff_empty":
            if _REPOSITORY not in builder.setup:
                builder.setup.append(_REPOSITORY)
            builder.check_by_script("git has no changes", _IS_CLEAN, weight)
        case "json_path" | "json_path_not_exists":
            path, exists = fields.text("json_path"), None if kind == "json_path" else False
            file, equals = fields.optional("path"), fields.value("equals")
            builder.check("json_path", path, weight, file=file, equals=equals, exists=exists)
        case "run_command" | "run_command_and_assert":
            add_command(builder, fields, weight)
        case "exit_success":
            builder.check("matches_regex", r"\S", weight)
        case "completed" | "task_completed":
            pass  # A trial that did not complete is an error, and is never graded.
        case _:
            return False
    return True


def add_pattern(
    builder: CaseBuilder, pattern: str, weight: float, is_negated: bool, **options: object
) -> None:
    try:
        if options.get("syntax") == "go":
            go_patterns.validate(pattern)
        else:
            validate_pattern(pattern)
    except ValueError as error:
        builder.cannot_run(f"the pattern {pattern[:60]!r}", str(error))
        return
    builder.check(
        "not_matches_regex" if is_negated else "matches_regex", pattern, weight, **options
    )


def add_tool(
    builder: CaseBuilder, name: str, weight: float = 1.0, *, wanted: bool, **options: object
) -> None:
    """Add a check that a tool is, or is not, called.

    `name` is what another agent calls it, or a pattern.
    """
    mocked = mocked_tools(builder)
    if re.fullmatch(r"[\w-]+", name):
        tools = [own for theirs, own in mocked.items() if name.lower() in theirs.lower()]
        if usual_tool_name(name) in TOOL_NAMES or not tools:
            tools.insert(0, usual_tool_name(name))
    else:
        tools = _tools_matching(name, mocked)
    if not wanted:
        options.pop("attempts", None)  # An attempt always breaks a prohibition.
    if tools == ["Skill"] and not (options.get("command") or options.get("path")):
        builder.is_negative |= not wanted
    elif tools and all(each in TOOL_NAMES or each.startswith("mcp__") for each in tools):
        builder.check("calls_tool", "|".join(tools), weight, max=None if wanted else 0, **options)
    elif wanted:
        builder.block(f"it requires a call to {name}, a tool that trials do not have")
    else:
        builder.cannot_run(f"no call to {name}", "trials have no tool of that name")


def mocked_tools(builder: CaseBuilder) -> dict[str, str]:
    """Our name for each of the case's mocked tools, by Copilot's name for it."""
    return {
        f"{server.name}-{tool.name}": f"mcp__{server.name}__{tool.name}"
        for server in builder.mocks
        for tool in server.tools
    }


def add_tool_lists(
    builder: CaseBuilder, fields: Fields, weight: float = 1.0, **options: object
) -> None:
    lists = {
        "required_tools": True,
        "expect_tools": True,
        "forbidden_tools": False,
        "reject_tools": False,
    }
    for key, wanted in lists.items():
        for entry in fields.entries(key, "tool"):
            if isinstance(entry, str):
                add_tool(builder, entry, weight, wanted=wanted, **options)
                continue
            # These keys are waza's, where they ignore letter case.
            tool = entry.text("tool")
            given: dict[str, str] = {}
            for part in ("command", "path"):
                if pattern := entry.optional(f"{part}_pattern"):
                    given |= {part: f"(?i){pattern}", "syntax": "go"}
            if entry.rest():
                builder.cannot_run(f"`{key}` {tool}", f"`{min(entry.rest())}` cannot be checked")
            else:
                add_tool(builder, tool, weight, wanted=wanted, **given, **options)


def _tools_matching(pattern: str, mocked: dict[str, str]) -> list[str]:
    try:
        validate_pattern(pattern := f"(?i){pattern}")
        spellings = {usual: names.split() for usual, names in TOOL_NAMES.items()}
        spellings |= {own: [theirs] for theirs, own in mocked.items()}
        return [
            usual for usual, names in spellings.items() if any(search(pattern, n) for n in names)
        ]
    except (ValueError, TimeoutError):
        return []


def describe(kind: str, fields: Fields) -> str:
    return f"{kind or 'the assertion'} {json.dumps(fields.rest(), ensure_ascii=False)[:100]}"
