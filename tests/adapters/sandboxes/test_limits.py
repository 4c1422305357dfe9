"""Memory, processes and model calls in a real sandbox. Every overshoot is small and bounded."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from skillgauge.kernel import ToolCall
from support.cli import skillgauge
from support.host_rigs import in_turn, shell
from support.sandboxing import (
    as_ordinary_user,
    connect,
    needs,
    own_settings,
    path_with_sandboxes,
    target,
)
from support.skills import REPOSITORY, write_files, write_skill

pytestmark = [pytest.mark.real_host, needs()]

JAVA = shutil.which("java")


def python(code):
    return f"python3 -c {shlex.quote(code)}"


LIMITS = "memory_mb = 300\nprocesses = 30\n"
MEMORY = python("import time; held = b'x' * (400 << 20); time.sleep(30)")
SPREAD = python("import time; held = b'x' * (100 << 20); time.sleep(30)")
PROCESSES = "for n in $(seq 60); do (setsid sleep 30 &); done; sleep 30"
THREADS = python(
    "import threading, time\n"
    "for n in range(1400): threading.Thread(target=time.sleep, args=(30,)).start()"
)


@pytest.fixture
def work(serve, home, tmp_path, monkeypatch):
    def run(line, settings, *flags, runner="anthropic", sandbox="bubblewrap", model="", **case):
        steps = [shell(runner, line)] if isinstance(line, str) else line
        script = in_turn(*steps)
        run.server = serve(lambda r: "aside" if "ASIDE" in r.prompt else script(r))
        connect(runner, run.server.url, home, monkeypatch, sandbox=sandbox)
        own_settings(settings)
        checks = [{"type": "contains", "target": "done"}]
        skill = write_skill(
            tmp_path, cases=[{"id": "a", "prompt": "Go.", "assertions": checks} | case]
        )
        chosen = (f"--model={model or target(runner)}", "--mode=loaded", "--repeats=1")
        run.outcome = skillgauge("run", skill, *chosen, "--sandbox", "--format=json", *flags)
        [asset] = run.outcome.json["assets"]
        return asset["passed"], asset["failed"]

    return run


@pytest.mark.parametrize(
    "sandbox", [pytest.param(s, marks=needs(s)) for s in ("bubblewrap", "srt")]
)
@pytest.mark.parametrize(
    ("line", "setting"),
    [(MEMORY, "memory_mb"), (PROCESSES, "processes")],
    ids=["memory", "processes"],
)
def test_a_trial_past_a_limit_is_an_error_that_names_it(line, setting, sandbox, work):
    assert work(line, LIMITS, sandbox=sandbox) == (0, 0)
    assert f"`{setting}` under [sandbox]" in work.outcome.stdout
    assert len(work.server.requests) == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [(f"for n in 1 2 3 4; do {SPREAD} & done; wait", "`memory_mb`"), (THREADS, "threads at once")],
    ids=["spread", "threads"],
)
def test_the_limits_are_on_the_whole_trial(line, words, work):
    assert work(line, LIMITS) == (0, 0)
    assert words in work.outcome.stdout


def test_a_hosts_commands_count(work):
    assert work(PROCESSES, "processes = 30\n", runner="claude-code") == (0, 0)
    assert "`processes`" in work.outcome.stdout


@pytest.mark.parametrize(
    "case",
    [{"setup": [MEMORY]}, {"assertions": [{"type": "command", "target": MEMORY}]}],
    ids=["setup", "check"],
)
def test_a_setup_or_a_check_past_a_limit_is_no_failure(case, work):
    assert work("true", LIMITS, **case) == (0, 0)
    assert "`memory_mb`" in work.outcome.stdout


def test_reserved_and_shared_memory_and_ended_processes_do_not_count(work):
    lines = [
        python(
            "import mmap, time; a = mmap.mmap(-1, 1 << 40, mmap.MAP_PRIVATE, 0); time.sleep(0.2)"
        ),
        python("import os, time; b = b'x' * (100 << 20); os.fork(); os.fork(); time.sleep(0.3)"),
        "for n in $(seq 200); do /bin/true; done",
        *([f"{JAVA} -Xmx16g -Xms16m -version"] if JAVA else []),
    ]
    assert work(" && ".join([*lines, "echo $((42 * 101))"]), LIMITS) == (1, 0)
    assert work.server.requests[-1].mentions("4242")


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("setpriv"), reason="needs setpriv")
def test_the_limits_hold_for_an_ordinary_user(tmp_path):
    if os.getuid() != 0:
        pytest.skip("the other tests ran as an ordinary user")
    chosen = f"{__file__}::test_a_trial_past_a_limit_is_an_error_that_names_it"
    flags = ("-p", "no:cacheprovider", f"--basetemp={tmp_path}/tests", "-k", "bubblewrap")
    done = subprocess.run(
        [*as_ordinary_user(tmp_path), sys.executable, "-m", "pytest", *flags, chosen],
        env={"PATH": path_with_sandboxes(), "HOME": tmp_path},
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
    )
    assert "2 passed" in done.stdout, done.stdout[-6000:] + done.stderr


@pytest.mark.parametrize("setting", ["memory_mb", "processes", "requests"])
def test_an_untrusted_file_may_lower_a_limit_and_not_raise_it(setting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"skillgauge.toml": f"[sandbox]\n{setting} = 100_000\n"})
    assert f"`{setting}` under [sandbox]" in skillgauge("status").stderr
    write_files(tmp_path, {"skillgauge.toml": f"[sandbox]\n{setting} = 100\n"})
    assert "not trusted" not in skillgauge("status").stderr


def calls(count, model="claude-sonnet-4-6"):
    body = json.dumps({"model": model, "messages": [{"role": "user", "content": "ASIDE"}]})
    return f"for n in $(seq {count}); do curl -s -d '{body}' $ANTHROPIC_BASE_URL/v1/messages; done"


CLAUDE = {"runner": "claude-code", "model": "claude-code:claude-sonnet-4-6"}
ONE_REQUEST_USD = (100 * 3 + 20 * 15) / 1e6


def test_a_commands_model_calls_are_in_the_cost_of_one_call(work):
    assert work(calls(5), "", "--max-calls=1", **CLAUDE) == (1, 0)
    report = work.outcome.json
    assert (report["calls"], report["cost_usd"]) == (1, pytest.approx(7 * ONE_REQUEST_USD))


@pytest.mark.parametrize(
    ("line", "words", "served"),
    [(calls(9), "`requests`", 4), (calls(9, "claude-opus-side"), "claude-opus-side", 1)],
    ids=["many", "another"],
)
def test_a_refused_call_is_no_failure_and_the_rest_is_billed(line, words, served, work):
    assert work(line, "requests = 4\n", **CLAUDE) == (0, 0)
    assert words in work.outcome.stdout
    assert len(work.server.requests) == served
    assert work.outcome.json["cost_usd"] == pytest.approx(served * ONE_REQUEST_USD)


def test_an_alias_a_subagent_and_a_search_are_served(work):
    task = {"description": "Think", "prompt": "ASIDE", "subagent_type": "general-purpose"}
    steps = [ToolCall("Agent", task | {"model": "opus"}), ToolCall("WebSearch", {"query": "ASIDE"})]
    flags = ("--allow-tool=Agent", "--allow-tool=WebSearch")

    assert work(steps, "", *flags, runner="claude-code", model="claude-code:sonnet") == (1, 0)

    assert {each.model.split("-")[1] for each in work.server.requests} >= {"sonnet", "opus"}
    assert any(each.mentions("web_search_2") for each in work.server.requests)
