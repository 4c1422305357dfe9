"""The limits of docs/limits.md that no test of their own area reaches."""

import os

import pytest

from skillgauge.kernel import Request, TrialError
from support.cli import skillgauge
from support.host_rigs import program, trial
from support.repositories import commit, git
from support.skills import contains, say_ok_cases, write_files, write_skill

MIB = 1024 * 1024


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, size)


def test_folders_nested_past_the_limit_are_a_named_problem(tmp_path):
    write_skill(tmp_path, files={"a/" * 40 + "note.md": "Deep."})

    assert "deeper than 32 folders" in str(
        skillgauge("fingerprint", tmp_path, "--format=json").json
    )


@pytest.mark.parametrize(
    ("fill", "limit"),
    [
        (lambda folder: sparse(folder / "big", 16 * MIB + 1), "16 MiB"),
        (lambda folder: write_files(folder, {f"{n}": "" for n in range(1001)}), "1,000 files"),
    ],
    ids=["size", "files"],
)
def test_a_fixture_past_the_limit_is_refused(tmp_path, fill, limit):
    skill = write_skill(tmp_path, cases=[say_ok_cases(1)[0] | {"fixtures": ["data"]}])
    fill(skill / "evals/data")

    outcome = skillgauge("run", skill, "--model=anthropic:m")

    assert outcome.code == 2
    assert limit in outcome.stderr


def test_a_pattern_that_would_unfold_past_the_limit_is_refused(tmp_path):
    pattern = contains("((a{100}){100}){100}") | {"type": "matches_regex"}
    write_skill(tmp_path, cases=[say_ok_cases(1)[0] | {"assertions": [pattern]}])

    outcome = skillgauge("run", tmp_path, "--model=anthropic:m")

    assert outcome.code == 2
    assert "limit of 100,000" in outcome.stderr


def test_a_version_in_git_past_the_limit_is_refused_unread(tmp_path):
    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    for number in range(257):  # Alike, so that git keeps one.
        sparse(skill / f"data/{number}", MIB)
    git(tmp_path, "init")
    commit(tmp_path)
    git(tmp_path, "rm", "-r", "greet/data")

    outcome = skillgauge("audit", skill, "--against=HEAD", "--model=anthropic:m")

    assert outcome.code == 2
    assert "256 MiB" in outcome.stderr


ENDING = """echo '{"type": "assistant", "message": {"model": "m", "content": []}}'
echo '{"type": "result", "is_error": false}'"""


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        (f"head -c {65 * MIB} /dev/zero", "a line over 64 MiB"),
        (f"truncate -s {257 * MIB} big", "256 MiB"),
        ("seq 20001 | xargs touch", "20,000 files"),
    ],
    ids=["a line", "bytes written", "files written"],
)
def test_a_trial_that_gives_too_much_is_an_error(tmp_path, script, limit):
    request = Request(prompt="Go", allowed_tools=("Write",))

    with pytest.raises(TrialError, match=limit):
        trial("claude-code", request, options=program(tmp_path, f"{script}\n{ENDING}"))
