"""`openai:`, on the real SDK, against servers that behave as the real ones do."""

import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skillgauge import Gauge
from skillgauge.kernel import Kernel, ToolCall, Usage
from skillgauge.testing import RUNNER_CHECKS, Reply, RunnerRig, ScriptedServer
from support.cli import skillgauge
from support.judges import judging
from support.skills import say_ok_cases, write_skill


@pytest.fixture
def serve(monkeypatch):
    with ExitStack() as servers:

        def start(script):
            server = servers.enter_context(ScriptedServer(script))
            monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
            return server

        yield start


@pytest.fixture
def answers(monkeypatch):
    """`answers(*documents)` sends each in turn with HTTP 200, and returns the requests."""
    requests, queue = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(queue.pop(0) if queue[1:] else queue[0]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        yield lambda *documents: queue.extend(documents) or requests
        server.shutdown()


def completion(ending="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", **message}, "finish_reason": ending}
    return {"model": "gpt-5.5", "choices": [choice], "usage": usage}


def run(folder, *flags, model="openai:gpt-5.5", body="Say ok.", **more):
    skill = write_skill(folder, body=body, cases=[case | more for case in say_ok_cases(1)])
    return skillgauge("run", skill, "--model", model, "--format=json", "--repeats=1", *flags)


@pytest.mark.parametrize("check", RUNNER_CHECKS)
def test_it_conforms(check):
    check(
        RunnerRig(
            runner=Kernel().runners["openai"],
            model="m",
            environment=lambda url, home: {"OPENAI_BASE_URL": url},
            load_skill=lambda name: ToolCall("Skill", {"skill": name}),
            read_file=lambda path: ToolCall("Read", {"file_path": path}),
            installed_skills=".agents/skills",
        )
    )


def test_reasoning_is_sent_back_and_is_no_part_of_the_answer(answers, tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "Read", "arguments": "{oops"}}
    requests = answers(
        completion("tool_calls", content=None, reasoning_content="Hm.", tool_calls=[call]),
        completion(content="<think>not bad</think>\nok"),
    )
    assert run(tmp_path, assertions=[{"type": "matches_regex", "target": r"\Aok\Z"}]).code == 0
    assert requests[1]["messages"][-2]["reasoning_content"] == "Hm."
    assert requests[1]["messages"][-1]["tool_call_id"] == "1"


@pytest.mark.parametrize(
    "counts",
    [
        {"completion_tokens": 500, "prompt_tokens_details": {"cached_tokens": 800}},
        {"completion_tokens": 500, "prompt_cache_hit_tokens": 800, "prompt_tokens_details": None},
        {"completion_tokens": 100, "total_tokens": 1500, "prompt_cache_hit_tokens": 800},
    ],
)
def test_cached_and_reasoning_tokens_are_each_paid_for_once(counts, answers, tmp_path):
    answers(completion(content="ok", usage={"prompt_tokens": 1000, **counts}))
    price = Kernel().runners["openai"].describe("gpt-5.5", {}).price
    assert run(tmp_path).json["cost_usd"] == pytest.approx(price.of(Usage(200, 500, 800)))


@pytest.mark.parametrize(
    "fault",
    [
        {"error": {"code": 502, "message": "Provider returned error"}},
        completion("error", content="half"),
        "<html>",
    ],
)
def test_an_error_inside_http_200_is_retried_and_never_graded(fault, answers, tmp_path):
    requests = answers(fault, completion(content="ok"))
    assert (run(tmp_path).code, len(requests)) == (0, 2)


@pytest.mark.parametrize(
    "refusal",
    [
        completion(content=None, refusal="I cannot."),
        completion("content_filter", content=""),
        {"error": {"code": 403, "message": "Your input was flagged", "metadata": {}}},
    ],
)
def test_a_refusal_fails_even_a_check_that_forbids(refusal, answers, tmp_path):
    answers(refusal)
    outcome = run(tmp_path, assertions=[{"type": "not_contains", "target": "x"}])
    assert outcome.json["assets"][0]["cases"][0]["failure"]["failed_checks"][0].startswith(
        "refused"
    )


def test_the_other_token_limit_is_used_once_one_is_refused(serve, tmp_path):
    refusal = Reply("Unsupported parameter: 'max_tokens' is not supported.", status=400)
    server = serve(lambda asked: refusal if "max_tokens" in asked.body else "ok")
    assert run(tmp_path, "--repeats=3", "--jobs=1", max_tokens=20).code == 0
    assert ["max_completion_tokens" in each.body for each in server.requests] == [0, 1, 1, 1]


