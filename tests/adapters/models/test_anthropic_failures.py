"""What each failure of the API means, through the real SDK."""

import os
from pathlib import Path

import pytest

from skillgauge.kernel import Request, TargetError, TrialError, UnknownModelError
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.skills import say_ok_cases, write_skill
from support.trials import trials

KEY = "dummy-key-that-must-stay-private"


def ask():
    return trials("anthropic:m", Request(prompt="go"))[0]


@pytest.mark.parametrize(
    ("reply", "kind", "retry_after"),
    [
        (Reply(status=429, headers={"retry-after": "7"}), "rate_limit", 7),
        (Reply(status=429, headers={"retry-after": "soon"}), "rate_limit", None),
        (Reply(status=408), "unavailable", None),
        (Reply(status=500), "unavailable", None),
        (Reply(status=529, headers={"retry-after": "0.5"}), "overloaded", 0.5),
        (Reply(disconnect=True), "unavailable", None),
        (Reply("prompt is too long", status=400), "rejected", None),
        (Reply(status=413), "rejected", None),
    ],
)
def test_a_failed_call_is_an_error_of_its_kind_and_the_sdk_does_not_retry_it(
    serve, reply, kind, retry_after
):
    server = serve(lambda asked: reply)

    with pytest.raises(TrialError, match=reply.text or None) as raised:
        ask()

    assert (raised.value.kind, raised.value.retry_after) == (kind, retry_after)
    assert len(server.requests) == 1


def test_a_success_that_is_no_message_is_an_outage_and_not_an_empty_answer(serve):
    def gateway(asked):
        asked.body["stream"] = True  # So that the body is not JSON.
        return Reply("Sign in first.", headers={"content-type": "text/html"})

    serve(gateway)

    with pytest.raises(TrialError, match="not a message") as raised:
        ask()

    assert raised.value.kind == "unavailable"


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (Reply(status=401), TargetError, "Check ANTHROPIC_API_KEY"),
        (Reply(status=403), TargetError, "refused the key"),
        (Reply(status=402), TargetError, "out of credit"),
        (Reply("Your credit balance is too low", status=400), TargetError, "out of credit"),
        (Reply(status=404), UnknownModelError, "'m' was not found at 127.0.0.1"),
        (Reply("Invalid model name: m", status=400), UnknownModelError, "'m' was not found"),
    ],
)
def test_a_failure_that_every_trial_would_meet_condemns_the_target(serve, reply, error, message):
    serve(lambda asked: reply)

    with pytest.raises(TargetError, match=message) as raised:
        ask()

    assert type(raised.value) is error


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("ANTHROPIC_API_KEY", "", "needs a key"),
        ("ANTHROPIC_API_KEY", f"{KEY[:9]}\n{KEY[9:]}", "line break"),
        ("ANTHROPIC_API_KEY", f"“{KEY}”", "stray symbol"),
        ("ANTHROPIC_BASE_URL", "127.0.0.1/v1", "must start with https://"),
    ],
)
def test_a_mistyped_variable_is_named_before_any_call(serve, monkeypatch, name, value, message):
    server = serve(lambda asked: "ok")
    monkeypatch.setenv(name, value)

    with pytest.raises(TargetError, match=message):
        ask()
    assert not server.requests


KEY_VARIABLES = [
    ("ANTHROPIC_API_KEY", KEY),
    ("ANTHROPIC_AUTH_TOKEN", KEY),
    ("ANTHROPIC_CUSTOM_HEADERS", f"X-Api-Key: {KEY}"),
]


@pytest.mark.parametrize("status", [400, 401])
@pytest.mark.parametrize(("name", "value"), KEY_VARIABLES)
def test_a_key_that_the_server_quotes_back_is_neither_printed_nor_stored(
    tmp_path, serve, monkeypatch, name, value, status
):
    write_skill(tmp_path, cases=say_ok_cases(1))
    server = serve(lambda asked: Reply(f"no access for {KEY}", status=status))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv(name, value)

    outcome = skillgauge("run", tmp_path, "--model=anthropic:m", "--format=json")

    assert KEY in str(server.requests[0].headers)
    assert outcome.code == 3
    assert "no access for [key]" in outcome.stdout
    assert KEY not in outcome.stdout + outcome.stderr
    stored = [file for file in Path(os.environ["SKILLGAUGE_HOME"]).rglob("*") if file.is_file()]
    assert stored
    assert not [file for file in stored if KEY.encode() in file.read_bytes()]
