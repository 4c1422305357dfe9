"""`setup`, `workdir`, `check_files` and `command` checks, and what is kept of a trial."""

import os
import sqlite3
from contextlib import closing

import pytest

from skillgauge.settings import default_home
from support.cli import skillgauge
from support.host_rigs import in_turn, shell
from support.sandboxing import connect, needs, own_settings, target
from support.skills import contains, write_skill

pytestmark = needs()


def command(line, **options):
    return {"type": "command", "target": line, **options}


@pytest.fixture
def work(serve, home, tmp_path, monkeypatch):
    """`work(line, **case)` has a model run one command line, and gives the report's one asset."""
    server = serve(None)
    connect("anthropic", server.url, home, monkeypatch)

    def run(line, *flags, skill_files=None, **case):
        server.script = in_turn(shell("anthropic", line))
        case = {"id": "one", "prompt": "Work.", "assertions": [contains("done")], **case}
        skill = write_skill(tmp_path, cases=[case], files=skill_files)
        arguments = ("--model", target("anthropic"), "--sandbox", "--repeats", 1, "--format=json")
        run.outcome = skillgauge("run", skill, *arguments, *flags)
        [asset] = run.outcome.json["assets"]
        return asset["passed"], asset["failed"]

    run.server = server
    run.show = lambda *flags: skillgauge("show", tmp_path / "greet", "one", *flags)
    return run


def test_a_check_sees_deletions_modes_links_and_empty_folders(work):
    line = "rm old.txt; echo : > run.sh; chmod +x run.sh; ln -s run.sh link; mkdir empty"
    check = command("test ! -e old.txt && ./run.sh && test -L link && test -d empty && cat kept")

    assert work(line, files={"old.txt": "x", "kept": "x"}, assertions=[check]) == (1, 0)


def test_an_edited_check_regrades_with_no_model_call_and_each_runs_once(work):
    assert work("echo 1 > a", assertions=[command("grep 2 a || { date +%N; exit 3; }")]) == (0, 1)
    first = work.show().stdout
    assert work("", assertions=[command("grep 2 a || { date +%N; exit 3; }")]) == (0, 1)
    assert work.show().stdout == first
    assert "exit code 3" in first

    assert work("", assertions=[command("grep 1 a")]) == (1, 0)
    assert len(work.server.requests) == 2


def test_check_files_replace_what_the_trial_left_in_their_place(work, home):
    (outside := home / "outside.sh").write_text("untouched")
    case = {
        "check_files": {"tests/check.sh": "exit 1"},
        "assertions": [command("sh tests/check.sh")],
    }

    assert work(f"mkdir tests; ln -s {outside} tests/check.sh", **case) == (0, 1)
    assert outside.read_text() == "untouched"


def test_no_suite_or_check_file_is_visible_wherever_it_lies(work):
    files = {"scripts/answers.txt": "THE-ANSWER", "evals/answers.txt": "THE-ANSWER"}

    work(
        "grep -rs -e THE-ANSWER -e assertions /skills /plugin /workspace; ls -R /skills",
        skill_files=files,
        check_files=["answers.txt"],
    )

    [seen] = work.server.requests[-1].tool_results
    assert "SKILL.md" in seen
    assert "THE-ANSWER" not in seen
    assert "assertions" not in seen


def test_a_failed_setup_is_an_error_and_calls_no_model(work):
    assert work("", setup=["true", "echo BROKEN; false; true"]) == (0, 0)
    assert "BROKEN" in work.outcome.stdout
    assert not work.server.requests


def test_workdir_is_the_same_for_the_setup_the_trial_and_the_check(work):
    check = command("cat /root/from-setup /root/from-trial")
    case = {"workdir": "/root", "setup": "touch /root/from-setup", "assertions": [check]}

    assert work("python3 -c \"open('/root/from-trial', 'w')\"", **case) == (1, 0)


def test_an_executable_fixture_keeps_its_mode(work, tmp_path):
    skill = write_skill(tmp_path, files={"evals/go.sh": "#!/bin/sh\ntouch ran\n"})
    (skill / "evals/go.sh").chmod(0o755)

    assert work("./go.sh", fixtures=["go.sh"], assertions=[command("test -f ran")]) == (1, 0)


@pytest.mark.parametrize(
    ("line", "flags", "words"),
    [
        ("for n in $(seq 30); do head -c 1M /dev/zero > /tmp/$n; done; sleep 60", (), "disk_mb"),
        ("sleep 600", ("--timeout", 1), "time"),
    ],
)
def test_a_trial_past_a_limit_is_an_error(line, flags, words, work):
    own_settings("disk_mb = 20\n")

    assert work(line, *flags) == (0, 0)
    assert words in work.outcome.stdout


def test_endless_output_is_cut(work):
    assert work("yes") == (1, 0)
    assert len(work.server.requests[-1].tool_results[0]) < 40_000


def test_a_check_that_cannot_run_is_no_failure(work):
    assert work("", assertions=[command("true && no-such-program")]) == (0, 0)
    assert "no-such-program is not installed" in work.outcome.stdout


def test_settings_add_paths_variables_and_domains(work, serve, home, monkeypatch):
    allowed = serve(None).url.removeprefix("http://")
    refused = serve(None).url
    monkeypatch.setenv("ANTHROPIC_BASE_URL", work.server.url)
    monkeypatch.setenv("REGION", "north")
    (home / "data").mkdir()
    (home / "data/a.txt").write_text("SHARED")
    own_settings(f'read = ["~/data"]\nvariables = ["REGION"]\ndomains = ["{allowed}"]\n')
    status = "NO_PROXY= no_proxy= curl -s -o /dev/null -w ' %{http_code}'"

    work(f"cat {home}/data/*; printf $REGION; {status} http://{allowed}; {status} {refused}")

    assert work.server.requests[-1].tool_results == ["SHAREDnorth 404 403"]


def test_show_prints_the_whole_trial_and_restores_its_workspace(work, tmp_path):
    work("echo SAID-$((1 + 1)); echo made > made.txt; rm gone", files={"gone": "x", "kept": "y"})

    [trial] = work.show("--format=json").json["trials"]
    work.show("--restore", tmp_path / "restored")

    assert (trial["target"], trial["passed"]) == (target("anthropic"), True)
    assert [each["role"] for each in trial["messages"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]
    assert "SAID-2" in work.show().stdout
    assert sorted(os.listdir(tmp_path / "restored")) == ["kept", "made.txt"]
    assert work.show("--restore", tmp_path / "restored").code == 2


def test_a_file_that_many_trials_write_is_stored_once(work):
    work("seq 200000 > big.txt", "--repeats", 5)

    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as database:
        assert database.execute("SELECT count(*) FROM blobs").fetchone() == (1,)
        assert database.execute("SELECT max(length(trace)) < 5000 FROM trials").fetchone() == (1,)


def test_without_a_working_sandbox_nothing_runs(serve, tmp_path, monkeypatch):
    server = serve(in_turn())
    monkeypatch.setenv("PATH", str(tmp_path))
    skill = write_skill(tmp_path, cases=[{"id": "a", "prompt": "a", "assertions": [contains("a")]}])

    outcome = skillgauge("run", skill, "--model", target("anthropic"), "--sandbox")

    assert (outcome.code, server.requests) == (3, [])
    assert "apt install bubblewrap" in outcome.stderr
    assert "npm install" in outcome.stderr
