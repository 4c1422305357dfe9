"""Whatever a file, a host or a model hands a parser, the result is an answer or a clear message."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillgauge import Gauge
from skillgauge.kernel import InputError
from skillgauge.kernel.targets import Target
from skillgauge.settings import default_home
from support import workshop
from support.cli import skillgauge
from support.damage import damaged
from support.documents import DOCUMENTS
from support.drafter import reading
from support.host_rigs import program
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill

MIB = 1024 * 1024
PYTHON_ERROR = re.compile(r"[A-Z][a-z]+Error\b")
# Each example makes a machine of its own.
examples = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
every_document = pytest.mark.parametrize("document", DOCUMENTS.values(), ids=DOCUMENTS)


@pytest.fixture
def machine(tmp_path_factory, monkeypatch):
    def enter(files):
        home = write_files(tmp_path_factory.mktemp("home"), files)
        write_skill(home / "skills", cases=say_ok_cases(1))
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.setenv("SKILLGAUGE_HOME", str(home / "store"))
        monkeypatch.chdir(home)

    return enter


@pytest.fixture
def read(machine):
    def command_on(document, text):
        machine({document.path: text})
        outcome = skillgauge(*document.command.split(), "--format=json")
        assert not PYTHON_ERROR.search(outcome.stdout), outcome.stdout
        return outcome

    return command_on


@every_document
def test_the_sound_example_is_really_read(read, document):
    outcome = read(document, document.text(document.value))

    assert outcome.code != 2
    assert document.shows in outcome.stdout


@every_document
@examples
@given(data=st.data())
def test_a_damaged_file_is_read_or_named(read, document, data):
    outcome = read(document, document.text(data.draw(damaged(document.value))))

    if outcome.code == 2 and "No settings name a model" not in outcome.json["error"]:
        assert Path(document.path).name in outcome.json["error"]


@every_document
@pytest.mark.parametrize("excess", ["size", "nesting"])
def test_a_file_past_a_limit_is_named(read, document, excess):
    inner = f'"{"x" * 33 * MIB}"' if excess == "size" else "[" * 100_000 + "]" * 100_000
    # A row of an unknown type is passed over unread.
    kind = document.value[0].get("type") if isinstance(document.value, list) else None
    text = f'{{"type":"{kind}","a":{inner}}}\n'

    outcome = read(document, f"a = {inner}" if document.path.endswith(".toml") else text)

    assert Path(document.path).name in outcome.stdout
    assert len(outcome.stdout) < 20_000


def with_each_part_replaced(value, odd):
    for key in value if isinstance(value, dict) else range(len(value) * isinstance(value, list)):
        inner = value[key]
        for part in (
            with_each_part_replaced(inner, odd) if isinstance(inner, dict | list) else [odd]
        ):
            copy = value.copy()
            copy[key] = part
            yield copy


@pytest.mark.parametrize("name", [name for name in DOCUMENTS if "transcript" not in name])
def test_nesting_that_the_parser_just_accepts_crashes_nothing_after_it(read, name):
    document = DOCUMENTS[name]
    depth = 250 if document.path.endswith(".toml") else 800

    for value in with_each_part_replaced(document.value, "HERE"):
        text = document.text(value).replace('"HERE"', "[" * depth + "]" * depth)
        assert "recursion" not in read(document, text).stdout.lower()


LOGS = {
    "claude-code": (".claude/debug/a.txt", "2026-03-04T05:06:07.890Z [ERROR] [skills] greet: no"),
    "codex": (".codex/log/codex-tui.log", "2026-03-04T05:06:07.890Z ERROR codex_core: greet: no"),
    "deepseek": (".dsh/logs/desktop.log", "2026-03-04 05:06:07.890 [E] [greet] it broke"),
    "workbuddy": (".workbuddy-ai/logs/a/b.log", "[3/4/2026, 5:06:07 PM.890] [Error] [Loader]  no"),
}


@pytest.mark.parametrize("host", LOGS)
@examples
@given(start=st.integers(0, 60), cut=st.integers(0, 3), noise=st.binary() | st.just(b"99"))
def test_a_garbled_log_line_does_not_hide_the_next(machine, host, start, cut, noise):
    path, line = LOGS[host][0], LOGS[host][1].encode()
    machine({path: b"\n".join([line[:start] + noise + line[start + cut :], line, b""])})

    [probed] = Gauge().probe(host=host).hosts

    assert probed.logs
    assert probed.error is None


_USAGE = {"input_tokens": 5, "output_tokens": 2, "cached_input_tokens": 0}
_CALL = {"type": "tool_use", "id": "c", "name": "Read", "input": {"file_path": "a"}}
_PRINT_MODE = [
    {"type": "assistant", "message": {"id": "1", "model": "m", "content": [_CALL]}},
    {"type": "user", "message": {"content": [{"tool_use_id": "c", "content": "text"}]}},
    {
        "type": "assistant",
        "message": {"id": "2", "model": "m", "content": [{"type": "text", "text": "ok"}]},
    },
    {"type": "result", "is_error": False, "usage": _USAGE},
]
_COMMAND = {"type": "command_execution", "command": "ls", "aggregated_output": "", "exit_code": 0}
EVENTS = {
    "claude-code": _PRINT_MODE,
    "workbuddy": _PRINT_MODE,
    "codex": [
        {"type": "item.completed", "item": _COMMAND},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "ok"}},
        {"type": "turn.completed", "usage": _USAGE},
    ],
    "deepseek": [
        {"type": "tool_call", "callId": "c", "tool": "read", "input": {"file_path": "a"}},
        {"type": "tool_result", "callId": "c", "status": "completed", "result": "text"},
        {"type": "status", "phase": "step_end", "usage": {"inputTokens": 5, "outputTokens": 2}},
        {"type": "status", "phase": "turn_end", "reason": {"kind": "completed"}},
        {"type": "final", "text": "ok"},
    ],
}
# Codex is first asked which skills it has. Each question comes back with an empty answer.
_NO_SKILLS = """[ "$1" = app-server ] && exec sed -u 's/}$/, "result": {"data": []}}/' """


@pytest.fixture
def run_host(machine, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "dummy-key")

    def run(host, events):
        lines = events if isinstance(events, list) else [events]
        machine({"events": "".join(f"{json.dumps(event)}\n" for event in lines)})
        path = program(Path.cwd(), f"{_NO_SKILLS}\ncat {Path.cwd()}/events")["executable"]
        write_files(default_home(), {"skillgauge.toml": f"[runners.{host}]\nexecutable = '{path}'"})
        command = ("run", "skills", f"--model={host}:m", "--mode=loaded", "--format=json")
        # The stand-in reads its events from a file that no sandbox shows.
        return skillgauge(*command, "--unconfined").json["assets"][0]

    return run


@pytest.mark.parametrize("host", EVENTS)
def test_a_host_s_sound_events_give_a_pass(run_host, host):
    assert run_host(host, EVENTS[host])["passed"] == 1


@pytest.mark.parametrize("host", EVENTS)
@examples
@given(data=st.data())
def test_a_host_s_damaged_events_give_an_error_or_a_trace_that_reads_back(run_host, host, data):
    asset = run_host(host, data.draw(damaged(EVENTS[host])))

    assert asset["passed"] + asset["failed"] + asset["errors"] == 1
    assert "error" not in skillgauge("regress", "--format=json").json


@examples
@given(data=st.data())
def test_a_drafter_s_damaged_answer_gives_sound_drafts_or_none(machine, data):
    machine({})
    skill = write_skill(Path(), "review", body=workshop.BODY)
    task = {"prompt": "Sum it.", "files": {"a": "1"}, "turns": ["Go."], "needs": ["program jq"]}
    whole = reading(
        [{"id": "a", "quote": "Write a summary", "assertions": [{"type": "contains"}]}],
        [task | {"assertions": workshop.WEAK[:2]}],
        ["Add it."],
        [{"kind": "program", "name": "summary", "essential": True}],
    )
    answer = json.dumps(data.draw(damaged(json.loads(whole))))
    scripted = Scripted(lambda model, request: answer)

    scripted.gauge.generate_cases(skill, model="scripted:m", count=1)

    for file in skill.glob("evals/*"):
        assert all(case.prompt.strip() for case in Gauge().list_cases(file).cases)
    assert scripted.calls


@given(st.text(":a B/\n"))
def test_a_target_is_refused_or_reads_back_as_it_is_shown(text):
    try:
        target = Target.parse(text)
    except InputError:
        assert not all(part.strip() for part in text.partition(":"))
    else:
        assert Target.parse(str(target)) == target
