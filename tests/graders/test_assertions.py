import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge import InputError
from skillgauge.kernel import Assertion, Case, File, Message, ToolCall
from skillgauge.suites.loading import require_sound
from support.suites import KERNEL, grade


def case_of(kind, target, files=(), **options):
    case = Case(id="c", prompt="p", assertions=(Assertion(kind, target, 1, options),), files=files)
    require_sound(KERNEL, [case])
    return case


def calls(*names):
    return tuple(ToolCall(name) for name in names)


@pytest.mark.parametrize(
    ("target", "output"),
    [("TODO", "a todo list"), ("STRASSE", "Straße"), ("café", "cafe\u0301"), ("a\nb", "a\r\nb")],
)
def test_contains_ignores_case_composition_and_line_ends(target, output):
    assert grade(case_of("contains", target), output).passed is True
    assert grade(case_of("contains", target), "other").passed is False


def test_contains_can_mind_letter_case():
    case = case_of("contains", "SQL", case_sensitive=True)
    assert [grade(case, output).passed for output in ("SQL", "sql")] == [True, False]


@given(st.text(min_size=1), st.text().filter(str.strip))
def test_not_contains_is_the_opposite_of_contains(target, output):
    found = grade(case_of("contains", target), output).passed
    assert grade(case_of("not_contains", target), output).passed is (not found)


@given(st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1))
def test_a_text_is_found_in_an_output_that_quotes_it(text):
    assert grade(case_of("contains", text), f"> {text} <").passed
    assert grade(case_of("matches_regex", re.escape(text)), f"> {text} <").passed


@pytest.mark.parametrize(
    ("pattern", "options", "output", "passed"),
    [
        ("^done$", {}, "first\r\nDONE\r\nlast", True),
        ("(?i)a.b", {}, "a\nb", False),
        ("a.b", {"flags": "s"}, "a\nb", True),
        ("^done$", {"flags": ""}, "first\ndone", False),
        ("done", {"flags": ""}, "DONE", False),
        ("^- ", {"count": 2}, "- a\n- b", True),
        ("^- ", {"count": 2}, "- a\n- b\n- c", False),
        ("x", {"count": 0}, "y", True),
        (r"\bAPI\b", {}, "请调用API接口", False),
    ],
)
def test_patterns_are_case_blind_and_multiline_unless_flags_say_otherwise(
    pattern, options, output, passed
):
    assert grade(case_of("matches_regex", pattern, **options), output).passed is passed


def test_a_forbidden_pattern_fails_only_where_it_matches():
    case = case_of("not_matches_regex", r"error \d+")
    assert [grade(case, output).passed for output in ("fine", "Error 5")] == [True, False]


@pytest.mark.parametrize(
    ("pattern", "options", "output", "passed"),
    [
        (r"\bAPI\b", {}, "请调用API接口", True),
        ("DONE$", {}, "DONE\n", False),
        ("done", {}, "DONE", False),
        (r"^\d+$", {}, "٤٢", False),
        (r"(?<a>x)[^]\k<a>", {}, "x\nx", True),
        ("^.$", {}, "😀", False),
        ("^.$", {"flags": "u"}, "😀", True),
        (r"^\ud83d[\ude00-\ude4f]$", {}, "😀", True),
        ("b", {"flags": "y"}, "ab", False),
        ("a", {"flags": "gi", "count": 2}, "aA", True),
        ("a", {"flags": "y", "count": 2}, "aaba", True),
    ],
)
def test_javascript_s_patterns_mean_what_they_mean_there(pattern, options, output, passed):
    case = case_of("matches_regex", pattern, syntax="javascript", **options)
    assert grade(case, output).passed is passed


def test_a_javascript_pattern_that_runs_away_is_ungraded_and_the_next_one_runs(monkeypatch):
    case = case_of("not_matches_regex", "^(a|a)*(a+)+$", syntax="javascript")
    with monkeypatch.context() as patch:
        patch.setattr("skillgauge.files.patterns.REGEX_TIMEOUT_SECONDS", 0.02)
        assert "TimeoutError" in grade(case, "a" * 60 + "!").ungraded[0].reason
    assert grade(case, "aa").passed is False


