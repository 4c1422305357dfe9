"""Vally, dotnet, promptfoo, scenarios, checklists, `expects`, and variants of older formats."""

import json
import re

import pytest
import yaml

from skillgauge.kernel import File, Message, ToolCall
from support.skills import write_files, write_skill
from support.suites import grade, read, skill_with

TOOLS = ("Read", "Bash", "Edit")
VALLY = {
    "stimuli": [
        {
            "name": "fix",
            "turns": ["Fix it.", "Go on."],
            "environment": {
                "files": [{"src": "data/a.txt", "dest": "in/b.txt"}],
                "commands": ["ls"],
            },
            "graders": [
                {"type": "skill-invocation", "config": {"required": ["greet"]}},
                {"type": "output-matches", "config": {"pattern": "(?i)DONE"}},
                {"type": "output-not-contains", "config": {"substring": "oops"}},
                {"type": "file-matches", "config": {"path": "**/*.{py,js}", "pattern": "fixed"}},
                {"type": "file-not-matches", "config": {"path": "*.log", "pattern": "."}},
                {
                    "type": "tool-calls",
                    "config": {"disallowed": [{"name": "^view$", "path": "secret"}]},
                },
                {"type": "completed"},
            ],
        },
        {"name": "quiet", "prompt": "Sum.", "constraints": {"reject_skills": ["greet"]}},
    ]
}
DOTNET = {
    "scenarios": [
        {
            "name": "build",
            "prompt": "Build.",
            "setup": {"files": [{"path": "a.cs", "content": "x"}]},
            "assertions": [
                {"type": "output_matches", "pattern": "BUILT"},
                {"type": "file_exists", "path": "*.cs"},
            ],
            "reject_tools": ["bash"],
            "rubric": ["It builds."],
        },
        {"name": "other", "prompt": "Sum.", "expect_activation": False},
    ]
}
PROMPTFOO = {
    "prompts": ["Say {{ word }}."],
    "default_test": {"assert": [{"type": "not-icontains", "value": "SORRY"}]},
    "tests": [{"vars": {"word": ["a", "b"]}, "assert": [{"type": "equals", "value": "{{word}}"}]}],
}
EXPECTS = {
    "skills": ["greet"],
    "expects": [{"query": q, "checks": [f"{q} is done."]} for q in "AB"],
}
CHECKLIST = {"checklist": [{"name": "Short", "description": "One line.", "max_score": 30}]}
SCENARIO = """# Scenario 1
## User Prompt
Mend this:
```md
## Success Criteria
```
## Starting point
Nothing.
## Success Criteria
- **Kind**: it greets,
  and warmly.
## Failure Conditions
1. It shouts.
## Input Files
a.txt
## Scoring notes
Be strict.
"""
FORMATS = {
    "vally": {"eval.yaml": VALLY, "data/a.txt": "a"},
    "dotnet": {"eval.yaml": DOTNET},
    "promptfoo": {"promptfooconfig.yaml": PROMPTFOO},
    "expects": {"deploy.json": EXPECTS},
    "checklist": {"scenario-1/criteria.json": CHECKLIST, "scenario-1/task.md": "Greet.\n"},
    "scenario": {"scenario-01.md": SCENARIO},
    "triggers": {
        "set.json": {"trigger_evals": {"should_trigger": ["a"], "should_not_trigger": ["b"]}}
    },
}


def cases_of(root, name):
    return read(skill_with(root, FORMATS[name]))


def shouted(value):
    if isinstance(value, dict):
        return {
            key.upper(): each if key == "vars" else shouted(each) for key, each in value.items()
        }
    return [*map(shouted, value)] if isinstance(value, list) else value


@pytest.mark.parametrize("name", FORMATS)
def test_a_bom_crlf_and_capitals_change_nothing(tmp_path, name):
    def saved(file, content):
        if file.endswith(".txt"):
            return content
        if isinstance(content, str):
            text = re.sub(
                r"(?m)^## (User|Fail|Success Criteria\n-).*",
                lambda m: m[0].upper() if "\n" not in m[0] else m[0],
                content,
            )
        else:
            text = (
                yaml.safe_dump(shouted(content), sort_keys=False)
                if file.endswith("yaml")
                else json.dumps(shouted(content), indent=1)
            )
        return ("\ufeff" + text.replace("\n", "\r\n")).encode()

    files = {file: saved(file, content) for file, content in FORMATS[name].items()}

    assert read(skill_with(tmp_path / "odd", files)) == cases_of(tmp_path, name) != []


