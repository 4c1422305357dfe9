"""Host runners as the command line meets them: whole runs, broken programs, and being stopped."""

import json
import os
import signal
import sys
from contextlib import suppress

import psutil
import pytest
import tomli_w

from skillgauge.kernel import InputError, Request, TargetError, TrialError
from skillgauge.settings import default_home
from skillgauge.testing import Reply
from support.cli import PROGRAM, heed_signals, skillgauge
from support.host_rigs import (
    MODELS,
    PROMPT,
    in_turn,
    load_skill,
    offer,
    program,
    shell,
    snapshot,
    trial,
)
from support.hosts import PROGRAMS
from support.skills import contains, write_files, write_skill

CASE = {"id": "rain", "prompt": PROMPT, "assertions": [contains("done")]}


@pytest.mark.real_host
def test_a_run_stages_the_skill_and_never_its_suite(serve_host, tmp_path):
    skill = write_skill(tmp_path, "haiku", cases=[CASE], files={"forms.md": "575"})
    listing = shell("codex", "find . -type f | sort")
    server = serve_host("codex", in_turn(load_skill("codex", "haiku"), listing))

    done = skillgauge("run", skill, "--model=codex:gpt-5.5", "--repeats=1", "--format=json")

    assert (done.code, done.json["assets"][0]["passed"]) == (0, 1)
    files = server.requests[-1].tool_results[1].partition("Output:\n")[2].split()
    assert files == ["./.agents/skills/haiku/SKILL.md", "./.agents/skills/haiku/forms.md"]


@pytest.mark.real_host
def test_a_contaminated_trial_counts_as_neither_pass_nor_failure(serve_host, tmp_path):
    skill = write_skill(tmp_path, "haiku", cases=[CASE])
    serve_host("codex", in_turn(shell("codex", f"cat {skill}/evals/cases.yaml")))

    done = skillgauge(
        "run", skill, "--model=codex:gpt-5.5", "--repeats=1", "--format=json", "--unconfined"
    )

    [asset] = done.json["assets"]
    assert (done.code, asset["passed"], asset["failed"], asset["errors"]) == (3, 0, 0, 1)


@pytest.mark.real_host
def test_allow_tool_lets_a_case_check_a_created_file(serve_host, tmp_path, monkeypatch):
    case = CASE | {"assertions": [{"type": "file_exists", "target": "out/*.txt"}]}
    skill = write_skill(tmp_path, "haiku", cases=[case])
    serve_host("claude-code", in_turn(shell("claude-code", "mkdir out; echo rain > out/a.txt")))
    monkeypatch.setenv("CLAUDECODE", "1")  # As when an agent runs the command.

    command = ("run", skill, "--model=claude-code:sonnet", "--repeats=1", "--format=json")

    assert skillgauge(*command).json["assets"][0]["passed"] == 0
    assert skillgauge(*command, "--allow-tool=Bash").json["assets"][0]["passed"] == 1


@pytest.mark.real_host
@pytest.mark.parametrize("host", ["claude-code", "codex", "workbuddy"])
def test_ctrl_c_ends_the_host_and_the_commands_that_it_started(host, serve_host, tmp_path):
    skill = write_skill(tmp_path, "haiku", cases=[CASE])
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    serve_host(
        host, in_turn(shell(host, "trap '' TERM HUP; sleep 600 & sleep 601"), Reply(delay=600))
    )
    command = [*PROGRAM, "run", skill, f"--model={host}:{MODELS[host]}", "--allow-tool=Bash"]

    with psutil.Popen(
        command, env=os.environ | {"TMPDIR": str(scratch)}, preexec_fn=heed_signals
    ) as process:
        tree = {}
        while list(tree.values()).count("sleep") < 2:
            with pytest.raises(psutil.TimeoutExpired):
                process.wait(0.1)
            tree = descendants(process)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130

    assert still_running(tree) == []
    assert not list(scratch.glob("skillgauge-*"))


def descendants(process):
    names = {}
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            names[child] = child.name()
    return names


def still_running(processes):
    """An orphan that was killed stays a zombie in a container whose first process reaps none."""
    running = []
    for process in psutil.wait_procs(processes, timeout=3)[1]:
        with suppress(psutil.NoSuchProcess):
            running += [] if process.status() == psutil.STATUS_ZOMBIE else [process]
    return running