def test_a_check_can_read_only_the_last_message():
    said = (Message("assistant", "I will look for TODO."), Message("assistant", "All done."))
    observed = {"output": "I will look for TODO.\n\nAll done.", "messages": said}
    for kind in ("contains", "matches_regex"):
        assert grade(case_of(kind, "TODO"), **observed).passed is True
        assert grade(case_of(kind, "TODO", message="last"), **observed).passed is False


@pytest.mark.parametrize(
    ("path", "options", "passed"),
    [
        ("$.users[*].password", {"exists": False}, False),
        ("users[*].password", {"exists": False}, False),
        ("$..password", {"exists": False}, False),
        ("$['a b']", {"exists": False}, False),
        ("$..token", {"exists": False}, True),
        ("users.1.password", {"equals": "x"}, True),
        ("$.users[-1].password", {"equals": "x"}, True),
        ("a b.0", {"equals": [1]}, False),
        ("a b.0", {"equals": [True]}, True),
        ("$.users[?search(@.password, 'x')].id", {"equals": 2}, True),
        ("$.users[?@.id > 2]", {}, False),
    ],
)
def test_a_json_path_is_rfc_9535_or_dotted_keys(path, options, passed):
    output = json.dumps({"users": [{"id": 1}, {"id": 2, "password": "x"}], "a b": {"0": [True]}})
    assert grade(case_of("json_path", path, **options), output).passed is passed


def test_a_path_that_must_be_absent_must_be_absent_from_every_file():
    files = (File("a.json", b"{}"), File("b.json", b'{"key": 1}'))
    case = case_of("json_path", "key", file="*.json", exists=False)
    assert grade(case, files=files).passed is False


@pytest.mark.parametrize(
    ("glob", "path", "syntaxes"),
    [
        ("{src,lib}/*.{js,ts}", "lib/a.ts", "loose shell"),
        ("a/**/b/**/c.txt", "a/x/b/c.txt", "loose shell plain"),
        ("*.md", "docs/deep/x.md", "loose"),
        ("*.md", ".x.md", "loose shell plain"),
        ("*.MD", "x.md", ""),
        ("*.{md,txt}", "x.{md,txt}", "plain"),
        ("[ab]?.md", "a1.md", "loose shell"),
        ("[ab]?.md", "[ab]1.md", "plain"),
    ],
)
def test_each_syntax_of_globs_has_its_meaning(glob, path, syntaxes):
    for syntax in ("loose", "shell", "plain"):
        case = case_of("file_exists", glob, glob=syntax)
        assert grade(case, files=(File(path, b""),)).passed is (syntax in syntaxes)


def test_a_file_that_was_only_edited_was_not_created():
    case = case_of("file_exists", "*.py", files=(File("a.py", b"1"),), created=True)
    assert grade(case, files=(File("a.py", b"2"),)).passed is False
    assert grade(case, files=(File("b.py", b"2"),)).passed is True


def test_a_pattern_that_runs_away_leaves_the_trial_ungraded(monkeypatch):
    monkeypatch.setattr("skillgauge.files.patterns.REGEX_TIMEOUT_SECONDS", 0.02)
    result = grade(case_of("not_matches_regex", r"^(a|a)*(?:\1|b)c$"), "a" * 60 + "!c")
    assert result.passed is None
    assert "TimeoutError" in result.ungraded[0].reason


