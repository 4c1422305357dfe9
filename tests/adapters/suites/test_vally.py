"""Vally's suites. tests/agreement compares many more with the real tool."""

import subprocess

import pytest

from skillgauge.kernel import File, Message, Score, ToolCall
from skillgauge.suites.scoring import total_of
from support.suites import grade, read, skill_with


def case_of(root, *graders, suite=None, files=None, **stimulus):
    graders = [{"type": kind, "config": config} for kind, config in graders]
    stimuli = [{"name": "a", "prompt": "Go.", "graders": graders, **stimulus}]
    [case] = read(
        skill_with(root, {"eval.yaml": {"stimuli": stimuli, **(suite or {})}, **(files or {})})
    )
    return case


def says(text):
    return "output-contains", {"substring": text}


def test_the_output_is_the_last_message_and_the_transcript_is_all(tmp_path):
    messages = (
        Message("user", "Go."),
        Message("assistant", "A TODO?"),
        Message("assistant", "No."),
    )
    observed = {"output": "A TODO?\n\nNo.", "messages": messages}
    anywhere = "transcript-matches", {"pattern": "(?i)todo"}

    assert grade(case_of(tmp_path / "a", says("todo")), **observed).passed is False
    assert grade(case_of(tmp_path / "b", anywhere), **observed).passed is True


def test_completed_needs_an_answer(tmp_path):
    case = case_of(tmp_path, ("completed", {}), ("output-not-matches", {"pattern": "oops"}))

    assert grade(case, "", tool_calls=(ToolCall("Read"),)).passed is False
    assert grade(case, "Done.").passed is True


def test_weights_are_by_type_and_a_type_without_one_does_not_count(tmp_path):
    scoring = {"threshold": 0.6, "weights": {"output-contains": 0.8, "output-matches": 0.2}}
    graders = says("a"), says("b"), ("output-matches", {"pattern": "c"})
    case = case_of(
        tmp_path, *graders, ("output-not-matches", {"pattern": "."}), suite={"scoring": scoring}
    )

    assert [grade(case, answer).passed for answer in ("a b", "a c", "a", "c")] == [
        True,
        True,
        False,
        False,
    ]
    assert "0.40, and it needs 0.6" in grade(case, "a").failures[-1].detail


def test_calls_are_matched_as_copilot_names_them(tmp_path):
    calls = {"required": [{"name": "^create$", "path": r"\.md$"}], "disallowed": ["^view$"]}
    case = case_of(tmp_path, ("tool-calls", calls))
    write = ToolCall("Write", {"file_path": "a.md"})

    def passes(*made, offered=("Read", "Write")):
        return grade(case, tool_calls=made, tools_offered=offered).passed

    assert (passes(write), passes(), passes(write, ToolCall("Read"))) == (True, False, False)
    assert passes(offered=("Read",)) is None


def test_a_star_stops_at_a_slash(tmp_path):
    case = case_of(tmp_path, ("file-exists", {"path": "*.md"}))

    assert [grade(case, files=(File(p, b""),)).passed for p in ("x.md", "a/x.md")] == [True, False]


def test_parameters_are_filled_in(tmp_path):
    files = {"eval.params.yaml": "params: {FRUIT: fig, MANY: [a, b]}"}
    case = case_of(tmp_path / "a", files=files, prompt="${FRUIT}, ${OTHER=yam}, $${FRUIT}")

    assert case.prompt == "fig, yam, ${FRUIT}"
    assert "several values" in case_of(tmp_path / "b", files=files, prompt="${MANY}").blocker


@pytest.mark.parametrize(
    "grader",
    [
        ("wall-time", {"max": "5s"}),
        ("prompt", {"prompt": "It is kind."}),
        ("output-matches", {"pattern": "(?P<a>x)"}),
        ("tool-calls", {"required": [{"name": "bash", "at_step": 0}]}),
        ("program", {"program": 'cat "$EVALUATE_GRADER_INPUT"', "shell": True}),
    ],
)
def test_a_case_never_passes_while_a_grader_did_not_run(tmp_path, grader):
    case = case_of(tmp_path, says("a"), grader)

    assert [grade(case, answer).passed for answer in "ab"] == [None, False]


def test_a_rubric_counts_only_for_a_judge(tmp_path):
    unused = case_of(tmp_path / "a", says("a"), rubric=["Wit."])
    compared = case_of(tmp_path / "b", says("a"), ("pairwise", {}), rubric=["Wit."])

    assert grade(unused, "a").passed is True
    assert [each.criterion for each in compared.pairwise] == ["Wit."]


@pytest.mark.parametrize(("met", "passed"), [("ab", True), ("ac", False), ("bc", False)])
def test_a_panel_needs_its_required_criteria_and_its_weighted_mean(tmp_path, met, passed):
    optional = {"required": False}
    criteria = [{"name": "a"}, {"name": "b", "weight": 4, **optional}, {"name": "c", **optional}]
    case = case_of(tmp_path, ("panel", {"criteria": criteria}), rubric=["Unused."])

    assert case.rubric == ("a", "b", "c")
    assert total_of(case, [Score(each, int(each in met)) for each in "abc"]).passed is passed


def test_variables_are_for_the_agent_alone(tmp_path):
    environment = {"env": {"COLOUR": "red"}, "commands": ['echo "[$COLOUR]"']}
    case = case_of(tmp_path, environment=environment)

    ran = subprocess.run(["/bin/sh", "-c", *case.setup], env=case.env, capture_output=True)

    assert (case.env, ran.stdout) == ({"COLOUR": "red"}, b"[]\n")


def test_an_attachment_is_not_passed_off_as_a_file_of_the_workspace(tmp_path):
    case = case_of(tmp_path, files={"a.md": "A."}, attachments=["a.md"])

    assert "`attachments`" in case.blocker
