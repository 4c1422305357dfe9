"""examples/plugin. `.ci/run` also installs it beside the built wheel."""

import csv
import os
import sys
from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.plugins import install
from support.sandboxing import needs
from support.skills import REPOSITORY, say_ok_cases, write_files, write_skill

SOURCE = REPOSITORY / "examples/plugin/src"


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SOURCE)
    install(monkeypatch, tmp_path, "house-style", "from skillgauge_house_style import *")


def skill_with(root, max_words=3, case="brief"):
    assertions = [{"type": "max_words", "target": max_words}]
    cases = [{"id": case, "prompt": "Greet.", "assertions": assertions, "no_filler": True}]
    return write_skill(root, cases=cases)


@pytest.mark.parametrize(
    ("answer", "code", "reason"),
    [
        ("Hello there.", 0, "1 passed"),
        ("Hello there, dear guest.", 1, "4 words"),
        ("Sure! Hello.", 1, "opens with filler"),
    ],
)
def test_its_assertion_type_and_its_grader_each_decide_a_case(
    tmp_path, serve, answer, code, reason
):
    serve(lambda asked: answer)

    outcome = skillgauge("run", skill_with(tmp_path), "--model=anthropic:m")

    assert outcome.code == code
    assert reason in outcome.stdout


def test_its_assertion_type_refuses_a_bad_target_before_any_call(tmp_path, serve):
    server = serve(lambda asked: "Hello.")

    outcome = skillgauge("run", skill_with(tmp_path, "few"), "--model=anthropic:m")

    assert (outcome.code, server.requests) == (2, [])
    assert "whole number" in outcome.stderr


def test_its_sink_writes_a_table_in_which_a_formula_stays_text(tmp_path):
    skill = skill_with(tmp_path, case="=1+1")

    assert skillgauge("cases", "list", skill, "--output", tmp_path / "cases.csv").code == 0

    _header, row = csv.reader((tmp_path / "cases.csv").read_text().splitlines())
    assert "'=1+1" in row


def test_its_command_gets_the_shared_flags_and_exit_codes(tmp_path):
    skill = skill_with(tmp_path)

    found = skillgauge("long-prompts", skill, "--limit=0", "--format=json")

    assert (found.code, found.json["words"]) == (1, {"brief": 1})
    assert skillgauge("long-prompts", skill).code == 0


def test_its_setting_and_a_suite_s_top_level_key_reach_its_grader(tmp_path, serve):
    serve(lambda asked: "Howdy, guest.")
    suite = "no_filler: true\ncases: [{id: a, prompt: Greet.}]"
    skill = write_skill(tmp_path, files={"evals/cases.yaml": suite})
    assert skillgauge("run", skill, "--model=anthropic:m").code == 0

    write_files(Path(), {"skillgauge.toml": "[plugins.house-style]\nfiller = ['howdy']"})

    assert skillgauge("run", skill, "--model=anthropic:m").code == 1
    assert skillgauge("grade", skill, "--case=a", "--response=-", stdin="Howdy!").code == 1


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("filler = 'howdy'", "expected list, not 'howdy' @ plugins.house-style.filler"),
        ("filer = []", "filer"),
        ("filler = ['/bin/sh']", "is not trusted"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_call(tmp_path, serve, table, reason):
    server = serve(lambda asked: "Hello.")
    write_files(Path(), {"skillgauge.toml": f"[plugins.house-style]\n{table}"})

    outcome = skillgauge("run", skill_with(tmp_path), "--model=anthropic:m")

    assert (outcome.code, server.requests) == (2, [])
    assert reason in outcome.stderr


@pytest.fixture
def host(tmp_path, monkeypatch, serve):
    server = serve(lambda asked: "no" if asked.prompt.isupper() else "ok")
    program = (SOURCE / "skillgauge_house_style/program.py").read_text()
    write_files(tmp_path, {"bin/house-agent": f"#!{sys.executable} -S\n{program}\nmain()"})
    (tmp_path / "bin/house-agent").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("HOUSE_AGENT_URL", server.url)
    return server


@needs()
def test_its_host_is_driven_and_shows_which_skill_it_chose(tmp_path, host):
    cases = [
        {"id": "yes", "prompt": "Greet Ann."},
        {"id": "no", "prompt": "Sum.", "should_trigger": False},
    ]
    command = ("triggers", write_skill(tmp_path, cases=cases), "--repeats=1", "--format=json")

    [asset] = skillgauge(*command, "--model=house-agent:m").json["assets"]

    assert (asset["recall"], asset["precision"]) == (1, 1)
    host.script = lambda asked: Reply(status=401)
    assert "no working login" in skillgauge(*command, "--model=house-agent:other").stderr


@needs()
def test_its_study_runs_two_stages_and_is_stored_with_its_trials(tmp_path, host):
    skill = write_skill(tmp_path, cases=say_ok_cases(4))

    outcome = skillgauge(
        "house", "shouting", skill, "--model=anthropic:m", "--yes", "--format=json"
    )

    assert (outcome.code, outcome.json["assets"][0]["verdict"]) == (1, "degraded")
    with Gauge().stored() as stored:
        [study] = stored.studies("greet")
        used = study.how.trials["candidate"]["case-0"]
        assert (study.kind, {stored.trace(each).output for each in used}) == (
            "house shouting",
            {"no"},
        )
