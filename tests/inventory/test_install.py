import hashlib
import re
import shlex
from pathlib import Path

import pytest

from support.cli import skillgauge
from support.skills import write_files, write_skill

HOMES = (".workbuddy-ai", ".claude", ".agents", ".dsh", ".codex")


def install(*flags):
    result = skillgauge("install", *flags, "--format=json")
    return result.code, [copy["action"] for copy in result.json["copies"]]


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def target(home):
    (home / ".claude").mkdir()
    return home / ".claude/skills/skillgauge"


def test_every_host_that_is_present_gets_one_file_that_it_loads(home):
    for name in HOMES:
        (home / name).mkdir()

    assert install() == (0, ["installed"] * 4)
    assert install() == (0, ["unchanged"] * 4)

    files = {path for path in home.rglob("*") if path.is_file()}
    assert files == {home / name / "skills/skillgauge/SKILL.md" for name in HOMES[:-1]}
    assets = skillgauge("scan", "--format=json").json["assets"]
    loaded = {asset["host"] for asset in assets if asset["loaded"]}
    assert loaded == {"claude-code", "codex", "deepseek", "workbuddy"}
    assert {p["code"] for a in assets for p in a["problems"]} <= {"shadowed", "duplicate-name"}


def test_no_folder_is_made_for_a_host_that_is_absent(home):
    assert install() == (3, [])
    assert tree(home) == {}


def test_a_dry_run_writes_nothing_and_removing_leaves_nothing(home, target):
    before = tree(home)
    assert install("--dry-run") == (0, ["installed"])
    assert tree(home) == before

    install()
    assert install("--remove", "--dry-run") == install("--remove") == (0, ["removed"])
    assert tree(home) == before
    assert install("--remove") == (0, ["absent"])


def test_an_older_copy_of_ours_is_updated_and_the_users_files_beside_it_stay(target):
    install()
    current = (target / "SKILL.md").read_text()
    seal = re.search(r"\n<!-- .*: (?=\w+ -->)", current)[0]
    older = f"old{seal}{hashlib.sha256(b'old').hexdigest()[:16]} -->\n"
    write_files(target, {"SKILL.md": older, "notes.txt": "mine"})

    assert install() == (0, ["updated"])
    assert (target / "SKILL.md").read_text() == current
    install("--remove")
    assert tree(target) == {target / "notes.txt": b"mine"}


@pytest.mark.parametrize("obstacle", ["stranger", "edited", "link", "file"])
def test_what_is_not_ours_is_neither_overwritten_nor_removed(home, target, obstacle):
    if obstacle == "stranger":
        write_skill(target.parent, "skillgauge")
    elif obstacle == "edited":
        install()
        (target / "SKILL.md").write_text("Mine.\n" + (target / "SKILL.md").read_text())
    elif obstacle == "link":
        target.parent.mkdir()
        target.symlink_to(home / "nowhere")
    else:
        write_files(target.parent, {"skillgauge": "a file"})
    before = tree(home)

    assert install() == install("--remove") == (1, ["refused"])
    assert tree(home) == before


def test_a_copy_that_does_not_verify_leaves_no_folder(home, target, monkeypatch):
    write = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda path, content: write(path, content[:10]))

    assert install() == (1, ["failed"])
    assert tree(home / ".claude") == {}


def test_the_skill_teaches_only_commands_and_flags_that_exist(target):
    install()
    taught = re.findall(r"`skillgauge ([^`]+)`", (target / "SKILL.md").read_text())

    assert len(taught) > 10
    for command in taught:
        assert skillgauge(*shlex.split(command), "--help").code == 0, command


def test_a_second_copy_that_codex_would_list_is_taken_away(home):
    (home / ".codex").mkdir()
    assert install() == (0, ["installed"])
    (home / ".agents").mkdir()

    assert install() == (0, ["installed", "removed"])
    assert [asset["name"] for asset in skillgauge("scan", "--format=json").json["assets"]] == [
        "skillgauge"
    ]


def test_a_hook_that_cannot_be_removed_is_named(home, target):
    settings = home / ".claude/settings.json"
    install("--hook")
    settings.write_text("// mine\n" + settings.read_text())
    assert install("--remove") == (1, ["removed", "refused"])

    settings.write_text("// mine\n{}")
    assert install("--remove") == (0, ["absent"])
