"""The studies from the command line, through the real Claude Code on a scripted server."""

import pytest

from skillgauge.testing import Reply, ScriptedServer
from support.cli import skillgauge
from support.host_rigs import INSTALLED_SKILLS, MODELS, load_skill
from support.host_setup import point_at
from support.skills import contains, write_skill

pytestmark = pytest.mark.real_host

HOST = "claude-code"
TARGET = f"--model={HOST}:{MODELS[HOST]}"


def script(request):
    if request.tool_results:
        return "ok" if request.mentions("SECRET-METHOD") else "no"
    for prompt, skill in (("contested", "thief"), ("contested", "greet"), ("plainly", "greet")):
        if prompt in request.prompt and request.mentions(f"Use for {skill} tasks."):
            return Reply(tool_calls=[load_skill(HOST, skill)])
    return "no"


@pytest.fixture
def skill(tmp_path, home, monkeypatch):
    cases = [
        {"id": "plain", "prompt": "plainly a greeting", "assertions": [contains("ok")]},
        {"id": "contested", "prompt": "a contested greeting", "assertions": [contains("ok")]},
        {"id": "aside", "prompt": "something else", "should_trigger": False},
    ]
    for name in ("greet", "thief"):
        write_skill(home / INSTALLED_SKILLS[HOST], name, body="An installed copy.")
    with ScriptedServer(script) as server:
        for name, value in point_at(HOST, server.url, home).items():
            monkeypatch.setenv(name, value)
        yield write_skill(tmp_path, body="SECRET-METHOD", cases=cases)


def test_a_skill_that_triggers_alone_loses_a_prompt_to_an_installed_rival(skill):
    command = ("triggers", skill, TARGET, "--repeats=1", "--format=json")
    (alone,) = skillgauge(*command).json["assets"]
    (among,) = skillgauge(*command, "--among-installed").json["assets"]
    assert (alone["recall"], alone["precision"], alone["errors"]) == (1, 1, 0)
    assert (among["recall"], among["cases"][1]["taken_by"]) == (0.5, {"thief": 1})


def test_the_without_arm_lacks_the_skill_though_a_copy_is_installed(skill):
    (asset,) = skillgauge("ablate", skill, TARGET, "--repeats=3", "--format=json").json["assets"]
    assert (asset["verdict"], asset["lift_pp"]) == ("helps", 100)
    assert (asset["chosen"], asset["contaminated"]) == (6, 0)
    assert asset["tokens"]["extra"] > 0
