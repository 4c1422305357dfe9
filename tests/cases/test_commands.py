import json

import pytest

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.testing import ScriptedRunner
from support.cli import skillgauge
from support.judges import judging
from support.skills import contains, say_ok_cases, write_skill
from support.suites import skill_with

CASES = [
    {"id": "both", "prompt": "p", "assertions": [contains("a"), contains("b") | {"weight": 3}]},
    {"id": "prose", "prompt": "p", "rubric": ["It is kind."]},
    {"id": "tool", "prompt": "p", "assertions": [{"type": "calls_tool", "target": "Read"}]},
    {"id": "negative", "prompt": "q", "trigger_expected": False},
]
WITH_CODE = """
    tasks:
      - {id: t, inputs: {prompt: p}, expected: {output_contains: [ok]}}
    graders:
      - {type: code, name: long_enough, config: {assertions: ["long_enough(output)"]}}
    """


def graded(suite, case, response):
    arguments = ("--case", case, "--response", "-", "--format", "json")
    return skillgauge("grade", suite, *arguments, stdin=response)


@pytest.mark.parametrize("below", ["", "SKILL.md", "evals", "evals/cases.yaml", ".."])
def test_cases_are_listed_from_any_path_that_leads_to_them(tmp_path, below):
    path = write_skill(tmp_path, cases=CASES) / below
    listed = skillgauge("cases", "list", path, "--format", "json").json["cases"]
    assert [(case["id"], case["prompt"], case["should_trigger"]) for case in listed] == [
        (case["id"], case["prompt"], case["id"] != "negative") for case in CASES
    ]


def test_one_broken_suite_does_not_hide_the_others_from_a_listing(tmp_path):
    write_skill(tmp_path, "good", cases=say_ok_cases(1))
    broken = skill_with(tmp_path, {"cases.yaml": "cases: ["}, "broken")
    outcome = skillgauge("cases", "list", tmp_path, "--format", "json")
    assert (outcome.code, len(outcome.json["cases"])) == (0, 1)
    assert "broken/evals/cases.yaml" in outcome.json["warnings"][0]
    assert skillgauge("cases", "list", broken).code == 2


@pytest.mark.parametrize(
    ("case", "response", "expected"),
    [
        ("both", "A B", (0, True, 1.0)),
        ("both", "a", (1, False, 0.25)),
        ("prose", "kind", (3, None, None)),
        ("tool", "I used Read", (3, None, None)),
        ("negative", "no", (3, None, None)),
    ],
)
def test_a_response_passes_fails_or_is_ungraded(tmp_path, case, response, expected):
    outcome = graded(write_skill(tmp_path, cases=CASES), case, response)
    assert (outcome.code, outcome.json["passed"], outcome.json["score"]) == expected


def test_an_unknown_case_or_suite_is_refused_with_the_choices(tmp_path):
    folder = write_skill(tmp_path, cases=CASES, files={"notes.txt": "x"})
    assert "both, prose" in graded(folder, "nope", "").stderr
    outcome = graded(folder / "notes.txt", "both", "")
    assert outcome.code == 2
    assert "evals.json" in outcome.stderr


@pytest.mark.parametrize("met", [True, False])
def test_a_judge_grades_the_prose_of_a_response(tmp_path, met):
    report = Gauge(
        Kernel([ScriptedRunner(lambda model, request: judging(request.prompt, "Dear", met))])
    ).grade(
        write_skill(tmp_path, cases=CASES),
        case="prose",
        response="Dear Ada",
        options=ReplayOptions(judges="scripted:judge"),
    )
    assert (report.passed, report.ungraded_criteria) == (met, 0)


def test_a_check_that_cannot_run_is_named_and_counted_in_every_report(tmp_path):
    folder = skill_with(tmp_path, {"eval.yaml": WITH_CODE})
    gauge = Gauge(Kernel([ScriptedRunner(lambda model, request: "ok")]))
    grade = gauge.grade(folder, case="t", response="ok")
    run = gauge.run(folder, model="scripted:a")
    audit = gauge.audit(folder, baseline="scripted:a", model="scripted:b")
    for report in (grade, run, audit, gauge.list_cases(folder), gauge.lint_cases(folder)):
        assert "the code `long_enough(output)`" in json.dumps(report.to_dict())
    assert [each.ungraded_criteria for each in (grade, *run.assets, *audit.assets)] == [1, 1, 1]
    assert grade.passed is None


def test_a_trial_gets_its_fixtures_but_never_the_suite(tmp_path):
    seen = []

    def script(model, request):
        seen.append(
            ([f.path for f in request.files], [p.name for p in request.skill.folder.iterdir()])
        )
        return "ok"

    has, lacks = say_ok_cases(2)
    cases = [has | {"fixtures": ["a.txt"]}, lacks | {"fixtures": ["gone.txt"]}]
    folder = write_skill(tmp_path, cases=cases, files={"evals/a.txt": "a"})
    report = Gauge(Kernel([ScriptedRunner(script)])).run(folder, model="scripted:a")
    assert seen == [(["a.txt"], ["SKILL.md"])]
    assert any("gone.txt" in warning for warning in report.warnings)
