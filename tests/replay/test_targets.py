"""Targets with parameters, named targets, and prices that must be assumed."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge import Gauge, Kernel
from skillgauge.kernel import InputError, Target, Usage
from skillgauge.testing import Reply, ScriptedRunner, ScriptedServer
from support.cli import skillgauge
from support.skills import say_ok_cases, write_skill


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, cases=say_ok_cases(10))


def audit(skill, baseline, model, *flags):
    targets = (f"--baseline={baseline}", f"--model={model}")
    return skillgauge("audit", skill, *targets, "--yes", "--format=json", *flags)


def settings(text, folder):
    folder.mkdir(exist_ok=True)
    (folder / "skillgauge.toml").write_text(text)


@given(st.dictionaries(st.from_regex(r"[a-z]{1,5}", fullmatch=True), st.integers(0, 99)))
def test_a_target_is_read_back_as_it_is_written(options):
    target = Target("openai", "qwen3:8b").having(options)
    assert Target.parse(str(target)) == target
    assert target.options == options


def test_the_order_and_spelling_of_parameters_do_not_count():
    one, other = "a:m,top-p=.50,Effort=low", "a:m, effort=low, top_p=0.5"
    assert Target.parse(one) == Target.parse(other)


def test_a_lower_effort_is_another_model_to_every_command(serve, skill):
    server = serve(lambda asked: "no" if "output_config" in asked.body else "ok")
    low = "anthropic:m,effort=low"

    [asset] = audit(skill, "anthropic:m", low).json["assets"]

    assert (asset["verdict"], asset["candidate"]["target"]) == ("degraded", low)
    assert asset["candidate"]["served"] == "m"
    assert {"effort": "low"} in [each.body.get("output_config") for each in server.requests]
    assert audit(skill, "anthropic:m", low).json["calls"] == 0
    assert skillgauge("run", skill, "--model=anthropic:m").code == 0
    assert low in skillgauge("regress", "--format=json").stdout
    assert low in skillgauge("diagnose", skill, f"--model={low}", "--format=json").stdout
    shown = skillgauge("show", skill, "case-0", f"--model={low}", "--format=json").json
    assert {trial["passed"] for trial in shown["trials"]} == {False}


@pytest.mark.parametrize(
    ("parameters", "sent"),
    [
        ("thinking=off", {"thinking": {"type": "disabled"}}),
        ("max_tokens=300", {"max_tokens": 300}),
        ("thinking_budget=2000", {"thinking": {"type": "enabled", "budget_tokens": 2000}}),
    ],
)
def test_parameters_reach_the_api(parameters, sent, serve, skill):
    server = serve(lambda _: "ok")
    skillgauge("run", skill, f"--model=anthropic:m,{parameters}", "--case=case-0")
    assert sent.items() <= server.requests[0].body.items()


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("anthropic:m,efort=low", "'efort' is not a setting of anthropic"),
        ("anthropic:m,temperature=0", "'temperature' is not a setting"),
        ("anthropic:m,effort=lo", "expected one of low"),
        ("anthropic:m,effort", "KEY=VALUE"),
        ("anthropic:m,max_tokens=many", "expected int"),
        ("openai:m,temperature=9", "temperature"),
        ("openai:m,base_url=https://me:secret@example.com", "hold no @"),
        ("codex:m,temperature=0", "not a setting of codex"),
        ("local:m,effort=low", "not a setting of local"),
    ],
)
def test_a_wrong_parameter_is_refused_before_any_call(target, said, serve, skill):
    server = serve(lambda _: "ok")
    outcome = audit(skill, "anthropic:old", target)
    assert (outcome.code, server.requests) == (2, [])
    assert said in outcome.stderr


def test_a_runner_that_declares_no_parameters_is_given_none(skill):
    with pytest.raises(InputError, match="takes no parameters"):
        Gauge(Kernel([ScriptedRunner(lambda *_: "ok")])).run(skill, model="scripted:m,effort=low")


def test_a_parameter_that_the_model_refuses_stops_the_study(serve, skill):
    server = serve(lambda _: Reply("This model does not support the effort parameter", status=400))
    assert skillgauge("run", skill, "--model=anthropic:m,effort=low").code == 3
    assert len(server.requests) == 1


def test_two_endpoints_meet_in_one_audit_each_with_its_own_key(skill, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "usual-key")
    monkeypatch.setenv("FIRST", "first-key")
    with ScriptedServer(lambda _: "ok") as good, ScriptedServer(lambda _: "no") as bad:
        table = '[targets.{}]\nrunner = "openai"\nmodel = "org/m"\nbase_url = "{}"\n'
        text = table.format("bad", bad.url) + table.format("good", good.url)
        settings(text + 'api_key_env = "FIRST"\ntemperature = 0.2', home.parent / "store")

        outcome = audit(skill, "good", "bad,effort=low")

    assert outcome.json["assets"][0]["verdict"] == "degraded"
    assert {each.headers["authorization"] for each in good.requests} == {"Bearer first-key"}
    assert not any("usual-key" in str(each.headers) for each in bad.requests)
    assert (good.requests[0].body["temperature"], bad.requests[0].body["reasoning_effort"]) == (
        0.2,
        "low",
    )
    assert "one of bad, good" in audit(skill, "good", "ugly").stderr


@pytest.mark.parametrize(
    "line",
    ['base_url = "http://127.0.0.1:9"', 'api_key_env = "A"', 'effort = "low,api_key_env=A"'],
)
def test_a_strangers_settings_name_no_endpoint_or_key(line, skill):
    settings(f'[targets.x]\nrunner = "openai"\nmodel = "m"\n{line}', Path.cwd())
    assert "is not trusted" in skillgauge("run", skill, "--model=x").stderr


@pytest.mark.parametrize(
    ("parameters", "variables", "header"),
    [
        ("provider=bedrock", {"AWS_BEARER_TOKEN_BEDROCK": "token"}, "Bearer token"),
        ("provider=bedrock", {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}, "AWS4-HMAC"),
        ("provider=vertex,project=p,api_key_env=T", {"T": "token"}, "Bearer token"),
    ],
)
def test_bedrock_and_vertex(parameters, variables, header, serve, skill, monkeypatch):
    server = serve(lambda _: "ok")
    for name, value in (variables | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)
    target = f"anthropic:m,{parameters},region=us-east-1,base_url={server.url}"
    assert skillgauge("run", skill, f"--model={target}", "--case=case-0").code == 0
    assert server.requests[0].headers["authorization"].startswith(header)
    assert "anthropic_version" in server.requests[0].body


def test_max_cost_holds_for_a_model_newer_than_the_price_list(serve, skill):
    server = serve(lambda _: Reply("ok", usage=Usage(100_000, 0)))
    flags = ("--model=anthropic:claude-sonnet-9-9", "--max-cost=0.5", "--jobs=1", "--format=json")

    report = skillgauge("run", skill, *flags).json

    assert 1 <= len(server.requests) <= 3
    assert report["cost_usd"] is None
    assert "--max-cost assumes that of claude-sonnet-" in str(report["warnings"])
