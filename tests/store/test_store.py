import os
import sqlite3
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from skillgauge import Gauge, Kernel
from skillgauge.testing import ScriptedRunner
from support.cli import skillgauge
from support.skills import say_ok_cases, write_skill


@pytest.fixture
def store(tmp_path):
    return tmp_path / "data" / "store"


@pytest.fixture
def run(tmp_path, store):
    skill = write_skill(tmp_path, cases=say_ok_cases(3), files={"notes/a.md": "private"})

    def study(script=lambda model, request: "ok"):
        return Gauge(Kernel([ScriptedRunner(script)]), home=store).run(skill, model="scripted:m")

    return study


def query(store, sql):
    with closing(sqlite3.connect(store / "skillgauge.db")) as database:
        return database.execute(sql).fetchall()


def test_only_its_owner_can_read_it(run, store):
    umask = os.umask(0)
    try:
        run()
    finally:
        os.umask(umask)

    assert query(store, "PRAGMA journal_mode") == [("wal",)]
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (store, *store.iterdir())}
    assert modes == {"store": 0o700, "skillgauge.db": 0o600, "snapshots": 0o700, "running": 0o700}


def test_by_default_it_is_in_the_platform_s_data_folder(home, monkeypatch):
    monkeypatch.delenv("SKILLGAUGE_HOME")

    skillgauge("regress")

    assert [path.parent.name for path in home.rglob("*.db")] == ["skillgauge"]


def test_a_trial_sees_a_copy_of_the_skill_that_has_no_suite(run, store):
    folders = set()

    run(lambda model, request: folders.add(request.skill.folder) or "ok")

    (folder,) = folders
    assert folder.is_relative_to(store)
    assert {path.name for path in folder.rglob("*.*")} == {"SKILL.md", "a.md"}


def test_any_output_is_stored_exactly(run):
    output = "'); DROP TABLE trials; -- \0 \ud800 \r\n 世界"

    run(lambda model, request: output)
    again = run()

    assert again.calls == 0
    assert again.assets[0].cases[0].failure.output == output


def test_many_can_create_it_at_once(run, store):
    start = threading.Barrier(8)

    def study(_):
        start.wait()
        return run()

    with ThreadPoolExecutor(start.parties) as threads:
        reports = list(threads.map(study, range(start.parties)))

    assert [report.assets[0].passed for report in reports] == [3] * start.parties
    assert query(store, "SELECT count(*) FROM trials") == [(sum(r.calls for r in reports),)]
    assert len(list((store / "snapshots").iterdir())) == 1


def test_a_home_that_is_a_file_gets_a_message_with_the_way_out(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "file"))

    outcome = skillgauge("regress")

    assert outcome.code == 3
    assert "set SKILLGAUGE_HOME" in outcome.stderr
