"""A target's parameters, as each real host sends them."""

import pytest

from skillgauge.kernel import Request
from support.host_rigs import PROMPT, trial
from support.sandboxing import connect

pytestmark = pytest.mark.real_host


@pytest.mark.parametrize(
    ("host", "key"),
    [
        ("claude-code", "output_config"),
        ("codex", "reasoning"),
        ("deepseek", "output_config"),
        ("workbuddy", "reasoning_effort"),
    ],
)
def test_effort(host, key, serve, home, monkeypatch):
    server = serve(lambda _: "ok")
    connect(host, server.url, home, monkeypatch)
    monkeypatch.setenv("CLAUDE_CODE_EFFORT_LEVEL", "high")
    trial(
        host, Request(prompt=PROMPT), "gpt-5.5" if host == "workbuddy" else None, {"effort": "low"}
    )
    sent = server.requests[-1].body[key]
    assert (sent if isinstance(sent, str) else sent["effort"]) == "low"


def test_thinking_and_the_token_limit_in_claude_code(serve, home, monkeypatch):
    server = serve(lambda _: "ok")
    connect("claude-code", server.url, home, monkeypatch)
    options = {"thinking": "off", "max_tokens": 3000}
    trial("claude-code", Request(prompt=PROMPT), "claude-sonnet-4-6", options)
    body = server.requests[-1].body
    assert (body["max_tokens"], body.get("thinking", {}).get("type", "disabled")) == (
        3000,
        "disabled",
    )
