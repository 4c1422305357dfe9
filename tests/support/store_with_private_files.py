"""A store and an export in which release 6ac3d3a kept private files, with the skills it ran.

That release wrote the fixture, so never write it again with another:

    PYTHONPATH=tests:OLD/core:OLD/adapters:OLD/graders python -m support.store_with_private_files
"""

import gzip
import json
import os
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from skillgauge import ReplayOptions
from skillgauge.kernel import Message, ToolCall, Trace
from skillgauge.store.archive import suite_digest
from support.cli import skillgauge
from support.repositories import commit, git
from support.scripted import Scripted
from support.skills import REPOSITORY, say_ok_cases, write_files, write_skill

FIXTURE = REPOSITORY / "tests/reliability/store_with_private_files.json.gz"
CANARY = "CANARY"
AUDITED = ("keys", "logo", "linked", "caller", "fixtures")
_HOME = "/HOME-OF-THE-TEST"


def write_skills(home):
    skills, cases = home / ".claude/skills", say_ok_cases(6)
    private = {".env": f"A={CANARY}-env\n", "notes/mine.md": f"{CANARY}-notes", "a.log": CANARY}
    public = {
        ".gitignore": "notes/\ndist/\n",
        "dist/cli.js": "1",
        "b.log": "2",
        ".env.example": "A=",
    }
    write_skill(
        skills, "keys", body="Say ok. See dist/cli.js.", cases=cases, files=private | public
    )
    write_skill(skills, "reader", cases=cases[:2], files={".env": f"B={CANARY}-read\n"})
    write_skill(skills, "logo", cases=cases, files={"assets/a.svg": "<svg/>"})
    write_skill(skills, "unstudied", files={".env": CANARY, "b.png": "1"})
    write_skill(skills, "caller", body="Invoke the `unstudied` skill.", cases=cases)
    linked = write_skill(skills, "linked", body="Read style.md.", cases=cases)
    (linked / "style.md").symlink_to(write_files(skills, {"shared/a.md": "x"}) / "shared/a.md")
    app = {"evals/app/main.py": "1", "evals/app/.env": f"C={CANARY}-fixture\n"}
    write_skill(skills, "fixtures", cases=[c | {"fixtures": ["app"]} for c in cases], files=app)
    write_files(skills, {".gitignore": "*.log\n.env\n"})
    git(skills, "init")
    git(skills, "add", "--force", "keys/b.log")
    commit(skills)
    return skills


def answer(model, request):
    name = request.skill.name
    path = {"reader": ".env", "linked": "style.md"}.get(name)
    if not path or (name == "reader" and request.prompt != "task 0"):
        chosen = (name,) if request.mode == "offered" else None
        return Trace(output="ok" if model == "old" else "no", model=model, assets_used=chosen)
    file = request.skill.folder / path
    result = Message("tool", file.read_text() if file.exists() else "missing", tool="Read")
    calls = (ToolCall("Read", {"file_path": path}),)
    return Trace(output="ok", model=model, tool_calls=calls, messages=(result,))


def among_installed(scripted, skill):
    options = ReplayOptions(yes=True, repeats=1)
    return scripted.gauge.triggers(
        skill, model="scripted:old", among_installed=True, options=options
    )


def restore(home, store):
    """Gives the export's path."""
    text = gzip.decompress(FIXTURE.read_bytes()).decode()
    saved = json.loads(text.replace(_HOME, home.as_posix()))
    # The export names each suite by a hash of its text, which holds the path of the home.
    lines = list(map(json.loads, saved["export"].splitlines()))
    suites = [line["cases"] for line in lines if "cases" in line]
    for study in (line for line in lines if "suite" in line):
        [cases] = (each for each in suites if f"/{study['asset']}/evals/" in each)
        saved["export"] = saved["export"].replace(study["suite"], suite_digest(cases))
    write_files(store / "snapshots", saved["snapshots"])
    with closing(sqlite3.connect(store / "skillgauge.db")) as database:
        database.executescript("\n".join(saved["sql"]))
    (home / "old.gz").write_bytes(gzip.compress(saved["export"].encode()))
    return home / "old.gz"


def _write(home):
    os.environ.update(HOME=str(home), SKILLGAUGE_HOME=str(store := home / "store"))
    skills, scripted = write_skills(home), Scripted(answer)
    for name in AUDITED:
        scripted.audit(skills / name, yes=True)
    scripted.run(skills / "reader", "old", repeats=1)
    among_installed(scripted, skills / "logo")
    assert skillgauge("store", "export", "old.gz").code == 0
    with closing(sqlite3.connect(store / "skillgauge.db")) as database:
        [(version,)] = database.execute("PRAGMA user_version")
        assert version == 2
        sql = [*database.iterdump(), "PRAGMA user_version = 2;"]
    files = (path for path in sorted((store / "snapshots").rglob("*")) if path.is_file())
    saved = {
        "sql": sql,
        "snapshots": {p.relative_to(store / "snapshots").as_posix(): p.read_text() for p in files},
        "export": gzip.decompress(Path("old.gz").read_bytes()).decode(),
    }
    FIXTURE.write_bytes(gzip.compress(json.dumps(saved).replace(str(home), _HOME).encode()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        _write(Path(scratch).resolve())
