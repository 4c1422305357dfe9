"""The CPU of a first reading of transcripts, against that of another release on the same files.

Usage: reading.py OTHER [TRANSCRIPTS] [ROUNDS]. Make OTHER with `pip install --no-deps --target`,
since each release has its own entry points. The transcripts are those of usage.py.
The two run at once on one core, and the figure is the median of the rounds' ratios.
"""

import compileall
import json
import os
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from measuring import PROGRAM, compile_bytecode, judge, side_by_side
from usage import Writer

MAIN = [PROGRAM, "usage", "--host=claude-code", "--format=json"]


def write(home, transcripts):
    writer = Writer()
    for _ in range(transcripts):
        writer.session().save(home)


def main(other, transcripts=2000, rounds=3):
    compile_bytecode()
    compileall.compile_dir(other, quiet=2)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        # In a process of its own: a child's peak memory starts at its parent's.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(write, (home, int(transcripts)))
        costs = []
        for number in range(int(rounds)):
            ours = {"SKILLGAUGE_HOME": f"{home}/ours-{number}"}
            theirs = {"SKILLGAUGE_HOME": f"{home}/theirs-{number}"}
            theirs["PYTHONPATH"] = os.path.abspath(other)
            costs.append(side_by_side([(MAIN, home, ours), (MAIN, home, theirs)]))
        [second] = side_by_side([(MAIN, home, ours)])
    now, before = costs[-1]
    assert json.loads(now.stdout)["totals"] == json.loads(before.stdout)["totals"]
    print(f"CPU: {now.cpu_seconds:.2f} s, the other {before.cpu_seconds:.2f} s")
    print(f"A second reading, with start-up: {second.cpu_seconds:.2f} s")
    ratio = median(now.cpu_seconds / before.cpu_seconds for now, before in costs)
    met = [judge("first reading / the other's", ratio, 1.5), judge("peak MB", now.megabytes, 200)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
