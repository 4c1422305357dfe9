"""A script's background job starts with SIGINT ignored. It must still stop when it is killed."""

import os
import pty
import signal
import subprocess
import threading
import time
from contextlib import ExitStack

import psutil
import pytest

from skillgauge.testing import Reply
from support.cli import PROGRAM, heed_signals
from support.skills import say_ok_cases, write_skill

PATIENCE_SECONDS = 60


def as_background_job():
    heed_signals()
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@pytest.fixture
def start():
    with ExitStack() as stack:

        def process(*arguments, stdin=subprocess.DEVNULL):
            started = subprocess.Popen(
                [*PROGRAM, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                preexec_fn=as_background_job,
            )
            stack.enter_context(started)
            stack.callback(started.kill)
            return started

        yield process


def stopped(process, stop):
    process.send_signal(stop)
    _, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    assert b"Traceback" not in stderr
    return process.returncode


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_the_viewer_stops_and_stays_deaf_to_ctrl_c(start, stop):
    process = start("view", "--no-open", "--port=0")
    assert process.stdout.readline().startswith(b"http")
    process.send_signal(signal.SIGINT)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.3)
    assert stopped(process, stop) == 0


def test_a_study_stops(tmp_path, serve, start):
    is_asked = threading.Event()
    serve(lambda asked: is_asked.set() or Reply(delay=10 * PATIENCE_SECONDS))
    process = start("run", write_skill(tmp_path, cases=say_ok_cases(1)), "--model=anthropic:m")
    assert is_asked.wait(PATIENCE_SECONDS)
    assert stopped(process, signal.SIGTERM) == 130


def test_a_study_stops_while_it_waits_for_consent(tmp_path, serve, start):
    serve(lambda asked: "ok")
    skill, (keyboard, terminal) = write_skill(tmp_path, cases=say_ok_cases(1)), pty.openpty()
    process = start("run", skill, "--model=anthropic:m", "--repeats=5000", stdin=terminal)
    said = b""
    while b"Go on?" not in said:
        said += (more := process.stderr.read1())
        assert more, said
    # Python misses a signal that comes just between the question and its read of the answer.
    while psutil.Process(process.pid).status() != psutil.STATUS_SLEEPING:
        time.sleep(0.01)
    assert stopped(process, signal.SIGTERM) == 130
    os.close(keyboard)
    os.close(terminal)
