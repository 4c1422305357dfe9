"""What the import rules cannot check."""

import re
import subprocess
import sys
from graphlib import TopologicalSorter

import grimp

from support.skills import REPOSITORY

PACKAGES = ("skillgauge", "skillgauge_adapters", "skillgauge_graders")
LAYERS = ("kernel", "files", "stats", "store", "findings", "replay", "study")
ENGINE = [p for layer in LAYERS for p in (REPOSITORY / "core/skillgauge" / layer).rglob("*.py")]


def test_the_engine_names_no_host_vendor_or_product():
    names = re.compile(r"claude|anthropic|codex|openai|deepseek|buddy|dossier|phase.?1", re.I)
    naming = {path.name for path in ENGINE if names.search(path.read_text("utf-8"))}

    assert naming == {"evidence.py"}  # Two released names.


def test_no_modules_import_each_other():
    """The contracts see neither annotations nor a cycle through a package's `__init__.py`."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    at_run_time = grimp.build_graph(*PACKAGES, exclude_type_checking_imports=True, cache_dir=None)

    def imports(module):
        # A job's logic is handed its request or a `Gauge`, and may name them in annotations.
        handed = {"skillgauge.gauge", ".".join([*module.split(".")[:2], "commands"])}
        named = graph.find_modules_directly_imported_by(module) - handed
        return named | at_run_time.find_modules_directly_imported_by(module)

    order = TopologicalSorter({module: imports(module) for module in graph.modules})

    assert "skillgauge.kernel" in order.static_order()  # It raises `CycleError`, naming the cycle.


def test_the_benchmarks_still_import():
    """Nothing else runs them, so a rename would break them unseen."""
    folder = REPOSITORY / "tests/benchmarks"
    names = ", ".join(path.stem for path in folder.glob("*.py"))
    done = subprocess.run(
        [sys.executable, "-c", f"import {names}"], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done.stderr
