"""A small seeded suite gets the same verdicts from us as from the tool that it is written for."""

import os
import shutil
from importlib import import_module

import pytest

pytestmark = pytest.mark.other_tools
PATH = os.environ["PATH"]
"""Read before a test's environment replaces it. promptfoo and Vally need node 22 or later."""


@pytest.mark.parametrize(
    ("tool", "program", "cases"),
    [
        ("promptfoo", "promptfoo", 80),
        ("vally", "vally-docker-runner", 80),
        ("plugin_eval", "git", 20),
    ],
)
def test_verdicts_agree(tmp_path, monkeypatch, tool, program, cases):
    monkeypatch.setenv("PATH", PATH)
    if not (shutil.which(program) and shutil.which("bwrap")):
        pytest.skip(f"needs {program} and bwrap on PATH")

    comparison = import_module(f"agreement.with_{tool}").compare(tmp_path, 1, cases)

    assert comparison.disagreements == []
    assert comparison.graded_share > 0.8
    assert {True, False} <= set(comparison.ours.values())
