"""Refusals, room for thinking, long replies and spend limits."""

import pytest

from skillgauge.kernel import ToolCall, Usage
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.sandboxing import connect, target
from support.skills import say_ok_cases, write_skill


def run(folder, *flags, model="anthropic:m", cases=1, **more):
    skill = write_skill(folder, cases=[case | more for case in say_ok_cases(cases)])
    return skillgauge("run", skill, "--model", model, "--format=json", *flags)


@pytest.mark.parametrize(
    ("runner", "reason"),
    [("anthropic", "refusal"), ("claude-code", "refusal"), ("codex", "content_filter")],
)
def test_a_refusal_fails_even_a_check_that_forbids(
    runner, reason, serve, home, tmp_path, monkeypatch
):
    connect(runner, serve(lambda _: Reply(stop_reason=reason)).url, home, monkeypatch)

    outcome = run(
        tmp_path, model=target(runner), assertions=[{"type": "not_contains", "target": "x"}]
    )

    [case] = outcome.json["assets"][0]["cases"]
    assert (outcome.code, case["failed"]) == (1, 1)
    assert case["failure"]["failed_checks"][0].startswith("refused")


def test_a_refusal_is_no_missed_trigger(serve, tmp_path):
    serve(lambda _: Reply(stop_reason="refusal"))
    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    [asset] = skillgauge("triggers", skill, "--model=anthropic:m", "--format=json").json["assets"]
    assert asset["recall"] is None
    assert "refused" in asset["note"]


def test_a_small_limit_leaves_room_to_think(serve, tmp_path):
    serve(lambda r: "ok" if r.body["max_tokens"] > 5000 else Reply(stop_reason="max_tokens"))
    assert run(tmp_path, max_tokens=20).code == 0


def test_a_model_that_allows_no_such_room_gets_the_plain_limit(serve, tmp_path):
    too_many = Reply("max_tokens: must be at most 4096", status=400)
    server = serve(lambda r: too_many if r.body["max_tokens"] > 4096 else "ok")
    assert run(tmp_path, max_tokens=20).code == 0
    assert server.requests[-1].body["max_tokens"] == 20


def test_a_reply_that_is_cut_before_any_text_is_an_error(serve, tmp_path):
    serve(lambda _: Reply(stop_reason="max_tokens"))
    [asset] = run(tmp_path).json["assets"]
    assert (asset["failed"], asset["errors"]) == (0, 1)


def test_a_long_reply_is_streamed(serve, tmp_path):
    server = serve(lambda _: Reply("ok", usage=Usage(7, 9)))
    assert run(tmp_path, max_tokens=100_000).code == 0
    assert server.requests[0].body["stream"]


@pytest.mark.parametrize(
    "reply",
    [
        Reply("You have reached your specified API usage limits.", status=400),
        Reply("enforced_spend_limit_reached", status=429, headers={"x-should-retry": "false"}),
    ],
)
def test_a_spend_limit_stops_the_study_with_one_message(reply, serve, tmp_path):
    server = serve(lambda _: reply)
    outcome = run(tmp_path, cases=6)
    assert (outcome.code, len(server.requests)) == (3, 1)
    assert "spend limit" in outcome.stderr


def test_a_failure_that_must_not_be_retried_is_not(serve, tmp_path):
    server = serve(lambda _: Reply(status=429, headers={"x-should-retry": "false"}))
    assert (run(tmp_path).code, len(server.requests)) == (3, 1)


@pytest.mark.real_host
def test_a_hosts_effort_is_part_of_a_trial(serve, home, tmp_path, monkeypatch):
    server = serve(lambda _: "ok")
    connect("claude-code", server.url, home, monkeypatch)

    for effort in ("low", "max", "low"):
        monkeypatch.setenv("CLAUDE_CODE_EFFORT_LEVEL", effort)
        run(tmp_path, model=target("claude-code"))

    assert [each.body["output_config"]["effort"] for each in server.requests] == ["low", "max"]


@pytest.mark.parametrize(("effort", "limit"), [("low", 20_480), ("high", 32_000), ("max", 64_000)])
def test_the_room_to_think_grows_with_effort(effort, limit, serve, tmp_path):
    server = serve(lambda _: "ok")
    run(tmp_path, model=f"anthropic:m,effort={effort}")
    assert server.requests[0].body["max_tokens"] == limit


@pytest.mark.parametrize(
    ("text", "limit", "failed"),
    [("", {}, 0), ("half", {}, 0), ("", {"max_tokens": 9}, 0), ("half", {"max_tokens": 9}, 1)],
)
def test_after_a_tool_call_only_the_cases_own_limit_can_fail_it(
    text, limit, failed, serve, tmp_path
):
    step = Reply("Let me look.", [ToolCall("Read", {"file_path": "."})])
    serve(lambda asked: Reply(text, stop_reason="max_tokens") if asked.tool_results else step)
    strict = [{"type": "contains", "target": "whole"}]
    [asset] = run(tmp_path, assertions=strict, **limit).json["assets"]
    assert (asset["failed"], asset["errors"]) == (failed, 1 - failed)


def test_a_paused_turn_goes_on(serve, tmp_path):
    replies = iter([Reply("o", stop_reason="pause_turn"), "k"])
    server = serve(lambda _: next(replies))
    assert run(tmp_path).code == 0
    assert server.requests[1].body["messages"][-1]["role"] == "assistant"


def test_an_answer_that_the_api_discards_is_an_error(serve, tmp_path):
    serve(lambda _: Reply("ok", stop_reason="schema_enforcement_failed"))
    [asset] = run(tmp_path).json["assets"]
    assert (asset["passed"], asset["errors"]) == (0, 1)
