"""However skillgauge ends, nothing of a trial lives on."""

import os
import signal
import subprocess
import time
import uuid
from contextlib import suppress

import psutil
import pytest

from support.cli import PROGRAM, heed_signals, skillgauge_process
from support.host_rigs import in_turn, shell
from support.sandboxing import connect, needs, target
from support.skills import say_ok_cases, write_skill

pytestmark = [pytest.mark.real_host, needs()]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.mark.parametrize(
    ("runner", "login", "sandbox", "flag", "ending"),
    [
        ("anthropic", "key", "bubblewrap", "--sandbox", signal.SIGKILL),
        pytest.param("anthropic", "key", "srt", "--sandbox", signal.SIGKILL, marks=needs("srt")),
        ("claude-code", "key", "bubblewrap", "--sandbox", signal.SIGHUP),
        ("claude-code", "key", "bubblewrap", "--sandbox", signal.SIGKILL),
        ("claude-code", "stored", "bubblewrap", "--sandbox", signal.SIGKILL),
        ("codex", "stored", "bubblewrap", "--sandbox", signal.SIGKILL),
        ("claude-code", "key", "bubblewrap", "--allow-tool=Bash", signal.SIGKILL),
    ],
)
def test_its_processes_end_and_the_next_run_clears_its_folder(
    runner, login, sandbox, flag, ending, serve, home, tmp_path, monkeypatch
):
    mark = str(uuid.uuid4().int)[:8]
    server = serve(in_turn(shell(runner, f"setsid sleep 300.{mark} & sleep 300")))
    connect(runner, server.url, home, monkeypatch, login=login, sandbox=sandbox)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    arguments = ("run", str(skill), "--model", target(runner), "--repeats=1", flag)

    def family_with_the_daemon():
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
            return any(each.cmdline() == ["sleep", f"300.{mark}"] for each in family) and family

    def is_alive(member):
        with suppress(psutil.Error):
            return member.is_running() and member.status() != psutil.STATUS_ZOMBIE

    with subprocess.Popen(
        [*PROGRAM, *arguments], stderr=subprocess.DEVNULL, preexec_fn=heed_signals
    ) as process:
        try:
            family = eventually(family_with_the_daemon)
        finally:
            os.kill(process.pid, ending)

    eventually(lambda: not any(map(is_alive, family)))
    assert bool(list(scratch.glob("skillgauge-trial-*"))) == (ending == signal.SIGKILL)
    server.script = lambda request: "ok"
    assert skillgauge_process(*arguments).code == 0
    assert not list(scratch.glob("skillgauge-trial-*"))
