"""Compare our verdicts with another tool's: `PYTHONPATH=tests python -m agreement TOOL`."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

tools = [path.stem.removeprefix("with_") for path in Path(__file__).parent.glob("with_*.py")]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tool", choices=sorted(tools))
parser.add_argument("--cases", type=int, default=500)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--keep", type=Path, help="a new folder in which to leave the suites")
asked = parser.parse_args()

with tempfile.TemporaryDirectory() as temporary:
    (folder := asked.keep or Path(temporary)).mkdir(exist_ok=not asked.keep)
    module = import_module(f"agreement.with_{asked.tool}")
    comparison = module.compare(folder.absolute(), asked.seed, asked.cases)
print(comparison.report())
sys.exit(bool(comparison.disagreements))
