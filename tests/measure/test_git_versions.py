"""The old version that `--against` reads from git."""

import os

import pytest

from skillgauge import InputError, ReplayOptions
from support.repositories import commit, git
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill


def gate(path, ref="HEAD"):
    """The audited skill, and the snapshot of its old version if one was replayed."""
    scripted = Scripted(lambda *_: "ok")
    options = ReplayOptions(repeats=1)
    (asset,) = scripted.gauge.audit(path, model="scripted:m", against=ref, options=options).assets
    shown = {request.skill.fingerprint: request.skill for _, request in scripted.calls}
    return asset, shown.get(asset.old_fingerprint)


def edited_skill(repository, inside="skills", files=None):
    skill = write_skill(repository / inside, body="old", cases=say_ok_cases(1), files=files)
    commit(repository)
    write_skill(repository / inside, body="new")
    return skill


def state(folder):
    return {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize("inside", ["skills", "a b/技能 [x]*", ":(top)"])
def test_the_old_version_has_its_files_and_not_its_suite(tmp_path, inside):
    skill = edited_skill(tmp_path, inside, {"data/é\n.bin": b"\0\r\n\xff"})
    _, old = gate(skill)
    assert old.body.strip() == "old"
    assert (old.folder / "data/é\n.bin").read_bytes() == b"\0\r\n\xff"
    assert not (old.folder / "evals").exists()


def test_a_skill_may_be_the_whole_repository_and_reached_by_a_link(tmp_path):
    skill = write_skill(tmp_path, body="old", cases=say_ok_cases(1))
    commit(skill)
    write_skill(tmp_path, body="new")
    (tmp_path / "link").symlink_to(skill)
    assert gate(tmp_path / "link")[1].body.strip() == "old"


def test_nothing_is_written_and_no_hook_or_filter_runs(tmp_path):
    repository, witness = tmp_path / "repository", tmp_path / "ran"
    write_files(repository, {".gitattributes": "* filter=spy diff=spy\n"})
    skill = edited_skill(repository, files={"notes.txt": "kept"})
    spy = write_files(tmp_path, {"spy": f"#!/bin/sh\ntouch {witness}\ncat\n"}) / "spy"
    spy.chmod(0o755)
    for key in ("filter.spy.smudge", "filter.spy.clean", "diff.spy.textconv", "core.fsmonitor"):
        git(repository, "config", key, spy)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        (repository / ".git/hooks" / hook).symlink_to(spy)
    before = state(repository)

    assert gate(skill)[1].body.strip() == "old"

    assert state(repository) == before
    assert not witness.exists()
    git(repository, "cat-file", "--filters", "HEAD:skills/greet/notes.txt")
    assert witness.exists()


def test_a_partial_clone_fetches_nothing(tmp_path):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    edited_skill(origin)
    commit(origin)
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", origin.as_uri(), clone)
    before = state(clone)
    with pytest.raises(InputError, match="HEAD~1"):
        gate(clone / "skills/greet", "HEAD~1")
    assert state(clone) == before


def test_links_count_as_they_do_on_disk(tmp_path):
    write_files(tmp_path, {"secret.txt": "secret"})
    skill = write_skill(tmp_path, cases=say_ok_cases(1), files={"real.txt": "text"})
    (skill / "SKILL.md").rename(tmp_path / "shared.md")
    links = {
        "SKILL.md": "../shared.md",
        "inner.txt": "real.txt",
        "out.txt": tmp_path / "secret.txt",
    }
    for name, target in links.items():
        (skill / name).symlink_to(target)
    commit(tmp_path)
    assert gate(skill)[0].unedited

    write_skill(tmp_path, body="new")
    _, old = gate(skill)
    assert old.body.strip() == "Say ok."
    assert sorted(os.listdir(old.folder)) == ["SKILL.md", "inner.txt", "real.txt"]


def test_a_commit_cannot_write_outside_its_copy(tmp_path):
    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    commit(skill)
    blob = git(skill, "rev-parse", "HEAD:SKILL.md")
    inner = git(skill, "mktree", given=f"100644 blob {blob}\tescaped\n")
    tree = git(skill, "mktree", given=f"040000 tree {inner}\t..\n")
    with pytest.raises(InputError, match="leaves its repository"):
        gate(skill, git(skill, "commit-tree", tree, "-m", "odd"))


def test_inside_a_hook_the_skills_own_repository_is_read(tmp_path, monkeypatch):
    skill = edited_skill(tmp_path)
    monkeypatch.setenv("GIT_DIR", ".git")
    assert gate(skill)[1].body.strip() == "old"


@pytest.mark.parametrize("ref", ["origin/main", "--output=x", "", "HEAD:skills"])
def test_a_ref_that_names_no_commit_is_refused_with_the_way_out(tmp_path, ref):
    with pytest.raises(InputError, match="Name a commit, branch or tag"):
        gate(edited_skill(tmp_path), ref)


def test_a_skill_outside_any_repository_is_refused(tmp_path):
    with pytest.raises(InputError, match="inside a git repository"):
        gate(write_skill(tmp_path, cases=say_ok_cases(1)))


def test_a_missing_git_is_one_clear_message(tmp_path, monkeypatch):
    skill = edited_skill(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="needs git"):
        gate(skill)
