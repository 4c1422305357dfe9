"""Hosts on a stored login, whose requests pass no gateway, while the model is overloaded."""

import pytest

from skillgauge.kernel import Usage
from skillgauge.testing import Reply
from skillgauge_adapters.driver import look_up
from support.cli import skillgauge
from support.host_rigs import MODELS, load_skill
from support.limited_check import log_in
from support.sandboxing import needs, own_settings, target
from support.skills import say_ok_cases, write_skill

pytestmark = [pytest.mark.real_host, needs()]


@pytest.fixture
def run(serve, home, tmp_path, monkeypatch):
    def with_replies(host, *replies):
        left = iter(replies)
        server = serve(lambda _: next(left))
        log_in(host, server.url, home, monkeypatch, "stored")
        skill = write_skill(tmp_path, cases=say_ok_cases(1))
        flags = ("--model", target(host), "--repeats=1", "--format=json")
        report = skillgauge("run", skill, *flags).json
        return report, [len(each.tool_results) for each in server.requests]

    return with_replies


def test_claude_code_repeats_only_the_request_while_the_study_waits(run, waits):
    load, busy = Reply(tool_calls=[load_skill("claude-code", "greet")]), Reply(status=529)

    report, steps = run("claude-code", load, busy, busy, busy, "ok")

    assert (report["assets"][0]["passed"], steps, len(waits)) == (1, [0, 1, 1, 1, 1], 3)


def test_claude_code_is_stopped_when_the_study_gives_up_and_its_steps_are_billed(run, monkeypatch):
    monkeypatch.setattr("skillgauge.replay.retries.PATIENCE_SECONDS", 0)
    own_settings(f"[prices.{MODELS['claude-code']}]\ninput = 1000\noutput = 1000\n")
    load = Reply(tool_calls=[load_skill("claude-code", "greet")])

    report, steps = run("claude-code", load, *[Reply(status=529)] * 4)

    assert (report["assets"][0]["errors"], steps) == (1, [0, 1, 1, 1])
    assert (report["cost_usd"], report["cost_at_least_usd"]) == (pytest.approx(0.12), None)


def test_codex_starts_over_and_the_lost_step_is_billed(run):
    load = Reply(tool_calls=[load_skill("codex", "greet")])

    report, steps = run("codex", load, Reply(status=429), load, "ok")

    assert (report["assets"][0]["passed"], steps) == (1, [0, 1, 0, 1])
    price = look_up("openai", MODELS["codex"]).price
    assert report["cost_usd"] == pytest.approx(price.of(Usage(300, 60)))
