"""What the gateway serves and bills. The tests stand where a host or a command would."""

import asyncio
import json
import random
import socket
import threading
from itertools import pairwise

import httpx2
import pytest

from skillgauge.kernel import Isolation, Machine, Request, Trace, TrialError, Usage
from skillgauge.testing import Reply
from skillgauge_adapters.hosts.acp.gemini import GeminiDriver
from skillgauge_adapters.hosts.acp.opencode import OpenCodeDriver
from skillgauge_adapters.hosts.claude_code.runner import ClaudeCodeDriver
from skillgauge_adapters.hosts.codex.runner import CodexDriver
from skillgauge_adapters.hosts.driving.gateway.billing import Receipt
from skillgauge_adapters.hosts.driving.gateway.meter import Meter
from skillgauge_adapters.hosts.driving.gateway.own_models import ModelHabits, OwnModels
from support.host_rigs import program, snapshot

MODEL = "claude-sonnet-4-6"
SPENT = Usage(100, 20, 7)
ASKED = {"model": MODEL, "messages": [{"role": "user", "content": "Hello."}]}
GEMINI = {"contents": [{"role": "user", "parts": [{"text": "Hello."}]}]}
CALLS = {
    "messages": ("/v1/messages", ASKED),
    "chat": ("/v1/chat/completions", ASKED),
    "responses": ("/v1/responses", {"model": MODEL, "input": ASKED["messages"]}),
}
CALLS |= {f"{k}-stream": (path, body | {"stream": True}) for k, (path, body) in CALLS.items()}
CALLS["gemini"] = (f"/v1beta/models/{MODEL}:generateContent", GEMINI)
CALLS["gemini-stream"] = (f"/v1beta/models/{MODEL}:streamGenerateContent?alt=sse", GEMINI)


class Rig:
    def __init__(self, server, folder):
        self.server = server
        environ = {"ANTHROPIC_API_KEY": "dummy-key", "ANTHROPIC_BASE_URL": server.url}
        machine = Machine(home=folder, cwd=folder, environ=environ)
        self.meter = Meter(ClaudeCodeDriver("claude-code", MODEL, program(folder, ""), machine))
        self.urls, self.answers = [], []

    def post(self, url, path="/v1/messages", body=ASKED, **more):
        content = body if isinstance(body, str) else json.dumps(body)
        with httpx2.Client(trust_env=False, verify=False) as client:
            self.answers.append(client.post(url + path, content=content, **more))

    def run(self, work, request=None, seconds=30, **reported):
        """`work(url)` is all that the trial does, and `reported` is what its host counted."""

        async def trial(_, gateway):
            self.urls.append(gateway.url)
            await asyncio.to_thread(work, gateway.url)
            return Trace(output="ok", model=MODEL, **reported)

        running = self.meter.run(request or Request(prompt=""), trial)
        return asyncio.run(asyncio.wait_for(running, seconds))

    def send(self, *calls, **more):
        return self.run(lambda url: [self.post(url, *call) for call in calls], **more)


@pytest.fixture
def rig(serve, tmp_path):
    return Rig(serve(lambda _: Reply("ok", usage=SPENT)), tmp_path)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_request_is_billed_once(call, rig):
    assert rig.send(call, call).usage == SPENT + SPENT
    assert all("ok" in answer.text for answer in rig.answers)


def test_what_the_host_reported_is_not_counted_twice_or_lowered(rig):
    call = CALLS["messages"]
    for reported in (SPENT, Usage(107, 20), SPENT + SPENT):
        trace = rig.send(call, usage=reported, cost_usd=0.5)
        assert (trace.usage, trace.cost_usd) == (reported, 0.5)

    trace = rig.send(call, call, usage=SPENT, cost_usd=0.5)

    assert trace.usage == SPENT + SPENT
    assert trace.cost_usd == pytest.approx(0.5 + (100 * 3 + 20 * 15 + 7 * 0.3) / 1e6)


def test_answers_without_counts_leave_the_usage_unknown(rig):
    rig.server.script = lambda _: Reply("ok", usage=Usage())
    assert rig.send(CALLS["chat"]).usage is None


def test_a_stream_is_asked_for_its_counts_unless_the_server_refuses_that(rig):
    rig.send(CALLS["chat-stream"])
    assert rig.server.requests[0].body["stream_options"] == {"include_usage": True}

    rig.server.script = lambda r: Reply("ok", status=400 if "stream_options" in r.body else 200)
    rig.send(CALLS["chat-stream"])
    assert rig.answers[-1].status_code == 200


