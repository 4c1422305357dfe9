"""Every format of the store that was ever written is still read. See support/stored_format.py."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from skillgauge.files.times import timestamp
from skillgauge.kernel import Case, Trace
from skillgauge.kernel.codec import to_json_value
from skillgauge.kernel.episodes import Episode, Grade, ShadowVerdict
from skillgauge.settings import default_home
from skillgauge.store.database import Database
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import write_files
from support.standing import Models
from support.stored_format import FORMATS, step_digests
from support.stores import dump

RECORDS = {
    "SELECT trace FROM trials WHERE trace IS NOT NULL": Trace,
    "SELECT cases FROM suites": tuple[Case, ...],
    "SELECT document FROM cases": Case,
    "SELECT document FROM episodes": Episode,
    "SELECT document FROM grades": Grade,
    "SELECT document FROM shadows": ShadowVerdict,
}


@pytest.fixture(params=sorted(FORMATS.iterdir()), ids=lambda folder: f"format {folder.name}")
def fixture(request, home):
    shutil.copytree(request.param / "skills", home / ".claude/skills")
    shutil.copytree(request.param / "snapshots", default_home() / "snapshots")
    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as database:
        database.executescript((request.param / "store.sql").read_text("utf-8"))
    return request.param


def column(sql):
    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as database:
        return [value for (value,) in database.execute(sql)]


def row_counts():
    tables = column("SELECT name FROM sqlite_schema WHERE type = 'table'")
    return {table: column(f"SELECT count(*) FROM {table}")[0] for table in tables}


def holds(read, stored):
    """A later version may add keys. One that it renamed would be skipped without a word."""
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


def test_every_format_has_a_fixture_and_no_migration_step_was_edited():
    steps = step_digests()
    fixtures = {int(folder.name) for folder in FORMATS.iterdir()}
    assert fixtures == set(range(1, len(steps) + 1))
    for number in fixtures:
        written = (FORMATS / str(number) / "steps.txt").read_text().split()
        assert steps[:number] == written, "Users' stores have had that step: append a new one."


def test_it_uses_every_table_and_names_no_real_folder(fixture):
    # The first two may be empty between commands, and the others need an upgraded store.
    may_be_empty = {"claims", "standings", "adoptions", "old_versions"}
    assert {table for table, rows in row_counts().items() if not rows} <= may_be_empty
    assert "/tmp/" not in (fixture / "store.sql").read_text("utf-8")


def test_opening_it_loses_no_row_and_every_field_of_every_record_is_read(fixture):
    before = row_counts()
    stored = {sql: list(map(json.loads, column(sql))) for sql in RECORDS}

    assert len(Scripted(None).gauge.regress().assets) >= 3

    before.pop("upgrades", None)  # Each upgrade adds a row.
    assert row_counts()["inventories"] >= before.pop("inventories")  # So does a reader's cache.
    for cache in ("standings", "real_use"):  # Any command may fill or empty these.
        before.pop(cache, None)
    assert before.items() <= row_counts().items()
    with closing(Database(default_home() / "skillgauge.db")) as database:
        for sql, record_type in RECORDS.items():
            assert stored[sql]
            for text, old in zip(column(sql), stored[sql], strict=True):
                record = database.record(text, record_type)
                # Format 1 held the content of its files, and later ones hold a hash.
                spell = to_json_value if fixture.name == "1" else database.blobs.unstructure
                assert holds(json.loads(json.dumps(spell(record))), old)


def test_its_finding_is_open_with_its_date_before_any_study(fixture, home):
    studied = "SELECT started_at FROM studies WHERE asset = 'greet'"
    stored = column("SELECT at FROM facts" if "facts" in row_counts() else studied)
    standing = Models().standing(home / ".claude/skills/greet")
    dates = map(timestamp, stored)
    assert standing.verdict == "degraded"
    assert {each.since for each in standing.findings} <= set(dates)


def test_its_trials_are_reused_and_give_the_verdict_that_they_gave(fixture, home):
    write_files(Path(), {"skillgauge.toml": "max_age_days = 1e6"})
    scripted = Scripted(lambda model, request: "ok")

    [asset] = scripted.audit(home / ".claude/skills/greet").assets
    [judged] = scripted.run(
        home / ".claude/skills/haiku", "old", judges="scripted:judge", yes=True
    ).assets

    assert (asset.verdict, asset.drop_pp, judged.passed + judged.failed) == ("degraded", 100, 2)
    assert scripted.calls == []


def test_the_commands_that_read_a_store_show_what_it_holds(fixture, home):
    def shown(*command):
        outcome = skillgauge(*command, "--format=json")
        assert outcome.code in (0, 1), outcome.stderr
        return outcome.json

    def by_name(*command):
        return {asset["name"]: asset for asset in shown(*command)["assets"]}

    cells = by_name("regress", home / ".claude/skills/greet")["greet"]["cells"]
    assert {cell["target"] for cell in cells} >= {"scripted:old", "recorded:by-hand"}
    assert len({cell["fingerprint"] for cell in cells}) >= 2
    assert "degraded" in str(by_name("status")["greet"])
    assert "Replaced." in str(by_name("status")["review"])
    assert by_name("usage")["haiku"]["invocations"] == 2
    assert set(by_name("scan")) == {"greet", "haiku", "review"}
    assert "claude-opus-5-6" in str(shown("model", "check"))
    assert "case-0" in str(shown("diagnose", home / ".claude/skills/greet"))
    assert len(shown("cases", "list", home / ".claude/skills/haiku")["cases"]) == 2
    summaries = shown("shadow", "report", "--since=2000-01-01T00:00Z")["summaries"]
    assert {each["subject"]: each["total"] for each in summaries} == {"gate": 1, "haiku": 2}
    assert shown("history", "forget", "--all")["episodes"] == (5 if fixture.name < "3" else 29)


@pytest.mark.parametrize("fixture", [FORMATS / "1"], indirect=True)
def test_trials_follow_a_skill_whose_fingerprint_now_counts_its_plugin(fixture, home):
    files = {".claude-plugin/plugin.json": '{"name": "kit"}', "agents/helper.md": "Help."}
    plugin = write_files(home / "kit", files)
    skill = shutil.copytree(fixture / "skills/greet", plugin / "skills/greet")
    write_files(Path(), {"skillgauge.toml": "max_age_days = 1e6"})
    scripted = Scripted(lambda model, request: "ok")

    [asset] = scripted.audit(skill).assets

    assert asset.fingerprint not in (fixture / "store.sql").read_text("utf-8")
    assert (asset.verdict, scripted.calls) == ("degraded", [])


@pytest.mark.parametrize("fixture", [FORMATS / "1"], indirect=True)
def test_the_first_setup_that_asks_adopts_the_trials_that_recorded_none(fixture, home):
    def audit(temperature, **flags):
        settings = f"max_age_days = 1e6\n[runners.scripted]\ntemperature = {temperature}\n"
        write_files(Path(), {"skillgauge.toml": settings})
        report = Scripted(lambda *_: "ok").audit(home / ".claude/skills/greet", **flags)
        return report.plan.likely_calls > 0, "recorded no endpoint" in " ".join(report.warnings)

    asked = [audit(3, dry_run=True), audit(1), audit(1), audit(2)]

    assert asked == [(False, True), (False, True), (False, False), (True, False)]


def test_its_results_can_be_moved_and_pruning_spares_its_finding(fixture, home, monkeypatch):
    skill = home / ".claude/skills/greet"
    write_files(Path(), {"skillgauge.toml": "max_age_days = 1e6"})
    assert skillgauge("store", "export", "all.gz").code == 0
    assert skillgauge("store", "prune", "--older-than=0", "--format=json").json["deleted_trials"]
    here = Scripted(lambda model, request: "ok")
    monkeypatch.setenv("SKILLGAUGE_HOME", str(home / "second"))
    assert skillgauge("store", "import", "all.gz").stderr == ""

    for scripted in (here, Scripted(lambda model, request: "ok")):
        assert (scripted.audit(skill).assets[0].verdict, scripted.calls) == ("degraded", [])


KILLED_MIGRATION = """
import os, sys
from pathlib import Path
from skillgauge.store.database import Database

left, write = int(sys.argv[2]), Database.write

def write_until_killed(self, *statement):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
    write(self, "PRAGMA cache_size = 1")  # So that half-made changes reach the disk.
    return write(self, *statement)

Database.write = write_until_killed
Database(Path(sys.argv[1]))
"""


@pytest.mark.parametrize("fixture", [FORMATS / "1"], indirect=True)
def test_a_migration_that_is_killed_at_any_point_loses_nothing(fixture, home):
    before, path = dump(), default_home() / "skillgauge.db"
    for statements in range(2, 200, 3):
        done = subprocess.run([sys.executable, "-c", KILLED_MIGRATION, path, str(statements)])
        if column("PRAGMA user_version") != [1]:
            break
        assert (done.returncode, dump()) == (-9, before)

    assert statements > 15
    test_its_trials_are_reused_and_give_the_verdict_that_they_gave(fixture, home)
