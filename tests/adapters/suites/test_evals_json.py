import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge import InputError
from skillgauge.kernel import File, ToolCall
from support.cli import skillgauge
from support.suites import grade, read, skill_with

ENTRY = {"id": 1, "prompt": "Greet Ada", "expected_output": "A greeting"}
OLD_ENTRY = {"id": 1, "question": "Greet Ada", "ground_truth": "A greeting"}


def suite(*entries):
    return {"evals.json": {"skill_name": "greet", "evals": list(entries)}}


@pytest.mark.parametrize(
    "files",
    [
        suite(ENTRY | {"assertions": ["Uses her name"], "files": []}),
        suite(ENTRY | {"expectations": ["Uses her name"], "files": None}),
        suite(ENTRY | {"assertions": [{"text": "Uses her name"}]}),
        {"evals.json": [ENTRY | {"assertions": "Uses her name"}]},
        {"evals.json": {"cases": [OLD_ENTRY | {"expected_behavior": ["Uses her name"]}]}},
        {"evals.jsonl": "\n" + json.dumps(ENTRY | {"assertions": ["Uses her name"]}) + "\n\n"},
        {"evals.yml": json.dumps({"evals": [ENTRY | {"assertions": ["Uses her name"]}]})},
    ],
)
def test_every_shape_gives_prose_for_a_judge_and_no_literal_check(tmp_path, files):
    [case] = read(skill_with(tmp_path, files))
    assert (case.id, case.prompt, case.should_trigger) == ("1", "Greet Ada", True)
    assert case.rubric == ("The answer agrees with this: A greeting", "Uses her name")
    assert not case.assertions
    assert grade(case, "A greeting").passed is None


def test_a_file_of_any_name_can_be_named(tmp_path):
    metadata = {"eval_id": 3, "eval_name": "x", "prompt": "p", "assertions": ["a"]}
    evals = skill_with(tmp_path, {"eval_metadata.json": metadata, "list.json": [ENTRY]}) / "evals"
    for name, case_id in (("eval_metadata.json", "3"), ("list.json", "1")):
        [case] = skillgauge("cases", "list", evals / name, "--format", "json").json["cases"]
        assert (case["id"], case["rubric"]) == (case_id, 1)


@pytest.mark.parametrize(
    ("keys", "staged"),
    [
        ({"files": ["evals/files/a.csv"]}, ["evals/files/a.csv"]),
        ({"files": "files/a.csv"}, ["files/a.csv"]),
        ({"files": [{"path": "c.txt", "content": "c"}]}, ["c.txt"]),
        ({}, ["files/a.csv", "files/b.csv"]),
        ({"files": []}, []),
    ],
)
def test_files_are_found_from_either_base(tmp_path, keys, staged):
    files = suite(ENTRY | keys) | {"files/a.csv": "a", "files/b.csv": "b"}
    [case] = read(skill_with(tmp_path, files))
    assert ([file.path for file in case.files], case.blocker) == (staged, None)


@pytest.mark.parametrize(
    ("keys", "should_trigger"),
    [
        ({"expected_skill": "greet"}, True),
        ({"expected_skill": None}, False),
        ({"expected_skill": "other"}, False),
        ({"expected_skill": "other", "acceptable_skills": ["greet"]}, True),
        ({"expected_skill": None, "should_trigger": True}, True),
        ({"should_trigger": False}, False),
    ],
)
def test_a_case_is_negative_when_this_skill_is_not_expected(tmp_path, keys, should_trigger):
    skill_with(tmp_path, {}, "other")
    [case] = read(skill_with(tmp_path, suite(ENTRY | keys)))
    assert case.should_trigger is should_trigger
    assert len(case.rubric if should_trigger else case.unrunnable) == 1


