import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillgauge import ReplayOptions
from skillgauge.kernel import ModelInfo, Price, TargetError
from support import workshop
from support.drafter import reading
from support.scripted import Scripted
from support.skills import write_skill
from support.workshop import BODY, WEAK, check


def writer(answer=workshop.verify, **runner):
    return Scripted(lambda model, request: answer(request.prompt), **runner)


def answering(assertions, **runner):
    return writer(lambda prompt: workshop.drafts(prompt, {"assertions": assertions}), **runner)


def generate(world, skill, *prompts, count=None, **flags):
    options = ReplayOptions(**flags)
    return world.gauge.generate_cases(
        skill, model="scripted:m", prompts=prompts, count=count, options=options
    )


def written(skill):
    return yaml.safe_load((skill / "evals/generated.cases.yaml").read_text())["cases"]


def test_a_skill_without_cases_gets_draft_tasks_and_near_misses(tmp_path):
    skill = write_skill(tmp_path, body=BODY)

    report = generate(writer(), skill)

    cases = written(skill)
    assert [case["trigger_expected"] for case in cases] == [True] * 6 + [False] * 2
    assert all(case["draft"] for case in cases)
    assert [len(case.get("assertions", ())) for case in cases] == [5] * 6 + [0] * 2
    assert (report.outcome, report.questions) == ("ok", 1)
    assert [i.label for i in report.assets[0].instructions] == ['SKILL.md:6 "Write a summary"']


def test_many_tasks_take_several_answers(tmp_path):
    skill = write_skill(tmp_path, body=BODY)
    report = generate(writer(), skill, count=23)
    assert (sum(case["trigger_expected"] for case in written(skill)), report.questions) == (23, 3)


def test_the_dimension_sets_the_weight_whatever_the_model_says(tmp_path):
    skill = write_skill(tmp_path, body="Use Read, then give a table.")
    proposed = [
        check("todo", "not_contains", "negative", weight=1),
        check("Read", "calls_tool", "tool"),
        check("42", dimension="factual"),
        check("markdown_table", "output_format", "format"),
        check("total"),
    ]

    generate(answering(proposed), skill, "Add it up")

    weights = {each["target"]: each["weight"] for each in written(skill)[0]["assertions"]}
    assert weights == {"total": 1, "markdown_table": 0.8, "42": 0.6, "Read": 0.5, "todo": 0.3}


def test_invalid_repeated_and_unfounded_assertions_are_not_written(tmp_path):
    skill = write_skill(tmp_path, body=BODY)
    proposed = [
        check("summary"),
        check("Summary"),
        check("summary", "not_contains", "negative"),
        check("(", "matches_regex"),
        check("import os", "python"),
        check("..."),
        check("?"),
        check(r"\?$", "matches_regex"),
        check("Bash", "calls_tool", "tool"),
        check("json", "output_format", "format", otherwise="total"),
        check("yaml", "output_format", "format"),
        "text",
    ]
    world = answering(proposed)

    report = generate(world, skill, "Add it up")

    kept = [(each["type"], each["target"]) for each in written(skill)[0]["assertions"]]
    assert kept == [("contains", "summary"), ("contains", "total")]
    assert "the skill names no such tool" in report.warnings[-1]


def test_a_heading_that_the_skill_never_asks_for_is_not_checked(tmp_path):
    skill = write_skill(tmp_path, body="Start with ## Findings, then say what is next.")
    proposed = [check("## Findings"), check("## Next steps"), check("^#+ Risks", "matches_regex")]

    report = generate(answering(proposed), skill, "Review it")

    assert [each["target"] for each in written(skill)[0]["assertions"]] == ["## Findings"]
    assert ["no such heading" in each for each in report.warnings] == [True, True]


def test_a_draft_has_files_setup_turns_outcome_checks_and_a_rubric(tmp_path):
    task = {"prompt": "Fix it", "files": {"a.py": "x"}, "setup": "git init", "turns": ["Go on."]}
    checks = {
        "assertions": [check("python3 t.py", "command", "outcome"), check("y", file="a.py")],
        "rubric": ["It says what was wrong."],
        "check_files": {"t.py": "import a"},
    }
    world = writer(lambda p: reading(tasks=[task | checks]))
    skill = write_skill(tmp_path)

    generate(world, skill)

    [draft] = written(skill)
    assert (draft["setup"], draft["turns"], draft["files"]) == (
        ["git init"],
        ["Go on."],
        {"a.py": "x"},
    )
    assert (draft["rubric"], draft["check_files"]) == (checks["rubric"], checks["check_files"])
    assert [each.get("file") for each in draft["assertions"]] == [None, "a.py"]

    task["files"] = {"../up": ""}
    assert "leaves the workspace" in generate(world, skill, count=1, fresh=True).warnings[0]


