"""Completion in the real shells, set up by the lines that the manual gives."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.plugins import install
from support.skills import REPOSITORY, write_files

SHELLS = {name: shutil.which(name) for name in ("bash", "zsh", "fish")}
PAGE = (REPOSITORY / "docs/settings.md").read_text()
PLUGIN = """
import click
from types import SimpleNamespace as Object
from skillgauge import hookimpl
print("noise")
command = Object(name="audit-more", build=lambda: click.Command("audit-more", callback=print))
skillgauge_commands = hookimpl(lambda: [command])
skillgauge_report_sinks = hookimpl(lambda: [Object(name="jira", extensions=(), write=print)])
"""

# With no terminal, each asks the function that click registered. bash and zsh complete a path
# themselves once it tells them to, so there the word PATHS stands for that.
ASK = {
    "bash": """{setup}
        compopt() {{ [ "$2" = default ] && echo PATHS; }}
        read -ra COMP_WORDS <<< "$LINE"; COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _skillgauge_completion skillgauge; printf '%s\\n' "${{COMPREPLY[@]}}"
    """,
    "zsh": """compdef() {{ :; }}; _path_files() {{ echo PATHS; }}
        compadd() {{ print -l -- ${{(P)@[-1]}}; }}
        _describe() {{ print -l -- ${{${{(P)3}}%%:*}}; }}
        {setup}
        words=(${{=LINE}}); CURRENT=$#words; _skillgauge_completion
    """,
    "fish": "{setup}\ncomplete --do-complete $LINE | cut -f1",
}


@pytest.fixture(params=SHELLS)
def complete(request, monkeypatch, tmp_path):
    shell = request.param
    if not SHELLS[shell]:
        pytest.skip(f"{shell} is not on PATH")
    install(monkeypatch, tmp_path, "more", PLUGIN)
    monkeypatch.setenv("PYTHONPATH", sys.path[0])
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    [setup] = re.findall(rf"`([^`]*{shell}_source[^`]*)`", PAGE)

    def ask(line):
        script = ASK[shell].format(setup=setup.replace("\\|", "|"))
        environment = os.environ | {"LINE": f"skillgauge {line}"}
        done = subprocess.run(
            [SHELLS[shell], "-c", script], env=environment, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return set(done.stdout.split())

    return ask


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("aud", {"audit", "audit-more"}),
        ("model c", {"check"}),
        ("audit --aga", {"--against"}),
        ("cases list --format j", {"json", "junit", "jira"}),
        ("scan --host c", {"claude-code", "codex", "copilot", "custom"}),
    ],
)
def test_names_are_completed_with_those_of_plugins_and_settings(complete, line, offered):
    write_files(Path.cwd(), {"skillgauge.toml": "[hosts.custom]\nroot = 'somewhere'\n"})

    assert complete(line) == offered
    assert not Path(os.environ["SKILLGAUGE_HOME"]).exists()


@pytest.mark.parametrize("line", ["audit sk", "scan --root sk"])
def test_a_path_is_completed(complete, line):
    Path("skills").mkdir()

    assert complete(line) in ({"PATHS"}, {"skills/"})


def test_settings_that_cannot_be_read_leave_the_built_in_commands(complete):
    write_files(Path.cwd(), {"skillgauge.toml": "not toml"})

    assert complete("aud") == {"audit"}