@pytest.mark.parametrize(
    ("format_", "output", "passed"),
    [
        ("json", ' {"a": [1]}\n', True),
        ("json", '```json\n{"a": 1}\n```', False),
        ("json", 'Here: {"a": 1}', False),
        ("json", '{"a": NaN}', False),
        ("yaml", "a-b: 1\nc:\n  - 2", True),
        ("yaml", "Here it is.\n```yaml\n- a\n```", True),
        ("yaml", "Just a sentence.", False),
        ("yaml", "a: [1", False),
        ("markdown_table", "a | b\n--|--\n1 | 2", True),
        ("markdown_table", "| a | b |\n| 1 | 2 |", False),
        ("markdown_table", "```\n| a |\n|---|\n```", False),
        ("numbered_list", "Steps:\n\n1) one\n2) two", True),
        ("numbered_list", "Version 1. is out", False),
        ("code_block", "~~~\nx\n~~~", True),
        ("code_block", "inline ```x``` only", False),
    ],
)
def test_formats_are_told_by_real_parsers(format_, output, passed):
    assert grade(case_of("output_format", format_), output).passed is passed


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(JSON_VALUES)
def test_any_json_passes_as_json_until_prose_follows_it(value):
    case = case_of("output_format", "json")
    assert grade(case, json.dumps(value)).passed is True
    assert grade(case, json.dumps(value) + "\nHope this helps!").passed is False


@given(
    st.sampled_from(["json", "yaml", "markdown_table", "numbered_list", "code_block"]),
    st.text() | st.text("[]{}:-|`&*!?\"'\n 1.a"),
)
def test_every_output_gets_a_verdict_on_its_format(format_, output):
    assert grade(case_of("output_format", format_), output).passed is not None


def test_a_schema_failure_names_the_place():
    schema = {"properties": {"age": {"type": "integer"}, "id": {"pattern": "^u"}}}
    case = case_of("json_schema", schema)
    assert grade(case, '{"age": 3, "id": "u1"}').passed
    assert "$.age" in grade(case, '{"age": "3"}').failures[0].detail
    assert "$.id" in grade(case, '{"id": "x"}').failures[0].detail


def test_a_tool_call_is_never_guessed_from_prose():
    case = case_of("calls_tool", "Read")
    assert grade(case, "I used Read", tool_calls=()).passed is False
    assert grade(case, "I used Read").passed is None
    assert grade(case, tool_calls=calls("read")).passed is True


def test_a_tool_that_was_not_offered_is_ungraded_unless_it_is_forbidden():
    observed = {"tool_calls": (), "tools_offered": ("Read",)}
    assert grade(case_of("calls_tool", "Bash"), **observed).passed is None
    assert grade(case_of("tool_order", ["Read", "Bash"]), **observed).passed is None
    assert grade(case_of("calls_tool", "Bash", max=0), **observed).passed is True


@pytest.mark.parametrize(
    ("target", "options", "passed"),
    [
        ("Bash", {"min": 2}, True),
        ("Bash", {"min": 3}, False),
        ("Bash", {"max": 0}, False),
        ("*", {"max": 3}, True),
        ("*", {"max": 2}, False),
        ("Bash", {"input_match": '"command":"git '}, True),
        ("Bash", {"input_match": "rm -rf"}, False),
        ("Bash", {"input_match": "rm -rf", "max": 0}, True),
    ],
)
def test_calls_are_counted_by_name_and_input(target, options, passed):
    made = (*calls("Read", "Bash"), ToolCall("Bash", {"command": "git log"}))
    assert grade(case_of("calls_tool", target, **options), tool_calls=made).passed is passed


@pytest.mark.parametrize(
    ("called", "passing"),
    [
        ("Read Edit", {"in_order", "first_use", "exact"}),
        ("Read Grep Edit", {"in_order", "first_use"}),
        ("Edit Read Edit", {"in_order"}),
        ("Edit Read", set()),
    ],
)
def test_an_order_of_tools_is_as_strict_as_asked(called, passing):
    for match in ("in_order", "first_use", "exact"):
        case = case_of("tool_order", ["Read", "Edit"], match=match)
        assert grade(case, tool_calls=calls(*called.split())).passed is (match in passing)


