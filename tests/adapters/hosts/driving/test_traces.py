"""What a trial in a real host reports: its answer, its model, its tokens and its errors."""

import re

import pytest

from skillgauge.kernel import Request, TargetError, TrialError, UnknownModelError, Usage
from skillgauge.testing import Reply
from support.host_rigs import HOSTS, MODELS, in_turn, load_skill, read_file, runner, snapshot, trial
from support.host_setup import KEY
from support.skills import write_files

pytestmark = pytest.mark.real_host
every_host = pytest.mark.parametrize("host", HOSTS)

QUESTION = Request(prompt="Is it raining?")


@every_host
def test_a_large_question_that_looks_like_a_command_is_asked_and_answered_whole(
    host, serve_host, tmp_path
):
    private = write_files(tmp_path, {"private.txt": "NOT-FOR-THE-MODEL"}) / "private.txt"
    prompt = f"/clear --help @{private} " + 'it\'s "raining" 雨 $HOME\n' * 6000 + "END"
    answer = "A long answer, 长.\n" * 3000 + "END"
    server = serve_host(host, lambda _: Reply(answer, usage=Usage(100, 20, 30)))

    trace = trial(host, Request(prompt=prompt))

    [asked] = server.requests
    assert prompt in asked.prompt.replace("\N{ZERO WIDTH SPACE}", "")
    assert not {"Read", "read", "exec_command"} & set(asked.tools)
    assert not asked.mentions("NOT-FOR-THE-MODEL")
    assert (trace.output, trace.truncated, trace.fell_back) == (answer, False, False)
    assert trace.usage == Usage(100, 20, 30)
    assert re.fullmatch(r"\d+\.\d+\.\d+\S*", trace.host_version)
    assert trace.host_version == runner(host).describe(MODELS[host], {}).host_version


@every_host
def test_a_trial_stops_once_the_skill_is_chosen(host, serve_host, tmp_path):
    serve_host(host, in_turn(load_skill(host, "haiku"), Reply(delay=600)))
    request = Request(prompt="Hi", skill=snapshot(tmp_path), mode="offered", stop_on_trigger=True)

    trace = trial(host, request)

    assert trace.assets_used == ("haiku",)
    assert trace.usage == Usage(100, 20)


@every_host
def test_a_skill_that_the_prompt_invokes_by_name_is_used(host, serve_host, tmp_path):
    skill = snapshot(tmp_path)
    server = serve_host(host, in_turn())
    prompt = "$haiku on rain" if host == "codex" else "/haiku on rain"

    trace = trial(host, Request(prompt=prompt, skill=skill, mode="offered"))

    assert server.requests[0].mentions(skill.body)
    assert (trace.assets_used, trace.output) == (("haiku",), "done")


@every_host
@pytest.mark.parametrize(
    ("status", "error", "words"),
    [
        (401, TargetError, "no working login"),
        (404, UnknownModelError, "was not found by"),
        (429, TrialError, "429|RATE_LIMIT"),
    ],
)
def test_an_api_error_is_an_error_whatever_the_host_exits_with(
    host, status, error, words, serve_host
):
    serve_host(host, lambda _: Reply(f"refused {KEY}", status=status, headers={"retry-after": "0"}))

    with pytest.raises(error, match=words) as caught:
        trial(host, QUESTION)

    assert KEY not in str(caught.value)
    assert status != 429 or caught.value.kind == "rate_limit"


@every_host
def test_a_dropped_connection_is_worth_a_retry(host, serve_host):
    serve_host(host, lambda _: Reply(disconnect=True))
    with pytest.raises(TrialError) as caught:
        trial(host, QUESTION)
    assert caught.value.kind == "unavailable", caught.value