def test_vally(tmp_path):
    fix, quiet = cases_of(tmp_path, "vally")
    good = {
        "output": "Done.",
        "files": (File("src/a.py", b"fixed"),),
        "tool_calls": (),
        "tools_offered": TOOLS,
    }

    def passes(**changes):
        return grade(fix, **good | changes).passed

    assert (fix.prompt, fix.turns, fix.setup) == ("Fix it.", ("Go on.",), ("ls",))
    assert (fix.files, quiet.should_trigger) == ((File("in/b.txt", b"a"),), False)
    assert passes() is passes(assets_used=("greet",)) is True
    assert passes(assets_used=()) is passes(output="Done, oops.") is passes(files=()) is False
    assert passes(tool_calls=(ToolCall("Read", {"file_path": "/secret.txt"}),)) is False


def test_dotnet(tmp_path):
    build, other = cases_of(tmp_path, "dotnet")

    def passes(*tools):
        calls = tuple(map(ToolCall, tools))
        return grade(build, "built", files=(), tool_calls=calls, tools_offered=TOOLS).passed

    assert (build.rubric, other.should_trigger) == (("It builds.",), False)
    assert (passes("Read"), passes("Bash"), passes("exec_command")) == (None, False, False)


def test_one_odd_case_is_skipped_and_the_others_load(tmp_path):
    stimuli = [{"name": "odd", "prompt": ["a"]}, {"name": "fine", "prompt": "b"}]

    odd, fine = read(skill_with(tmp_path, {"eval.yaml": {"stimuli": stimuli}}))

    assert ("`prompt` must be text" in odd.blocker, fine.blocker) == (True, None)


def test_a_markdown_scenario_keeps_its_criteria_out_of_the_prompt(tmp_path):
    [case] = cases_of(tmp_path, "scenario")

    assert re.findall("^## .*", case.prompt, re.M) == [
        "## Success Criteria",
        "## Starting point",
        "## Input Files",
    ]
    assert case.rubric == (
        "**Kind**: it greets,\n  and warmly.",
        "This failure does not occur: It shouts.",
    )
    assert "Scoring notes" in case.unrunnable[0]


def test_a_checklist_keeps_its_weights(tmp_path):
    [case] = cases_of(tmp_path, "checklist")

    assert (case.prompt, case.weights) == ("Greet.\n", {"Short: One line.": 30})


@pytest.mark.parametrize("platforms", ["H100", ["H100"]])
def test_the_platform_of_expects_may_be_a_text_or_a_list(tmp_path, platforms):
    suite = EXPECTS | {"resources": {"platforms": platforms}}

    assert "for H100," in read(skill_with(tmp_path, {"a.json": suite}))[0].blocker


def test_a_step_of_expects_follows_the_earlier_ones_and_needs_its_hardware(tmp_path):
    _, second = cases_of(tmp_path, "expects")
    on_gpus = EXPECTS | {"resources": {"platforms": {"H100": {}}}}

    assert (second.prompt, second.turns, second.rubric) == ("A", ("B",), ("B is done.",))
    assert "H100" in read(skill_with(tmp_path / "gpu", {"a.json": on_gpus}))[0].blocker


@pytest.mark.parametrize(
    "document",
    [
        {
            "prompts": [
                {"text": "a", "should_trigger": True},
                {"text": "b", "should_trigger": False},
            ]
        },
        {
            "queries": [
                {"prompt": "a", "should_trigger": True},
                {"prompt": "b", "should_trigger": False},
            ]
        },
        {
            "evals": [{"task": "a", "assertions": ["Good."]}],
            "trigger_evals": {"should_not_trigger": ["b"]},
        },
        {"test_cases": [{"input": "a", "expected": "A."}, {"input": "b", "should_trigger": False}]},
    ],
)
def test_more_shapes_of_a_json_suite(tmp_path, document):
    cases = read(skill_with(tmp_path, {"suite.json": document}))

    assert [(case.prompt, case.should_trigger) for case in cases] == [("a", True), ("b", False)]


