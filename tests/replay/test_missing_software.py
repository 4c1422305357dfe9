"""A stored trial that lacked a program or a module is taken again once that is installed."""

import os
import shutil
import sys

import pytest

from skillgauge.kernel import Message, ToolCall, Trace
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.sandboxing import needs
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill


@pytest.fixture
def install(tmp_path, monkeypatch):
    prefix = tmp_path / "prefix"
    (prefix / "bin").mkdir(parents=True)
    folders = [str(prefix / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setenv("PYTHONPATH", str(prefix / "python"))
    monkeypatch.setenv("NODE_PATH", str(prefix / "node"))

    def write(name, text="#!/bin/sh\necho ok\n"):
        write_files(prefix, {name: text})
        (prefix / name).chmod(0o755)

    return write


def meeting(output, command="work"):
    """Only the first case meets the output."""

    def script(model, request):
        if request.prompt != say_ok_cases(1)[0]["prompt"]:
            return "ok"
        call = ToolCall("Bash", {"command": command})
        messages = (Message("tool", output, tool="Bash", failed=True),)
        return Trace(output="no", model=model, tool_calls=(call,), messages=messages)

    return Scripted(script)


@pytest.mark.parametrize(
    ("output", "command", "file"),
    [
        ("bash: line 1: frob: command not found", "frob", "bin/frob"),
        ("./go.sh: 3: frob: not found", "./go.sh", "bin/frob"),
        ("zsh:1: command not found: frob", "frob", "bin/frob"),
        ("/usr/bin/env: \u2018frob\u2019: No such file or directory", "./go", "bin/frob"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'frob'", "./go", "bin/frob"),
        ("Error: spawn frob ENOENT", "./go", "bin/frob"),
        ("", "which sh frob", "bin/frob"),
        ("ModuleNotFoundError: No module named 'frob'", "./go", "python/frob.py"),
        ("ModuleNotFoundError: No module named 'frob.part'", "./go", "python/frob/part.py"),
        ("Error: Cannot find module 'frob/part'", "./go", "node/frob/index.js"),
        ("Cannot find package '@an/frob' imported from /a.mjs", "./go", "node/@an/frob/index.js"),
    ],
)
def test_only_the_trial_that_lacked_it_is_taken_again(tmp_path, install, output, command, file):
    if file.startswith("node") and not shutil.which("node"):
        pytest.skip("node is not installed")
    skill, scripted = write_skill(tmp_path, cases=say_ok_cases(3)), meeting(output, command)
    install("python/frob_else.py")
    assert [scripted.run(skill).calls for _ in range(2)] == [3, 0]

    install(file)

    # The new trial meets the same error, though the thing is there. It is paid for only once.
    assert [scripted.run(skill).calls for _ in range(2)] == [1, 0]


def test_looking_for_a_module_does_not_run_it(tmp_path, install):
    install("python/frob/__init__.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    meeting("No module named 'frob.part'").run(write_skill(tmp_path, cases=say_ok_cases(1)))
    assert not (tmp_path / "ran").exists()


def test_a_baseline_is_taken_again_too(tmp_path, install):
    skill, scripted = write_skill(tmp_path, cases=say_ok_cases(3)), meeting("frob: not found")
    scripted.audit(skill, repeats=2)
    install("bin/frob")
    scripted.script = lambda model, request: "ok"

    [asset] = scripted.audit(skill, repeats=2).assets

    assert (asset.baseline.failed, asset.candidate.failed) == (0, 0)
    assert scripted.audit(skill, repeats=2).calls == 0


def run_confined(skill):
    report = skillgauge("run", skill, "--model=anthropic:m", "--sandbox", "--format=json").json
    return report["calls"], report["assets"][0]["passed"]


@needs("bubblewrap")
def test_it_is_looked_for_in_the_sandbox(tmp_path, install, serve):
    step = Reply(tool_calls=[ToolCall("Bash", {"command": "frob"})])
    serve(lambda asked: asked.tool_results[0] if asked.tool_results else step)
    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    assert [run_confined(skill) for _ in range(2)] == [(1, 0), (0, 0)]

    install("bin/frob")

    assert run_confined(skill) == (1, 1)


@needs("bubblewrap")
def test_a_check_that_lacked_it_is_run_again_with_no_new_trial(tmp_path, install, serve):
    serve(lambda asked: "ok")
    check = {"type": "command", "target": "sh -c 'frob || exit 1'"}
    skill = write_skill(tmp_path, cases=[{"id": "a", "prompt": "Hi", "assertions": [check]}])
    assert run_confined(skill) == (1, 0)

    install("bin/frob")

    assert run_confined(skill) == (0, 1)
