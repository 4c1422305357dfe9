"""An old store loses its private files and no paid trial."""

import base64
import gzip
import json
import shutil
from pathlib import Path

import pytest

from skillgauge.settings import default_home
from support import store_with_private_files as old
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import write_files

CANARY = old.CANARY.encode()


@pytest.fixture
def skills(home):
    write_files(Path(), {"skillgauge.toml": "max_age_days = 1e6"})
    return old.write_skills(home.resolve())


@pytest.fixture(params=["upgraded", "imported"])
def scripted(request, home, skills):
    is_upgraded = request.param == "upgraded"
    export = old.restore(home.resolve(), default_home() if is_upgraded else home / "elsewhere")
    assert leaks_in(export)
    if not is_upgraded:
        assert skillgauge("store", "import", export).stderr == ""
    return Scripted(old.answer)


def leaks_in(export):
    text = gzip.decompress(export.read_bytes())
    lines = list(map(json.loads, text.splitlines()))
    files = [content for line in lines for content in line.get("files", {}).values()]
    files += [line["content"] for line in lines if "content" in line]
    return [each for each in (text, *map(base64.b64decode, files)) if CANARY in each]


def stored_files():
    return [path for path in default_home().rglob("*") if path.is_file()]


def test_the_first_command_removes_the_private_files_and_no_others(scripted):
    assert skillgauge("store", "export", "new.gz").code == 0

    assert leaks_in(Path("new.gz")) == []
    assert [path for path in stored_files() if CANARY in path.read_bytes()] == []
    assert {"cli.js", "b.log", ".env.example", "a.svg"} <= {path.name for path in stored_files()}


@pytest.mark.parametrize("name", ["keys", "logo", "fixtures"])
def test_trials_and_findings_follow_a_skill_that_has_the_same_files(scripted, skills, home, name):
    shown = {asset["name"]: asset for asset in skillgauge("status", "--format=json").json["assets"]}
    [asset] = scripted.audit(skills / name).assets

    assert "degraded" in str(shown[name])
    assert (asset.verdict, scripted.calls) == ("degraded", [])
    again = skillgauge("store", "import", home / "old.gz", "--format=json").json
    assert (again["trials"], again["studies"]) == (0, 0)


def test_trials_that_had_other_files_are_taken_again(scripted, skills):
    def asked(name):
        scripted.calls.clear()
        scripted.run(skills / name, "old", repeats=1)
        return [request.prompt for _, request in scripted.calls]

    write_files(skills, {"logo/assets/a.svg": "<svg>edited</svg>"})

    assert asked("reader") == ["task 0"]
    assert [len(asked(name)) for name in ("logo", "linked", "caller")] == [6, 6, 6]


def test_an_image_that_was_deleted_does_not_come_back_with_the_old_fingerprint(scripted, skills):
    shutil.rmtree(skills / "logo/assets")

    scripted.run(skills / "logo", "old", repeats=1)

    assert [len(list(request.skill.folder.iterdir())) for _, request in scripted.calls] == [1] * 6


def test_trials_among_rivals_follow_the_rivals(home, skills):
    old.restore(home.resolve(), default_home())
    scripted = Scripted(old.answer)

    old.among_installed(scripted, skills / "logo")

    assert scripted.calls == []


def test_without_the_skill_its_own_gitignore_decides_and_a_mistake_costs_nothing(home, skills):
    old.restore(home.resolve(), default_home())
    aside = skills.rename(home / "aside")

    assert skillgauge("store", "export", "new.gz").code == 0
    assert not {".env", "mine.md"} & {path.name for path in stored_files()}
    scripted = Scripted(old.answer)
    assert (scripted.audit(aside / "keys").assets[0].verdict, scripted.calls) == ("degraded", [])
    assert "a.log" not in {path.name for path in stored_files()}
