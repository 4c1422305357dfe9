"""What `run` and `audit` tell a reader and a script, and which skills they take."""

from xml.etree import ElementTree

import pytest

from skillgauge import InputError
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill

AUDIT = ("audit", "--baseline=anthropic:old", "--model=anthropic:new", "--yes")
NEGATIVE = {"id": "aside", "prompt": "unrelated", "should_trigger": False}


def words(outcome):
    return " ".join(outcome.stdout.split())


@pytest.fixture
def skills(tmp_path, serve):
    write_skill(tmp_path, "a-sturdy", cases=[*say_ok_cases(3), NEGATIVE])
    write_skill(tmp_path, "bare")
    write_skill(tmp_path, "fragile", body="FRAGILE", cases=say_ok_cases(3))

    def script(request):
        broken = request.model == "new" and request.mentions("FRAGILE")
        return "[red]\x1b[2J nope" if broken and "task 0" not in request.prompt else "ok"

    serve(script)
    return tmp_path


def test_an_audits_page_leads_with_the_worst_and_shows_a_failing_output_as_text(skills):
    outcome = skillgauge(*AUDIT, skills)
    page = words(outcome)
    assert outcome.code == 1
    assert page.startswith("1 degraded")
    assert page.index("fragile") < page.index("bare") < page.index("a-sturdy")
    assert "[red]\\x1b[2J nope" in page
    assert "bare no cases" in page
    assert "Not run: 1 negative case. `run` and `triggers` test those" in page


def test_an_audits_json_keeps_the_contract(skills):
    data = skillgauge(*AUDIT, skills, "--repeats=6", "--format=json").json
    sturdy, bare, fragile = data["assets"]
    assert data["calls"] == 2 * 2 * 3 * 6
    assert (fragile["verdict"], fragile["cause"], fragile["drop_pp"]) == (
        "degraded",
        "model",
        66.67,
    )
    assert [fragile["candidate"][key] for key in ("passed", "failed", "errors")] == [6, 12, 0]
    assert [case["id"] for case in fragile["worse_cases"]] == ["case-1", "case-2"]
    assert (sturdy["verdict"], sturdy["cause"], sturdy["baseline"]["passed"]) == (
        "stable",
        None,
        18,
    )
    assert (bare["verdict"], bare["drop_pp"], len(bare["fingerprint"])) == ("unverified", None, 64)


def test_each_worse_case_has_its_failing_output_beside_a_passing_one(skills):
    fragile = skillgauge(*AUDIT, skills, "--format=json").json["assets"][2]
    failures = [case["failure"] for case in fragile["worse_cases"]]
    assert [(f["prompt"], f["baseline_output"]) for f in failures] == [
        ("task 1", "ok"),
        ("task 2", "ok"),
    ]
    assert "task 2" not in skillgauge(*AUDIT, skills).stdout
    assert "task 2" in skillgauge(*AUDIT, skills, "--format=html").stdout


@pytest.mark.parametrize(
    ("command", "listed"),
    [
        (AUDIT, {"a-sturdy": [], "bare": ["skipped"], "fragile": ["failure"]}),
        (("ablate", "--model=anthropic:new"), {"bare": ["skipped"], "fragile": ["failure"]}),
        (("run", "--model=anthropic:new"), {"fragile/case-0": [], "fragile/case-1": ["failure"]}),
        (
            ("triggers", "--model=anthropic:m"),
            {"a-sturdy/aside": [], "fragile/case-0": ["failure"]},
        ),
    ],
)
def test_a_ci_system_is_told_what_failed_and_what_was_skipped(skills, command, listed):
    root = ElementTree.fromstring(skillgauge(*command, skills, "--yes", "--format=junit").stdout)
    found = {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")}
    assert {name: found[name] for name in listed} == listed


def test_a_run_counts_negative_cases_and_shows_what_failed(skills):
    outcome = skillgauge("run", skills, "--model=anthropic:new")
    assert outcome.code == 1
    assert words(outcome).startswith("5 passed, 2 failed, 0 errors on anthropic:new")
    assert "fragile: 2 cases failed" in outcome.stdout
    data = skillgauge("run", skills, "--model=anthropic:old", "--repeats=2", "--format=json")
    counts = [(a["name"], a["passed"], a["failed"], a["errors"]) for a in data.json["assets"]]
    assert counts == [("a-sturdy", 8, 0, 0), ("bare", 0, 0, 0), ("fragile", 6, 0, 0)]
    assert data.code == 0


@pytest.mark.parametrize(
    "command", [AUDIT, *((name, "--model=anthropic:m") for name in ("run", "triggers", "ablate"))]
)
def test_nothing_but_errors_exits_3_and_prints_no_rate(tmp_path, serve, command):
    serve(lambda request: Reply("bad request", status=400))
    outcome = skillgauge(*command, write_skill(tmp_path, cases=say_ok_cases(2)), "--yes")
    assert outcome.code == 3
    assert "bad request" in words(outcome)
    assert "%" not in outcome.stdout.replace("95% interval", "")


def test_without_a_path_the_installed_skills_are_meant(home):
    write_skill(home / ".claude/skills", "mine", cases=say_ok_cases(2))
    write_skill(home / ".agents/skills", "other", cases=say_ok_cases(1))
    report = Scripted(lambda *_: "ok").run(())
    assert {asset.name: asset.passed for asset in report.assets} == {"mine": 2, "other": 1}


def test_an_installed_skills_broken_suite_stops_no_other_unless_it_is_named(home):
    write_skill(home / ".claude/skills", "mine", cases=say_ok_cases(2))
    broken = write_files(write_skill(home / ".claude/skills", "bad"), {"evals/cases.yaml": "a: ["})
    scripted = Scripted(lambda *_: "ok")
    report = scripted.run(())
    assert {asset.name: asset.passed for asset in report.assets} == {"mine": 2, "bad": 0}
    assert "cases.yaml" in report.warnings[0]
    with pytest.raises(InputError, match=r"cases\.yaml"):
        scripted.run(broken)


def test_with_nothing_installed_and_no_path_it_is_bad_usage():
    outcome = skillgauge("run", "--model=anthropic:m")
    assert (outcome.code, outcome.stdout) == (2, "")
    assert "No installed skill" in outcome.stderr
