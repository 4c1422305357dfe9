"""Following a page of the manual as a reader would: saving its files, and typing its commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.cli import skillgauge
from support.skills import REPOSITORY, write_files

_BLOCK = re.compile(r"(?:`([\w./-]+\.\w+)`:\n\n```\w+|```console)\n(.*?)^```", re.DOTALL | re.M)


def follow(page, instead=()):
    """The exit code of each command, once its output is found to hold what the page shows.

    A block whose paragraph ends in a file's name is that file. In a `console` block, `...` stands
    for any text, and a date for any date. `instead` maps a command to a function that replaces it.
    """
    codes = []
    for filename, text in _BLOCK.findall((REPOSITORY / "docs" / page).read_text("utf-8")):
        if filename:
            write_files(Path(), {filename: text})
            continue
        for command, *shown in (each.splitlines() for each in re.split(r"(?m)^\$ ", text)[1:]):
            if command in instead:
                instead[command]()
                continue
            code, printed = _run(command)
            assert re.search(_pattern(shown), f" {' '.join(printed.split())} "), printed
            codes.append(code)
    return codes


def _run(command):
    """In this process, for speed, unless a plugin has to be found on PYTHONPATH."""
    if command.startswith("skillgauge ") and "PYTHONPATH" not in os.environ:
        done = skillgauge(*shlex.split(command, comments=True)[1:], stdin="")
        return done.code, done.stderr + done.stdout
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    return done.returncode, done.stderr + done.stdout


def _pattern(lines):
    """The lines in their order, however they are wrapped, with anything between them."""
    parts = (" ".join(part.split()) for line in lines for part in line.split("..."))
    pattern = ".*?".join(rf"(?<!\w){re.escape(part)}" for part in parts if part)
    return re.sub(r"\d{4}\\-\d\d\\-\d\d", lambda _: r"\d{4}-\d\d-\d\d", pattern)
