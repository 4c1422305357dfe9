"""Where suites are found, whose they are, and which files are named as unread."""

import json
import os
from pathlib import Path

import pytest

from skillgauge import Gauge
from support.cli import skillgauge
from support.skills import write_files, write_skill
from support.suites import read


def evals(*prompts, **top):
    return json.dumps({"evals": [{"prompt": p, "assertions": ["Good."]} for p in prompts], **top})


def vally(prompt, **more):
    return json.dumps({"stimuli": [{"name": prompt, "prompt": prompt, **more}]})


def listed(path="."):
    report = Gauge().list_cases(path)
    return {(c.asset, c.prompt): "skipped" if c.skipped else c.should_trigger for c in report.cases}


def skill(folder, name):
    write_files(Path(folder), {"SKILL.md": f"---\nname: {name}\ndescription: D.\n---\nBody."})


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("plugins/p/skills/folder/eval.yaml", vally("hi")),
        ("plugins/p/skills/folder/eval/evals.json", evals("hi")),
        ("plugins/p/skills/folder/benchmark/deep/evals.json", evals("hi")),
        ("plugins/p/skills/folder/evals/evals-extra.json", evals("hi")),
        ("plugins/p/skills/folder/evals/more/any-name.json", evals("hi")),
        ("testing/folder/evals/evals.json", evals("hi")),
        ("testing/other/evals/evals.json", evals("hi", skill_name="named")),
        ("tests/p/Named/eval.yaml", vally("hi")),
        ("evals/group/named.eval.yaml", vally("hi")),
        ("evals/named-eval.yaml", vally("hi")),
        ("evals/all.yaml", vally("hi", tags={"skill": "p:named"})),
        ("evals/all.yaml", vally("hi", constraints={"expect_skills": ["named"]})),
        ("plugins/p/tests/folder/eval.yaml", vally("hi")),
    ],
)
def test_a_suite_is_found_by_its_skill_s_folder_or_name(file, text):
    skill("plugins/p/skills/folder", "named")
    skill("plugins/p/skills/neighbour", "neighbour")
    write_files(Path(), {file: text})

    assert listed() == listed("plugins/p/skills/folder") == {("named", "hi"): True}


def test_namesakes_in_two_plugins_keep_their_own_suites():
    for plugin in "ab":
        skill(f"plugins/{plugin}/skills/build", "build")
        write_files(Path(), {f"tests/{plugin}/build/eval.yaml": vally(plugin)})

    assert listed("plugins/a") == {("build", "a"): True}


def test_a_suite_outside_the_repository_or_among_a_skill_s_examples_is_not_its_own():
    skill("repository/skills/greet", "greet")
    files = {"repository/.git/HEAD": "", "evals/greet/eval.yaml": vally("outside")}
    write_files(Path(), files | {"repository/skills/greet/references/eval.yaml": vally("sample")})

    assert listed("repository") == {}


def test_files_that_number_their_cases_alike_do_not_clash():
    files = {"evals/evals.json": evals("a"), "evals/evals-extra.json": evals("b")}

    report = Gauge().list_cases(write_skill(Path(), files=files))

    assert ([case.id for case in report.cases], report.warnings) == (["1", "evals-extra/1"], ())


@pytest.mark.parametrize(
    ("expected", "kind"),
    [
        ("folder", True),
        ("plugin:named", True),
        ("neighbour", False),
        (None, False),
        ("typo", "skipped"),
    ],
)
def test_a_case_is_negative_only_when_its_file_says_so(expected, kind):
    skill("skills/folder", "named")
    skill("skills/other-folder", "neighbour")
    case = {"question": "hi", "expected_skill": expected}
    write_files(Path(), {"skills/folder/evals/evals.json": json.dumps([case])})

    assert listed() == {("named", "hi"): kind}


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [
        ("skills/greet/evals/tests.csv", "prompt,owner\nhi,Ann", "no known format"),
        ("skills/greet/evals/mine.yaml", "checks:\n- prompt: hi", "no known format"),
        ("skills/greet/eval.yaml", "stimuli: [", "line 2: the YAML is refused"),
        ("tests/greet/eval.yaml", "questions:\n- question: hi", "no known format"),
    ],
)
def test_a_file_that_only_looks_like_a_suite_is_named_by_a_listing_and_by_a_study(
    serve, file, text, reason
):
    serve(lambda asked: "ok")
    write_skill(Path("skills"))
    write_files(Path(), {file: text})

    for command in (("cases", "list", "."), ("run", "skills", "--model=anthropic:m")):
        warnings = skillgauge(*command, "--format=json").json["warnings"]
        assert [each for each in warnings if file in each and reason in each]


def test_a_suite_for_a_skill_that_is_not_there_is_listed_as_skipped():
    write_skill(Path("skills"))
    write_files(Path(), {"evals/gone/evals.json": evals("hi", skill_name="gone")})

    [case] = Gauge().list_cases(".").cases

    assert "its skill 'gone' is not here" in case.skipped


def test_a_path_and_a_scan_agree_that_fixtures_and_old_copies_are_not_skills():
    live = ["skills/a", "skills/tests/b", "test", ".github/skills/c"]
    copies = ["tests/fixtures/d", "evals/files/e", "skills/a-workspace/snapshot", "skills/a/f"]
    for folder in live + copies:
        skill(folder, Path(folder).name)

    by_path = {suite.name for suite in Gauge().lint_cases(".").assets}

    assert (
        by_path
        == {asset.name for asset in Gauge().scan(root=".").assets}
        == {"a", "b", "test", "c"}
    )


