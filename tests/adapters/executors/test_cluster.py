"""`--executor`, on a real Dask cluster. Only the workers have a key."""

import asyncio
import json
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import dask
import psutil
import pytest

from skillgauge.kernel import Kernel, MockReply, Request, Target, ToolCall
from skillgauge.settings import default_home
from skillgauge.suites.mock_format import read_mocks
from skillgauge.testing import Reply, ScriptedServer
from skillgauge_adapters.executors.dask.coordinator import Cluster
from support.cli import PROGRAM, heed_signals, skillgauge
from support.cluster import KEY, PATIENCE_SECONDS, LoopbackCluster
from support.host_rigs import in_turn, program, shell
from support.judges import CONTROL, judging
from support.sandboxing import needs
from support.skills import contains, say_ok_cases, write_files, write_skill

TARGETS = ("--baseline=anthropic:old", "--model=anthropic:new")


@pytest.fixture(scope="module")
def server():
    with ScriptedServer(lambda asked: "ok") as started:
        yield started


@pytest.fixture(scope="module")
def shared(tmp_path_factory, server):
    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as started:
        started.start().add_workers(server.url, "a", "b")
        yield started


@pytest.fixture
def cluster(shared, server):
    server.script, server.requests = (lambda asked: "ok"), []
    yield shared
    for name in "ab":
        (shared.folder / name / "skillgauge.toml").unlink(missing_ok=True)


def on(cluster, *command):
    return skillgauge(*command, f"--executor={cluster.executor}", "--format=json")


def install_host(cluster, name, script="", version="1.2.3"):
    """A shell script in Claude Code's place, known to that worker's settings alone."""
    path = program(cluster.folder / name, script, f"echo {version}")["executable"]
    settings = f"[runners.claude-code]\nexecutable = '{path}'"
    write_files(cluster.folder / name, {"skillgauge.toml": settings})


def saying(text):
    message = {"id": "1", "model": "m", "content": [{"type": "text", "text": text}]}
    events = ({"type": "assistant", "message": message}, {"type": "result", "is_error": False})
    return "\n".join(("cat <<'END'", *map(json.dumps, events), "END"))


def stored(sql):
    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as database:
        return database.execute(sql).fetchall()


def worker_of(asked):
    return re.search(rf"{KEY}-(\w+)", str(asked.headers))[1]


def test_when_a_worker_is_killed_mid_trial_each_trial_is_stored_once(
    request, tmp_path, cluster, server, monkeypatch
):
    write_skill(tmp_path, cases=say_ok_cases(4))
    cluster.add_workers(server.url, "doomed")
    request.addfinalizer(cluster.workers["doomed"].kill)
    answered = []

    def kill_the_caller_of_its_second_trial(asked):
        if worker_of(asked) == "doomed" and "doomed" in answered:
            cluster.workers["doomed"].kill()
            return Reply(delay=10 * PATIENCE_SECONDS)
        answered.append(worker_of(asked))
        return "ok" if asked.model == "old" else "no"

    server.script = kill_the_caller_of_its_second_trial
    outcome = on(cluster, "audit", tmp_path, *TARGETS, "--repeats=10")

    assert set(answered) == {"a", "b", "doomed"}
    assert cluster.workers["doomed"].wait(PATIENCE_SECONDS) == -signal.SIGKILL
    assert (outcome.code, outcome.json["assets"][0]["verdict"]) == (1, "degraded")
    assert (outcome.json["calls"], len(server.requests) - len(answered)) == (80, 1)
    assert len(answered) in (80, 81)  # It may die before it has handed in its first answer.
    per_case = "SELECT count(*), count(trace) FROM trials GROUP BY asked, input"
    assert stored(per_case) == [(10, 10)] * 8
    assert not list(cluster.folder.rglob("skillgauge.db"))
    assert KEY.encode() not in (default_home() / "skillgauge.db").read_bytes()
    # With no key here, this could make no call.
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    assert skillgauge("audit", tmp_path, *TARGETS, "--repeats=10").code == 1


