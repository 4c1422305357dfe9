"""Suites on disk, and what a study would read from them."""

import asyncio
import json
from textwrap import dedent

from skillgauge import Kernel
from skillgauge.kernel import Trace
from skillgauge.suites.grading import Grading
from skillgauge.suites.loading import require_sound
from skillgauge.suites.search import Suites
from support.skills import write_files, write_skill

KERNEL = Kernel()


def skill_with(root, files, name="greet"):
    """`files` go in evals/. Text is dedented, and a list or a dict is written as JSON."""
    folder = write_skill(root, name)
    write_files(folder / "evals", {path: _text(content) for path, content in files.items()})
    return folder


def _text(content):
    if isinstance(content, dict | list):
        return json.dumps(content, indent=2)
    return dedent(content).lstrip("\n") if isinstance(content, str) else content


def read(folder):
    cases = Suites(KERNEL).of(folder, folder.name).whole()
    require_sound(KERNEL, cases)
    return cases


def grade(case, output="Done.", **observed):
    trace = Trace(output=output, model="any", **observed)
    return asyncio.run(Grading(KERNEL, "greet").grade(case, trace))
