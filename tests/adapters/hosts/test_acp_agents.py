"""The agents that are driven over the Agent Client Protocol."""

import json
import subprocess
from pathlib import Path

import pytest

from skillgauge.testing import RUNNER_CHECKS, Reply
from support import agents
from support.agents import AGENTS, MODELS
from support.cli import skillgauge
from support.host_rigs import in_turn
from support.skills import say_ok_cases, write_files, write_skill


@pytest.fixture
def connect(serve, home, monkeypatch):
    def start(agent, script):
        server = serve(script)
        agents.connect(agent, server.url, home, monkeypatch)
        return server

    return start


def run(folder, target, *flags, command="run", **more):
    skill = write_skill(folder, cases=[say_ok_cases(1)[0] | more])
    return skillgauge(command, skill, f"--model={target}", "--repeats=1", "--format=json", *flags)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("check", RUNNER_CHECKS)
def test_the_real_agent_conforms(check, agent):
    check(agents.rig(agent))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_refused_key_is_an_error_and_no_answer(agent, connect, tmp_path):
    connect(agent, lambda _: Reply("ok", status=401))
    outcome = run(tmp_path, f"{agent}:{MODELS[agent]}")
    assert (outcome.code, "has no working login" in outcome.stderr) == (3, True)


@pytest.mark.parametrize("agent", AGENTS)
def test_effort_turns_and_a_refused_read(agent, connect, tmp_path):
    secret = write_files(tmp_path, {"secret.txt": "NOT-FOR-TRIALS"}) / "secret.txt"
    first = in_turn(agents.read_file(agent, secret), "Which colour?")
    server = connect(agent, lambda r: "Error: none, ok" if r.mentions("Blue.") else first(r))

    outcome = run(tmp_path, f"{agent}:{MODELS[agent]},effort=low", "--mode=loaded", turns=["Blue."])

    assert outcome.code == 0, outcome.stdout
    body = server.requests[0].body
    sent = (
        body.get("reasoning_effort") or body["generationConfig"]["thinkingConfig"]["thinkingLevel"]
    )
    assert sent.lower() == "low"
    assert server.requests[-1].mentions("Which colour?")
    assert not server.requests[-1].mentions("NOT-FOR-TRIALS")
    assert not {"bash", "run_shell_command"}.intersection(server.requests[0].tools)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_trial_that_stops_at_the_choice_keeps_its_tokens(agent, connect, tmp_path, home):
    connect(agent, in_turn(agents.load_skill(agent, "greet"), Reply(delay=600)))
    prices = f'[prices."{MODELS[agent]}"]\ninput = 1e4\noutput = 0'
    write_files(home.parent / "store", {"skillgauge.toml": prices})
    report = run(tmp_path, f"{agent}:{MODELS[agent]}", command="triggers").json
    assert (report["assets"][0]["recall"], report["cost_usd"]) == (1, 1)


@pytest.mark.parametrize("agent", AGENTS)
def test_in_the_sandbox_it_has_a_shell_and_neither_key_nor_home(agent, connect, tmp_path, home):
    write_files(home, {"secret.txt": "NOT-FOR-TRIALS"})
    command = f"echo made > out.txt; cat {home}/secret.txt /proc/*/environ | tr '\\0' ' '"
    server = connect(agent, in_turn(agents.shell(agent, command), "ok"))
    checks = [
        {"type": "command", "target": "grep made out.txt"},
        {"type": "calls_tool", "target": "Bash", "runs": "tr"},
    ]

    outcome = run(
        tmp_path, f"{agent}:{MODELS[agent]}", "--sandbox", "--mode=loaded", assertions=checks
    )

    assert outcome.code == 0, outcome.stdout
    assert "dummy-key" in str(server.requests[0].headers)
    assert not any(map(server.requests[-1].mentions, ("NOT-FOR-TRIALS", "dummy-key")))


@pytest.mark.parametrize("agent", AGENTS)
def test_scan_and_install_agree_with_the_agent(agent, connect, home, monkeypatch):
    connect(agent, lambda _: "")
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    monkeypatch.setenv("npm_config_offline", "true")
    folders = [
        ".agents",
        ".claude",
        ".copilot",
        ".gemini",
        ".github",
        ".opencode",
        ".config/opencode",
    ]
    names = []
    for place, base in (("user", home), ("project", Path.cwd())):
        for folder in folders:
            names.append(f"{place}-{folder.strip('.').replace('/', '-')}-x")
            write_skill(base / folder / "skills", names[-1])
    odd = {
        "nameless-x": "description: d",
        "silent-x": "name: silent-x",
        "colon-x": "name: colon-x\ndescription: a: b",
        "long-x": f"name: long-x\ndescription: {'d' * 1100}",
    }
    for name, fields in odd.items():
        write_files(home / ".agents/skills", {f"{name}/SKILL.md": f"---\n{fields}\n---\nText."})
    write_files(home, {".gemini/settings.json": '{"privacy": {"usageStatisticsEnabled": false}}'})
    assert skillgauge("install", "--host", agent).code == 0

    words = {"opencode": "debug skill", "copilot": "skill list", "gemini": "skills list"}[agent]
    with (home / "listing").open("w") as listing:
        subprocess.run([agent, *words.split()], stdout=listing, stderr=listing, timeout=120)
    said = (home / "listing").read_text().partition("failed to load")[0]
    assets = skillgauge("scan", "--host", agent, "--format=json").json["assets"]

    listed = {name for name in (*names, *odd, "skillgauge") if name in said}
    assert {each["name"] for each in assets if each["loaded"]} == listed >= {"skillgauge"}


@pytest.mark.parametrize("agent", AGENTS[1:2])
def test_another_agent_needs_only_the_settings(agent, connect, tmp_path, home):
    """Copilot CLI stands in for one, since it reports an error as an answer."""
    table = {
        "runner": "acp",
        "model": "m",
        "command": "copilot --acp",
        "model_variable": "COPILOT_MODEL",
        "variables": "COPILOT_OFFLINE COPILOT_PROVIDER_BASE_URL COPILOT_CACHE_HOME",
    }
    lines = (f"{key} = {json.dumps(value)}" for key, value in table.items())
    write_files(home.parent / "store", {"skillgauge.toml": "\n".join(("[targets.mine]", *lines))})
    server = connect(agent, in_turn(agents.load_skill(agent, "greet"), "ok"))
    assert run(tmp_path, "mine", command="triggers").json["assets"][0]["recall"] == 1
    assert run(tmp_path, "mine").code == 0

    server.script = lambda _: Reply("ok", status=400)
    assert run(tmp_path, "mine", "--fresh").code == 3


def test_a_command_with_an_open_quote_is_bad_input(tmp_path):
    outcome = run(tmp_path, 'acp:m,command=agent "{model}')
    assert (outcome.code, "`command` cannot be split into words" in outcome.stderr) == (2, True)
