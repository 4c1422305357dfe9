"""A gap in the harness is never the skill's fault."""

import json

import pytest

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.host_rigs import in_turn
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_files, write_skill

MODEL = "anthropic:claude-sonnet-4-6"
AUDIT = ("--baseline", MODEL, "--model", "anthropic:claude-haiku-4-5", "--format=json", "--yes")


def one_case(**more):
    return [{"id": "one", "prompt": "Do it.", "assertions": [contains("ok")], **more}]


@pytest.mark.parametrize(
    ("skill", "flag"),
    [
        ({"cases": one_case(setup="git init")}, "--sandbox"),
        ({"cases": one_case(workdir="/app")}, "--sandbox"),
        ({"cases": one_case(user="You want a poem.")}, "--user-model"),
        ({"cases": one_case(assertions=[{"type": "command", "target": "true"}])}, "--sandbox"),
        ({"cases": one_case(assertions=[{"type": "file_exists", "target": "a"}])}, "--sandbox"),
        ({"cases": one_case(assertions=[contains("a") | {"file": "a.txt"}])}, "--sandbox"),
        ({"cases": one_case(assertions=[{"type": "calls_tool", "target": "Bash"}])}, "--sandbox"),
        (
            {"cases": one_case(), "body": "Run `scripts/go.py`.", "files": {"scripts/go.py": ""}},
            "--sandbox",
        ),
    ],
)
def test_a_case_that_lacks_something_is_skipped_before_any_call(skill, flag, serve, tmp_path):
    server = serve(lambda request: "no")
    folder = write_skill(tmp_path, **skill)

    [asset] = skillgauge("audit", folder, *AUDIT).json["assets"]

    assert (asset["verdict"], server.requests) == ("unverified", [])
    assert flag in asset["reason"]
    assert flag in skillgauge("cases", "lint", folder).stdout


def test_a_runner_that_declares_no_turns_never_gets_such_a_case(tmp_path):
    scripted = Scripted(lambda *_: "ok")
    skill = write_skill(tmp_path, cases=one_case(turns=["More."]) + say_ok_cases(1))

    report = scripted.run(skill, repeats=1)

    assert [request.prompt for _, request in scripted.calls] == ["task 0"]
    assert "cannot take a second turn" in " ".join(report.warnings)


def test_lint_names_every_unknown_key(tmp_path):
    skill = write_skill(tmp_path, cases=one_case(teardown="rm x", follow_ups=["a"]))
    said = skillgauge("cases", "lint", skill).stdout
    assert "teardown" in said
    assert "follow_ups" in said


def test_a_skill_that_asks_first_needs_turns_and_is_not_harmful(tmp_path):
    scripted = Scripted(lambda _, request: "Which tone would you like?" if request.skill else "ok")
    skill = write_skill(tmp_path, cases=say_ok_cases(6))

    [ablated] = scripted.gauge.ablate(skill, model="scripted:old").assets
    [audited] = scripted.audit(skill).assets

    assert ablated.verdict != "harmful"
    assert audited.verdict == "unverified"
    assert "`turns`" in audited.reason
    assert "`turns`" in ablated.reason


def test_a_new_model_that_starts_to_ask_is_a_regression(tmp_path):
    scripted = Scripted(lambda model, _: "Which tone would you like?" if model == "new" else "ok")
    [asset] = scripted.audit(write_skill(tmp_path, cases=say_ok_cases(6))).assets
    assert asset.verdict == "degraded"


def test_a_skill_that_may_need_its_script_is_not_called_failing(serve, tmp_path):
    serve(lambda request: "I have no shell.")
    files = {"scripts/count.py": ""}
    skill = write_skill(tmp_path, body="See count.py.", cases=say_ok_cases(4), files=files)

    [asset] = skillgauge("audit", skill, *AUDIT).json["assets"]
    [stored] = skillgauge("regress", skill, "--format=json").json["assets"]

    assert asset["verdict"] == stored["verdict"] == "unverified"
    assert "--sandbox" in asset["reason"]


def test_a_manual_skill_is_invoked_by_name_and_has_no_recall(serve, tmp_path):
    serve(lambda request: "ok" if request.mentions("THE-BODY") else "no")
    text = "---\nname: greet\ndescription: Hi.\ndisable-model-invocation: true\n---\nTHE-BODY\n"
    skill = write_skill(tmp_path, cases=say_ok_cases(2), files={"SKILL.md": text})

    ran = skillgauge("run", skill, "--model", MODEL, "--mode=offered")
    [asset] = skillgauge("triggers", skill, "--model", MODEL, "--format=json").json["assets"]

    assert ran.code == 0
    assert asset["recall"] is None


def test_an_answer_before_the_last_tool_call_is_graded(serve, tmp_path):
    read = ToolCall("Read", {"file_path": "SKILL.md"})
    serve(in_turn(Reply('{"ok": true}', tool_calls=[read]), "Anything else?"))
    checks = [
        contains("ok"),
        {"type": "output_format", "target": "json"},
        {"type": "json_schema", "target": {"required": ["ok"], "type": "object"}},
    ]
    skill = write_skill(tmp_path, cases=one_case(assertions=checks))

    assert skillgauge("run", skill, "--model", MODEL).code == 0


def test_running_the_tests_is_not_passing_them(serve, tmp_path):
    server = serve(lambda request: "Fixed.")
    checks = [
        {"type": "command_ran", "command": "pytest"},
        {"type": "tests_pass", "command": "pytest"},
    ]
    evals = {"skill_name": "greet", "evals": [{"id": 1, "prompt": "Fix.", "assertions": checks}]}
    skill = write_files(write_skill(tmp_path), {"evals/evals.json": json.dumps(evals)})

    outcome = skillgauge("run", skill, "--model", MODEL)

    assert "--sandbox" in outcome.stdout
    assert not server.requests


def test_a_study_of_one_case_is_not_the_skills_verdict(tmp_path, home):
    scripted = Scripted(
        lambda model, request: "ok" if model == "old" or "0" in request.prompt else ""
    )
    skill = write_skill(home / ".claude/skills", cases=say_ok_cases(6))
    scripted.audit(skill)

    [narrow] = scripted.audit(skill, case_ids=("case-0",)).assets

    assert (narrow.verdict, narrow.cases, narrow.drop_pp) == ("degraded", 1, 0)
    assert scripted.gauge.regress().assets[0].verdict == "degraded"
    assert "degraded" in str(skillgauge("status", "--format=json").json["assets"])
