"""The upgrade masks the secrets that release 6ac3d3a stored, and changes no result."""

import gzip
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.settings import default_home
from support.cli import skillgauge
from support.leaky_store import FOLDER, SECRETS, TEST_DATA, model, results, write_skills
from support.scripted import Scripted
from support.skills import write_files

AS_RELEASED = [[(1, 0), (1, 0)], [(0, 1), (1, 0)]]
"""The results that the release itself gave."""


@pytest.fixture
def skills(home):
    write_files(Path(), {"skillgauge.toml": "max_age_days = 1e6"})
    return write_skills(home / ".claude/skills")


@pytest.fixture
def old_store():
    shutil.copytree(FOLDER / "snapshots", default_home() / "snapshots")
    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as database:
        database.executescript((FOLDER / "store.sql").read_text("utf-8"))
    assert leaked() == set(SECRETS)


def stored():
    return b"".join(path.read_bytes() for path in default_home().rglob("*") if path.is_file())


def leaked():
    content = stored()
    return {secret for secret in SECRETS if secret.encode() in content}


def count(table):
    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def assert_nothing_is_paid_for_again(skills):
    scripted = Scripted(model)
    assert (results(scripted, skills), scripted.calls) == (AS_RELEASED, [])


def test_the_first_command_removes_them_from_the_file_and_nothing_else(skills, old_store):
    tables = ("trials", "studies", "suites", "cases", "episodes", "shadows")
    before = list(map(count, tables))

    assert skillgauge("status").code in (0, 1)

    assert leaked() == set()
    assert list(map(count, tables)) == before
    assert f"Run mysql -p{TEST_DATA}".encode() in stored()
    assert_nothing_is_paid_for_again(skills)


def test_an_old_export_loses_them_too_and_can_be_imported_twice(skills):
    with gzip.open(FOLDER / "export.gz") as export:
        content = export.read()
    assert all(secret.encode() in content for secret in SECRETS)

    first, second = (Gauge().import_store(FOLDER / "export.gz") for _ in range(2))

    assert (leaked(), second.trials, second.studies) == (set(), 0, 0)
    assert count("trials") == first.trials
    assert_nothing_is_paid_for_again(skills)


KILLED = """
import os, sys
from skillgauge import Gauge
from skillgauge.store.database import Database

write = Database.write

def write_until_killed(self, sql, *parameters):
    if sql.startswith(sys.argv[1]):
        os.kill(os.getpid(), 9)
    if sql.startswith("UPDATE"):
        write(self, "PRAGMA cache_size = 1")  # So that half-made changes reach the disk.
    return write(self, sql, *parameters)

Database.write = write_until_killed
Gauge().regress()
"""


def test_an_upgrade_that_is_killed_again_and_again_loses_nothing(skills, old_store):
    for statement in ("UPDATE trials SET input", "VACUUM"):
        assert subprocess.run([sys.executable, "-c", KILLED, statement]).returncode == -9

    assert_nothing_is_paid_for_again(skills)
    assert leaked() == set()


def test_nothing_from_the_history_is_exported_unless_the_user_asks(skills, old_store, monkeypatch):
    def exported(*flags):
        outcome = skillgauge("store", "export", "all.gz", *flags)
        with gzip.open("all.gz") as export:
            return " ".join(outcome.stdout.split()), export.read()

    said, content = exported("--with-history")
    assert b"winter trains" in content
    assert "Left out" not in said

    said, content = exported()
    assert not any(text in content for text in (b"winter trains", b"mined-", b"I used"))
    assert "Left out, since they come from your conversations: 2 cases" in said

    monkeypatch.setenv("SKILLGAUGE_HOME", str(Path("elsewhere").absolute()))
    Gauge().import_store("all.gz")
    scripted = Scripted(model)
    assert (results(scripted, skills[1:]), scripted.calls) == (AS_RELEASED[1:], [])
