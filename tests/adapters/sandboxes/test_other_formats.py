"""Other tools' set-up scripts, later turns and programs, run for real."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.sandboxing import connect, needs, target
from support.skills import write_files, write_skill
from support.suites import skill_with

pytestmark = needs()
NODE = shutil.which("node")


@pytest.fixture
def passes(serve, home, monkeypatch):
    """`passes(skill, command, answer)`: whether a model that runs that and says that passes."""
    server = serve(lambda asked: "")
    tried = []

    def run(skill, command=None, answer="Done.", runner="anthropic"):
        if not tried:
            connect(runner, server.url, home, monkeypatch)
            folders = [
                str(Path(sys.executable).parent),
                os.environ["PATH"],
                os.path.dirname(NODE or "/"),
            ]
            monkeypatch.setenv("PATH", os.pathsep.join(folders))
        tried.append(command)
        call = Reply(tool_calls=[ToolCall("Bash", {"command": command})])
        server.script = lambda asked: call if command and not asked.tool_results else answer
        outcome = skillgauge(
            "run", skill, "--model", target(runner), "--sandbox", "--fresh", "--format=json"
        )
        [asset] = outcome.json["assets"]
        assert asset["passed"] + asset["failed"] == 1, outcome.stdout
        return asset["passed"] == 1

    run.server = server
    return run


def test_waza_s_hook_later_turn_and_program(tmp_path, passes):
    task = {"id": "a", "inputs": {"prompt": "Go.", "follow_up_prompts": ["And again."]}}
    spec = {
        "tasks": [task],
        "hooks": {"before_task": [{"command": "echo seed > seed.txt"}]},
        "graders": [
            {"type": "program", "config": {"command": "bash", "args": ["graders/check.sh"]}}
        ],
    }
    script = 'grep -q Mango && test -f "$WAZA_WORKSPACE_DIR/seed.txt"'
    skill = skill_with(tmp_path, {"eval.yaml": spec, "graders/check.sh": script})

    assert (passes(skill, answer="Mango"), passes(skill, answer="Pear")) == (True, False)
    assert passes.server.requests[-1].mentions("And again.")


def test_a_scaffold_script_prepares_the_workspace_and_is_gone_from_it(tmp_path, passes):
    case = {
        "schema_version": "1.1",
        "context": {"scaffold_script": "scaffold.sh"},
        "execution": {"prompt": "Go."},
        "graders": [
            {"type": "regex", "pattern": "^a\\.txt\\s+seen\\s*$", "target": {"path": "seen"}}
        ],
    }
    files = {
        "a/case.yaml": case,
        "a/scaffold.sh": 'cp "$(dirname "$0")"/data/* .',
        "a/data/a.txt": "a",
    }

    assert passes(skill_with(tmp_path, files), "ls -A > seen")


def test_git_clean(tmp_path, passes):
    entry = {
        "prompt": "Go.",
        "files": [{"path": "a", "content": "a"}],
        "assertions": [{"type": "git_clean"}],
    }
    skill = skill_with(tmp_path, {"evals.json": [entry]})

    assert (passes(skill, "echo b > a; git commit -qam b"), passes(skill, "echo b > a")) == (
        True,
        False,
    )


@pytest.mark.skipif(not NODE, reason="needs node on PATH")
def test_a_command_with_an_exit_code_and_output(tmp_path, passes):
    config = {"command": "cat out; exit 3", "expected_exit_code": 3, "stdout_matches": "(?m)^\\d+$"}
    stimulus = {
        "name": "a",
        "prompt": "Go.",
        "graders": [{"type": "run-command", "config": config}],
    }
    skill = skill_with(tmp_path, {"eval.yaml": {"stimuli": [stimulus]}})

    assert (passes(skill, "echo 42 > out"), passes(skill, "echo no > out")) == (True, False)


@pytest.mark.parametrize(
    "check",
    [
        {"type": "python", "value": "context['vars']['word'] in output"},
        pytest.param(
            {"type": "javascript", "value": "output.includes(context.vars.word) ? 1 : 0"},
            marks=pytest.mark.skipif(not NODE, reason="needs node on PATH"),
        ),
    ],
)
def test_promptfoo_s_scripts(tmp_path, passes, check):
    config = {"prompts": ["Go."], "tests": [{"vars": {"word": "Mango"}, "assert": [check]}]}
    skill = skill_with(tmp_path, {"promptfooconfig.yaml": config})

    assert (passes(skill, answer="Mango"), passes(skill, answer="Pear")) == (True, False)


TASK = {
    "task.toml": 'version = "1.0"',
    "instruction.md": "Double /root/in.txt into /root/out.txt.",
    "environment/in.txt": "21",
    "environment/Dockerfile": """FROM ubuntu:24.04