def test_lint_counts_what_the_flags_would_grade_and_notes_a_repeated_prompt(monkeypatch):
    cases = [
        {
            "id": "text",
            "prompt": "Greet  Ann.",
            "assertions": [{"type": "contains", "target": "ok"}],
        },
        {"id": "prose", "prompt": "greet ann.", "rubric": ["It is kind."]},
        {"id": "file", "prompt": "Save.", "assertions": [{"type": "file_exists", "target": "a"}]},
    ]
    folder = write_skill(Path(), cases=cases)

    def counts(*flags):
        [suite] = skillgauge("cases", "lint", folder, "--format=json", *flags).json["assets"]
        assert [f["case"] for f in suite["findings"] if f["code"] == "repeated-prompt"] == ["prose"]
        return suite["gradable"], suite["needs_judge"], suite["needs_sandbox"]

    assert counts() == (1, 1, 1)
    assert counts("--judge=any:model") == (2, 0, 1)
    assert counts("--judge=any:model", "--sandbox") == (3, 0, 0)


@pytest.mark.parametrize("name", ["report-writer", "schema", "summary", "results-table", "package"])
def test_no_word_in_its_name_hides_a_suite(name):
    write_skill(Path("skills"), name)
    write_files(Path(), {f"evals/{name}.json": evals("hi", skill_name=name)})

    assert listed() == {(name, "hi"): True}


OURS = "cases: [{id: a, prompt: hi, assertions: [{type: contains, target: é}]}]"
TASK = "{id: a, inputs: {prompt: hi}, expected: {output_contains: [a]}}"


@pytest.mark.parametrize(
    "files",
    [
        {"smoke.yaml": OURS},
        {"cases.yaml": OURS.encode("utf-16")},
        {"nightly.yaml": "tasks: [tasks/*.yaml]", "tasks/a.yaml": TASK},
        {"eval.yaml": "tasks: [a.yaml]", "eval-mock.yaml": "tasks: [a.yaml]", "a.yaml": TASK},
    ],
)
def test_a_suite_is_known_by_its_content(files):
    write_files(write_skill(Path()) / "evals", files)

    report = Gauge().list_cases(".")

    assert ([case.prompt for case in report.cases], report.warnings) == (["hi"], ())


@pytest.mark.parametrize(
    "document",
    [
        [{"query": "old", "should_trigger": True, "trigger_rate": 0.5}],
        {"results": [{"query": "old", "should_trigger": True}]},
        {"evals": [{"prompt": "old", "expectations": [{"text": "Good.", "passed": True}]}]},
        {"type": "object", "properties": {"prompt": {"type": "string"}}},
        {"name": "harness", "dependencies": {"prompts": "2"}},
    ],
)
def test_results_and_schemas_are_no_suites_under_any_name(document):
    files = {"evals/evals.json": evals("hi"), "evals/triggers-2.json": json.dumps(document)}

    report = Gauge().list_cases(write_skill(Path(), files=files))

    assert ([case.prompt for case in report.cases], report.warnings) == (["hi"], ())


def test_a_plugin_s_suite_reaches_a_skill_that_rulesync_keeps():
    write_skill(Path(".rulesync/skills"))
    write_files(Path(), {".claude-plugin/plugin.json": '{"name": "kit"}', "evals/cases.yaml": OURS})

    assert listed() == {("greet", "hi"): True}


TRIGGERS = """skill: kit:greet
tests: [{prompt: hi, should_trigger: true}, {prompt: bye, should_trigger: false}]"""


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("skill-tests.yaml", TRIGGERS),
        ("tests/routing/smoke.yaml", TRIGGERS),
        ("eval.csv", "id,should_trigger,prompt\na,true,hi\nb,false,bye"),
        ("evals/greet.prompts.csv", "Prompt;Should trigger;Criteria\nhi;YES;Kind.\nbye;NO;"),
    ],
)
def test_a_suite_in_the_skill_s_folder_is_read_and_kept_from_its_trials(serve, file, text):
    server = serve(lambda asked: "ok")
    folder = write_skill(Path(), files={file: text, "notes.txt": "Smile."})

    assert listed() == {("greet", "hi"): True, ("greet", "bye"): False}
    skillgauge("triggers", folder, "--model=anthropic:m")
    assert server.requests
    staged = [path.name for path in Path(os.environ["SKILLGAUGE_HOME"]).rglob("*")]
    assert "notes.txt" in staged
    assert Path(file).name not in staged


def test_a_table_s_cell_lists_criteria_between_bars():
    table = 'prompt,expected_behaviors\n"Hi, Ann",Greets her | Is brief'

    [case] = read(write_skill(Path(), files={"eval.csv": table}))

    assert (case.prompt, case.rubric) == ("Hi, Ann", ("Greets her", "Is brief"))


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("quiz.csv", "question,expected_answer\nWhy?,So."),
        ("config.yaml", "prompt: hi"),
        ("evals/run.csv", "prompt,should_trigger,passed\nhi,false,TRUE"),
    ],
)
def test_a_skill_s_own_data_is_no_suite(file, text):
    manifest = "---\nname: greet\ndescription: D.\n---\nAsk from quiz.csv."
    write_files(Path("greet"), {"SKILL.md": manifest, file: text})

    report = Gauge().list_cases(".")

    assert not report.cases
    assert not [each for each in report.warnings if file in each]
