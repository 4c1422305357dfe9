import json
import re

import pytest

from skillgauge import InputError
from skillgauge.kernel import File, ToolCall
from support.skills import write_files, write_skill
from support.suites import grade, read, skill_with

SPEC = {"name": "e", "skill": "greet", "tasks": ["tasks/*.yaml"]}
TASK = {"id": "t", "name": "T", "inputs": {"prompt": "Hi"}}
DONE = {
    "tool_calls": (
        ToolCall("view", {"path": "README"}),
        ToolCall("edit", {"command": "DROP TABLE"}),
    ),
    "files": (File("out.md", b"Hello"), File("docs/a.pdf", b"")),
}


def cases_of(tmp_path, spec=None, task=None, files=None):
    suite = {"eval.yaml": SPEC | (spec or {}), "tasks/t.yaml": TASK | (task or {})}
    return read(skill_with(tmp_path, suite | (files or {})))


@pytest.mark.parametrize(
    ("kind", "passes", "fails"),
    [
        ("text", {"contains": ["hello"]}, {"contains": ["bye"]}),
        ("text", {"not_contains_cs": ["hello"]}, {"not_contains": ["hello"]}),
        ("text", {"contains_cs": ["Hello"]}, {"contains_cs": ["hello"]}),
        ("text", {"regex_match": ["(?i)hello"]}, {"regex_match": ["hello"]}),
        ("regex", {"must_not_match": ["hello"]}, {"must_not_match": ["Hello"]}),
        ("file", {"must_exist": ["out.md"]}, {"must_not_exist": ["out.md"]}),
        (
            "file",
            {"content_patterns": [{"path": "out.md", "must_match": ["^H"]}]},
            {"content_patterns": [{"path": "out.md", "must_not_match": ["^H"]}]},
        ),
        ("behavior", {"max_tool_calls": 2}, {"max_tool_calls": 1}),
        ("behavior", {"required_tools": ["edit"]}, {"forbidden_tools": ["edit"]}),
        ("tool_constraint", {"expect_tools": [{"tool": "view"}]}, {"reject_tools": ["view"]}),
        (
            "action_sequence",
            {"expected_actions": ["edit", "view"], "matching_mode": "any_order_match"},
            {"expected_actions": ["edit", "view"], "matching_mode": "in_order_match"},
        ),
        ("text", {"regex_match": [r"o\b"]}, {"regex_match": [r"\p{Han}"]}),
        ("file", {"must_exist": ["docs"]}, {"must_exist": ["*.md"]}),
        (
            "tool_constraint",
            {"expect_tools": [{"tool": "^VIEW$", "path_pattern": "readme"}]},
            {"reject_tools": [{"tool": "edit", "command_pattern": "drop table"}]},
        ),
        ("tool_calls", {"min_calls": 2, "expect": [{"tool": "view"}]}, {"max_calls": 1}),
        (
            "diff",
            {"expected_files": [{"path": "out.md", "contains": ["+ Hello", "-hello"]}]},
            {"expected_files": [{"path": "gone.md", "contains": ["-Hello"]}]},
        ),
        ("json_schema", {"schema_file": "s.json"}, {"schema": {"type": "object"}}),
    ],
)
def test_graders_keep_their_meaning(tmp_path, kind, passes, fails):
    for config, passed in ((passes, True), (fails, False)):
        graders = {"graders": [{"type": kind, "name": "g", "config": config}]}
        [case] = cases_of(tmp_path, spec=graders, files={"s.json": {"type": "string"}})
        assert grade(case, '"Hello"', **DONE).passed is passed
        assert not case.unrunnable


def test_a_task_has_its_prompt_files_and_expectations(tmp_path):
    task = {
        "inputs": {
            "prompt_file": "p.md",
            "files": [{"path": "a.js"}, {"path": "b.js", "content": "b"}],
            "context": {"fixture": "fixtures/app", "language": "js"},
        },
        "expected": {"output_contains": ["async"], "output_contains_any": ["c++", "promise"]},
        "graders": [{"name": "j", "type": "prompt", "config": {"prompt": "It is clear."}}],
    }
    files = {"tasks/p.md": "Explain", "fixtures/a.js": "a", "fixtures/app/src/c.js": "c"}
    [case] = cases_of(tmp_path, task=task, files=files)
    assert (case.prompt, case.rubric, case.skill) == ("Explain", ("It is clear.",), "greet")
    assert case.files == (File("src/c.js", b"c"), File("a.js", b"a"), File("b.js", b"b"))
    assert [grade(case, text).passed for text in ("Async C++", "async c")] == [None, False]


