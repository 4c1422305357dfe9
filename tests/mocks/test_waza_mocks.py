"""waza's mocks keep their meanings in a real trial."""

from skillgauge.kernel import ToolCall
from support.cli import skillgauge
from support.host_rigs import in_turn, shell
from support.sandboxing import connect, needs, target
from support.suites import skill_with

GET = "mcp__desk__get"
SERVER = {
    "name": "desk",
    "fixtures": "desk",
    "tools": {
        "get": {
            "responses": [
                {"match": {"id": 7}, "return": {"title": "<{{input.id}}>", "open": True}},
                {"match_regex": {"labels": r"^\[a b"}, "return": "Found"},
                {"match_schema": {"required": ["gone"]}, "return": 1, "error": "Gone"},
            ]
        }
    },
}
RESPONSES = [
    {"args": ["pr", "view", 7], "stdout": {"number": 7}},
    {"args_regex": ["pr", "check|list"], "sequence": [{"stdout": "a"}, {"exit_code": 8}]},
    {"args": [], "environment": {"REPO": "a/b"}, "workdir": "sub", "fixture": "usage.txt"},
]
GRADERS = [
    {"type": "tool_constraint", "config": {"expect_tools": [{"tool": "desk-get"}]}},
    {"type": "behavior", "config": {"max_tool_calls": 6}},
    {"type": "text", "config": {"contains": ["done"]}},
]


@needs()
def test_answers_misses_and_counts(serve, home, tmp_path, monkeypatch):
    inputs = [{"id": 7}, {"id": 7, "more": 1}, {"labels": ["a", "b"]}, {"gone": 0}]
    line = "for a in 'view 7' 'view 7 8' checks list list list; do gh pr $a; echo =$?; done"
    calls = [*(ToolCall(GET, each) for each in inputs), ToolCall("mcp__desk__ping")]
    server = serve(
        in_turn(*calls, shell("anthropic", f"{line} 2>/dev/null; mkdir sub; cd sub; gh"))
    )
    connect("anthropic", server.url, home, monkeypatch)
    task = {"id": "a", "inputs": {"prompt": "Go.", "environment": {"REPO": "a/b"}}}
    spec = {"tasks": [task], "graders": GRADERS, "mcp_mocks": [SERVER]}
    spec["command_mocks"] = [{"name": "gh", "expect_calls": 7, "responses": RESPONSES}]
    files = {"eval.yaml": spec, "desk/ping.json": {"responses": [{}]}, "usage.txt": "Usage"}

    outcome = skillgauge(
        "run", skill_with(tmp_path, files), "--model", target("anthropic"), "--sandbox"
    )

    whole, missed, found, gone, ping, printed = server.requests[-1].tool_results
    assert whole == r'{"open":true,"title":"\u003c{{input.id}}\u003e"}'
    assert ("no answer" in missed, found, gone, ping) == (True, '"Found"', "Gone", "null")
    assert printed.split() == ['{"number":7}=0', "=127", "=127", "a=0", "=8", "=1", "Usage"]
    assert outcome.code == 0, outcome.stdout
