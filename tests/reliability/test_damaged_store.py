"""A store that cannot be read gets one message with the way out, and is left as it was."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from skillgauge.settings import default_home
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

DAMAGED = "restore it from a backup, or move it aside"


def sql(statement):
    def change(file):
        with closing(sqlite3.connect(file, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    return change


def overwrite_the_trials_page(file):
    [(page,)] = sql("SELECT rootpage FROM sqlite_schema WHERE name = 'trials'")(file)
    [(size,)] = sql("PRAGMA page_size")(file)
    with file.open("r+b") as stream:
        stream.seek((page - 1) * size)
        stream.write(b"\xff" * size)


MISHAPS = {
    "a newer version": (sql("PRAGMA user_version = 999"), "Upgrade skillgauge"),
    "no database": (lambda file: file.write_text("notes " * 99), DAMAGED),
    "cut short": (lambda file: os.truncate(file, 5000), DAMAGED),
    "a page overwritten": (overwrite_the_trials_page, DAMAGED),
    "a missing table": (sql("DROP TABLE studies"), DAMAGED),
    "a missing column": (sql("ALTER TABLE trials RENAME COLUMN seconds TO lost"), DAMAGED),
    "its version lost": (sql("PRAGMA user_version = 0"), DAMAGED),
    "a torn record": (sql("UPDATE trials SET trace = substr(trace, 1, 20)"), DAMAGED),
    "a record of another shape": (sql("UPDATE trials SET trace = '{\"output\": 1}'"), DAMAGED),
    "a record that is no text": (sql("UPDATE trials SET trace = CAST(x'ff' AS TEXT)"), DAMAGED),
    "a torn suite": (sql("UPDATE suites SET cases = '['"), DAMAGED),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_it_is_refused_and_left_as_it_was(tmp_path, mishap):
    spoil, way_out = MISHAPS[mishap]
    Scripted(lambda model, request: "ok").run(skill := write_skill(tmp_path, cases=say_ok_cases(3)))
    shutil.rmtree(skill)  # So that its stored suite is read.
    assert skillgauge("regress").code == 0  # The first reading fills the store's caches.
    spoil(file := default_home() / "skillgauge.db")
    before = file.read_bytes()

    outcome = skillgauge("regress")

    assert (outcome.code, outcome.stdout) == (3, "")
    [message] = outcome.stderr.splitlines()
    assert str(file) in message
    assert way_out in message
    assert "free space" not in message
    assert file.read_bytes() == before
