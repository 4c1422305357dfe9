"""Hosts that do not say when a token limit cut an answer. The gateway sees it."""

import pytest

from skillgauge import Gauge
from skillgauge.testing import Reply, ScriptedServer
from support import agents, sandboxing
from support.cli import skillgauge
from support.skills import say_ok_cases, write_skill

pytestmark = [pytest.mark.real_host, sandboxing.needs()]


def is_marked(folder, target):
    skill = write_skill(folder, cases=say_ok_cases(1))
    outcome = skillgauge("run", skill, f"--model={target}", "--sandbox", "--timeout=60")
    assert outcome.code == 1, outcome
    with Gauge().stored() as stored:
        return stored.trace(1).truncated


@pytest.mark.skipif(not agents.PROGRAMS["gemini"], reason="`gemini`, from npm, is not on PATH")
def test_gemini(tmp_path, home, monkeypatch):
    with ScriptedServer(lambda asked: Reply("half", stop_reason="MAX_TOKENS")) as server:
        for name, value in agents.environment("gemini", server.url, home).items():
            monkeypatch.setenv(name, value)
        assert is_marked(tmp_path, f"gemini:{agents.MODELS['gemini']}")


def test_workbuddy(tmp_path, home, monkeypatch):
    with ScriptedServer(lambda asked: Reply("half", stop_reason="length")) as server:
        sandboxing.connect("workbuddy", server.url, home, monkeypatch)
        assert is_marked(tmp_path, sandboxing.target("workbuddy"))