def test_no_key_of_evals_json_that_holds_a_check_vanishes(tmp_path):
    entry = {
        "prompt": "Fruit?",
        "assertions": [
            {"text": "Names it.", "type": "semantic"},
            {"text": "Has it.", "type": "contains_phrase", "phrase": "mango"},
            {"text": "No pear.", "type": "not_contains_pattern", "pattern": "pears?"},
        ],
        "must_not": ["Shouts."],
        "knowledge_assertions": [{"claim": "It is a fruit."}],
        "expected_test": "check.py",
        "grading": {"by": "hand"},
    }
    document = {"evals": [entry], "shared_assertions": ["Is short."]}

    [case] = read(skill_with(tmp_path, {"evals.json": document}))

    assert case.rubric == (
        "Names it.",
        "The answer does not do this: Shouts.",
        "It is a fruit.",
        "Is short.",
    )
    assert [each.split(":")[0] for each in case.unrunnable] == ["`expected_test`", "`grading`"]
    assert [grade(case, said).passed for said in ("Mango", "Mango, pear", "Fig")] == [
        None,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("grader", "is_positive"),
    [
        ({"type": "skill_invocation", "config": {"forbidden_skills": ["greet"]}}, False),
        ({"type": "skill_invocation", "config": {"forbidden_skills": ["another"]}}, True),
        ({"type": "behavior", "config": {"forbidden_tools": ["skill"]}}, False),
        ({"type": "trigger", "config": {"skill_path": "SKILL.md", "mode": "negative"}}, False),
    ],
)
def test_waza_s_ways_to_forbid_a_skill(tmp_path, grader, is_positive):
    spec = {
        "skill": "greet",
        "tasks": [{"id": "a", "inputs": {"prompt": "Hi."}, "graders": [grader]}],
    }

    assert read(skill_with(tmp_path, {"eval.yaml": spec}))[0].should_trigger is is_positive


@pytest.mark.parametrize(
    ("command", "result", "ran"),
    [
        ("cd x && python3 scripts/go.py --all", None, True),
        ("/bin/bash -lc 'scripts/go.py'", "exit code 1", True),
        ("cat scripts/go.py", None, False),
        ("echo 'a; scripts/go.py' | wc", None, False),
        ("python3 scripts/go.py", "Permission to use Bash has been denied.", False),
        ("python3 scripts/go.py", "python3: can't open file 'scripts/go.py'", False),
    ],
)
def test_a_check_that_a_script_ran_passes_only_if_it_ran(tmp_path, command, result, ran):
    entry = {"prompt": "Go.", "expected_script": "go.py"}
    [case] = read(skill_with(tmp_path, {"evals.json": [entry]}))
    call = ToolCall("Bash", {"command": command, "description": "Runs go.py"})
    messages = (
        Message("assistant", tool_calls=(call,)),
        Message("tool", result or "", tool="Bash", failed=bool(result)),
    )

    assert grade(case, tool_calls=(call,), messages=messages, tools_offered=TOOLS).passed is ran


def test_a_prohibition_cannot_pass_for_want_of_a_name(tmp_path):
    scenario = {"name": "a", "prompt": "Hi.", "reject_tools": ["create", "their_own_tool"]}
    [case] = read(skill_with(tmp_path, {"eval.yaml": {"scenarios": [scenario]}}))

    assert "their_own_tool" in case.unrunnable[0]
    # This host creates files with its Edit.
    assert grade(case, tool_calls=(ToolCall("Edit"),), tools_offered=TOOLS).passed is False


@pytest.mark.parametrize(
    ("check", "passed"),
    [
        ({"json_path": "a.0.b", "equals": True}, True),
        ({"json_path": "$.a[0].b", "equals": 1}, False),
        ({"json_path": "a.1"}, False),
        ({"json_path": "a.1", "type": "json_path_not_exists"}, True),
    ],
)
def test_json_path(tmp_path, check, passed):
    entry = {"prompt": "Go.", "assertions": [{"type": "json_path", "path": "a.json", **check}]}
    [case] = read(skill_with(tmp_path, {"evals.json": [entry]}))

    assert grade(case, files=(File("a.json", b'{"a": [{"b": true}]}'),)).passed is passed


@pytest.mark.parametrize(
    ("steps", "is_skipped"),
    [
        ("RUN cd /app/src && git init", True),
        ("WORKDIR src\nRUN touch a", True),
        ("WORKDIR src\nRUN touch /app/src/a", False),
        ("RUN cd /app && git init", False),
        ("RUN cd src\nRUN git init", False),
    ],
)
def test_a_harbor_step_is_not_run_in_the_wrong_folder(tmp_path, steps, is_skipped):
    files = {"task.toml": "", "instruction.md": "Fix /app.", "tests/test.sh": "true"}
    files["environment/Dockerfile"] = f"FROM ubuntu\nWORKDIR /app\n{steps}"

    [case] = read(write_skill(write_files(tmp_path / "task", files) / "environment/skills"))

    assert ("runs a command in /app/src" in (case.blocker or "")) is is_skipped