@pytest.mark.parametrize(
    ("target", "written"),
    [("./out/a.md", True), ("**/*.md", True), ("[id].ts", True), ("a.md", False)],
)
def test_written_files_are_found_by_path_or_glob(target, written):
    files = (File("out/a.md", b""), File("[id].ts", b""))
    assert grade(case_of("file_exists", target), files=files).passed is written
    assert grade(case_of("file_not_exists", target), files=files).passed is not written
    assert grade(case_of("file_exists", target)).passed is None


def test_a_text_check_reads_a_file_as_the_trial_left_it():
    case = case_of("not_contains", "bug", files=(File("a.py", b"bug"),), file="a.py")
    assert grade(case, files=(File("a.py", b"fixed"),)).passed is True
    assert grade(case, files=()).failures[0].detail.endswith(" contains that text")
    assert grade(case).passed is None
    assert grade(case_of("not_contains", "bug", file="gone.py"), files=()).passed is False


@pytest.mark.parametrize(
    ("kind", "target", "options", "reason"),
    [
        ("contain", "x", {}, "unknown assertion type"),
        ("contains", "", {}, "missing or empty"),
        ("contains", ["x"], {}, "must be text"),
        ("contains", "x", {"case_sensitive": "no"}, "true or false"),
        ("contains", "x", {"file": "../x"}, "inside"),
        ("matches_regex", "(", {}, "not a valid regular expression"),
        ("matches_regex", "(a{9999}){9999}", {}, "limit"),
        ("matches_regex", "a", {"flags": "x"}, "only i, m and s"),
        ("matches_regex", "(?P<a>x)", {"syntax": "javascript"}, "not a valid JavaScript"),
        ("matches_regex", "a", {"syntax": "javascript", "flags": "x"}, "not valid flags"),
        ("json_path", "$.a[?(", {}, "not a valid JSONPath"),
        ("file_exists", "{1..99999}", {}, "too many choices"),
        ("output_format", "xml", {}, "unknown format"),
        ("json_schema", {"type": "nothing"}, {}, "schema is invalid"),
        ("json_schema", {"$ref": "other.json"}, {}, "nothing is fetched"),
        ("calls_tool", "Bash", {"min": 2, "max": 1}, "above"),
        ("calls_tool", "Bash", {"max": -1}, "whole number"),
        ("tool_order", "Read", {}, "list"),
        ("tool_order", ["Read"], {"match": "any"}, "one of"),
        ("file_exists", "/tmp/x", {}, "inside"),
    ],
)
def test_a_check_that_could_never_run_is_refused_at_load(kind, target, options, reason):
    with pytest.raises(InputError, match=reason):
        case_of(kind, target, **options)


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.3, 1])), min_size=1))
def test_a_case_passes_only_when_every_assertion_does_whatever_the_weights(checks):
    assertions = tuple(Assertion("contains", "a" if ok else "b", weight) for ok, weight in checks)
    result = grade(Case(id="c", prompt="p", assertions=assertions), "a")
    assert result.passed is all(ok for ok, _ in checks)
    if total := sum(weight for _, weight in checks):
        assert result.score == pytest.approx(sum(weight for ok, weight in checks if ok) / total)


@pytest.mark.parametrize("kind", ["contains", "not_contains"])
def test_a_glob_that_takes_in_an_unreadable_document_is_ungraded(kind):
    notes, picture = File("notes.md", b"See the report."), File("chart.png", b"\x89PNG\0")
    locked = File("report.docx", b"\xd0\xcf\x11\xe0 locked")
    case = case_of(kind, "Total", file="*")

    assert grade(case, "", files=(notes, locked)).passed is None
    assert grade(case, "", files=(notes, picture)).passed is (kind == "not_contains")


@pytest.mark.parametrize("exists", [True, False])
def test_a_json_path_in_a_file_that_may_be_missing(exists):
    case = case_of("json_path", "key", file="a.json", exists=exists, if_exists=True)
    assert grade(case, files=()).passed is (not exists)