def test_a_timeout_ends_a_host_that_ignores_it_and_its_detached_children(tmp_path):
    skill = write_skill(tmp_path, "haiku", cases=[CASE])
    detach = f"{sys.executable} -S -c 'import os, time; os.setsid(); time.sleep(600)'"
    options = program(tmp_path, f"trap '' TERM; {detach} & echo $$ $! > {tmp_path}/pids; wait")
    write_files(
        default_home(), {"skillgauge.toml": tomli_w.dumps({"runners": {"claude-code": options}})}
    )

    done = skillgauge(
        "run", skill, "--model=claude-code:sonnet", "--repeats=1", "--timeout=3", "--unconfined"
    )

    assert done.code == 3
    assert "no answer within 3 s" in " ".join(done.stdout.split())
    pids = map(int, (tmp_path / "pids").read_text().split())
    assert still_running([psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]) == []


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("claude-code", "claude"),
        ("codex", "codex"),
        ("deepseek", "dsh"),
        ("workbuddy", "codebuddy"),
    ],
)
def test_a_missing_program_is_one_message(host, name, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = skillgauge("run", write_skill(tmp_path, cases=[CASE]), f"--model={host}:any")
    assert done.code == 3
    assert done.stderr.count(f"`{name}`, which is not on PATH") == 1
    assert f"[runners.{host}]" in done.stderr


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo not json; echo '{torn'", "code 0 and no result"),
        ("echo unknown option >&2; exit 2", "code 2 and no result: unknown option"),
        ("kill -9 $$", "code 137"),
        ("""echo '{"type":"result","is_error":false,"result":"Usage"}'""", "no model was called"),
    ],
)
def test_a_host_that_ends_without_an_answer_is_an_error(script, words, tmp_path):
    with pytest.raises(TrialError, match=words):
        trial("claude-code", Request(prompt="x" * 1_000_000), options=program(tmp_path, script))


def test_a_host_without_search_tools_still_takes_trials_and_says_so(tmp_path):
    message = {"id": "1", "model": MODELS["claude-code"], "content": []}
    events = [
        {"type": "system", "subtype": "init", "tools": ["Skill", "Read"]},
        {"type": "assistant", "message": message},
        {"type": "result", "subtype": "success", "is_error": False, "result": "Done."},
    ]
    script = "; ".join(f"echo '{json.dumps(event)}'" for event in events)

    trace = trial("claude-code", offer(snapshot(tmp_path)), options=program(tmp_path, script))

    assert trace.tools_offered == ("Skill", "Read")


@pytest.mark.real_host
def test_each_trace_has_the_version_that_ran_it(serve_host, tmp_path):
    serve_host("claude-code", in_turn())
    for version in ("2.0.1", "2.0.2"):
        options = program(tmp_path, f'exec {PROGRAMS["claude"]} "$@"', f"echo {version} '(Code)'")
        assert trial("claude-code", Request(prompt="Hi"), options=options).host_version == version


@pytest.mark.real_host
def test_codex_without_a_working_sandbox_is_refused_but_still_answers_questions(
    serve_host, tmp_path
):
    serve_host("codex", in_turn())
    fail = 'if [ "$1" = sandbox ]; then echo no namespaces >&2; exit 1; fi'
    options = program(tmp_path, f'{fail}; exec {PROGRAMS["codex"]} "$@"')

    with pytest.raises(TargetError, match="no namespaces"):
        trial("codex", offer(snapshot(tmp_path)), options=options)
    assert trial("codex", Request(prompt="Hi"), options=options).output == "done"


def test_a_program_that_does_not_start_in_the_sandbox_names_the_setting(tmp_path):
    options = program(tmp_path, 'exec "$(dirname "$0")/elsewhere/claude"')
    with pytest.raises(TargetError, match=r"does not start in the sandbox(.|\n)*`read`"):
        trial("claude-code", Request(prompt="Hi"), options=options)


def test_a_misspelt_setting_is_not_passed_over():
    with pytest.raises(InputError, match=r"codex: extra fields found \(path\)"):
        trial("codex", Request(prompt="Hi"), options={"path": "/opt/codex"})


@pytest.mark.real_host
def test_a_silent_fallback_is_reported_and_not_blamed_on_the_skill(serve_host, tmp_path):
    skill = write_skill(tmp_path, "haiku", cases=[CASE])
    weaker = Reply("wrong", model="claude-haiku-4-5")
    serve_host("claude-code", lambda asked: weaker if "opus" in asked.model else "done")
    targets = ("--baseline=claude-code:sonnet", "--model=claude-code:opus")

    done = skillgauge("audit", skill, *targets, "--repeats=3", "--format=json")

    assert (done.code, done.json["assets"][0]["verdict"]) == (3, "inconclusive")
    assert "claude-haiku-4-5 answered in place of" in done.stdout
