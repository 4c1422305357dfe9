"""What Windows needs, as far as it can be shown on another system."""

from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from skillgauge.files.trees import link_or_copy
from skillgauge_adapters.hosts.print_mode.runner import rule_path
from skillgauge_adapters.workspace.secret_links import share_secret
from support.cli import skillgauge
from support.skills import say_ok_cases, write_files, write_skill


@pytest.fixture
def no_links(monkeypatch):
    def refuse(*_):
        raise OSError(22, "A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)


def test_a_rule_spells_an_absolute_path_with_two_slashes():
    assert rule_path(PureWindowsPath(r"C:\Users\me")) == "//c/Users/me"
    assert rule_path(PurePosixPath("/tmp/a:b")) == "//tmp/a:b"


@pytest.mark.parametrize("name", ["claude.cmd", "claude.BAT"])
def test_a_batch_file_is_refused_unrun(tmp_path, name):
    settings = f'[runners.claude-code]\nexecutable = "./{name}"'
    write_files(Path(), {name: "#!/bin/sh\ntouch ran", "skillgauge.toml": settings})
    Path(name).chmod(0o755)
    skill = write_skill(tmp_path, cases=say_ok_cases(1))

    outcome = skillgauge("run", skill, "--model=claude-code:sonnet", "--trust-settings")

    assert ("claude.exe" in outcome.stderr, Path("ran").exists()) == (True, False)


def test_without_links_only_what_lies_inside_is_copied(tmp_path, no_links):
    write_files(tmp_path, {"secret": "no", "root/real/a": "yes"})
    root = tmp_path / "root"
    for name, target in {"b": "real/a", "c": "real", "d": "../secret", "real/e": "."}.items():
        link_or_copy(Path(target), root / name, within=root)

    assert {path.relative_to(root).as_posix() for path in root.rglob("*")} == {
        *("real", "real/a", "b", "c", "c/a")
    }


def test_without_links_a_login_is_shared_and_not_copied(tmp_path, no_links):
    write_files(tmp_path, {"models.json": "{}"})

    share_secret(tmp_path / "models.json", tmp_path / "shared")

    assert (tmp_path / "shared").samefile(tmp_path / "models.json")
