"""The real Claude Code and Codex at a subscription's limit."""

import json
import os
import time
from contextlib import closing
from datetime import datetime

import pytest
from attrs import evolve

from skillgauge.kernel import (
    Message,
    Request,
    Target,
    TargetError,
    ToolCall,
    TrialError,
    Usage,
    UsageWindow,
)
from skillgauge.settings import default_home
from skillgauge.store import Store
from skillgauge.testing import Reply
from skillgauge_adapters.driver import look_up
from support.cli import skillgauge
from support.host_rigs import MODELS, in_turn, load_skill, offer, program, snapshot, trial
from support.hosts import PROGRAMS
from support.limited_check import check_through_limits, log_in
from support.sandboxing import needs, target
from support.skills import say_ok_cases, write_files, write_skill
from support.stores import query, stored_errors
from support.subscription import claude_headers, limit_reached, with_use

pytestmark = [pytest.mark.real_host, needs()]

SKILLS = int(os.environ.get("SKILLS_TO_CHECK", "2"))
QUESTION = Request(prompt="Say ok.")
LATER = int(time.time()) + 3 * 24 * 3600
PAID = claude_headers("rejected", LATER, overage_status="allowed")
hosts = pytest.mark.parametrize("host", ["claude-code", "codex"])


@pytest.fixture
def subscribe(serve, home, monkeypatch):
    def start(host, script, login="stored"):
        server = serve(script)
        log_in(host, server.url, home, monkeypatch, login)
        return server

    return start


@hosts
def test_a_check_loses_and_repeats_nothing_across_two_resets(host, home, tmp_path, monkeypatch):
    login = "stored" if host == "claude-code" else "key"
    check_through_limits(host, login, SKILLS, home, tmp_path, monkeypatch)


@pytest.mark.parametrize(("host", "login"), [("claude-code", "key"), ("codex", "stored")])
def test_a_limit_takes_one_request_and_says_how_to_resume(host, login, subscribe, tmp_path):
    server = subscribe(host, lambda _: limit_reached(host, LATER), login)
    skill = write_skill(tmp_path, cases=say_ok_cases(5))

    outcome = skillgauge("run", skill, "--model", target(host), "--format=json")

    assert (outcome.code, len(server.requests), stored_errors()) == (3, 1, 0)
    assert datetime.fromisoformat(outcome.json["resets_at"]).timestamp() == LATER
    command = f"skillgauge run {skill} --model {target(host)} --format=json --wait"
    assert outcome.json["warnings"][-1].endswith(command)


@hosts
def test_a_trial_says_how_much_of_the_window_is_used(host, subscribe):
    subscribe(host, lambda _: with_use(host, "ok", 0.5, LATER))
    assert trial(host, QUESTION).windows == (UsageWindow("5-hour", 50, LATER),)


def test_a_subagents_limit_is_the_trials(subscribe, tmp_path):
    agent = "---\nname: checker\ndescription: Checks.\n---\nYOU-ARE-THE-CHECKER\n"
    write_files(
        tmp_path, {".claude-plugin/plugin.json": '{"name": "p"}', "agents/checker.md": agent}
    )
    skill = write_skill(tmp_path / "skills", body="Start the checker agent.", cases=say_ok_cases(2))
    asked = {"subagent_type": "p:checker", "description": "Check", "prompt": "Go."}
    main, limit = in_turn(ToolCall("Agent", asked)), limit_reached("claude-code", LATER)
    subscribe("claude-code", lambda r: limit if r.mentions("YOU-ARE-THE-CHECKER") else main(r))

    flags = ("--model", target("claude-code"), "--mode=loaded", "--format=json")
    outcome = skillgauge("run", skill, *flags)

    assert (outcome.code, outcome.json["assets"][0]["failed"], stored_errors()) == (3, 0, 0)
    assert datetime.fromisoformat(outcome.json["resets_at"]).timestamp() == LATER


@pytest.mark.parametrize("login", ["stored", "key"])
@pytest.mark.parametrize("call", [load_skill("claude-code", "haiku"), ToolCall("Unknown", {})])
def test_paid_extra_usage_ends_a_trial_unless_it_is_allowed(call, login, subscribe, tmp_path):
    steps = in_turn(call, Reply("ok"))
    server = subscribe("claude-code", lambda request: evolve(steps(request), headers=PAID), login)
    request = offer(snapshot(tmp_path))

    with pytest.raises(TrialError, match="--extra-usage") as caught:
        trial("claude-code", request)

    assert (caught.value.kind, caught.value.resets_at) == ("usage_limit", LATER)
    assert (len(server.requests), request.progress.usage) == (1, Usage(100, 20))
    assert trial("claude-code", evolve(request, extra_usage=True)).output == "ok"


