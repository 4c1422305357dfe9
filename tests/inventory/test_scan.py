import json
import os
import shutil
import time
from pathlib import Path

import pytest

from skillgauge import Gauge, Kernel, hookimpl
from skillgauge.kernel import Location, Machine, Manifest
from support.cli import skillgauge
from support.skills import write_files, write_skill


def scan(*arguments):
    result = skillgauge("scan", *arguments, "--format=json")
    assert result.code == 0, result.stderr
    return result.json


def changes(*arguments):
    return sorted((each["change"], each["name"]) for each in scan(*arguments)["changes"])


def problems(report):
    return {asset["name"]: [p["code"] for p in asset["problems"]] for asset in report["assets"]}


def write_package(folder, **fields):
    return write_files(folder, {"package.json": json.dumps({"name": "plug-a", **fields})})


def test_a_root_is_searched_to_any_depth_for_every_kind_of_manifest(tmp_path):
    write_skill(tmp_path / "a/b/c", "deep", files={"package.json": "{}", "x/SKILL.md": "a sample"})
    write_package(tmp_path / "npm")
    write_skill(tmp_path / "npm/node_modules", "vendored")
    write_files(tmp_path / "p", {".claude-plugin/plugin.json": '{"name": "kit"}'})
    write_skill(tmp_path / "p/skills", "inner")
    write_files(tmp_path, {"m/manifest.json": '{"name": "m"}', "q/plugin.json": '{"name": "q"}'})

    found = [(asset["name"], asset["kind"]) for asset in scan("--root", tmp_path)["assets"]]

    assert found == [
        ("deep", "skill"),
        ("m", "plugin"),
        ("plug-a", "plugin"),
        ("kit", "plugin"),
        ("inner", "skill"),
        ("q", "plugin"),
    ]


def test_a_skill_is_listed_once_however_many_links_lead_to_it(tmp_path):
    folder = write_skill(tmp_path, "z")
    (tmp_path / "alias").symlink_to("z")
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / "gone").symlink_to("nowhere")
    write_files(tmp_path, {"lower/skill.md": "x"})

    report = scan("--root", tmp_path)

    assert [asset["path"] for asset in report["assets"]] == [str(folder)]
    assert [p["code"] for p in report["hosts"][0]["problems"]] == ["wrong-case", "dangling-link"]


def test_a_rescan_reports_each_change_once(tmp_path):
    for name in ("kept", "edited", "removed"):
        write_skill(tmp_path, name)
    assert scan("--root", tmp_path)["hosts"][0]["first_scan"]

    write_skill(tmp_path, "added")
    write_skill(tmp_path, "edited", body="Other.")
    write_files(tmp_path / "kept", {"README.md": "no behaviour"})
    shutil.rmtree(tmp_path / "removed")
    skillgauge("status", "--root", tmp_path)

    assert changes("--root", tmp_path) == [(name, name) for name in ("added", "edited", "removed")]
    assert changes("--root", tmp_path) == []


def test_a_changed_capability_surface_is_spelt_out(tmp_path):
    write_package(tmp_path / "p", main="a.js", dependencies={"joi": "1"})
    write_skill(tmp_path)
    scan("--root", tmp_path)
    write_package(tmp_path / "p", bin={"go": "a.js"}, dependencies={"zod": "1"})
    write_skill(tmp_path, files={"scripts/run": "", "tool.py": "", "data.csv": ""})

    shown = skillgauge("scan", "--root", tmp_path).stdout

    assert "plug-a +bin (go) ~deps (+zod, -joi) -main (a.js)" in shown
    assert "greet +scripts (scripts/run, tool.py)" in shown


def test_each_host_and_each_root_has_an_inventory_of_its_own(home, tmp_path):
    write_skill(home / ".claude/skills", "one")
    write_skill(home / ".agents/skills", "two")
    for root in "ab":
        write_skill(tmp_path / root, root)
        scan("--root", tmp_path / root)
    scan()
    write_skill(home / ".claude/skills", "one", body="Other.")

    assert changes("--root", tmp_path / "a") == changes("--host", "codex") == []
    assert changes("--host", "Claude-Code") == [("edited", "one")]


def test_another_projects_skills_are_neither_removed_nor_edited(home, tmp_path, monkeypatch):
    (home / ".claude").mkdir()
    for project in "ab":
        write_skill(tmp_path / project / ".claude/skills", "deploy", body=project)
    seen = []
    for project in "aba":
        monkeypatch.chdir(tmp_path / project)
        seen.append(changes())
    (tmp_path / "b/.claude/skills/deploy/SKILL.md").unlink()

    assert seen == [[], [("added", "deploy")], []]
    assert changes() == [("removed", "deploy")]


