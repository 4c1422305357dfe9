import pytest

from skillgauge import InputError
from support.suites import read, skill_with

QUERIES = [{"query": "hi", "should_trigger": True}, {"query": "bye", "should_trigger": False}]


@pytest.mark.parametrize(
    "files",
    [
        {"eval_queries.json": QUERIES},
        {"any-name.json": QUERIES},
        {"evals.json": QUERIES},
        {
            "triggers.yaml": """
            cases:
              - {prompt: hi, should_trigger: yes}
              - {prompt: bye, should_trigger: no}
            """
        },
        {"routing.yaml": "{kind: trigger, skill: greet, positive: [hi], negative: [bye]}"},
        {
            "trigger_tests.yaml": """
            skill: greet
            should_trigger_prompts:
              - {prompt: hi, reason: A greeting, confidence: high}
            should_not_trigger_prompts:
              - prompt: bye
            """
        },
    ],
)
def test_each_shape_gives_cases_with_no_check_but_the_choice(tmp_path, files):
    cases = read(skill_with(tmp_path, files))
    assert [(case.prompt, case.should_trigger) for case in cases] == [("hi", True), ("bye", False)]
    assert not any(case.assertions or case.rubric or case.unrunnable for case in cases)


def test_ids_do_not_clash_with_those_of_a_suite_beside_it(tmp_path):
    files = {"evals.json": [{"id": 1, "prompt": "p"}], "queries.json": QUERIES}
    assert [case.id for case in read(skill_with(tmp_path, files))] == [
        "1",
        "queries-1",
        "queries-2",
    ]


def test_other_files_in_evals_are_left_alone(tmp_path):
    files = {"broken.json": "{", "data.json": [{"a": 1}]}
    assert read(skill_with(tmp_path, files)) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([*QUERIES, {"query": "q"}], "case 3: `should_trigger` is missing"),
        ([{"query": "q", "should_trigger": "false"}], "true or false"),
        ("[{", "not valid JSON"),
    ],
)
def test_a_query_is_never_taken_as_positive_by_default(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(skill_with(tmp_path, {"triggers.json": content}))
