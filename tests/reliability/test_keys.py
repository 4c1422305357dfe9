"""No key in the store, a report or a log, however a server, a model or a plugin repeats it."""

import logging
from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.kernel import File, ToolCall, Trace
from skillgauge.settings import default_home
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_skill

KEY = "dummy-key-that-must-stay-private"


def store_content():
    return b"".join(path.read_bytes() for path in default_home().rglob("*") if path.is_file())


@pytest.mark.parametrize("status", [200, 400, 401, 429, 500])
def test_a_server_that_quotes_it_back(tmp_path, serve, monkeypatch, caplog, status):
    write_skill(tmp_path, cases=say_ok_cases(1))
    server = serve(
        lambda asked: Reply(f"It is {KEY}.", status=status, headers={"retry-after": "0"})
    )
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)

    shown = ""
    for format_ in Gauge().kernel.report_sinks:
        outcome = skillgauge(
            "run", tmp_path, "--model=anthropic:m", f"--format={format_}", "--output=report.json"
        )
        shown += outcome.stdout + outcome.stderr
    shown += "".join(path.read_text() for path in Path().iterdir())

    assert KEY in str(server.requests[0].headers)
    assert "It is [key]." in shown
    assert KEY not in shown + caplog.text
    assert KEY.encode() not in store_content()


def test_a_model_that_prints_it_and_writes_it_down(tmp_path, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    written = contains("KEY=[key]") | {"file": "env.txt"}
    case = {"id": "env", "prompt": "Show it.", "assertions": [contains("[key]"), written]}
    trace = Trace(
        output=KEY,
        model="new",
        tool_calls=(ToolCall("Bash", {"command": ["echo", KEY]}),),
        files=(File("env.txt", f"KEY={KEY}".encode()),),
    )

    report = Scripted(lambda model, request: trace).run(write_skill(tmp_path, cases=[case]))

    assert report.assets[0].passed == 1
    assert KEY.encode() not in store_content()


def test_a_runner_that_crashes_with_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    scripted = Scripted(lambda model, request: {}[KEY])

    report = scripted.run(write_skill(tmp_path, cases=say_ok_cases(1)))

    assert b"KeyError: '[key]'" in store_content()
    assert KEY not in f"{report} {scripted.events} {store_content()}"


def test_a_key_that_is_an_ordinary_word_changes_no_answer(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ok")

    report = Scripted(lambda model, request: "ok").run(write_skill(tmp_path, cases=say_ok_cases(1)))

    assert report.assets[0].passed == 1