def test_typed_assertions_check_the_trace_and_the_rest_are_named(tmp_path):
    assertions = [
        {"type": "file_exists", "path": "out.md"},
        {"type": "file_contains", "path": "out.md", "contains": "Hi"},
        {"type": "file_unchanged", "path": "keep.md"},
        {"type": "command_ran", "command": 'echo "a.b"'},
        {"type": "command_not_ran", "command": "rm"},
        {"type": "tests_pass", "command": "make test"},
        {"type": "xml_path", "path": "x.json", "json_path": "a", "equals": 1},
    ]
    [case] = read(skill_with(tmp_path, suite({"prompt": "p", "assertions": assertions})))
    ran, wrote = (ToolCall("Bash", {"command": 'echo "a.b"'}),), (File("out.md", b"Hi"),)
    done = grade(case, tool_calls=ran, files=wrote, workspace=(*wrote, File("keep.md", b"")))
    assert (done.failures, [each.dimension.split()[0] for each in done.ungraded]) == (
        [],
        ["command", "xml_path"],
    )
    rash = (ToolCall("Bash", {"command": "rm x"}),)
    assert len(grade(case, tool_calls=rash, files=(File("keep.md", b""),)).failures) == 5
    assert [check.split()[0] for check in case.unrunnable] == ["xml_path"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"evals": [\n{"id": 1, "prompt": "{"},\n{"id": 2}]}', r"evals.json:3: case 2: `prompt`"),
        ('{"evals": [\n{"prompt": "p"},\n]}', r"evals.json:\d: this is not valid JSON"),
        ('{"evals": [{"prompt": "p", "prompt": "q"}]}', "given twice"),
        ('{"evals": [{"prompt": "\\ud83d"}]}', "half of"),
        ('{"tests": []}', "`evals` is missing"),
        ("[" * 5000, "nested deeper"),
        ('[{"prompt": "p", "files": ["../../x"]}]', "leads outside"),
    ],
)
def test_a_fault_is_refused_with_its_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(skill_with(tmp_path, {"evals.json": content}))


@given(st.lists(st.text().filter(str.strip), min_size=1, max_size=4), st.booleans())
def test_any_prompt_is_read_exactly_and_placed_on_its_line(tmp_path_factory, prompts, escaped):
    rows = (json.dumps({"prompt": p, "x": {"y": [{}]}}, ensure_ascii=escaped) for p in prompts)
    text = "[\n" + ",\n".join(rows) + "]"
    cases = read(skill_with(tmp_path_factory.mktemp("json"), {"evals.json": text.encode()}))
    assert [case.prompt for case in cases] == prompts
    assert [int(case.origin.rpartition(":")[2]) for case in cases] == [*range(2, len(cases) + 2)]


@pytest.mark.parametrize(
    ("keys", "criteria"),
    [
        ({"assertions": [{"type": "content", "pattern": "m.ngo"}]}, 0),
        ({"checks": {"stdout_contains": ["mango"], "not_contains": "pear"}}, 0),
        ({"checks": {"tone": "It is polite to Ada.", "must_contain": ["mango"]}}, 1),
        ({"scorers": [{"type": "regex", "pattern": "mango"}, {"criterion": "Is it kind?"}]}, 1),
        ({"must_contain": ["mango"], "must_include": ["a price"], "must_avoid": ["eBay"]}, 2),
    ],
)
def test_other_forms_of_checks_are_read(tmp_path, keys, criteria):
    [case] = read(skill_with(tmp_path, {"evals.json": [{"prompt": "Hi", **keys}]}))

    assert (case.unrunnable, len(case.rubric)) == ((), criteria)
    assert [bool(grade(case, each).failures) for each in ("A mango", "A pear")] == [False, True]


def test_a_key_that_changes_a_case_is_never_dropped_in_silence(tmp_path):
    entries = [{"prompt": "a", "checks": {"max_files": 2}}, {"prompt": "b", "system_prompt": "Be."}]

    limited, instructed = read(skill_with(tmp_path, {"evals.json": entries}))

    assert "max_files" in limited.unrunnable[0]
    assert "system_prompt" in instructed.blocker
