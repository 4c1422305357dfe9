"""`status` and the start-up hook against a rescan, when all is checked and nothing has changed.

Each takes at most twice a rescan's CPU, for 50 skills and for 500, and no more once the store holds
ten times the trials, studies and facts. Their store was never scanned into. All the processes of a
round run at once on one core, and a figure is the median of five rounds' ratios.
"""

import json
import os
import shlex
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from measuring import PROGRAM, compile_bytecode, judge, measure, side_by_side
from scan import write_skills

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.inventory.hook import COMMAND
from skillgauge.kernel import Machine
from skillgauge.testing import ScriptedRunner

ROUNDS, CASES, GROWTH = 5, 8, 10
MODEL = "claude-sonnet-4-6"
COMMANDS = {"status": ["status"], "the hook": shlex.split(COMMAND.partition(" 2>")[0])[1:]}


def check_skills(home, number):
    write_skills(home, number)
    (home / ".claude/settings.json").write_text(json.dumps({"model": MODEL}))
    case = "- {{id: c{0}, prompt: Do task {0}., assertions: [{{type: contains, target: ok}}]}}\n"
    suite = "cases:\n" + "".join(map(case.format, range(CASES)))
    for folder in (home / ".claude/skills").iterdir():
        (folder / "evals").mkdir()
        (folder / "evals/cases.yaml").write_text(suite)
    runner = ScriptedRunner(lambda *_: "ok", name="claude-code", modes=["loaded"])
    machine = Machine(home=home, cwd=home, environ={})
    gauge = Gauge(Kernel([runner], disable=["host-runners"]), home=home / "small", machine=machine)
    report = gauge.check(options=ReplayOptions(repeats=1, yes=True), sandbox_if_any=False)
    assert (report.model, report.calls) == (f"claude-code:{MODEL}", number * CASES), report.calls


def grow(store):
    with closing(sqlite3.connect(store / "skillgauge.db")) as database, database:
        for table in ("trials", "studies", "facts"):
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(name for name in names if name != "id")
            (last,) = database.execute(f"SELECT max(id) FROM {table}").fetchone()
            sql = f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {table} WHERE id <= ?"
            database.executemany(sql, [(last,)] * (GROWTH - 1))


def compare(home, number):
    check_skills(home, number)
    for copy in ("large", "scanned"):
        shutil.copytree(home / "small", home / copy, ignore=shutil.ignore_patterns("snapshots"))
    grow(home / "large")
    runs = {("scan", "scanned"): ["scan"]}
    runs |= {(name, size): words for name, words in COMMANDS.items() for size in ("small", "large")}
    sides = [
        ([PROGRAM, *words], home, {"SKILLGAUGE_HOME": str(home / store)})
        for (_, store), words in runs.items()
    ]
    first = [measure(command, home, **variables).stdout for command, _, variables in sides]
    assert all(f"{number} to keep".encode() in each for each in first[1:3]), first[1][:500]
    assert first[3:] == [b"", b""], first[3]
    rounds = [dict(zip(runs, side_by_side(sides), strict=True)) for _ in range(ROUNDS)]

    def ratio(one, other):
        return median(each[one].cpu_seconds / each[other].cpu_seconds for each in rounds)

    for name in COMMANDS:
        seconds = median(each[name, "small"].cpu_seconds for each in rounds)
        what = f"{number} skills, {name}"
        yield judge(
            f"{what} ({seconds:.2f} s) / scan", ratio((name, "small"), ("scan", "scanned")), 2
        )
        yield judge(
            f"{what}, {GROWTH} times the store", ratio((name, "large"), (name, "small")), 1.1
        )


def main():
    compile_bytecode()
    met = []
    for number in map(int, sys.argv[1:] or (50, 500)):
        with tempfile.TemporaryDirectory() as home:
            os.environ["HOME"] = home
            met += compare(Path(home), number)
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