def test_every_check_that_cannot_run_is_named_and_none_is_run(tmp_path):
    touch = f"touch {tmp_path}/ran"
    spec = {
        "hooks": {"after_task": [{"command": touch}]},
        "graders": [
            {"type": "code", "name": "long", "config": {"assertions": ["long(output)"]}},
            {"type": "program", "name": "tool", "config": {"command": touch}},
            {"type": "text", "name": "t", "config": {"contains": ["a"], "rhymes": ["b"]}},
            {"ref": "shared/one"},
        ],
    }
    spec["graders"].insert(0, {"type": "behavior", "config": {"max_tokens": 9}})
    expected = {"outcomes": [{"type": "done"}], "behavior": {"max_tool_calls": 1}, "newer": 1}
    [case] = cases_of(tmp_path, spec, {"expected": expected})
    names = ["newer", "max_tokens", "long", "rhymes", "shared/one"]
    assert all(name in check for name, check in zip(names, case.unrunnable, strict=True))
    assert [each.type for each in case.assertions] == ["command", "contains"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("spec", "task", "need"),
    [
        ({"hooks": {"before_task": [{"command": "./gone.sh"}]}}, {}, "gone.sh"),
        ({}, {"inputs": {"prompt": "p", "repos": ["q"]}}, "repos"),
        ({}, {"inputs": {"prompt": "p", "newer": "q"}}, "newer"),
        ({"config": {"mcp_servers": {"live": {}}}}, {}, "live"),
        ({"config": {"required_skills": ["greet", "other"]}}, {}, "other"),
        ({}, {"inputs": {"prompt": "p", "files": [{"path": "gone.js"}]}}, "gone.js"),
    ],
)
def test_a_task_that_needs_what_no_trial_has_is_blocked(tmp_path, spec, task, need):
    [case] = cases_of(tmp_path, spec, task)
    assert need in case.blocker


def test_tasks_may_be_inline_negative_or_switched_off(tmp_path):
    tasks = [TASK | {"expected": {"should_trigger": False}}, TASK | {"id": "u", "enabled": False}]
    [case] = cases_of(tmp_path, {"tasks": tasks})
    assert (case.id, case.should_trigger) == ("t", False)


@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8"), (";", "utf-8"), ("\t", "utf-16-le")]
)
def test_a_csv_gives_a_task_for_each_row_in_range(tmp_path, separator, encoding):
    table = (
        '\ufeffID,Lang,Prompt\r\na,C,one\r\n,,\r\nb,Go,"{{.Vars.verb}} {{ .Vars.lang }}, now"\r\n'
    )
    spec = {"tasks_from": "t.csv", "range": [2, 9], "inputs": {"verb": "Explain"}}
    [case] = cases_of(
        tmp_path, spec, files={"t.csv": re.sub(",(?! )", separator, table).encode(encoding)}
    )
    assert (case.id, case.prompt) == ("b", "Explain Go, now")
    assert case.origin.endswith("t.csv:4")


@pytest.mark.parametrize(
    ("spec", "task", "table", "message"),
    [
        ({"tasks": ["none/*.yaml"]}, {}, "", "matches no file"),
        ({"tasks": ["../../*.yaml"]}, {}, "", "leads outside"),
        ({"tasks_from": "../../t.csv"}, {}, "", "leads outside"),
        ({}, {"inputs": {"prompt_file": "../../../p.md"}}, "", "leads outside"),
        ({}, {"context_dir": "../..", "inputs": {"prompt": "p", "files": ["x"]}}, "", "outside"),
        ({}, {"graders": [{"type": "program", "command": "a 'b"}]}, "", r"t.yaml:\d+: `command`"),
        ({}, {"inputs": {}}, "", r"t.yaml:\d+: `prompt` is missing"),
        ({"tasks_from": "t.csv"}, {}, "id|prompt\na|p", "a header"),
        ({"command_mocks": [{"name": "gh", "responses": [{}]}]}, {}, "", r"eval.yaml:\d+: `args`"),
        ({"tasks_from": "t.csv"}, {}, "id,prompt\na,one, two", "t.csv:2: .*too many cells"),
        ({"tasks_from": "t.csv"}, {}, "prompt\n{{.Vars.x}}", "t.csv:2: only"),
    ],
)
def test_a_fault_is_refused_with_its_place(tmp_path, spec, task, table, message):
    with pytest.raises(InputError, match=message):
        cases_of(tmp_path, spec, task, {"t.csv": table})


def test_a_project_keeps_each_skills_suite_beside_its_skills_folder(tmp_path):
    greet, other = (write_skill(tmp_path / "skills", name) for name in ("greet", "other"))
    files = {"eval.yaml": json.dumps(SPEC), "tasks/t.yaml": json.dumps(TASK)}
    write_files(tmp_path / "evals/greet", files)
    assert ([case.id for case in read(greet)], read(other)) == (["t"], [])


@pytest.mark.parametrize(
    "expression",
    [
        "len(output) > 3",
        "'a' in output.lower() or 'b' in output",
        "'B' not in output and len(output) >= 2",
    ],
)
def test_a_simple_expression_is_graded_as_python_would(tmp_path, expression):
    [case] = cases_of(
        tmp_path, {"graders": [{"type": "code", "config": {"assertions": [expression]}}]}
    )
    for output in ("", "A", "B\nB", "b\nbb", "cccc"):
        assert grade(case, output).passed is eval(expression)
