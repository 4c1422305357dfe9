"""The real pytest, with the real SDK on a scripted server."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.cli import skillgauge
from support.skills import say_ok_cases, write_skill


@pytest.fixture
def server(serve):
    write_skill(Path("skills"), "steady", cases=say_ok_cases(4))
    fixture = {"evals/files/SKILL.md": "A fixture."}
    write_skill(Path("skills"), "fragile", body="FRAGILE", cases=say_ok_cases(4), files=fixture)
    write_skill(Path("skills"), "bare")
    return serve(lambda asked: "no" if asked.model == "new" and asked.mentions("FRAGILE") else "ok")


def run_pytest(*flags):
    command = [sys.executable, "-m", "pytest", "-rs", *flags]
    return subprocess.run(command, capture_output=True, text=True)


def test_it_does_nothing_until_it_is_given_a_model(server):
    assert (run_pytest().returncode, server.requests) == (pytest.ExitCode.NO_TESTS_COLLECTED, [])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ((), "contains ok"),
        (("-n2", "--skillgauge-baseline=anthropic:old", "--skillgauge-yes"), "fragile: degraded"),
    ],
)
def test_each_skill_is_a_test_whose_failure_is_its_report(server, flags, said):
    done = run_pytest("--skillgauge-model=anthropic:new", *flags)

    assert "1 failed, 1 passed, 1 skipped" in done.stdout
    assert said in done.stdout
    assert "no cases" in done.stdout
    assert "Traceback" not in done.stdout


def test_a_refusal_names_the_flag_that_pytest_takes(server):
    targets = ("--skillgauge-model=anthropic:new", "--skillgauge-baseline=anthropic:old")
    done = run_pytest(*targets, "--skillgauge-repeats=500")

    assert "Add --skillgauge-yes" in done.stdout
    assert server.requests == []


def test_one_lucky_trial_does_not_pass_a_skill_with_an_open_finding(serve):
    write_skill(Path("skills"), "fragile", cases=say_ok_cases(4))
    answers = {"old": "ok", "new": "no"}
    serve(lambda asked: answers[asked.model])
    skillgauge("audit", "skills", "--baseline=anthropic:old", "--model=anthropic:new", "--yes")
    answers["new"] = "ok"
    skillgauge("run", "skills", "--model=anthropic:new", "--fresh")

    done = run_pytest("--skillgauge-model=anthropic:new")

    assert "4 passed, 0 failed" in done.stdout
    assert done.returncode == pytest.ExitCode.TESTS_FAILED
    assert "Broken: fragile" in done.stdout