def test_a_worker_reads_a_skill_s_files_from_a_copy_of_its_own(tmp_path, cluster, server):
    case = {"id": "read", "prompt": "Read the notes.", "assertions": [contains("世界")]}
    write_skill(tmp_path, cases=[case], files={"notes/a.md": "世界", "run.sh": "true"})
    (tmp_path / "greet/run.sh").chmod(0o755)
    read = ToolCall("Read", {"file_path": "/skills/greet/notes/a.md"})

    def read_with_the_coordinator_s_copy_gone(asked):
        for notes in default_home().rglob("a.md"):
            notes.unlink()
        return asked.tool_results[0] if asked.tool_results else Reply(tool_calls=[read])

    server.script = read_with_the_coordinator_s_copy_gone
    outcome = on(cluster, "run", tmp_path, "--model=anthropic:m", "--repeats=1")

    assert (outcome.code, outcome.json["assets"][0]["passed"]) == (0, 1)
    assert {path.stat().st_mode & 0o777 for path in cluster.folder.rglob("run.sh")} == {0o700}


def test_judges_are_asked_there_too_and_the_replay_retries(tmp_path, cluster, server):
    write_skill(tmp_path, cases=[{"id": "kind", "prompt": "Greet me.", "rubric": ["It is kind."]}])
    refusals = iter([Reply(status=429, headers={"retry-after": "0"}), Reply(status=529)])
    server.script = lambda asked: next(refusals, "ok")

    on(cluster, "run", tmp_path, "--model=anthropic:m", "--judge=anthropic:judge", "--repeats=1")

    assert [asked.model for asked in server.requests][:4] == ["m", "m", "m", "judge"]
    assert stored("SELECT count(*) FROM trials WHERE error IS NOT NULL") == [(0,)]


def test_a_worker_repeats_the_failed_request_and_no_finished_step(tmp_path, cluster, server, waits):
    write_skill(tmp_path, cases=say_ok_cases(1))
    read = Reply(tool_calls=[ToolCall("Read", {"file_path": "/skills/greet/SKILL.md"})])
    busy = Reply(status=529, headers={"retry-after": "90"})
    replies = iter([read, busy, Reply(status=500), Reply("ok")])
    server.script = lambda asked: next(replies)
    prices = "[prices.m]\ninput = 1000\noutput = 0"
    write_files(default_home(), {"skillgauge.toml": prices})

    report = on(cluster, "run", tmp_path, "--model=anthropic:m", "--repeats=1").json

    assert [len(asked.tool_results) for asked in server.requests] == [0, 1, 1, 1]
    assert (report["assets"][0]["passed"], waits[0]) == (1, 90)
    assert report["cost_usd"] == pytest.approx(0.2)


def test_a_refused_key_stops_the_study_and_names_the_worker(tmp_path, cluster, server):
    write_skill(tmp_path, cases=say_ok_cases(4))
    server.script = lambda asked: Reply(f"bad key {KEY}-{worker_of(asked)}", status=401)

    outcome = on(cluster, "run", tmp_path, "--model=anthropic:m")

    assert (outcome.code, len(server.requests)) == (3, 1)
    assert "On the worker tcp://127.0.0.1:" in outcome.stderr
    assert "Check ANTHROPIC_API_KEY" in outcome.stderr
    assert KEY not in outcome.stderr + "".join(logs(cluster))


def logs(cluster):
    return [path.read_text() for path in cluster.folder.glob("*.log")]


def test_a_host_s_program_and_version_are_the_workers(tmp_path, cluster):
    write_skill(tmp_path, cases=say_ok_cases(1))
    run = ("run", tmp_path, "--model=claude-code:m", "--mode=loaded", "--repeats=1")
    answer = saying("ok")

    install_host(cluster, "a", answer, "7.0.1")
    missing = on(cluster, *run)
    install_host(cluster, "b", answer, "7.0.2")
    mixed = on(cluster, *run)
    install_host(cluster, "b", answer, "7.0.1")
    alike = on(cluster, *run)

    assert (missing.code, mixed.code, alike.code) == (3, 3, 0)
    assert "On the worker" in missing.stderr
    assert "needs `claude`" in missing.stderr
    assert "different versions of claude-code" in mixed.stderr
    assert stored("SELECT host_version FROM trials") == [("7.0.1",)]


