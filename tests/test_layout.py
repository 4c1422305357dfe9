"""What the import rules cannot check."""

import re
import subprocess
import sys

from support.skills import REPOSITORY

LAYERS = ("kernel", "files", "stats", "store", "findings", "replay", "study")
ENGINE = [p for layer in LAYERS for p in (REPOSITORY / "core/skillgauge" / layer).rglob("*.py")]


def test_the_engine_names_no_host_vendor_or_product():
    names = re.compile(r"claude|anthropic|codex|openai|deepseek|buddy|dossier|phase.?1", re.I)
    naming = {path.name for path in ENGINE if names.search(path.read_text("utf-8"))}

    assert naming == {"evidence.py"}  # Two released names.


def test_the_benchmarks_still_import():
    """Nothing else runs them, so a rename would break them unseen."""
    folder = REPOSITORY / "tests/benchmarks"
    names = ", ".join(path.stem for path in folder.glob("*.py"))
    done = subprocess.run(
        [sys.executable, "-c", f"import {names}"], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done.stderr
