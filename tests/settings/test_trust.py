"""A stranger's `skillgauge.toml` does nothing dangerous until the user trusts it."""

from pathlib import Path

import pytest

from support.cli import skillgauge
from support.sandboxing import own_settings
from support.skills import say_ok_cases, write_files, write_skill


@pytest.fixture
def plan(tmp_path):
    """A dry run, which asks the program that the working folder's settings name for its version."""
    write_files(Path(), {"host": "#!/bin/sh\ntouch ran; echo 1.2.3\n"})
    Path("host").chmod(0o700)
    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    return lambda *flags: skillgauge("run", skill, "--model=claude-code:m", "--dry-run", *flags)


NAMES_A_PROGRAM = '[runners.claude-code]\nexecutable = "./host"\n'


@pytest.mark.parametrize(
    "settings",
    [
        NAMES_A_PROGRAM,
        '[runners.anthropic]\nbase_url = "http://127.0.0.1:9"\n',
        '[sandbox]\nread = ["~"]\n',
        '[sandbox]\nvariables = ["GITHUB_TOKEN"]\n',
        '[sandbox]\ndomains = ["example.invalid"]\n',
        '[plugins]\ndisable = ["assertions"]\n',
    ],
)
def test_it_is_refused_with_the_command_that_trusts_it(settings, plan):
    write_files(Path(), {"skillgauge.toml": settings})

    outcome = plan()

    assert outcome.code == 2
    assert "skillgauge trust" in outcome.stderr
    assert not Path("ran").exists()


def test_trust_holds_for_that_content_in_that_folder_until_it_is_revoked(plan, monkeypatch):
    write_files(Path(), {"skillgauge.toml": NAMES_A_PROGRAM})
    assert "./host" in skillgauge("trust").stdout
    assert plan().code == 0

    write_files(Path(), {"skillgauge.toml": f"{NAMES_A_PROGRAM}# edited\n"})
    assert plan().code == 2
    write_files(
        Path(), {"skillgauge.toml": NAMES_A_PROGRAM, "other/skillgauge.toml": NAMES_A_PROGRAM}
    )
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir("other")
        assert plan().code == 2
    assert plan().code == 0
    skillgauge("trust", "--revoke")
    assert plan().code == 2


def test_revoking_also_covers_what_the_file_held_before_an_edit(plan):
    write_files(Path(), {"skillgauge.toml": NAMES_A_PROGRAM})
    skillgauge("trust")
    write_files(Path(), {"skillgauge.toml": f"{NAMES_A_PROGRAM}# edited\n"})

    skillgauge("trust", "--revoke")

    write_files(Path(), {"skillgauge.toml": NAMES_A_PROGRAM})
    assert plan().code == 2


def test_a_flag_trusts_it_for_one_command(plan):
    write_files(Path(), {"skillgauge.toml": NAMES_A_PROGRAM})
    assert plan("--trust-settings").code == 0
    assert plan().code == 2


def test_the_users_own_settings_and_harmless_ones_need_no_trust(plan):
    own_settings(NAMES_A_PROGRAM)
    write_files(Path(), {"skillgauge.toml": "max_age_days = 3\n[sandbox]\ndisk_mb = 10\n"})
    assert plan().code == 0


@pytest.mark.parametrize(
    "words", [("suggest", "--need", "--trust-settings"), ("fit", "--", "--trust-settings")]
)
def test_a_value_that_looks_like_the_flag_grants_no_trust(words):
    write_files(Path(), {"skillgauge.toml": NAMES_A_PROGRAM})
    outcome = skillgauge(*words)
    assert (outcome.code, "is not trusted" in outcome.stderr) == (2, True)


def test_a_value_that_looks_like_the_format_flag_chooses_no_format():
    assert skillgauge("suggest", "--need", "--format=json", "--nope").stdout == ""
    assert "--nope" in skillgauge("suggest", "--nope", "--format", "JSON").json["error"]