@pytest.mark.parametrize("login", ["stored", "key"])
def test_a_trial_that_ends_at_its_choice_takes_one_request_and_tells_the_use(
    login, subscribe, tmp_path
):
    choice = Reply(tool_calls=[load_skill("claude-code", "haiku")], headers=PAID)
    server = subscribe("claude-code", lambda _: choice, login)

    trace = trial("claude-code", offer(snapshot(tmp_path), stop_on_trigger=True))

    assert (len(server.requests), trace.usage) == (1, Usage(100, 20))
    assert (trace.assets_used, trace.windows) == (("haiku",), (UsageWindow("5-hour", 100, LATER),))


def test_codex_is_stopped_within_a_trial_once_its_window_is_spent(subscribe, tmp_path):
    step = with_use("codex", Reply(tool_calls=[load_skill("codex", "haiku")]), 1, LATER)
    server = subscribe(
        "codex", lambda asked: evolve(step, delay=30 * (len(asked.tool_results) > 1))
    )

    with pytest.raises(TrialError, match="--extra-usage") as caught:
        trial("codex", offer(snapshot(tmp_path)))

    assert (caught.value.kind, caught.value.resets_at) == ("usage_limit", LATER)
    assert len(server.requests) <= 3  # It saves an answer's limits only after that answer's tools.


def _codex_limit(name=None, **error):
    headers = {"x-codex-rate-limit-reached-type": name} if name else {}
    return Reply(status=429, error={"type": "usage_limit_reached", **error}, headers=headers)


@pytest.mark.parametrize(
    ("reply", "login", "words", "resets_at"),
    [
        (_codex_limit(resets_at=LATER), "stored", "usage limit", LATER - LATER % 60 + 60),
        (_codex_limit("workspace_owner_credits_depleted"), "stored", "out of credits", None),
        (_codex_limit("workspace_member_usage_limit_reached"), "stored", "spend cap", None),
        (_codex_limit("workspace_member_credits_depleted"), "key", "out of credits", None),
    ],
)
def test_each_of_codexs_limits_is_named(reply, login, words, resets_at, subscribe):
    subscribe("codex", lambda _: reply, login)
    with pytest.raises(TrialError, match=words) as caught:
        trial("codex", QUESTION)
    assert (caught.value.kind, caught.value.resets_at) == ("usage_limit", resets_at)


def test_a_plan_without_codex_stops_the_study(subscribe):
    subscribe("codex", lambda _: _codex_limit(type="usage_not_included"))
    with pytest.raises(TargetError, match="ChatGPT plan"):
        trial("codex", QUESTION)


def test_codexs_cyber_policy_is_a_refusal_whatever_its_words(subscribe):
    subscribe("codex", lambda _: Reply("Not this.", status=400, error={"code": "cyber_policy"}))
    assert trial("codex", QUESTION).refusal == "cyber_policy"


def test_a_rate_limit_within_codexs_stream_is_worth_a_retry(subscribe, tmp_path):
    subscribe("codex", str)
    failed = {"type": "turn.failed", "error": {"message": "rate limit exceeded: slow down"}}
    script = f"""[ "$1" = exec ] || exec {PROGRAMS["codex"]} "$@"\necho '{json.dumps(failed)}'"""
    with pytest.raises(TrialError) as caught:
        trial("codex", QUESTION, options=program(tmp_path, script))
    assert caught.value.kind == "rate_limit"


@pytest.mark.parametrize("login", ["key", "stored"])
def test_codex_is_billed_for_trials_that_are_stopped_at_their_choice(login, subscribe, tmp_path):
    choice = load_skill("codex", "greet")
    subscribe("codex", lambda asked: Reply("", [choice], delay=30 * len(asked.tool_results)), login)
    skill = write_skill(tmp_path, cases=say_ok_cases(2))

    flags = ("--model", target("codex"), "--repeats=1", "--max-cost=1", "--format=json")
    report = skillgauge("triggers", skill, *flags).json

    price = look_up("openai", MODELS["codex"]).price
    assert (report["calls"], report["cost_usd"]) == (2, pytest.approx(price.of(Usage(200, 40))))


def test_a_stored_trial_whose_subagent_met_the_limit_is_taken_again(subscribe, tmp_path):
    server = subscribe("claude-code", lambda _: "ok")
    command = (
        "run",
        write_skill(tmp_path, cases=say_ok_cases(1)),
        "--model",
        target("claude-code"),
    )
    skillgauge(*command)
    cut_off = "Agent terminated early due to an API error: You've hit your 5-hour limit"
    with closing(Store(default_home())) as store:
        [case_input] = query("SELECT input FROM trials")
        [row] = store.trials.rows("greet", case_input)
        trace = store.trials.trace(row.id)
        messages = (*trace.messages, Message("tool", cut_off, tool="Agent", failed=True))
        wrong = evolve(trace, output="I could not check.", messages=messages)
        store.trials.add(row.key, Target.parse(target("claude-code")), case_input, 1, wrong)

    outcome = skillgauge(*command, "--repeats=2", "--format=json")

    assert (outcome.code, outcome.json["calls"], len(server.requests)) == (0, 1, 2)
