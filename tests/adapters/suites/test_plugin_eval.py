from types import SimpleNamespace

import pytest

from skillgauge import InputError
from skillgauge.discovery.fingerprint import is_staged
from skillgauge.kernel import File, ToolCall
from skillgauge.study.asset_paths import as_trials_get_it
from skillgauge.suites.loading import other_subject, outcome_checks_only
from support.cli import skillgauge
from support.skills import write_files, write_skill
from support.suites import KERNEL, grade, read, skill_with


def grader(body="", **fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n{body}"


def case_with(tmp_path, **fields):
    [case] = read(skill_with(tmp_path, {"a/prompt.md": "Hi", "a/graders/g.md": grader(**fields)}))
    return case


def test_a_case_joins_its_prompt_its_config_and_its_graders(tmp_path):
    files = {
        "group/a/case.yaml": """
            schema_version: "1.1"
            execution: {prompt: Overridden, max_turns: 3}
            context: {add_dirs: [data]}
            graders:
              - {name: polite, type: llm, criteria: It is polite.}
            """,
        "group/a/prompt.md": "---\nruns: 3\n---\nGreet Ada\n",
        "group/a/graders/named.md": grader("It names Ada.\n", type="llm", weight=2),
        "group/a/data/case.yaml": "a: fixture",
        "results/old/case.yaml": "not: [a case",
    }
    folder = skill_with(tmp_path, files)
    [case] = read(folder)
    assert (case.id, case.prompt) == ("group/a", "Greet Ada")
    assert case.rubric == ("It is polite.", "It names Ada.")
    assert case.files == (File("data/case.yaml", b"a: fixture"),)
    assert "group/a" in skillgauge("cases", "list", folder / "evals/group/a").stdout


@pytest.mark.parametrize(
    ("fields", "passes", "fails"),
    [
        ({"pattern": "^Hi"}, "Hi", "hi\nHi"),
        ({"pattern": "^Hi", "flags": "gim"}, "x\nhi", "oh hi"),
        ({"pattern": "a", "match": "not_contains"}, "b", "a"),
        ({"pattern": "a", "match": "count:2"}, "a a", "a"),
        ({"pattern": r"'(?<x>a)[^]\k<x>\u{21}'"}, "a\na!", "a\nb!"),
    ],
)
def test_a_regex_means_what_it_does_in_javascript(tmp_path, fields, passes, fails):
    case = case_with(tmp_path, type="regex", **fields)
    assert (grade(case, passes).passed, grade(case, fails).passed) == (True, False)


@pytest.mark.parametrize(
    ("fields", "passed"),
    [
        ({"type": "tool_used", "tool": "Read", "input_match": "a\\.md"}, True),
        ({"type": "tool_used", "tool": "Read", "min": 0, "max": 0}, False),
        ({"type": "tool_used", "tool": "Bash", "max": 2}, False),
        ({"type": "tool_order", "before": "Read", "after": "Write"}, True),
        ({"type": "tool_order", "before": "Write", "after": "Read"}, False),
        ({"type": "file_exists", "path": "'*.md'"}, True),
        ({"type": "file_exists", "path": "'*.md'", "exists": "false"}, False),
        ({"type": "regex", "pattern": "Hi", "target": "{source: file, path: b.md}"}, True),
    ],
)
def test_graders_of_actions_read_the_trace(tmp_path, fields, passed):
    made = (ToolCall("Read", {"path": "a.md"}), ToolCall("Write"))
    result = grade(case_with(tmp_path, **fields), tool_calls=made, files=(File("b.md", b"Hi"),))
    assert result.passed is passed


@pytest.mark.parametrize(("bounds", "wanted"), [({}, True), ({"min": 0, "max": 0}, False)])
def test_a_grader_of_the_skill_tool_says_whether_the_case_should_trigger(tmp_path, bounds, wanted):
    case = case_with(tmp_path, type="tool_used", tool="Skill", **bounds)
    assert (case.should_trigger, case.assertions, case.unrunnable) == (wanted, (), ())


@pytest.mark.parametrize(
    "fields",
    [
        {"type": "baseline", "baseline_file": "old.jsonl", "criteria": "As good"},
        {"type": "regex", "pattern": "a", "target": "trace"},
        {"type": "llm", "criteria": "Fine", "focus": "mock_calls"},
        {"type": "llm", "criteria": "Fine", "focus": {"source": "file", "path": "a.pdf"}},
        {"type": "regex", "pattern": "(?i)a"},
        {"type": "regex", "pattern": "a", "negate": "true"},
        {"type": "tool_used", "tool": "Read", "max": 0},
        {"type": "tool_used", "tool": "Edit|Write"},
        {"type": "file_exists", "path": "./a.md"},
        {"type": "tool_used", "tool": "Skill", "input_match": "another-skill"},
        {"type": "tool_used", "tool": "Skill", "min": 2},
        {"type": "newer"},
    ],
)
def test_a_grader_that_cannot_run_is_named(tmp_path, fields):
    [check] = case_with(tmp_path, **fields).unrunnable
    assert check.startswith(f"{fields['type']} grader 'g': ")


def test_a_grader_for_the_arm_with_the_skill_is_no_part_of_a_lift(tmp_path):
    files = {
        "a/prompt.md": "Hi",
        "a/graders/1.md": grader(type="regex", pattern="both"),
        "a/graders/2.md": grader(type="regex", pattern="with", arm="with-only"),
        "a/graders/3.md": grader("It follows the skill.", type="llm", arm="with-only"),
    }
    [case] = read(skill_with(tmp_path, files))
    fair = outcome_checks_only(case)
    assert (len(case.assertions), len(case.rubric)) == (2, 1)
    assert ([assertion.target for assertion in fair.assertions], fair.rubric) == (["both"], ())


def test_a_scaffold_script_is_not_run_by_reading_it(tmp_path):
    config = "schema_version: '1.1'\nexecution: {prompt: p}\ncontext: {scaffold_script: s.sh}"
    files = {"a/case.yaml": config, "a/s.sh": f"touch {tmp_path}/ran"}
    [case] = read(skill_with(tmp_path, files))
    assert "s.sh" in case.setup[0]
    assert not (tmp_path / "ran").exists()


def test_a_faulty_grader_is_refused_with_its_file_and_line(tmp_path):
    with pytest.raises(InputError, match=r"graders/g.md:4: `match` must be"):
        case_with(tmp_path, type="regex", pattern="a", match="sometimes")


def write_plugin(root, skills, cases):
    files = {".claude-plugin/plugin.json": '{"name": "kit"}'}
    for name, fields in cases.items():
        files[f"evals/{name}/prompt.md"] = name
        files[f"evals/{name}/graders/fine.md"] = grader("It is fine.", type="llm")
        for number, each in enumerate(fields):
            files[f"evals/{name}/graders/{number}.md"] = grader(
                type="tool_used", tool="Skill", **each
            )
    plugin = write_files(root / "1.0.0", files)
    return [write_skill(plugin / "skills", name) for name in skills]


def summary(skill):
    return {case.id: "blocked" if case.blocker else case.should_trigger for case in read(skill)}


def test_a_plugins_suite_belongs_to_its_only_skill_or_its_namesake(tmp_path):
    [only] = write_plugin(tmp_path / "one", ["greet"], {"a": []})
    namesake, other = write_plugin(tmp_path / "two", ["kit", "greet"], {"a": []})
    assert (summary(only), summary(namesake), summary(other)) == ({"a": True}, {"a": True}, {})


def test_a_projects_own_evals_do_not_reach_the_skills_installed_in_it(tmp_path):
    write_plugin(tmp_path, ["greet"], {"a": []})
    assert read(write_skill(tmp_path / "1.0.0/.claude/skills", "installed")) == []


def test_each_case_of_a_plugin_reaches_the_skill_that_it_names(tmp_path):
    cases = {
        "by-grader": [{"input_match": "kit:greet"}],
        "part/by-folder": [],
        "neither": [{"max": 0}],
        "rivals": [{"input_match": "part"}, {"input_match": "greet", "max": 0}],
        "unclear": [],
    }
    greet, part = write_plugin(tmp_path, ["greet", "part"], cases)
    shared = {"neither": False, "unclear": "blocked"}
    assert summary(greet) == shared | {"by-grader": True, "rivals@greet": False}
    assert summary(part) == shared | {"part/by-folder": True, "rivals@part": True}


def test_the_folder_that_a_manifest_names_is_searched_and_kept_from_trials(tmp_path):
    files = {
        ".claude-plugin/plugin.json": '{"name": "kit", "experimental": {"evals": "qa"}}',
        "commands/hello.md": "Say hello.",
        "qa/a/prompt.md": "Hi",
        "qa/a/graders/g.md": grader("Mango", type="regex"),
        "qa/a/graders/README.md": "Notes.",
        "qa/mocks/desk/owner.md": "Ada",
    }
    plugin = write_files(tmp_path / "kit", files)

    [case] = cases = read(plugin)

    shown = as_trials_get_it(SimpleNamespace(kernel=KERNEL), other_subject(KERNEL, plugin), cases)
    staged = [entry.name for entry in shown.entries if is_staged(entry)]
    assert (case.assertions[0].target, case.mocks[0].name) == ("Mango", "desk")
    assert staged == [".claude-plugin/plugin.json", "commands/hello.md"]


@pytest.mark.parametrize(
    ("path", "left", "fails"),
    [
        ("a.md", [File("a.md", b"")], False),
        ("a.md", [], True),
        ("a.pdf", [File("a.pdf", b"%PDF\0")], True),
        ("a.png", [File("a.png", b"\x89PNG\r\n\0")], False),
        ("a.png", [], True),
    ],
)
def test_a_judged_file_must_be_there_as_text_or_a_picture(tmp_path, path, left, fails):
    case = case_with(tmp_path, type="llm", criteria="Fine", focus={"source": "file", "path": path})

    assert bool(grade(case, files=tuple(left)).failures) is fails