@pytest.mark.parametrize("stop", ["timeout", "SIGINT", "SIGKILL"])
def test_a_trial_that_nobody_waits_for_is_ended_on_its_worker(tmp_path, cluster, stop):
    write_skill(tmp_path, cases=say_ok_cases(1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_SECONDS)
        report_and_stall = (
            f"import os, socket, signal; s = socket.create_connection({listener.getsockname()}); "
            "s.send(str(os.getpid()).encode()); signal.pause()"
        )
        for name in "ab":
            install_host(cluster, name, f'exec {sys.executable} -Sc "{report_and_stall}"')
        command = ("run", tmp_path, "--model=claude-code:m", "--repeats=1", "--unconfined")
        timeout = f"--timeout={8 if stop == 'timeout' else 10 * PATIENCE_SECONDS}"
        with subprocess.Popen(
            [*PROGRAM, *command, timeout, f"--executor={cluster.executor}"],
            stderr=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            text=True,
            preexec_fn=heed_signals,
        ) as coordinator:
            with listener.accept()[0] as line:
                host = psutil.Process(int(line.recv(20)))
            if stop != "timeout":
                coordinator.send_signal(getattr(signal, stop))
            _, stderr = coordinator.communicate(timeout=PATIENCE_SECONDS)

    host.wait(PATIENCE_SECONDS)
    assert coordinator.returncode == {"timeout": 3, "SIGINT": 130, "SIGKILL": -9}[stop]
    assert "Traceback" not in stderr
    assert stored("SELECT error_kind FROM trials") == [("timeout",)] * (stop == "timeout")


def test_a_cluster_without_workers_or_that_goes_down_is_named(tmp_path, serve):

    write_skill(tmp_path / "skills", cases=say_ok_cases(4))
    run = ("run", tmp_path / "skills", "--model=anthropic:m", "--repeats=1")
    answers, stalled = iter(["ok", "ok"]), threading.Event()
    server = serve(lambda asked: next(answers, None) or stalled.set() or Reply(delay=1000))

    with LoopbackCluster(tmp_path) as cluster, ThreadPoolExecutor() as threads:
        empty = on(cluster.start(), *run)
        cluster.add_workers(server.url, "a")
        cluster.client.close()
        threads.submit(lambda: stalled.wait(PATIENCE_SECONDS) and cluster.scheduler.kill())
        lost = on(cluster, *run)
        with dask.config.set({"distributed.comm.timeouts.connect": "100ms"}):
            absent = on(cluster, *run)

    assert (empty.code, lost.code, absent.code) == (3, 3, 3)
    assert "has no workers" in empty.stderr
    assert "the same command resumes" in lost.stderr
    assert "No Dask scheduler answers" in absent.stderr
    assert stored("SELECT count(*), count(trace) FROM trials") == [(2, 2)]


@pytest.mark.parametrize("executor", ["", "dask", "dask://", "127.0.0.1:1", "dask://127.0.0.1:x"])
def test_what_is_no_executor_is_refused(tmp_path, executor):
    write_skill(tmp_path, cases=say_ok_cases(1))

    outcome = skillgauge("run", tmp_path, "--model=anthropic:m", f"--executor={executor}")

    assert outcome.code == 2
    assert "--executor" in outcome.stderr


def test_a_judge_s_stored_answers_are_read_on_a_machine_that_lacks_its_host(tmp_path, cluster):
    write_skill(tmp_path, cases=[{"id": "kind", "prompt": "Greet me.", "rubric": ["It is kind."]}])
    fails, passes = (saying(judging(asked, "ok")) for asked in (CONTROL, ""))
    for name in "ab":
        install_host(cluster, name, f"if grep -q '{CONTROL}'; then {fails}\nelse {passes}\nfi")
    ran = on(cluster, "run", tmp_path, "--model=anthropic:m", "--judge=claude-code:m")

    [asset] = skillgauge("regress", "--format=json").json["assets"]

    assert (ran.code, asset["cells"][0]["passed"]) == (0, 1)


@needs()
def test_workers_run_the_sandbox_the_turns_and_the_checks(tmp_path, cluster, server, monkeypatch):
    check = {"type": "command", "target": "cat given made hidden"}
    case = {"id": "a", "prompt": "Work.", "setup": "touch given", "user": "Say NOW."}
    write_skill(tmp_path, cases=[case | {"check_files": {"hidden": ""}, "assertions": [check]}])
    work = in_turn(shell("anthropic", "touch made; env"))

    def script(asked):
        if asked.model == "user":
            return "<done>" if asked.mentions("You: NOW") else "NOW"
        return work(asked) if asked.mentions("NOW") else "When?"

    server.script = script
    monkeypatch.setenv("PATH", "")  # The coordinator has no sandbox.

    flags = ("--model=anthropic:m", "--user-model=anthropic:user", "--sandbox", "--repeats=1")
    outcome = on(cluster, "run", tmp_path, *flags)

    assert (outcome.code, outcome.json["assets"][0]["passed"]) == (0, 1)
    assert not any(asked.mentions(KEY) for asked in server.requests)


@needs()
def test_workers_serve_mocks_and_ask_the_coordinator_for_what_none_matches(cluster, server):
    mocks = read_mocks({"commands": {"gh": [{"args": "a", "stdout": "MOCK "}]}})
    server.script = in_turn(shell("anthropic", "gh a; gh b"))
    workers = Cluster(cluster.executor.partition("://")[2])

    async def play(asked):
        return MockReply(text=f"{asked.call} after {asked.earlier[0].call}")

    async def trial():
        runner = workers.stand_in(Kernel().runners["anthropic"], Target("anthropic", "m"))
        isolation = workers.sandbox(None).isolation
        async with runner.open("m", {}) as run:
            return await run(
                Request(prompt="Work.", isolation=isolation, mocks=mocks, play_service=play)
            )

    with closing(workers):
        trace = asyncio.run(trial())

    assert server.requests[-1].tool_results == ["MOCK gh b after gh a"]
    assert [each.answered_by for each in trace.mocked] == ["mock", "model"]


@needs()
def test_workers_hold_a_trial_to_their_own_limits(tmp_path, cluster, server):
    write_skill(tmp_path, cases=say_ok_cases(1))
    server.script = in_turn(shell("anthropic", "for n in $(seq 40); do sleep 30 & done; wait"))
    files = [cluster.folder / name / "skillgauge.toml" for name in cluster.workers]
    for file in files:
        file.write_text("[sandbox]\nprocesses = 20\n")
    try:
        outcome = on(cluster, "run", tmp_path, "--model=anthropic:m", "--sandbox", "--repeats=1")
    finally:
        for file in files:
            file.unlink()

    assert "over 20 processes" in outcome.stdout


def test_without_the_extra_the_message_says_what_to_install(tmp_path, monkeypatch):
    write_skill(tmp_path, cases=say_ok_cases(1))
    monkeypatch.setitem(sys.modules, "distributed", None)

    outcome = skillgauge("run", tmp_path, "--model=anthropic:m", "--executor=dask://127.0.0.1:1")

    assert outcome.code == 3
    assert "`dask` extra" in outcome.stderr


@pytest.mark.parametrize("ending", [Reply("no", status=400), Reply(delay=60)], ids=["400", "slow"])
def test_an_errored_trial_keeps_its_messages_without_the_workers_key(
    cluster, server, tmp_path, ending
):
    def answer(asked):
        read = ToolCall("Read", {"file_path": "a"})
        return ending if asked.tool_results else Reply(f"STEP-ONE {KEY}-{worker_of(asked)}", [read])

    server.script = answer
    skill = write_skill(tmp_path, cases=say_ok_cases(1))

    assert on(cluster, "run", skill, "--model=anthropic:m", "--timeout=4").code == 3

    assert "STEP-ONE [key]" in skillgauge("show", skill, "case-0").stdout


def test_a_worker_leaves_out_the_plugins_that_its_settings_disable(cluster, tmp_path):
    write_files(cluster.folder / "a", {"skillgauge.toml": "[plugins]\ndisable = ['anthropic']"})
    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    assert "no runner 'anthropic'" in on(cluster, "run", skill, "--model=anthropic:m").json["error"]


@pytest.mark.parametrize("status", ["rejected", "allowed"])
def test_a_workers_usage_limit_stops_the_study(cluster, tmp_path, status):
    info = {"status": status, "rateLimitType": "five_hour", "utilization": 0.9, "resetsAt": 2**32}
    script = f"echo '{json.dumps({'type': 'rate_limit_event', 'rate_limit_info': info})}'\n"
    refusal = {
        "type": "result",
        "is_error": True,
        "api_error": "usage_limit_reached",
        "result": ".",
    }
    script += f"echo '{json.dumps(refusal)}'" if status == "rejected" else saying("ok")
    for name in "ab":
        install_host(cluster, name, script)

    skill = write_skill(tmp_path, cases=say_ok_cases(4))
    outcome = on(cluster, "run", skill, "--model=claude-code:m", "--mode=loaded", "--unconfined")

    assert (outcome.code, outcome.json["resets_at"]) == (3, "2106-02-07T06:28:16+00:00")
    assert stored("SELECT error FROM trials") == [(None,)] * (status == "allowed")