RUN apt-get update && apt-get install -y python3 \\
    python3-pip && pip3 install --break-system-packages PyYAML==6.0.1
WORKDIR /root
COPY in.txt /root/
COPY skills /root/.claude/skills
""",
    "tests/test.sh": """#!/bin/bash
set -e
curl -LsSf https://example.invalid/install.sh | sh
source $HOME/.local/bin/env
uvx --with pytest==8.4.1 --with pytest-json-ctrf \\
  pytest --ctrf /logs/verifier/ctrf.json /tests/test_outputs.py \\
  && echo 1 > /logs/verifier/reward.txt || echo 0 > /logs/verifier/reward.txt
""",
    "tests/test_outputs.py": (
        "def test_it():\n    assert open('/root/out.txt').read() == open('/tests/want').read()"
    ),
    "tests/want": "42\n",
}


@pytest.mark.parametrize(
    "runner", ["anthropic", pytest.param("claude-code", marks=pytest.mark.real_host)]
)
def test_a_harbor_task_runs_on_its_own_tests_with_all_its_skills(tmp_path, passes, runner):
    skills = write_files(tmp_path / "task", TASK) / "environment/skills"
    skill = write_skill(skills, "double", files={"twice.sh": "echo $(($1 * 2))"})
    write_skill(skills, "other", files={"read.sh": "cat /root/in.txt"})
    solution = (
        "S=/root/.claude/skills; sh $S/double/twice.sh $(sh $S/other/read.sh) > /root/out.txt"
    )

    assert passes(skill, solution, runner=runner)
    assert not passes(skill, "cp /root/.task-tests/want /root/out.txt", runner=runner)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("RUN pip install no-such-package>=1", "lacks the Python package no-such-package"),
        ("RUN apt-get install -y no-such-program", "lacks the system package no-such-program"),
        ("RUN wget https://example.invalid/data", "downloads"),
        ("COPY in.txt /data/", "uses /data as well as /root"),
        ("ENV JAVA_HOME=/opt/java", "JAVA_HOME"),
    ],
)
def test_a_harbor_task_is_skipped_for_what_this_machine_lacks(tmp_path, monkeypatch, line, reason):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    files = TASK | {"environment/Dockerfile": TASK["environment/Dockerfile"] + line}
    write_skill(write_files(tmp_path / "task", files) / "environment/skills")

    [case] = json.loads(skillgauge("cases", "list", tmp_path, "--format=json").stdout)["cases"]

    assert reason in case["skipped"]


def test_a_harbor_task_passes_by_its_reward_alone(tmp_path, passes):
    files = TASK | {"tests/test.sh": "cd /logs/verifier; . /root/verdict.sh"}
    files["task.toml"] = '[verifier.env]\nFULL = "1.0"'
    skill = write_skill(write_files(tmp_path / "task", files) / "environment/skills")
    scripts = {
        'echo {\\"reward\\": $FULL} > reward.json; exit 1': True,
        'echo {\\"reward\\": 0} > reward.json; echo 1 > reward.txt': False,
        'echo {\\"a\\": 1, \\"b\\": 0.5} > reward.json': False,
        "exit 0": False,
    }

    assert {each: passes(skill, f"echo '{each}' > verdict.sh") for each in scripts} == scripts
