"""A small store that holds every kind of record, kept in the repository for each format.

After appending a migration step, write the new format's fixture:

    PYTHONPATH=tests python -m support.stored_format
"""

import hashlib
import json
import os
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import chdir, closing
from pathlib import Path
from unittest import mock

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.kernel import (
    File,
    Lifecycle,
    Message,
    ModelInfo,
    Price,
    ToolCall,
    Trace,
    TrialError,
    Usage,
)
from skillgauge.store import Store
from skillgauge.store.schema import MIGRATIONS
from skillgauge.testing import ScriptedRunner
from support import phase1, real_use, records, workshop
from support.drafted import World
from support.judges import judging
from support.measured import filled_checklist
from support.mined import TOPICS, adopted, haiku_skill
from support.skills import REPOSITORY, say_ok_cases, write_files, write_skill
from support.transcripts import DAY

FORMATS = REPOSITORY / "tests/reliability/formats"
_AGE_DAYS = 400
"""It is written as if long ago, so that a test that would fail as it ages fails at once."""


def step_digests():
    texts = (" ".join(";".join(step).split()) for step in MIGRATIONS)
    return [hashlib.sha256(text.encode()).hexdigest() for text in texts]


def _model(name, request):
    prompt = request.prompt
    if name == "down":
        raise TrialError("the provider is down")
    if name == "judge":
        return judging(prompt, "ok")
    if name == "agent":
        return workshop.follow(request.skill.body, prompt)
    if name in ("verifier", "generator"):
        return (workshop.verify if name == "verifier" else workshop.repair)(prompt)
    chosen = request.skill and request.mode == "offered" and "other" not in prompt
    return Trace(
        output="ok" if request.skill and name == "old" else "no",
        model=name,
        tool_calls=(ToolCall("Read", {"file_path": "a.txt"}),),
        tools_offered=("Read",),
        assets_used=(request.skill.name,) if chosen else (),
        files=(File("b.bin", b"\0\xff"),),
        messages=(Message("user", prompt), Message("tool", "a", tool="Read", failed=True)),
        workspace=(File("b.bin", b"\0\xff"), File("run.sh", b"#!/bin/sh", 0o755)),
        usage=Usage(100, 20, 3, 4),
    )


def _measure(gauge, skills):
    negatives = [{"id": f"no-{n}", "prompt": f"other {n}", "should_trigger": False} for n in (1, 2)]
    greet = write_skill(skills, cases=say_ok_cases(3) + negatives)
    targets = {"baseline": "scripted:old", "model": "scripted:new"}
    gauge.audit(greet, **targets)
    write_skill(skills, body="Say ok, please.")
    gauge.audit(greet, **targets, attribute=True)
    gauge.run(greet, model="scripted:down")
    gauge.run(greet, model="scripted:old")
    gauge.triggers(greet, model="scripted:old")
    gauge.ablate(greet, model="scripted:old")
    gauge.vet(greet, model="scripted:old")
    sweep = {
        "baseline": {"name": "old", "model": "scripted:old"},
        "candidates": [{"name": "new", "model": "scripted:new"}],
        "seeds": 1,
    }
    write_files(Path(), {"sweep.yaml": json.dumps(sweep)})
    gauge.sweep(greet, configs="sweep.yaml")
    gauge.audit(greet, **targets)
    gauge.record_baseline([filled_checklist(greet, "by-hand", [True, False, True])])
    gauge.evolve(
        workshop.broken_skill(skills, 4),
        model="scripted:agent",
        generator="scripted:generator",
        verifier="scripted:verifier",
        options=ReplayOptions(yes=True),
    )
    phase1.Models().run(phase1.Corpus(Path("phase1").absolute(), phase1.ANSWER), repeats=1)


def _measure_in_a_sandbox(gauge, root):
    check = {"type": "command", "target": "./run.sh && cat hidden.txt"}
    case = {"id": "a", "prompt": "task", "setup": "true", "turns": ["More."], "workdir": "/app"}
    case |= {"check_files": {"hidden.txt": "HIDDEN"}, "assertions": [check]}
    files = {"evals/cases.yaml": json.dumps({"cases": [case]}), "copy.txt": "HIDDEN"}
    skill = write_skill(root, "build", files=files)
    gauge.run(skill, model="scripted:old", options=ReplayOptions(sandbox=True))