def test_counts_are_read_wherever_a_stream_is_cut_and_hidden_if_not_asked_for():
    text = b'data: {"choices": [{"delta": {"content": "usage"}}], "usage": null}\r\n\r\n'
    counts = b'data: {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}\r\n'
    stream, chance = text + counts + b"\r\ndata: [DONE]", random.Random(1)
    for hides in (True, False) * 100:
        cuts = [0, *sorted(chance.sample(range(len(stream)), 9)), len(stream)]
        receipt = Receipt("/chat/completions", hides_usage=hides)
        passed = receipt.passing(stream[a:b] for a, b in pairwise(cuts))
        assert b"".join(passed) == (stream.replace(counts, b"") if hides else stream)
        assert receipt.usage == Usage(9, 2)


def test_a_caller_that_hangs_up_is_billed(rig):
    rig.server.script = lambda _: Reply("ok", usage=SPENT, delay=0.5)

    def leave(url):
        with pytest.raises(httpx2.ReadTimeout):
            rig.post(url, *CALLS["chat-stream"], timeout=httpx2.Timeout(5, read=0.2))

    assert rig.run(leave).usage == SPENT


def test_a_trial_that_times_out_keeps_its_bill_and_its_calls_are_cut(rig):
    request, cut = Request(prompt=""), threading.Event()

    def work(url):
        rig.post(url)
        rig.server.script = lambda _: Reply(delay=600)
        with pytest.raises(httpx2.RemoteProtocolError):
            rig.post(url, timeout=20)
        cut.set()

    with pytest.raises(TimeoutError):
        rig.run(work, request, seconds=1)

    assert (request.progress.usage, cut.is_set()) == (SPENT, True)


def test_an_address_dies_with_its_trial(rig):
    with httpx2.Client(trust_env=False) as kept_alive:
        rig.run(lambda url: kept_alive.post(f"{url}/v1/messages", json=ASKED))
        with pytest.raises(httpx2.TransportError):
            kept_alive.post(f"{rig.urls[0]}/v1/messages", json=ASKED)
    old = rig.urls[0].rpartition("/")[2]

    rig.run(lambda url: rig.post(f"{url.rpartition('/')[0]}/{old}"))

    assert (rig.answers[-1].status_code, len(rig.server.requests)) == (404, 1)


def test_past_the_cap_the_trial_is_an_error_that_is_billed(rig):
    request = Request(prompt="", isolation=Isolation(sandbox=None, disk_bytes=0, requests=2))
    assert rig.send(*[CALLS["chat"]] * 2, request=request).usage == SPENT + SPENT

    with pytest.raises(TrialError, match=r"over 2 requests .*`requests`") as caught:
        rig.send(*[CALLS["chat"]] * 5, request=Request(prompt="", isolation=request.isolation))

    assert (caught.value.usage, len(rig.server.requests)) == (SPENT + SPENT, 4)


def said(*parts):
    return {"messages": [{"role": "user", "content": list(parts)}]}


LINK = "https://example.invalid/a"
SEARCH = {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}
FETCH = {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}
IMAGE = {"type": "image", "source": {"type": "url", "url": LINK}}


@pytest.mark.parametrize(
    ("added", "words"),
    [
        ({"model": "claude-opus-4-6"}, "'claude-opus-4-6', which is not its own"),
        ({"model": f"{MODEL}:online"}, "not its own"),
        ({"model": None}, "not its own"),
        ({"models": ["other"]}, "'other'"),
        ({"fallbacks": [{"model": "other"}]}, "'other'"),
        ({"tools": [{"type": "advisor_20260301", "model": "other"}]}, "'other'"),
        (SEARCH, "--allow-tool WebSearch"),
        ({"web_search_options": {}}, "--allow-tool WebSearch"),
        ({"tools": [{"googleSearch": {}}]}, "--allow-tool WebSearch"),
        (FETCH, "--allow-tool WebFetch"),
        ({"tools": [{"url_context": {}}]}, "--allow-tool WebFetch"),
        (said({"type": "tool_result", "content": [IMAGE]}), "by its URL"),
        (said({"type": "image_url", "image_url": {"url": LINK}}), "by its URL"),
        ({"input": [{"content": [{"type": "input_file", "file_url": LINK}]}]}, "by its URL"),
        ({"contents": [{"parts": [{"fileData": {"fileUri": LINK}}]}]}, "by its URL"),
        ({"mcp_servers": [{"url": LINK}]}, "no trial may use"),
        ({"tools": [{"type": "mcp", "server_url": LINK}]}, "no trial may use"),
        ({"input": [{"tools": [{"type": "mcp", "server_url": LINK}]}]}, "no trial may use"),
        ({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}, "no trial"),
        ({"background": True}, "no trial may use"),
    ],
)
def test_a_refusal_makes_the_trial_an_error(added, words, rig):
    request = Request(prompt="", allowed_tools=("WebFetch(domain:example.invalid)",))
    with pytest.raises(TrialError, match=words):
        rig.send(("/v1/messages", ASKED | added), request=request)
    assert rig.server.requests == []


