"""A model can load the skill that the one under test invokes, in both modes and on every runner."""

import pytest

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import ToolCall
from skillgauge.testing import ScriptedServer
from support.host_rigs import HOSTS, MODELS, in_turn, load_skill
from support.host_setup import point_at
from support.skills import say_ok_cases, write_files, write_skill

REAL = [pytest.param(host, False, marks=pytest.mark.real_host) for host in HOSTS]
REAL.append(pytest.param("claude-code", True, marks=pytest.mark.real_host))


@pytest.mark.parametrize("mode", ["loaded", "offered"])
@pytest.mark.parametrize(("runner", "is_plugin"), [("anthropic", False), *REAL])
def test_the_sibling_can_be_loaded(tmp_path, home, monkeypatch, runner, is_plugin, mode):
    skills = tmp_path / "kit/skills"
    write_skill(skills, "style", body="Sign with SIGNATURE.")
    folder = write_skill(skills, body="Invoke the `style` skill.", cases=say_ok_cases(1))
    if is_plugin:
        write_files(skills.parent, {".claude-plugin/plugin.json": '{"name": "kit"}'})
    is_host = runner in HOSTS
    step = load_skill(runner, "style") if is_host else ToolCall("Skill", {"skill": "style"})

    with ScriptedServer(in_turn(step, "ok")) as server:
        for name, value in point_at(runner if is_host else "claude-code", server.url, home).items():
            monkeypatch.setenv(name, value)
        model = f"{runner}:{MODELS.get(runner, 'claude-sonnet-5-6')}"
        Gauge().run(folder, model=model, options=ReplayOptions(mode=mode, repeats=1, yes=True))

    assert "SIGNATURE" in str(server.requests[-1])
