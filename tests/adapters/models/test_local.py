"""The `local:` runner. The tests marked `real_model` download and run SmolLM2-135M."""

import importlib.metadata
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from skillgauge.kernel import File, Kernel, Request, TargetError
from support.cli import skillgauge, skillgauge_process
from support.skills import contains, say_ok_cases, write_files, write_skill
from support.trials import snapshot, trials

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def weights(request, monkeypatch):
    """The model's folder in a cache that outlives the test's home."""
    monkeypatch.setenv(
        "HF_HOME", os.environ.get("HF_HOME") or str(request.config.cache.mkdir("hf"))
    )
    from skillgauge_adapters.models.local.weights import fetch

    return fetch(MODEL)


@pytest.fixture
def own_folder(weights, home):
    (home / "tuned").mkdir()
    for file in weights.iterdir():
        (home / "tuned" / file.name).write_bytes(file.read_bytes())
    return home / "tuned"


def test_without_the_extra_the_message_says_what_to_install(tmp_path, monkeypatch):
    def missing(name):
        raise importlib.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(importlib.metadata, "version", missing)
    write_skill(tmp_path, cases=say_ok_cases(1))

    outcome = skillgauge("run", tmp_path, f"--model=local:{MODEL}")

    assert outcome.code == 3
    assert "`local` extra" in outcome.stderr


@pytest.mark.real_model
def test_a_plain_question_gets_a_whole_answer_and_a_limit_cuts_one_short(weights):
    question = Request(prompt="What is the capital of France? Answer in one word.", max_tokens=256)
    essay = Request(prompt="Write a long story about a dragon.", max_tokens=3)

    *answers, cut = trials(f"local:{MODEL}", *[question] * 5, essay)

    whole = [trace for trace in answers if not trace.truncated]
    assert any("Paris" in trace.output for trace in whole)
    assert not any("<|im_" in trace.output for trace in whole)
    assert (cut.truncated, cut.usage.output_tokens) == (True, 3)
    assert (cut.model, cut.tool_calls, cut.tools_offered) == (MODEL, (), ())


@pytest.mark.real_model
def test_the_skill_and_the_case_s_files_reach_the_model(tmp_path, weights):
    plain, skilled, with_file = trials(
        f"local:{MODEL}",
        Request(prompt="Hi", max_tokens=1),
        Request(prompt="Hi", max_tokens=1, skill=snapshot(tmp_path, body="word " * 100)),
        Request(prompt="Hi", max_tokens=1, files=(File("a.txt", b"word " * 100),)),
    )

    assert plain.usage.input_tokens < 100
    assert min(skilled.usage.input_tokens, with_file.usage.input_tokens) > 100


@pytest.mark.real_model
def test_repeats_differ_within_a_process_and_between_processes(weights):
    script = f"""
import json
from skillgauge.kernel import Request
from support.trials import trials
request = Request(prompt="Invent a strange word and define it.", max_tokens=16)
print(json.dumps([trace.output for trace in trials("local:{MODEL}", *[request] * 2)]))
"""
    command, tests = [sys.executable, "-c", script], Path(__file__).parents[2]

    runs = [json.loads(subprocess.check_output(command, cwd=tests)) for _ in range(4)]

    # Left to itself, the library gives every process the same first answer. All four still
    # coincide by chance, once in 64 ** 3 runs.
    assert len({first for first, _ in runs}) > 1
    assert any(first != second for first, second in runs)


@pytest.mark.real_model
def test_a_prompt_past_the_context_is_an_error_and_the_next_trial_runs(tmp_path, weights):
    long = {"id": "long", "prompt": "word " * 9000, "assertions": [contains("ok")]}
    write_skill(tmp_path, cases=[long, say_ok_cases(1)[0] | {"max_tokens": 2}])

    report = skillgauge("run", tmp_path, f"--model=local:{MODEL}", "--format=json").json

    (asset,) = report["assets"]
    assert (asset["errors"], asset["passed"] + asset["failed"]) == (1, 1)
    assert Kernel().runners["local"].describe(MODEL, {}).context_tokens == 8192


@pytest.mark.real_model
def test_a_downloaded_model_runs_offline_and_quietly_and_says_what_it_skips(
    tmp_path, monkeypatch, weights
):
    negative = {"id": "no", "prompt": "Weather?", "trigger_expected": False}
    write_skill(tmp_path, cases=[say_ok_cases(1)[0] | {"max_tokens": 2}, negative])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    outcome = skillgauge_process("run", tmp_path, f"--model=local:{MODEL}", "--exit-zero")

    assert outcome.code == 0
    assert "1 negative case" in outcome.stderr
    assert "1 call, free" in outcome.stdout
    assert "Fetching" not in outcome.stderr


@pytest.mark.real_model
def test_new_weights_in_the_same_folder_reuse_no_trial(tmp_path, own_folder):
    write_skill(tmp_path, cases=[case | {"max_tokens": 2} for case in say_ok_cases(3)])

    def calls():
        return skillgauge("run", tmp_path, "--model=local:~/tuned", "--format=json").json["calls"]

    first, unchanged = calls(), calls()
    (own_folder / "model.safetensors").touch()

    assert (first, unchanged, calls()) == (3, 1, 3)


@pytest.mark.real_model
@pytest.mark.parametrize("damage", ["tokenizer.json", "config.json", "model.safetensors"])
def test_a_damaged_folder_stops_the_run_with_one_message(tmp_path, own_folder, damage):
    write_skill(tmp_path, cases=say_ok_cases(1))
    write_files(own_folder, {damage: "{"})

    outcome = skillgauge_process("run", tmp_path, f"--model=local:{own_folder}")

    assert outcome.code == 3
    assert "no chat model in safetensors form" in outcome.stderr
    assert "Traceback" not in outcome.stderr


@pytest.mark.real_model
def test_a_name_that_is_no_folder_and_no_hub_id_is_refused(weights):
    with pytest.raises(TargetError, match="neither a folder nor"):
        trials("local:./no/such/folder", Request(prompt="Hi"))