def test_a_small_model_gets_the_plain_limit(serve, tmp_path):
    refusal = Reply("'max_tokens' is too large", status=400)
    server = serve(lambda asked: refusal if asked.body["max_tokens"] > 4096 else "ok")
    assert run(tmp_path, max_tokens=20).code == 0
    assert server.requests[-1].body["max_tokens"] == 20


def test_a_model_with_no_tools_stops_the_study_and_can_then_run_without(serve, tmp_path):
    refusal = Reply("gemma does not support tools", status=400)
    server = serve(lambda asked: refusal if asked.tools else "ok")
    negative = {"id": "no", "prompt": "other", "trigger_expected": False}
    cases = [say_ok_cases(1)[0] | {"files": {"a.txt": "FROM-FILE"}}, negative]
    skill = write_skill(tmp_path, cases=cases)

    stopped = skillgauge("run", skill, "--model=openai:gemma")
    assert (stopped.code, len(server.requests)) == (3, 1)
    assert ",tools=false" in stopped.stderr

    without = skillgauge("run", skill, "--model=openai:gemma,tools=false", "--format=json")
    assert without.code == 0
    assert server.requests[-1].mentions("FROM-FILE")
    assert "1 negative case skipped" in str(without.json["warnings"])


def test_a_prompt_that_the_server_cut_is_an_error(serve, tmp_path):
    serve(lambda _: Reply("no", usage=Usage(4096, 5)))
    outcome = run(tmp_path, body="Say ok to it. " * 2000)
    assert outcome.code == 3
    assert "cut the prompt" in outcome.stdout


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(
    ("words", "counts", "is_cut"),
    [
        (1500, [1026], True),
        (1500, [2048, 2048], True),
        (3000, [4095, 4095], True),
        (1500, [2048, 2056], False),
        (1500, [2100], False),
    ],
)
def test_a_small_cut_is_told_from_a_prompt_that_happens_to_be_as_long_as_a_context(
    serve, tmp_path, api, words, counts, is_cut
):
    left = list(counts)
    server = serve(lambda _: Reply("ok", usage=Usage(left.pop(0), 5)))
    outcome = run(tmp_path, model=f"openai:m,api={api}", body="word " * words)
    assert (outcome.code, "cut the prompt" in outcome.stdout) == (3 * is_cut, is_cut)
    assert len({request.prompt for request in server.requests}) == len(counts)


def test_a_server_that_drops_earlier_messages_makes_the_trial_an_error(serve, tmp_path):
    read = Reply("", (ToolCall("Read", {"file_path": "a.txt"}),), usage=Usage(1900, 5))
    replies = [read, Reply("no", usage=Usage(1400, 5))]
    serve(lambda _: replies.pop(0))
    outcome = run(tmp_path)
    assert (outcome.code, "cut the prompt" in outcome.stdout) == (3, True)


def test_it_judges(serve, tmp_path):
    server = serve(lambda asked: judging(asked.prompt, "ok") if asked.model == "judge" else "ok")
    assert run(tmp_path, "--judge=openai:judge,temperature=0", rubric=["It is ok."]).code == 0
    judged = [each for each in server.requests if each.model == "judge"]
    assert (judged[0].body["temperature"], list(judged[0].tools)) == (0, [])


def test_openai_itself_needs_a_key(tmp_path):
    outcome = run(tmp_path)
    assert (outcome.code, "Set OPENAI_API_KEY" in outcome.stderr) == (3, True)


def test_a_key_that_a_server_quotes_is_hidden(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("ODD_NAME", "abcdefgh12345678")
    serve(lambda asked: Reply(f"bad {asked.headers['authorization']}", status=401))
    outcome = run(tmp_path, model="openai:m,api_key_env=ODD_NAME")
    assert "Check ODD_NAME" in outcome.stderr
    assert "abcdefgh" not in outcome.stderr


def test_it_takes_turns(serve, tmp_path):
    serve(lambda asked: "ok" if asked.mentions("Blue.") else "Which colour?")
    skill = write_skill(tmp_path, cases=[say_ok_cases(1)[0] | {"turns": ["Blue."]}])
    assert Gauge().run(skill, model="openai:m").outcome == "ok"
