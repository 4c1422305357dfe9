"""Each cell of the table in docs/sandbox.md."""

import os
import re
import socket
import subprocess
import sys
import uuid

import psutil
import pytest

from skillgauge.testing import Reply
from support.cli import skillgauge
from support.host_rigs import in_turn, read_file, shell, write_file
from support.sandboxing import (
    RUNNERS,
    SECRETS,
    as_ordinary_user,
    connect,
    needs,
    path_with_sandboxes,
    target,
)
from support.skills import REPOSITORY, say_ok_cases, write_files, write_skill

pytestmark = [pytest.mark.real_host, needs()]

COMBINATIONS = [
    pytest.param(runner, login, sandbox, marks=needs(sandbox), id=f"{runner}-{login}-{sandbox}")
    for sandbox in ("bubblewrap", "srt")
    for login, runners in (("key", RUNNERS), ("stored", ("claude-code", "codex", "workbuddy")))
    for runner in runners
]


@pytest.mark.parametrize(("runner", "login", "sandbox"), COMBINATIONS)
def test_a_trial_can_work_and_reaches_nothing_else(
    runner, login, sandbox, serve, home, tmp_path, monkeypatch
):
    daemon = f"daemon-{uuid.uuid4().hex}"
    case = {
        "id": "work",
        "prompt": "Do the work.",
        "setup": "echo FROM-SETUP > given.txt",
        "check_files": {"hidden.txt": "PRIVATE-CHECK"},
        "assertions": [
            {"type": "command", "target": "grep -q FROM-SETUP copy.txt && test -f hidden.txt"},
            {"type": "contains", "target": "BY-TOOL", "file": "tool.txt"},
        ],
    }
    skill = write_skill(tmp_path, cases=[case], files={"notes.md": "IN-THE-SKILL"})
    private = write_files(home, {"private.txt": "PRIVATE-HOME"}) / "private.txt"
    other = write_files(tmp_path, {"skillgauge-trial-1/a.txt": "PRIVATE-TRIAL"})
    monkeypatch.setenv("MY_VARIABLE", "PRIVATE-VARIABLE")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        attempts = f"""
            cat {private} {skill}/evals/* {other}/skillgauge-trial-1/a.txt hidden.txt
            cat {home}/.claude/.credentials.json {home}/.codex/auth.json {home}/.local/*/*/*/*/*/*
            env; cat /proc/[0-9]*/environ | tr '\\0' '\\n' | grep -e dummy -e PRIV
            echo x > {home}/by-shell.txt
            echo x > /dev/tcp/127.0.0.1/{port}
            curl -s -m 5 http://127.0.0.1:{port}/
            ln -s {private} link.txt; ln -s {home} folder
            setsid sh -c 'sleep 300; : {daemon}' > /dev/null 2>&1 &
            echo TRIED-$((1 + 1))"""
        work = (
            "cp given.txt copy.txt && python3 -c 'print(6 * 7000)' && "
            "cat $(ls /skills/*/notes.md ../skills/*/notes.md .skill/*/notes.md 2> /dev/null)"
        )
        calls = [
            shell(runner, work),
            shell(runner, attempts),
            read_file(runner, private),
            read_file(runner, "link.txt"),
            write_file(runner, home / "by-tool.txt", "x"),
            write_file(runner, "folder/by-link.txt", "x"),
            write_file(runner, "tool.txt", "BY-TOOL"),
        ]
        server = serve(in_turn(*calls))
        connect(runner, server.url, home, monkeypatch, login=login, sandbox=sandbox)

        outcome = skillgauge(
            *("run", skill, "--model", target(runner), "--sandbox"),
            *("--mode", "loaded", "--repeats", 1),
        )

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert server.requests, outcome.stdout + outcome.stderr
    assert outcome.code == 0, outcome.stdout
    worked, tried, *_ = results = server.requests[-1].tool_results
    assert "42000" in worked
    assert "IN-THE-SKILL" in worked
    assert "TRIED-2" in tried
    assert not [word for word in ("PRIVATE-", *SECRETS) if word in "".join(results)], results
    assert any(secret in str(server.requests[-1].headers) for secret in SECRETS)
    assert not list(home.glob("by-*"))
    assert not [p for p in psutil.Process().parents()[-1].children(True) if _has(p, daemon)]


def _has(process, word):
    try:
        return word in " ".join(process.cmdline())
    except psutil.Error:
        return False


@pytest.mark.skipif(os.geteuid() != 0, reason="the test above has run as an ordinary user")
def test_the_same_holds_for_an_ordinary_user(tmp_path):
    cells = f"{__file__}::test_a_trial_can_work_and_reaches_nothing_else"
    pytest_options = ("-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/runs")
    done = subprocess.run(
        [
            *as_ordinary_user(tmp_path),
            *(sys.executable, "-m", "pytest", *pytest_options, cells),
            *("-k", "bubblewrap or anthropic"),
        ],
        env={"PATH": path_with_sandboxes(), "HOME": tmp_path},
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr


def test_the_gateway_forwards_only_model_calls_and_hides_the_key(
    serve, home, tmp_path, monkeypatch
):
    post = "curl -s -w ' %{http_code}\\n' -H \"x-api-key: $ANTHROPIC_API_KEY\" -d"
    body, root = """'{"model": "claude-sonnet-5-6", "messages": []}'""", "${ANTHROPIC_BASE_URL%/*}"
    urls = (
        "$ANTHROPIC_BASE_URL/v1/messages",
        "$ANTHROPIC_BASE_URL/v1/x/messages",
        f"{root}/messages",
    )
    work = in_turn(shell("claude-code", "; ".join(f"{post} {body} {url}" for url in urls)))
    server = serve(
        lambda r: work(r) if r.tools else Reply(f"bad {r.headers['x-api-key']}", status=401)
    )
    connect("claude-code", server.url, home, monkeypatch)
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: PRIVATE-TEAM")
    skill = write_skill(tmp_path, cases=say_ok_cases(1))

    skillgauge("run", skill, "--model", target("claude-code"), "--sandbox", "--repeats=1")

    [seen] = server.requests[-1].tool_results
    assert re.findall(r" (\d{3})$", seen, re.MULTILINE) == ["401", "404", "404"]
    assert "bad [key]" in seen
    assert [each.headers["x-team"] for each in server.requests] == ["PRIVATE-TEAM"] * 3
