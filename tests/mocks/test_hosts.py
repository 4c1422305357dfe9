"""One trial on each real host, which uses a mocked program, MCP tool and web API."""

import json
import shutil

import pytest

from skillgauge.kernel import ToolCall
from support import agents, host_rigs, sandboxing
from support.cli import skillgauge
from support.mocked import SERVER, last_trace
from support.skills import REPOSITORY, contains, write_skill

pytestmark = [pytest.mark.real_host, sandboxing.needs()]

REAL = shutil.which("factor")
ISSUE = {"id": 7}
CASE = {
    "id": "one",
    "prompt": "Work.",
    "env": {"REPO": "a/b"},
    "setup": SERVER,
    "assertions": [contains("done")],
    "mocks": {
        "commands": {
            "gh": [{"args": "pr view *", "stdout": "PR {{input.args.2}}\n"}],
            "git": [{"stdout": "LOG\n"}],  # Hosts run it too, which is no call of the model's.
            "factor": [{"stdout": "STAND-IN\n"}],
        },
        "mcp": {"my-tracker": {"get-issue": [{"input": ISSUE, "result": "Login is slow"}]}},
        "http": [{"url": "https://api.shop.test/items*", "body": "ITEMS\n"}],
    },
}
LINE = (
    f"bash -lc 'gh pr view $REPO'; {REAL} 6; git log; "
    "curl -sS https://api.shop.test/items; curl -sS localhost:8123"
)
NAME = "mcp__my-tracker__get-issue"
SPELLINGS = {
    "codex": "mcp__my_tracker__get_issue",
    "workbuddy": "mcp__my_tracker__get_issue",
    "opencode": "my-tracker_get-issue",
    "copilot": "my-tracker-get-issue",
    "gemini": "mcp_my-tracker_get-issue",
}


def run(host, login, calls, case, serve, home, tmp_path, monkeypatch, *flags):
    server = serve(host_rigs.in_turn(*calls))
    if host in agents.MODELS:
        agents.connect(host, server.url, home, monkeypatch, login=login)
    else:
        sandboxing.connect(host, server.url, home, monkeypatch, login=login)
    target = f"{host}:{(agents.MODELS | host_rigs.MODELS)[host]}"
    skill = write_skill(tmp_path, body="Ask the MCP server.", cases=[case])

    flags += ("--mode=loaded", "--repeats=1", "--timeout=120")
    outcome = skillgauge("run", skill, "--model", target, *flags)

    assert outcome.code == 0, outcome.stdout
    assert "issue" in json.dumps(server.requests[0].body.get("tools"))
    return last_trace(), server.requests[-1].tool_results


@pytest.mark.parametrize(
    ("host", "login"),
    [
        *((host, "key") for host in host_rigs.HOSTS),
        *((host, "stored") for host in ("claude-code", "codex", "workbuddy")),
        *(pytest.param(*agent.values, "key", marks=agent.marks) for agent in agents.AGENTS),
    ],
)
def test_every_kind_of_call_is_answered_and_has_the_same_name(
    host, login, serve, home, tmp_path, monkeypatch
):
    shell = (agents if host in agents.MODELS else host_rigs).shell(host, LINE)
    calls = (shell, ToolCall(SPELLINGS.get(host, NAME), ISSUE))

    trace, results = run(host, login, calls, CASE, serve, home, tmp_path, monkeypatch, "--sandbox")

    for expected in ("PR a/b", "ITEMS", "FROM-SETUP"):
        assert expected in results[0], results[0]
    assert "Login is slow" in results[1]
    assert "2 3" not in results[0]
    # Codex's own sandbox can hide the real program, but cannot put another in its place.
    by_path = [] if (host, login) == ("codex", "stored") else [{"command": "factor 6"}]
    assert list(trace.tool_calls[1:]) == [
        ToolCall("gh", {"command": "gh pr view a/b"}),
        *(ToolCall("factor", given) for given in by_path),
        ToolCall("git", {"command": "git log"}),
        ToolCall("HTTP", {"method": "GET", "url": "https://api.shop.test/items"}),
        ToolCall(NAME, ISSUE),
    ]


def test_a_plugins_mocked_server_needs_no_flag_and_no_key(serve, home, tmp_path, monkeypatch):
    left_out = shutil.ignore_patterns("skills")
    root = shutil.copytree(
        REPOSITORY / "examples/sandbox/helpdesk", tmp_path / "p", ignore=left_out
    )
    mocks = {"mcp": {"plugin_helpdesk_tickets": {"issue": [{"result": "Login is slow"}]}}}
    case = {**CASE, "setup": [], "mocks": mocks}
    call = ToolCall("mcp__plugin_helpdesk_tickets__issue", ISSUE)

    trace, results = run(
        "claude-code", "stored", [call], case, serve, home, root / "skills", monkeypatch
    )

    assert "Login is slow" in results[0]
    assert trace.tool_calls == (call,)