def _learn(gauge, home, skills):
    haiku = haiku_skill(skills)
    chats = [
        adopted(home, f"Write a haiku about {topic}", days_ago=_AGE_DAYS + 1)
        for topic in TOPICS[:3]
    ]
    gauge.usage()
    gauge.forget(conversation=chats[0].id)
    gauge.mine_cases(haiku)
    agreed = {"yes": True}
    gauge.shadow_run(haiku, model="scripted:old", options=ReplayOptions(**agreed))
    gauge.review(decide=lambda card, left: "yes")
    gauge.run(haiku, model="scripted:old", options=ReplayOptions(judges="scripted:judge", **agreed))
    gauge.review(only="grades", decide=lambda card, left: "yes" if left == 1 else "skip")
    shadow = {"type": "shadow", "episode": 1, "subject": "gate", "eligible": True}
    shadow["decided_at"] = "2026-03-02T10:00Z"
    gauge.import_history(records.write_records(records.episode(1), records.grade(1), shadow))


def _check(root):
    """In a home of its own, with a skill that is read, and a lead from real use that is cleared."""
    home = root / "other"
    with mock.patch.dict(os.environ, HOME=str(home)):
        World().check(write_skill(root, "unread", description="Has no cases."))
        real_use.install(home, "letters")
        for model, days, skips in (
            ("old", real_use.BEFORE, ()),
            ("new", real_use.AFTER, ["greet"]),
        ):
            ago = [_AGE_DAYS + day for day in days]
            real_use.converse(home, model, ago, skips=skips, skill="letters")
        real_use.User().check("new")


def _use(root):
    home = root / "home"
    skills = home / ".claude/skills"
    able = ModelInfo(price=Price(0, 0), supports=("turns", "sandbox", "workdir"))
    gauge = Gauge(Kernel([ScriptedRunner(_model, info=able)]))
    _measure(gauge, skills)
    _measure_in_a_sandbox(gauge, root)
    _learn(gauge, home, skills)
    _check(root)
    gauge.fit(write_skill(root, "query", body="Requires jq."), waive="jq")
    gauge.scan(host="claude-code")
    gauge.bump_model("claude-opus-5-6", host="claude-code", note="Upgraded.")
    gauge.mark("review", note="Replaced.", retired=True)
    with closing(Store(root / "store")) as store:
        store.retirements.put("scripted:older", Lifecycle(stage="deprecated", retires_at=2e9))
    gauge.status()
    return skills


def _dump(file, root):
    def without_root(value):
        if isinstance(value, bytes):
            return value.replace(os.fsencode(root), b"/machine")
        return value.replace(str(root), "/machine") if isinstance(value, str) else value

    with closing(sqlite3.connect(file)) as database:
        database.create_function("without_root", 1, without_root)
        for table, column in database.execute(
            """SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
               WHERE t.type = 'table' AND c.type IN ('TEXT', 'BLOB')"""
        ).fetchall():
            database.execute(f"UPDATE {table} SET {column} = without_root({column})")
        lines = [*database.iterdump(), f"PRAGMA user_version = {len(MIGRATIONS)};"]
    return "\n".join(["PRAGMA journal_mode = WAL;", *lines, ""])


def build(folder):
    now = time.time
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        machine = {"HOME": f"{root}/home", "SKILLGAUGE_HOME": f"{root}/store", "PATH": os.defpath}
        with (
            chdir(root),
            mock.patch.dict(os.environ, machine, clear=True),
            mock.patch("time.time", side_effect=lambda: now() - _AGE_DAYS * DAY),
        ):
            skills = _use(root)
        shutil.copytree(skills, folder / "skills")
        shutil.copytree(root / "store/snapshots", folder / "snapshots")
        dump = _dump(root / "store/skillgauge.db", root)
        write_files(folder, {"store.sql": dump, "steps.txt": "\n".join([*step_digests(), ""])})


if __name__ == "__main__":
    if (current := FORMATS / str(len(MIGRATIONS))).exists():
        sys.exit(f"{current} exists. Delete it first, but only if that format was never released.")
    build(current)
