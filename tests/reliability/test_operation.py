"""Secrets, pipes, several outputs, and a store that cannot be written."""

import asyncio
import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from skillgauge.kernel import File, Message, ToolCall, Trace
from skillgauge.settings import default_home
from support.cli import PROGRAM, skillgauge
from support.judges import judging
from support.sandboxing import as_ordinary_user, needs, own_settings
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_skill

AUDIT = ("--baseline=anthropic:old", "--model=anthropic:new", "--yes")
SECRETS = ("ghp_" + "a1B2" * 9, "sk-ant-api03-" + "x7Y" * 20, "AKIA" + "Q2W3" * 4, "gate-7c1f09aa")


def test_no_secret_reaches_the_store_or_a_report(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"X-Gateway: {SECRETS[-1]}")
    said = " and ".join(SECRETS)
    leak = {
        "tool_calls": (ToolCall("Bash", {"command": said}),),
        "files": (File("small", said.encode()), File("large", said.encode() + b" " * 99_999)),
        "messages": (Message("tool", said),),
    }
    scripted = Scripted(
        lambda model, _: "ok" if model == "old" else Trace(output=said, model=model, **leak)
    )
    skill = write_skill(tmp_path, cases=say_ok_cases(4))

    report = scripted.audit(skill)
    skillgauge("show", skill, "case-0", "--restore=restored", "--model=scripted:new")

    files = (path for folder in (default_home(), Path("restored")) for path in folder.rglob("*"))
    kept = str(report).encode() + b"".join(path.read_bytes() for path in files if path.is_file())
    assert report.assets[0].verdict == "degraded"
    assert Path("restored/large").exists()
    assert not [secret for secret in SECRETS if secret.encode() in kept]


def test_a_check_that_forbids_a_token_still_finds_the_masked_one(tmp_path):
    check = {"type": "not_matches_regex", "target": r"ghp_\w{36}"}
    skill = write_skill(tmp_path, cases=[{"id": "a", "prompt": "Hi", "assertions": [check]}])
    assert Scripted(lambda *_: SECRETS[0]).run(skill, repeats=1).assets[0].failed == 1


@pytest.mark.parametrize(("answer", "code"), [("ok", 0), ("no", 1)])
def test_a_closed_pipe_changes_neither_the_exit_code_nor_the_files(answer, code, serve, tmp_path):
    serve(lambda request: "ok" if request.model == "old" else answer)
    skill = write_skill(tmp_path, cases=say_ok_cases(4))
    audit = shlex.join([*PROGRAM, "audit", str(skill), *AUDIT, "--output=a.json", "--output=b.xml"])

    done = subprocess.run(["bash", "-o", "pipefail", "-c", f"{audit} 2>&1 | true"])

    assert done.returncode == code
    assert json.loads(Path("a.json").read_text())["assets"]
    assert Path("b.xml").read_text().startswith("<?xml")


@needs()
def test_regress_reads_a_store_that_it_cannot_write(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLGAUGE_HOME", str(store := tmp_path / "store"))
    skill = write_skill(tmp_path, cases=say_ok_cases(4))
    Scripted(lambda model, _: "ok" if model == "old" else "no").audit(skill)
    subprocess.run(["chmod", "-R", "a=rX", store], check=True)
    user = as_ordinary_user(tmp_path) if os.geteuid() == 0 else ()

    done = subprocess.run(
        [*user, *PROGRAM, "regress", skill],
        cwd=tmp_path,
        env={**os.environ, "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert (done.returncode, done.stderr) == (1, "")
    assert "degraded" in done.stdout


def test_stored_trials_are_judged_at_once(tmp_path):
    waiting = asyncio.Barrier(31)  # The first call goes alone, to learn which model answers.

    async def script(model, request):
        if model != "judge":
            return f"Hello, {request.prompt}."
        if len(scripted.calls_to("judge")) > 1 and "Peru" not in request.prompt:
            await asyncio.wait_for(waiting.wait(), 30)
        return judging(request.prompt, "Hello")

    cases = [
        c | {"rubric": ["It is polite."], "assertions": [contains("Hello")]}
        for c in say_ok_cases(32)
    ]
    scripted, skill = Scripted(script), write_skill(tmp_path, cases=cases)
    scripted.run(skill, repeats=1)

    report = scripted.run(skill, repeats=1, judges="scripted:judge", jobs=32)

    assert (report.calls, report.assets[0].passed) == (0, 32)
    assert report.questions == 32 + 2


def test_settings_for_an_unknown_runner_are_named(tmp_path):
    own_settings("[runners.gemnii]\n")
    report = Scripted(lambda *_: "ok").run(write_skill(tmp_path, cases=say_ok_cases(1)))
    assert "gemnii" in " ".join(report.warnings)


def test_a_warning_is_printed_once_and_stays_in_the_files(tmp_path, serve):
    serve(lambda request: "ok")
    (Path("skillgauge.toml")).write_text("[plugins.nobody]\nsize = 1")
    skill = write_skill(tmp_path, cases=say_ok_cases(1))

    outcome = skillgauge("run", skill, "--model=anthropic:m", "--output=a.md", "--trust-settings")

    assert (outcome.stdout + outcome.stderr).count("[plugins.nobody]") == 1
    assert "plugins.nobody" in Path("a.md").read_text()
