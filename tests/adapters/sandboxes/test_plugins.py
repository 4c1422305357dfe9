"""A plugin's skill runs with its plugin, on each host that can."""

import json
import shutil

import pytest

from skillgauge.kernel import ToolCall
from support.cli import skillgauge
from support.host_rigs import in_turn, load_skill, shell
from support.sandboxing import RUNNERS, connect, needs, target
from support.skills import REPOSITORY, contains, write_files, write_skill

pytestmark = [pytest.mark.real_host, needs()]

HELPDESK = REPOSITORY / "examples/sandbox/helpdesk"
CASE = {"id": "one", "prompt": "Please help me now.", "assertions": [contains("done")]}
KEY_AND_STORED = [("claude-code", "key"), ("claude-code", "stored"), ("workbuddy", "key")]


def plugin(folder, body, files=None):
    root = shutil.copytree(HELPDESK, folder / "helpdesk", ignore=shutil.ignore_patterns("skills"))
    write_files(root, files or {})
    return write_skill(root / "skills", body=body, cases=[CASE]) if body else root


def run(runner, path, *flags):
    return skillgauge("run", path, "--model", target(runner), "--repeats", 1, "--sandbox", *flags)


@pytest.mark.parametrize("mode", ["offered", "loaded"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_script_under_the_plugins_root_runs(runner, mode, serve, home, tmp_path, monkeypatch):
    body = "Run `${CLAUDE_PLUGIN_ROOT}/scripts/lint.sh`."
    skill = plugin(tmp_path, body, {"scripts/lint.sh": "#!/bin/sh\necho LINTED-$((1 + 1))\n"})
    (skill.parents[1] / "scripts/lint.sh").chmod(0o755)
    loading = [load_skill(runner, "greet")] if mode == "offered" else []
    server = serve(in_turn(*loading, shell(runner, "/plugin/scripts/lint.sh")))
    connect(runner, server.url, home, monkeypatch)

    outcome = run(runner, skill, "--mode", mode)

    assert outcome.code == 0, outcome
    assert server.requests[-1].mentions("Run `/plugin/scripts/lint.sh`")
    assert "LINTED-2" in server.requests[-1].tool_results[-1]
    listings = json.dumps(server.requests[0].body).count("Use for greet tasks")
    assert listings <= (mode == "offered")


@pytest.mark.parametrize(("runner", "login"), [*KEY_AND_STORED, ("codex", "key")])
def test_its_hooks_run_in_the_sandbox(runner, login, serve, home, tmp_path, monkeypatch):
    (private := home / "private.txt").write_text("PRIVATE")
    command = f"echo HOOKED-$((1 + 1)); cat $CLAUDE_PLUGIN_ROOT/hooks/on-call.txt {private}; true"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}
    skill = plugin(tmp_path, "Obey the hook.", {"hooks/hooks.json": json.dumps(hooks)})
    server = serve(in_turn())
    connect(runner, server.url, home, monkeypatch, login=login)

    outcome = run(runner, skill, "--mode", "loaded")

    assert outcome.code == 0, outcome
    assert server.requests[0].mentions("HOOKED-2")
    assert server.requests[0].mentions("storage team")
    assert not server.requests[0].mentions("PRIVATE")


@pytest.mark.parametrize(
    ("runner", "login"), [*KEY_AND_STORED, ("codex", "key"), ("deepseek", "key")]
)
def test_its_mcp_server_answers(runner, login, serve, home, tmp_path, monkeypatch):
    skill = plugin(tmp_path, "Ask the MCP server.")
    prefix = "mcp__plugin_helpdesk_" if runner == "claude-code" else "mcp__"
    server = serve(in_turn(ToolCall(f"{prefix}tickets__status", {"id": "T-101"})))
    connect(runner, server.url, home, monkeypatch, login=login)

    outcome = run(runner, skill, "--mode", "loaded")

    assert outcome.code == 0, outcome
    # Codex lists such tools behind a search tool, which its trials have.
    offered = "tool_search" if runner == "codex" else "tickets"
    assert offered in json.dumps(server.requests[0].body["tools"])
    assert "spare disk" in server.requests[-1].tool_results[0]
    assert "spare disk" in skillgauge("show", skill, "one").stdout


@pytest.mark.parametrize("runner", ["claude-code", "workbuddy", "codex", "deepseek"])
@pytest.mark.parametrize(("body", "passes"), [("Ask the MCP server.", False), ("Say ok.", True)])
def test_a_server_that_fails_is_an_error_only_for_a_skill_that_uses_it(
    runner, body, passes, serve, home, tmp_path, monkeypatch
):
    skill = plugin(tmp_path, body, {"server/tickets.py": "import not_installed"})
    connect(runner, serve(in_turn()).url, home, monkeypatch)

    [asset] = run(runner, skill, "--mode", "loaded", "--format=json").json["assets"]

    assert (asset["passed"], asset["failed"]) == (passes, 0)


@pytest.mark.parametrize(("runner", "login"), KEY_AND_STORED)
def test_its_subagent_runs(runner, login, serve, home, tmp_path, monkeypatch):
    agent = "---\nname: checker\ndescription: Checks.\n---\nYOU-ARE-THE-CHECKER\n"
    skill = plugin(tmp_path, "Start the checker agent.", {"agents/checker.md": agent})
    name = "helpdesk:checker" if runner == "claude-code" else "checker"
    start = ToolCall("Agent", {"subagent_type": name, "description": "Check", "prompt": "Go."})
    main = in_turn(start)
    server = serve(lambda r: "CHECKED" if r.mentions("YOU-ARE-THE-CHECKER") else main(r))
    connect(runner, server.url, home, monkeypatch, login=login)

    outcome = run(runner, skill, "--mode", "loaded")

    assert outcome.code == 0, outcome
    assert "CHECKED" in server.requests[-1].tool_results[0]


@pytest.mark.parametrize("runner", ["claude-code", "workbuddy"])
def test_a_plugin_with_no_skill_is_a_subject(runner, serve, home, tmp_path, monkeypatch):
    files = {
        "commands/go.md": "---\ndescription: Go.\n---\nGO-TO $ARGUMENTS\n",
        "evals/cases.yaml": json.dumps({"cases": [CASE | {"prompt": "/go the shop"}]}),
    }
    server = serve(lambda request: "done" if request.mentions("GO-TO the shop") else "what?")
    connect(runner, server.url, home, monkeypatch)

    outcome = run(runner, plugin(tmp_path, None, files))

    assert outcome.code == 0, outcome
    assert server.requests[0].mentions("storage team")


def test_workbuddys_stored_trials_that_lacked_the_servers_are_taken_again(
    serve, home, tmp_path, monkeypatch
):
    with_servers = plugin(tmp_path, "Ask the MCP server.")
    skills = [with_servers, write_skill(tmp_path / "plain", "plain", cases=[CASE])]
    connect("workbuddy", serve(in_turn()).url, home, monkeypatch)

    def calls():
        return run("workbuddy", *skills, "--mode=loaded", "--format=json").json["calls"]

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("skillgauge_adapters.hosts.workbuddy.runner._HAS_SERVERS", "none")
        assert calls() == 2
    assert [calls(), calls()] == [1, 0]
