"""A trial that ends in an error keeps its conversation, and is never scored."""

import asyncio
import gzip
from pathlib import Path

import httpx2
import pytest

from skillgauge.kernel import Message, ToolCall, Trace, TrialError
from skillgauge.settings import default_home
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

SECRET = "hunter2-0123456789abcdef"
SO_FAR = (Message("user", "Hi"), Message("assistant", f"ok, STEP-ONE {SECRET}"))


@pytest.fixture
def skill(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", SECRET)
    return write_skill(tmp_path, cases=say_ok_cases(1))


def shown(skill):
    [trial] = skillgauge("show", skill, "case-0", "--format=json").json["trials"]
    assert (trial["passed"], trial["scores"], bool(trial["error"])) == (None, [], True)
    assert not any(SECRET.encode() in file.read_bytes() for file in default_home().glob("*.db*"))
    return skillgauge("show", skill, "case-0").stdout


@pytest.mark.parametrize("ending", [Reply("no", status=400), Reply(delay=60)], ids=["400", "slow"])
def test_an_api_runner_keeps_the_steps_before_the_error(skill, serve, ending):
    step = Reply(f"ok {SECRET}", [ToolCall("Read", {"file_path": "/workspace/STEP-ONE"})])
    serve(lambda asked: ending if asked.tool_results else step)

    outcome = skillgauge("run", skill, "--model=anthropic:m", "--timeout=3", "--format=json")

    assert (outcome.code, outcome.json["assets"][0]["passed"]) == (3, 0)
    assert "STEP-ONE" in shown(skill)


async def crash(model, request):
    request.progress.messages = SO_FAR
    raise KeyError("a bug")


async def hang(model, request):
    request.progress.messages = SO_FAR
    await asyncio.sleep(60)


async def raise_with_messages(model, request):
    raise TrialError("over a limit", messages=SO_FAR)


async def run_out_of_tokens(model, request):
    return Trace(output="", model=model, truncated=True, messages=SO_FAR)


@pytest.mark.parametrize("script", [crash, hang, raise_with_messages, run_out_of_tokens])
def test_a_plugins_runner_keeps_them_however_it_ends(skill, script):
    Scripted(script).run(skill, timeout=0.2)
    assert "user:\nHi\nassistant:\nok, STEP-ONE [key]" in shown(skill)


def test_messages_that_cannot_be_stored_do_not_lose_the_error(skill):
    def script(model, request):
        raise TrialError("it broke", messages=[object()])

    Scripted(script).run(skill)
    assert "it broke" in shown(skill)


def test_an_export_carries_them_masked(skill, tmp_path, monkeypatch):
    Scripted(crash).run(skill)
    Scripted(None).gauge.export_store("out.gz")
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "second"))

    Scripted(None).gauge.import_store("out.gz")

    assert SECRET.encode() not in gzip.decompress(Path("out.gz").read_bytes())
    assert "STEP-ONE [key]" in shown(skill)


def test_the_viewer_shows_them(skill):
    scripted = Scripted(crash)
    scripted.run(skill)
    with scripted.gauge.view(port=0) as url:
        address = url.replace("/?", "/skill/greet/trial/1/?")
        page = httpx2.get(address).text
    assert "the runner failed" in page
    assert "STEP-ONE [key]" in page