def test_an_upgrade_into_another_folder_is_an_edit(tmp_path):
    write_package(tmp_path / "1.0", version="1.0")
    scan("--root", tmp_path)
    shutil.rmtree(tmp_path / "1.0")
    write_package(tmp_path / "1.1", version="1.1")

    assert changes("--root", tmp_path) == [("edited", "plug-a")]


def test_one_bad_asset_never_ends_a_scan(tmp_path):
    write_skill(tmp_path, "good")
    levels = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12))
    bomb = "---\na0: &a0 [x]\n" + "\n".join(levels) + "\n---\n"
    write_files(tmp_path, {"bomb/SKILL.md": bomb, "latin/SKILL.md": b"caf\xe9", "pipe/x": ""})
    os.mkfifo(tmp_path / "pipe/SKILL.md")

    report = scan("--root", tmp_path)

    assert problems(report) == {
        "bomb": ["broken-frontmatter"],
        "good": [],
        "latin": ["unreadable"],
        "pipe": ["unreadable"],
    }
    assert report["assets"][-1]["fingerprint"] is None
    assert changes("--root", tmp_path) == []


def test_a_file_that_cannot_be_opened_is_a_named_problem(tmp_path, monkeypatch):
    write_skill(tmp_path, files={"locked.txt": "x"})
    real_open = open

    # Permissions stop nobody who runs the tests as root.
    def refusing(path, *arguments, **options):
        if str(path).endswith("locked.txt"):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr("builtins.open", refusing)

    assert problems(scan("--root", tmp_path)) == {"greet": ["unreadable"]}


class CountingReader:
    name = "counting"
    filenames = ("asset.txt",)
    reads = 0

    def read(self, path, folder):
        self.reads += 1
        return Manifest(name="counted", kind="plugin", links=("docs/later.md",))

    @hookimpl
    def skillgauge_manifest_readers(self):
        return [self]


@pytest.fixture
def settled(tmp_path, monkeypatch):
    """A scanned asset, whose files are old enough for their times to be trusted."""
    write_files(tmp_path / "a", {"asset.txt": "", "data.txt": "one"})
    reader = CountingReader()
    gauge = Gauge(Kernel([reader]))
    later = time.time_ns() + 10**10
    monkeypatch.setattr(time, "time_ns", lambda: later)
    return reader, gauge, gauge.scan(root=tmp_path)


def test_a_rescan_reads_no_unchanged_asset(tmp_path, settled):
    reader, gauge, first = settled

    assert gauge.scan(root=tmp_path).assets == first.assets
    assert reader.reads == 1


def test_an_edit_that_keeps_the_size_and_the_modification_time_is_seen(tmp_path, settled):
    path = tmp_path / "a/data.txt"
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("two")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert [change.change for change in settled[1].scan(root=tmp_path).changes] == ["edited"]


def test_a_linked_file_that_appears_in_a_skipped_folder_is_seen(tmp_path, settled):
    write_files(tmp_path / "a", {"docs/later.md": "now here"})

    assert [change.change for change in settled[1].scan(root=tmp_path).changes] == ["edited"]


def test_a_file_changed_a_moment_ago_is_read_again(tmp_path, monkeypatch):
    write_files(tmp_path / "a", {"asset.txt": ""})
    monkeypatch.setattr(time, "time_ns", lambda: (tmp_path / "a/asset.txt").stat().st_ctime_ns)
    reader = CountingReader()

    for _ in range(2):
        Gauge(Kernel([reader])).scan(root=tmp_path)

    assert reader.reads == 2


class FlakyHost:
    name = "flaky"
    broken = False

    def roots(self, machine):
        return [machine.home]

    def locate(self, machine):
        if self.broken:
            raise RuntimeError("no luck")
        folder = machine.home / "greet"
        yield Location(manifest=folder / "SKILL.md", folder=folder, source="user")

    @hookimpl
    def skillgauge_host_adapters(self):
        return [self]


def test_a_host_that_fails_is_named_and_loses_no_assets(tmp_path):
    write_skill(tmp_path)
    write_skill(tmp_path / ".claude/skills", "other")
    host = FlakyHost()
    gauge = Gauge(Kernel([host]), machine=Machine(home=tmp_path, cwd=Path.cwd(), environ={}))
    gauge.scan()

    host.broken = True
    during = gauge.scan()
    host.broken = False

    assert "no luck" in during.hosts[0].problems[0].message
    assert [asset.name for asset in during.assets] == ["other"]
    assert during.changes == gauge.scan().changes == ()


def test_an_empty_machine_says_where_to_go_next():
    result = skillgauge("scan")

    assert result.code == 0
    assert "skillgauge hosts" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "generic"], "Add --root"),
        (["--host", "nope"], "Choose from: claude-code"),
        (["--root", "nowhere"], "nowhere is not a folder"),
    ],
)
def test_bad_usage_names_the_way_out(arguments, message):
    result = skillgauge("scan", *arguments)

    assert result.code == 2
    assert message in result.stderr
