"""An audit whose 60 trials each write 1 MB, against the same audit without files.

Each side is a whole process on a runner that answers at once, so storing is all that differs.
The figure is the least CPU of 5 runs.
"""

import json
import sys
import tempfile
from pathlib import Path

from measuring import compile_bytecode, judge, measure

ROUNDS = 5
AUDIT = """
import random, sys
from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.kernel import File, Trace
from skillgauge.testing import ScriptedRunner

def model(name, request):
    files = (File("out.bin", random.randbytes(1_000_000)),) if sys.argv[1] == "files" else ()
    return Trace(output="ok", model=name, files=files)

report = Gauge(Kernel([ScriptedRunner(model)])).audit(
    "skill", baseline="scripted:old", model="scripted:new", options=ReplayOptions(repeats=3))
print(report.calls)
"""


def first_and_rerun(kind):
    check = {"type": "contains", "target": "ok"}
    cases = [{"id": f"c{n}", "prompt": f"task {n}", "assertions": [check]} for n in range(10)]
    with tempfile.TemporaryDirectory() as home:
        (evals := Path(home, "skill/evals")).mkdir(parents=True)
        (evals / "cases.yaml").write_text(json.dumps({"cases": cases}))
        (evals.parent / "SKILL.md").write_text("---\nname: skill\ndescription: A.\n---\nWrite.")
        costs = [measure([sys.executable, "-c", AUDIT, kind], home) for _ in range(2)]
    assert [int(cost.stdout) for cost in costs] == [60, 0]
    return [cost.cpu_seconds for cost in costs]


def main():
    compile_bytecode()
    rounds = [(*first_and_rerun("none"), *first_and_rerun("files")) for _ in range(ROUNDS)]
    plain, plain_rerun, first, rerun = map(min, zip(*rounds, strict=True))
    met = [
        judge("CPU with files / without", first / plain, 3),
        judge("CPU of a rerun with files / without", rerun / plain_rerun, 1.5),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
