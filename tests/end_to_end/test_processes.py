"""The real program, as a process, on the real SDK."""

import json
import signal
import subprocess
import threading
from contextlib import ExitStack

import pytest

from skillgauge.testing import Reply
from support.cli import PROGRAM, heed_signals, skillgauge_process
from support.skills import say_ok_cases, write_skill

PATIENCE_SECONDS = 120
TRIALS = 24  # 4 cases, 3 repeats, 2 arms.


@pytest.fixture
def audit(tmp_path):
    write_skill(tmp_path, cases=say_ok_cases(4))
    targets = ("--baseline=anthropic:old", "--model=anthropic:new")
    return ("audit", tmp_path, *targets, "--repeats=3", "--jobs=2", "--format=json")


@pytest.fixture
def start():
    with ExitStack() as processes:

        def process(*arguments):
            started = subprocess.Popen(
                [*PROGRAM, *arguments],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                preexec_fn=heed_signals,
            )
            processes.enter_context(started)
            processes.callback(started.kill)
            return started

        yield process


def new_model_fails(asked):
    return "ok" if asked.model == "old" else "no"


@pytest.mark.parametrize(
    ("stop", "code"),
    [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)],
    ids=["kill -9", "Ctrl-C", "SIGTERM"],
)
def test_a_stopped_audit_resumes_and_loses_only_the_trials_in_flight(
    audit, serve, start, stop, code
):
    answers, both_jobs_wait = threading.Semaphore(10), threading.Barrier(3)

    def ten_answers_then_silence(asked):
        if answers.acquire(blocking=False):
            return new_model_fails(asked)
        both_jobs_wait.wait(PATIENCE_SECONDS)
        return Reply(delay=10 * PATIENCE_SECONDS)

    server = serve(ten_answers_then_silence)
    process = start(*audit)
    both_jobs_wait.wait(PATIENCE_SECONDS)
    process.send_signal(stop)
    stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    server.script = new_model_fails
    resumed = skillgauge_process(*audit)

    assert (process.returncode, stdout) == (code, "")
    assert "Traceback" not in stderr
    assert stop == signal.SIGKILL or "the same command resumes" in stderr
    assert (resumed.code, resumed.json["calls"]) == (1, TRIALS - 10)
    (asset,) = resumed.json["assets"]
    assert (asset["baseline"]["passed"], asset["candidate"]["failed"]) == (12, 12)


def test_two_processes_share_a_new_store_and_both_leave_all_their_trials(tmp_path, serve, start):
    write_skill(tmp_path, cases=say_ok_cases(40))
    in_step = threading.Barrier(2)

    def answer_both_at_once(asked):
        in_step.wait(PATIENCE_SECONDS)
        return "ok"

    serve(answer_both_at_once)
    commands = [
        ("run", tmp_path, f"--model=anthropic:{model}", "--jobs=1", "--format=json")
        for model in "ab"
    ]

    for process in [start(*command) for command in commands]:
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode == 0, stderr
        assert json.loads(stdout)["calls"] == 40
    for command in commands:
        again = skillgauge_process(*command).json
        assert (again["calls"], again["assets"][0]["passed"]) == (0, 40)


@pytest.mark.parametrize(("status", "message"), [(401, "ANTHROPIC_API_KEY"), (404, "not found")])
def test_a_bad_key_or_an_unknown_model_stops_at_once_with_one_message(
    audit, serve, status, message
):
    server = serve(lambda asked: Reply(status=status))

    outcome = skillgauge_process(*audit)

    assert outcome.code == 3
    assert len(server.requests) <= 2
    _plan, error = outcome.stderr.splitlines()
    assert message in error


def test_an_outage_is_inconclusive_and_the_next_run_retries_only_what_failed(audit, serve):
    overloaded = Reply(status=529, headers={"retry-after": "0"})
    server = serve(lambda asked: "ok" if asked.model == "old" else overloaded)

    during = skillgauge_process(*audit)
    server.script = lambda asked: "ok"
    after = skillgauge_process(*audit)

    (asset,) = during.json["assets"]
    assert (during.code, asset["verdict"]) == (3, "inconclusive")
    assert (asset["candidate"]["failed"], asset["drop_pp"]) == (0, None)
    assert asset["candidate"]["errors"] > 0
    assert (after.code, after.json["assets"][0]["verdict"]) == (0, "stable")
    assert after.json["calls"] == TRIALS - asset["baseline"]["passed"]


def test_a_reader_that_has_gone_causes_no_traceback(start):
    process = start("plugins")
    process.stdout.close()

    assert process.stderr.read() == ""