def test_at_most_ten_are_kept_and_the_lightest_go(tmp_path):
    skill = write_skill(tmp_path)
    proposed = [check("x", "not_contains", "negative"), *(check(f"part {n}") for n in range(10))]

    generate(answering(proposed), skill, "Add it up")

    assert [each["weight"] for each in written(skill)[0]["assertions"]] == [1] * 10


def test_the_drafts_are_linted(tmp_path):
    skill = write_skill(tmp_path, body="Summary of the task: done")

    [asset] = generate(answering(WEAK), skill, "Add it up").assets

    assert {"vacuous-case", "coverage"} <= {finding.code for finding in asset.findings}


def test_a_vague_skill_gives_an_empty_list_and_a_warning(tmp_path):
    skill = write_skill(tmp_path, body="Be helpful.")

    report = generate(answering([]), skill, "Help me")

    assert (report.outcome, report.assets[0].cases) == ("ok", ())
    assert "too vague" in report.warnings[0]
    assert not (skill / "evals").exists()


@pytest.mark.parametrize("prompts", [(), ("Help me",)])
@pytest.mark.parametrize("answer", [lambda prompt: "Sure!", str], ids=["prose", "the form itself"])
def test_a_malformed_answer_is_not_taken_for_a_vague_skill(tmp_path, prompts, answer):
    report = generate(writer(answer), write_skill(tmp_path), *prompts)

    assert report.outcome == "unmeasured"
    assert "malformed" in report.warnings[0]


def test_prose_cases_get_assertions_beside_the_users_file_and_a_rerun_adds_nothing(tmp_path):
    prose = {"id": "mine", "prompt": "Sum a.csv", "rubric": ["CANARY"], "files": {"a.csv": "1"}}
    skill, world = write_skill(tmp_path, cases=[prose]), writer()
    before = (skill / "evals/cases.yaml").read_bytes()

    generate(world, skill)
    again = generate(world, skill)

    [draft] = written(skill)
    assert (draft["id"], draft["prompt"], draft["files"]) == (
        "mine-checks",
        "Sum a.csv",
        {"a.csv": "1"},
    )
    assert (skill / "evals/cases.yaml").read_bytes() == before
    assert (again.questions, again.assets[0].file) == (0, None)
    assert "CANARY" not in world.calls[0][1].prompt


def test_a_skill_too_long_to_read_is_named_and_stops_no_other(tmp_path):
    world = writer(info=ModelInfo(price=Price(0, 0), context_tokens=12_000))
    write_skill(tmp_path, "long", body="Long ago. " * 2000)
    write_skill(tmp_path, "wide", body=f"{BODY} See more.md.", files={"more.md": "More. " * 4000})

    report = generate(world, tmp_path)

    assert [(a.name, a.unanswered, len(a.cases)) for a in report.assets] == [
        ("long", 1, 0),
        ("wide", 0, 8),
    ]
    assert "too long for scripted:m to read. Move parts of SKILL.md" in report.warnings[0]
    assert "Left out: more.md" in report.warnings[1]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(9000, 20_000), st.text("a語 #\n", min_size=1, max_size=8), st.integers(1, 4000))
def test_a_question_and_its_answer_never_take_over_70_percent(tmp_path, window, text, times):
    world = writer(info=ModelInfo(price=Price(0, 0), context_tokens=window))

    report = generate(world, write_skill(tmp_path, body=text * times), count=1, fresh=True)

    assert world.calls or "too long" in report.warnings[0]
    for _, request in world.calls:
        assert len(request.prompt.encode()) / 3 + request.max_tokens <= 0.7 * window


def test_a_prompt_that_cannot_fit_is_refused_before_any_call(tmp_path):
    world = writer(info=ModelInfo(context_tokens=12_000))

    report = generate(world, write_skill(tmp_path), "word " * 8000)

    assert (report.outcome, world.calls) == ("unmeasured", [])
    assert "Shorten them" in report.warnings[0]


def test_a_bad_key_costs_one_call_and_writes_nothing(tmp_path):
    def refuse(prompt):
        raise TargetError("bad key")

    skill, world = write_skill(tmp_path), writer(refuse)

    with pytest.raises(TargetError, match="bad key"):
        generate(world, skill, "One", "Two", "Three")
    assert len(world.calls) == 1
    assert not (skill / "evals").exists()
