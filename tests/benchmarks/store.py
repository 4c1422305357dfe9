"""Whether commands slow down as the store grows from 24,000 trials to 120,000.

The same 100 skills are audited again: with `--fresh` in one store, and on more models in another.
Each figure is the median ratio of CPU over five pairs of whole processes, run at once on one core.
"""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from measuring import PROGRAM, compile_bytecode, judge, median_ratio

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.testing import ScriptedRunner

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.skills import say_ok_cases, write_skill

SKILLS, CASES, REPEATS, PAIRS = 100, 10, 12, 5
PLUGIN = """
from skillgauge.testing import ScriptedRunner
runner = ScriptedRunner(lambda model, request: 1 / 0)
"""


def audit(home, skills, model, *, fresh=False):
    runner = ScriptedRunner(lambda model, request: "All is ok. " * 200)
    options = ReplayOptions(repeats=REPEATS, fresh=fresh, yes=True)
    gauge = Gauge(Kernel([runner]), home=home / "store")
    gauge.audit(skills, baseline="scripted:old", model=f"scripted:{model}", options=options)


def rows(home):
    with closing(sqlite3.connect(home / "store/skillgauge.db")) as database:
        tables = ("trials", "studies")
        return [database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables]


def build(root):
    skills = root / "skills"
    for number in range(SKILLS):
        write_skill(skills, f"skill-{number}", cases=say_ok_cases(CASES))
    # The runner as an installed plugin, which fails if it is called.
    (root / "stored_only.py").write_text(PLUGIN)
    (root / "stored_only-1.dist-info").mkdir()
    (root / "stored_only-1.dist-info/METADATA").write_text("Name: stored-only\nVersion: 1\n")
    (root / "stored_only-1.dist-info/entry_points.txt").write_text(
        "[skillgauge]\nstored-only = stored_only:runner\n"
    )
    audit(root / "small", skills, "new")
    for way in ("fresh", "models"):
        shutil.copytree(root / "small", root / way)
        for number in reversed(range(8)):
            if way == "fresh":
                audit(root / way, skills, "new", fresh=True)
            else:
                audit(root / way, skills, f"other-{number}")


def compare(root):
    targets = ["--baseline=scripted:old", "--model=scripted:new", f"--repeats={REPEATS}"]
    commands = {"rerun": ["audit", root / "skills", *targets], "regress": ["regress"]}
    variables = {"SKILLGAUGE_HOME": "store", "PYTHONPATH": str(root)}
    for way in ("fresh", "models"):
        before = rows(root / way)
        print(f"{way}: {rows(root / 'small')[0]:,} trials against {before[0]:,}")
        for name, words in commands.items():
            sides = [([PROGRAM, *words], root / home, variables) for home in (way, "small")]
            yield judge(f"  {name}", median_ratio(sides, PAIRS), 1.3)
        yield judge("  rows added", sum(rows(root / way)) - sum(before), 0)


if __name__ == "__main__":
    compile_bytecode()
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        sys.exit(0 if all([*compare(Path(folder))]) else 1)
