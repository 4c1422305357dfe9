"""What keeps the kernel small and its names plain."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import Counter

from support.skills import REPOSITORY

ENGINE = sorted((REPOSITORY / "core/skillgauge").rglob("*.py"))
SOURCE = [p for top in ("core", "adapters", "graders") for p in (REPOSITORY / top).rglob("*.py")]
MOST_EXCEPTIONS = 240
"""Lower it when the list gets shorter. Never raise it."""


def test_the_engine_stays_small():
    assert sum(len(path.read_text("utf-8").splitlines()) for path in ENGINE) <= 13_000


def test_the_engine_names_no_host_vendor_or_product():
    names = re.compile(r"claude|anthropic|codex|openai|deepseek|buddy|dossier|phase.?1", re.I)
    naming = {path.name for path in ENGINE if names.search(path.read_text("utf-8"))}

    assert naming == {"evidence.py"}  # Two released names.


def test_each_class_has_a_name_of_its_own():
    trees = (ast.parse(path.read_text("utf-8")) for path in SOURCE)
    classes = (node for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))

    assert [name for name, n in Counter(c.name.lstrip("_") for c in classes).items() if n > 1] == []


def test_the_list_of_private_imports_only_shrinks():
    settings = tomllib.loads((REPOSITORY / ".ci/public-imports.toml").read_text("utf-8"))
    [contract] = settings["tool"]["importlinter"]["contracts"]

    assert sum("*" not in each for each in contract["ignored_imports"]) == MOST_EXCEPTIONS


def test_the_benchmarks_still_import():
    """Nothing else runs them, so a rename would break them unseen."""
    folder = REPOSITORY / "tests/benchmarks"
    names = ", ".join(path.stem for path in folder.glob("*.py"))
    done = subprocess.run(
        [sys.executable, "-c", f"import {names}"], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done.stderr
