"""`openai:` on the Responses API."""

import pytest

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import Kernel, TargetError, ToolCall, Usage
from skillgauge.testing import RUNNER_CHECKS, Reply, RunnerRig
from skillgauge_adapters.models.openai.parameters import OpenAIParameters
from support.skills import say_ok_cases, write_skill

READ = ToolCall("Read", {"file_path": "."})


@pytest.fixture
def run(serve, tmp_path, monkeypatch):
    def start(script, model="openai:gpt-6-sol", **more):
        server = serve(script)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        skill = write_skill(tmp_path, cases=[say_ok_cases(1)[0] | more])
        return Gauge().run(skill, model=model, options=ReplayOptions(repeats=1)), server.requests

    return start


@pytest.mark.parametrize("check", RUNNER_CHECKS)
def test_it_conforms(check):
    check(
        RunnerRig(
            runner=Kernel().runners["openai"],
            model="m",
            options={"api": "responses"},
            environment=lambda url, home: {"OPENAI_BASE_URL": url},
            load_skill=lambda name: ToolCall("Skill", {"skill": name}),
            read_file=lambda path: ToolCall("Read", {"file_path": path}),
            installed_skills=".agents/skills",
        )
    )


@pytest.mark.parametrize(
    ("options", "model", "expected"),
    [
        ({}, "gpt-4.1", True),
        ({"api": "chat"}, "gpt-6-sol", False),
        ({"base_url": "http://127.0.0.1:1/v1"}, "qwen3:8b", False),
        ({"base_url": "http://127.0.0.1:1/v1"}, "gpt-5.5", False),
        ({"base_url": "http://127.0.0.1:1/v1"}, "gpt-5.6", True),
        ({"base_url": "https://openrouter.ai/api/v1"}, "gpt-6-sol", False),
    ],
)
def test_which_api_is_chosen(options, model, expected):
    assert OpenAIParameters(**options).uses_responses(model) == expected


def test_reasoning_is_carried_to_the_next_step_and_nothing_is_stored(run):
    def script(asked):
        step = Reply(tool_calls=[READ], reasoning="SEALED", usage=Usage(200, 500, 800))
        return "ok" if asked.tool_results else step

    report, (_, second) = run(script, "openai:gpt-6-sol,effort=high")

    assert report.outcome == "ok"
    assert (second.body["store"], second.body["reasoning"]) == (False, {"effort": "high"})
    _, thought, call, result = second.body["input"]
    assert (thought["encrypted_content"], call["call_id"]) == ("SEALED", result["call_id"])
    price = Kernel().runners["openai"].describe("gpt-6-sol", {}).price
    assert report.cost_usd == pytest.approx(price.of(Usage(300, 520, 800)))


@pytest.mark.parametrize(
    ("reply", "limit", "failed", "errors"),
    [
        (Reply("half", stop_reason="max_output_tokens"), {}, 0, 1),
        (Reply("half", stop_reason="max_output_tokens"), {"max_tokens": 9}, 1, 0),
        (Reply("ok", stop_reason="reasoning_deadline_exceeded"), {}, 0, 1),
        (Reply("ok", stop_reason="content_filter"), {}, 1, 0),
        (Reply("ok", stop_reason="refusal"), {}, 1, 0),
    ],
)
def test_an_answer_that_is_not_whole_never_passes(run, reply, limit, failed, errors):
    [asset] = run(lambda _: reply, **limit)[0].assets
    assert (asset.passed, asset.failed, asset.errors) == (0, failed, errors)


def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning(run):
    refusal = Reply("Encrypted content is not supported with this model.", status=400)
    assert run(lambda asked: refusal if "include" in asked.body else "ok")[0].outcome == "ok"


def test_a_wrong_default_names_the_parameter(run):
    refusal = Reply("To use function tools, use /v1/responses.", status=400)
    with pytest.raises(TargetError, match="api=responses"):
        run(lambda _: refusal, "openai:my-deployment")