@every_host
def test_a_missing_login_is_one_message_that_names_the_way_out(host, serve_host, monkeypatch):
    server = serve_host(host, in_turn())
    for name in ("ANTHROPIC_API_KEY", "SCRIPTED_KEY", "DEEPSEEK_API_KEY", "CODEBUDDY_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    with pytest.raises(TargetError, match=r"(?i)set [A-Z]+_API_KEY"):
        trial(host, QUESTION)

    assert not server.requests


@pytest.mark.parametrize(
    ("host", "model", "served", "fell_back"),
    [
        ("deepseek", "deepseek-flash", "deepseek-flash-0630", False),
        ("claude-code", "sonnet", "claude-sonnet-5-6", False),
        ("claude-code", "claude-sonnet-5-6", "claude-sonnet-5-6-20261001", False),
        ("claude-code", "sonnet", "claude-haiku-4-5", True),
        ("claude-code", "claude-sonnet-5-6", "claude-sonnet-5", True),
        ("codex", "gpt-5.5", "gpt-5.2", True),
        ("workbuddy", "default-model", "glm-5.3", False),
    ],
)
def test_a_trace_names_the_model_that_was_served(host, model, served, fell_back, serve_host):
    serve_host(host, lambda _: Reply("yes", model=served, headers={"openai-model": served}))
    trace = trial(host, QUESTION, model)
    assert (trace.model, trace.fell_back) == (served, fell_back)


def test_a_change_of_model_within_a_trial_is_a_fallback(serve_host, tmp_path):
    serve_host("workbuddy", in_turn(load_skill("workbuddy", "haiku"), Reply("ok", model="older")))
    trace = trial("workbuddy", Request(prompt="Hi", skill=snapshot(tmp_path), mode="offered"))
    assert (trace.model, trace.fell_back) == ("older", True)


def test_claude_code_may_not_answer_with_an_older_model_when_an_alias_fails(serve_host):
    serve_host("claude-code", lambda r: Reply(status=404) if r.model.endswith("5-6") else "older")
    with pytest.raises(UnknownModelError):
        trial("claude-code", QUESTION, "opus")


@pytest.mark.parametrize(
    ("host", "reason"),
    [("claude-code", "max_tokens"), ("codex", "max_output_tokens"), ("deepseek", "max_tokens")],
)
def test_an_answer_that_a_token_limit_cut_is_marked(host, reason, serve_host):
    serve_host(host, lambda _: Reply("half", stop_reason=reason))
    trace = trial(host, QUESTION)
    assert trace.truncated
    assert trace.output.startswith("half")


@pytest.mark.parametrize(
    ("host", "reason"), [("claude-code", "max_tokens"), ("workbuddy", "length")]
)
def test_an_answer_that_the_host_continues_comes_back_whole(host, reason, serve_host):
    parts = iter([Reply("first half, ", stop_reason=reason), "second half"])
    serve_host(host, lambda _: next(parts))
    trace = trial(host, QUESTION)
    assert (trace.output, trace.truncated) == ("first half, second half", False)


def test_a_model_that_never_stops_calling_tools_is_cut_short(serve_host, tmp_path):
    calls = [read_file("claude-code", f"{number}.txt") for number in range(25)]
    serve_host("claude-code", lambda _: Reply(tool_calls=calls))
    trace = trial("claude-code", Request(prompt="Hi", skill=snapshot(tmp_path), mode="offered"))
    assert trace.truncated


@pytest.mark.parametrize("host", ["codex", "deepseek"])
def test_a_skill_that_the_host_rejects_is_an_error_and_not_a_miss(host, serve_host, tmp_path):
    serve_host(host, in_turn())
    skill = snapshot(tmp_path, frontmatter='license: "open\n')
    with pytest.raises(TrialError, match="did not offer haiku"):
        trial(host, Request(prompt="Hi", skill=skill, mode="offered"))


def test_a_stored_codex_login_takes_one_trial_at_a_time(serve_host, home, monkeypatch):
    serve_host("codex", in_turn())
    write_files(home, {".codex/auth.json": "{}", ".codex/config.toml": ""})
    assert runner("codex").describe("gpt-5.5", {}).max_jobs == 1
    monkeypatch.setenv("CODEX_API_KEY", KEY)
    assert runner("codex").describe("gpt-5.5", {}).max_jobs is None


def test_tokens_that_a_gateway_leaves_out_are_unknown_and_not_zero(serve_host):
    serve_host("codex", lambda _: Reply("yes", usage=Usage()))
    assert trial("codex", QUESTION).usage is None


@every_host
def test_a_trial_that_ends_in_an_error_has_its_steps_so_far(host, serve_host, tmp_path):
    step = Reply(tool_calls=[load_skill(host, "haiku")])
    serve_host(host, lambda asked: Reply("no", status=400) if asked.tool_results else step)
    request = Request(prompt="Hi", skill=snapshot(tmp_path), mode="offered")

    with pytest.raises(TrialError):
        trial(host, request)

    assert request.progress.messages[0].text == "Hi"
    assert any("haiku" in str(each.tool_calls) for each in request.progress.messages)