@pytest.mark.parametrize(
    ("added", "granted"),
    [
        (SEARCH, "WebSearch"),
        (said({"type": "x", "content": [{"type": "web_search_result", "url": LINK}]}), "WebSearch"),
        (FETCH | said(IMAGE), "WebFetch"),
        (said({"type": "tool_use", "input": {"url": LINK, "content": [IMAGE]}}), "Bash"),
        (said({"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}), "Bash"),
        ({"tools": [{"name": "mcp__web_fetch", "input_schema": {"url": LINK}}]}, "Bash"),
    ],
)
def test_what_was_granted_or_only_mentions_the_web_is_served(added, granted, rig):
    rig.send(("/v1/messages", ASKED | added), request=Request(prompt="", allowed_tools=(granted,)))
    assert rig.answers[0].status_code == 200


@pytest.mark.parametrize(
    "body",
    [
        f'{{"model": "other", "model": "{MODEL}"}}',
        f'{{"Model": "other", "model": "{MODEL}"}}',
        "[]",
        "{",
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_a_request_that_cannot_be_checked_is_not_forwarded(body, rig):
    rig.send(("/v1/messages", body))
    assert (rig.answers[0].status_code, rig.server.requests) == (400, [])


def test_a_provider_that_is_down_is_named(rig, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        down = type("Down", (), {"url": f"http://127.0.0.1:{unheard.getsockname()[1]}"})
        with pytest.raises(TrialError, match=f"cannot connect to {down.url}") as caught:
            Rig(down, tmp_path).send(CALLS["messages"])
    assert caught.value.kind == "unavailable"


@pytest.mark.parametrize(
    ("habits", "target", "served", "refused"),
    [
        (
            ClaudeCodeDriver.model_habits,
            MODEL,
            [f"{MODEL}-20260101", "claude-haiku-4-5"],
            "claude-opus-4-6",
        ),
        (ClaudeCodeDriver.model_habits, "default", ["claude-haiku-4-5", "claude-opus-5-6"], MODEL),
        (ClaudeCodeDriver.model_habits, "sonnet[1m]", [MODEL], "claude-opus-4-6"),
        (ClaudeCodeDriver.model_habits, "opusplan", [MODEL, "claude-opus-4-6"], "claude-opus-side"),
        (CodexDriver.model_habits, "gpt-5.5", [], "gpt-5.5-pro"),
        (
            GeminiDriver.model_habits,
            "auto",
            ["gemini-3.5-flash-lite", "gemini-3.1-pro-preview"],
            "gemma-4",
        ),
        (OpenCodeDriver.model_habits, "router/acme/m", ["acme/m"], "acme/n"),
        (ModelHabits(), "best", ["its-own-name", "its-own-name"], "another"),
    ],
)
def test_a_trials_own_models(habits, target, served, refused):
    models = OwnModels(habits, target, {}, Request(prompt=""))
    assert all(models.admit(name, has_tools=False) for name in served)
    assert not models.admit(refused, has_tools=True)


def test_the_users_settings_a_skill_and_subagents_add_models(tmp_path):
    def admits(model, settings=None, **request):
        models = OwnModels(
            ClaudeCodeDriver.model_habits, MODEL, settings or {}, Request(prompt="", **request)
        )
        return models.admit(model, has_tools=True)

    skill = snapshot(tmp_path, frontmatter="model: opus\n")
    quoting = snapshot(tmp_path, "quoting", body="model: opus")
    assert admits("glm-5", {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "glm-5"})
    assert admits("claude-opus-4-6", skill=skill)
    assert admits("claude-opus-4-6", skill=quoting, rivals=(skill,))
    assert not admits("claude-opus-4-6", skill=quoting)
    assert admits("claude-opus-4-6", allowed_tools=("Agent",))
    assert not admits("gpt-5.5", allowed_tools=("Agent",))


@pytest.mark.parametrize(
    ("call", "reason"),
    [("messages", "max_tokens"), ("chat-stream", "length"), ("gemini-stream", "MAX_TOKENS")],
)
@pytest.mark.parametrize("is_continued", [False, True])
def test_a_cut_answer_is_marked_unless_it_was_continued(rig, call, reason, is_continued):
    replies = iter([Reply("half", stop_reason=reason), '{"finish_reason": "length"}'])
    rig.server.script = lambda asked: next(replies)

    trace = rig.run(lambda url: [rig.post(url, *CALLS[call]) for _ in range(1 + is_continued)])

    assert trace.truncated != is_continued
