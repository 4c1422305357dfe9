import json
import os
from pathlib import Path

import pytest

from support.cli import skillgauge
from support.skills import write_files, write_skill


def hosts():
    return {host["name"]: host for host in skillgauge("hosts", "--format=json").json["hosts"]}


def scanned(host):
    return skillgauge("scan", "--host", host, "--format=json").json


def names(host):
    return [asset["name"] for asset in scanned(host)["assets"]]


@pytest.fixture
def store():
    return Path(os.environ["SKILLGAUGE_HOME"])


def test_each_host_is_shown_with_its_root_and_count(home):
    write_skill(home / ".claude/skills")

    shown = hosts()

    assert shown["claude-code"]["assets"] == 1
    assert str(home / ".claude") in shown["claude-code"]["roots"]
    assert (shown["codex"]["present"], shown["codex"]["assets"]) == (False, 0)
    assert shown["generic"]["assets"] is None


def test_an_added_host_is_scanned_and_the_settings_keep_their_comments(store, monkeypatch, home):
    write_files(store, {"skillgauge.toml": "# mine\njobs = 2"})
    write_files(Path("agents/a"), {"AGENT.md": "---\nname: scout\ndescription: d\n---\n"})

    added = skillgauge("hosts", "add", "mine", "--root", "agents", "--manifest", "AGENT.md")
    monkeypatch.chdir(home)

    assert added.code == 0
    assert (store / "skillgauge.toml").read_text().startswith("# mine\njobs = 2\n[hosts.mine]")
    assert (hosts()["mine"]["custom"], hosts()["mine"]["assets"]) == (True, 1)
    assert [a["name"] for a in skillgauge("scan", "--format=json").json["assets"]] == ["scout"]


@pytest.mark.parametrize(
    ("name", "root", "message"),
    [("codex", ".", "already a host"), ("a b", ".", "cannot name"), ("x", "no", "not a folder")],
)
def test_a_bad_host_is_not_written(store, name, root, message):
    result = skillgauge("hosts", "add", name, "--root", root)

    assert (result.code, message in result.stderr) == (2, True)
    assert not (store / "skillgauge.toml").exists()


def test_a_hosts_json_is_read(home, store):
    write_skill(home / "mine", files={"plugin.json": "{}"})
    write_files(
        home / "profile",
        {
            "package.json": '{"dependencies": {"@s/plug": "1", "lost": "1"}}',
            "node_modules/@s/plug/package.json": '{"name": "@s/plug"}',
            "node_modules/hoisted/package.json": '{"name": "hoisted"}',
        },
    )
    entries = {
        "mine": {"kind": "skill", "label": "Mine", "root": "~/mine", "discover": "dirs"},
        "npm": {"kind": "plugin", "root": "~/profile", "discover": "deps", "logs": []},
    }
    document = json.dumps({"default_host": "workbuddy", "hosts": entries}, indent=1)
    write_files(store, {"hosts.json": "\ufeff" + document.replace("\n", "\r\n")})

    assert (names("mine"), names("npm")) == (["greet"], ["@s/plug"])
    assert "lost is in" in scanned("npm")["hosts"][0]["problems"][0]["message"]


def test_a_root_moves_a_built_in_host_unless_it_is_already_seen(home):
    write_skill(home / ".claude/skills", "own")
    write_skill(Path(".claude/skills"), "project")
    write_skill(home / "elsewhere", "moved")

    write_files(Path(), {"skillgauge.toml": '[hosts.claude-code]\nroot = "~/.claude/skills"'})
    assert names("claude-code") == ["own", "project"]
    write_files(Path(), {"skillgauge.toml": '[hosts.claude-code]\nroot = "~/elsewhere"'})
    assert names("claude-code") == ["moved"]


def test_another_tools_hosts_json_is_left_alone():
    write_files(Path(), {"hosts.json": '{"hosts": {"web1": {"ip": "x"}}}'})

    assert "web1" not in hosts()


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"hosts":\n{', "hosts.json:2"), ('{"hosts": {"a": {"root": 1}}}', "hosts.a.root")],
)
def test_a_broken_hosts_json_is_refused_with_the_place(store, content, message):
    write_files(store, {"hosts.json": content})

    result = skillgauge("hosts")

    assert (result.code, message in result.stderr) == (2, True)
