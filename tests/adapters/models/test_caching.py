"""The conversation is cached, on a server that bills by Anthropic's rules."""

import pytest

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support import sandboxing
from support.prompt_cache import input_ratio
from support.skills import say_ok_cases, write_skill

READ = ToolCall("Read", {"file_path": "notes.txt"})


def run(folder, model="anthropic:m", **options):
    case = say_ok_cases(1)[0] | {"files": {"notes.txt": "A line of notes.\n" * 400}}
    skill = write_skill(folder, body="Say ok. " * 600, cases=[case | {"prompt": "Go. " * 1500}])
    return Gauge().run(skill, model=model, options=ReplayOptions(repeats=1, **options))


def stepping(steps, width=1):
    def script(asked):
        is_done = len(asked.tool_results) >= (steps - 1) * width
        return "ok" if is_done else Reply(tool_calls=[READ] * width)

    return script


@sandboxing.needs()
def test_the_input_of_twenty_steps_costs_at_most_a_quarter(serve, tmp_path):
    server = serve(stepping(20))
    assert run(tmp_path, sandbox=True).outcome == "ok"
    assert len(server.requests) == 20
    assert input_ratio(server.requests) <= 0.25


@pytest.mark.parametrize("steps", [1, 2])
def test_a_short_trial_pays_for_no_entry_that_it_never_reads(serve, tmp_path, steps):
    server = serve(stepping(steps))
    run(tmp_path)
    assert (len(server.requests), input_ratio(server.requests)) == (steps, 1)


def test_many_calls_in_one_step_do_not_lose_the_entry(serve, tmp_path):
    server = serve(stepping(8, width=12))
    run(tmp_path)
    assert input_ratio(server.requests) < 0.5


@pytest.mark.parametrize("cloud", ["bedrock,region=us-east-1", "vertex,region=global,project=p"])
def test_the_clouds_get_marks_on_blocks(serve, tmp_path, cloud):
    server = serve(stepping(4))
    target = f"anthropic:m,provider={cloud},api_key_env=ANTHROPIC_API_KEY,base_url={server.url}"
    assert run(tmp_path, target).outcome == "ok"
    last = server.requests[-1].body
    assert "cache_control" not in last
    assert "cache_control" in last["messages"][-1]["content"][-1]


def test_a_server_that_refuses_the_marks_gets_none(serve, tmp_path):
    refusal, script = (
        Reply("cache_control: Extra inputs are not permitted", status=400),
        stepping(4),
    )
    server = serve(lambda asked: refusal if asked.mentions("cache_control") else script(asked))
    assert (run(tmp_path).outcome, len(server.requests)) == ("ok", 5)
