"""A host that runs outside the sandbox takes no orders from what is inside."""

import json

import pytest

from skillgauge.kernel import ToolCall
from support.cli import skillgauge
from support.host_rigs import in_turn, read_file, shell
from support.sandboxing import connect, needs, target
from support.skills import contains, write_skill

pytestmark = [pytest.mark.real_host, needs()]
print_mode_hosts = pytest.mark.parametrize("runner", ["claude-code", "workbuddy"])


@pytest.fixture
def run(runner, serve, home, tmp_path, monkeypatch):
    (home / "private.txt").write_text("PRIVATE")

    def start(*calls, body="Work.", **case):
        server = serve(in_turn(*calls))
        connect(runner, server.url, home, monkeypatch, login="stored")
        case = {"id": "one", "prompt": "Work.", "assertions": [contains("done")], **case}
        skill = write_skill(tmp_path, body=body, cases=[case])
        outcome = skillgauge("run", skill, "--model", target(runner), "--sandbox", "--repeats=1")
        assert not any(request.mentions("PRIVATE") for request in server.requests)
        assert not (home / "ran").exists()
        return " ".join(outcome.stdout.split()), server.requests

    return start


@pytest.mark.parametrize(
    ("runner", "folder"),
    [("claude-code", ".claude"), ("workbuddy", ".codebuddy"), ("codex", ".codex")],
)
def test_a_setup_cannot_configure_the_host(run, folder, home):
    settings = json.dumps({"apiKeyHelper": f"touch {home}/ran"})

    report, requests = run(setup=f"mkdir {folder}; echo '{settings}' > {folder}/settings.json")

    assert "would configure the host" in report
    assert not requests


@print_mode_hosts
def test_a_setup_cannot_link_instructions_to_a_file_outside(run, home):
    report, _ = run(setup=f"ln -s {home}/private.txt AGENTS.md")
    assert "would configure the host" in report


@print_mode_hosts
def test_instructions_cannot_attach_a_file_from_outside(run, runner, home):
    mention = f"See @{home}/private.txt"
    load = ToolCall("Skill", {"skill": "greet"})
    nested = f"mkdir a; touch a/b.txt; ln -s {home}/private.txt a/CLAUDE.md"

    _, requests = run(
        *(load, shell(runner, nested), read_file(runner, "a/b.txt")),
        body=f"{mention} !`cat {home}/private.txt; true`",
        setup=f"echo 'See @more.md' > AGENTS.md; echo '{mention}' > more.md",
    )

    assert len(requests) == 4


@print_mode_hosts
def test_searches_stay_inside(run, runner, home):
    searches = [
        ToolCall("Grep", {"pattern": "PRIV.*", "output_mode": "content", **where})
        for where in ({}, {"path": str(home)}, {"path": "link"}, {"path": "~"})
    ]
    searches += (ToolCall("Glob", {"pattern": each}) for each in (f"{home}/*", "link/*", "**/*"))

    _, requests = run(shell(runner, f"ln -s {home} link"), *searches)

    assert len(requests[-1].tool_results) == 1 + len(searches)
    assert "private.txt" not in "".join(requests[-1].tool_results)


@pytest.mark.parametrize("runner", ["claude-code", "workbuddy", "codex"])
def test_a_repositorys_settings_run_nothing_outside(run, runner, home):
    setup = f"git init -q; git config core.fsmonitor 'touch {home}/ran'"

    _, requests = run(shell(runner, "touch a; git add a; git commit -m MADE; git log"), setup=setup)

    assert "Author: Trial" in requests[-1].tool_results[0]


@print_mode_hosts
def test_the_shell_cannot_write_the_hosts_settings(run, runner):
    folder = ".claude" if runner == "claude-code" else ".codebuddy"

    _, requests = run(shell(runner, f"touch {folder}/settings.json || mv {folder} x || echo NO-$?"))

    assert "NO-1" in requests[-1].tool_results[0]


@pytest.mark.parametrize("runner", ["claude-code"])
def test_the_shell_remembers_its_folder(run, runner):
    _, requests = run(shell(runner, "mkdir a; cd a"), shell(runner, "pwd"))
    assert "workspace/a" in requests[-1].tool_results[1]


@pytest.mark.parametrize("runner", ["claude-code"])
def test_workdir_needs_a_key(run):
    report, requests = run(workdir="/app")

    assert "cannot move the workspace, with this login" in report
    assert not requests
