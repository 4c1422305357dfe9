import json

import pytest

from skillgauge import Gauge
from support.cli import skillgauge
from support.measured import audit
from support.skills import say_ok_cases, write_files, write_skill


@pytest.fixture
def choose(home):
    """Sets the model in Claude Code's own settings."""
    write_skill(home / ".claude/skills", cases=say_ok_cases(4))

    def write(model):
        settings = json.dumps({"model": model} if model else {})
        write_files(home / ".claude", {"settings.json": settings})

    return write


def model(*arguments):
    result = skillgauge("model", *arguments, "--format=json")
    (host,) = result.json["hosts"]
    return result.code, host["state"], host["audit_again"]


def test_a_change_that_nobody_announced_is_found_until_it_is_accepted(choose):
    choose("old")
    assert model("check") == (0, "stamped", [])
    assert model("check") == (0, "same", [])

    choose("new")
    assert model("check") == model("check") == (1, "changed", ["greet"])
    assert (
        "--baseline claude-code:old --model claude-code:new" in skillgauge("model", "check").stdout
    )

    assert model("bump")[0] == model("check")[0] == 0


@pytest.mark.parametrize(("before", "after"), [(None, "new"), ("old", None)])
def test_a_change_from_or_to_the_hosts_own_choice_is_found(choose, before, after):
    choose(before)
    model("check")
    choose(after)

    assert model("check") == (1, "changed", ["greet"])


def test_an_announced_change_waits_for_the_skills_that_had_a_result(choose, home):
    skills = home / ".claude/skills"
    write_skill(skills, "never-measured")
    model("bump", "new")
    audit(skills)

    assert model("bump", "newer") == (0, "stamped", ["greet"])
    assert model("check") == (1, "unaudited", ["greet"])
    assert Gauge().status().assets[0].verdict == "unverified"

    audit(skills, "down")
    audit(skills, "new")
    assert model("check")[0] == 1

    audit(skills, "newer")
    assert model("check") == (0, "same", [])


def test_naming_the_model_for_the_first_time_outdates_nothing(choose, home):
    audit(home / ".claude/skills")
    assert model("check") == (3, "unknown", [])

    assert model("bump", "another-name") == (0, "stamped", [])


def test_settings_may_follow_an_announcement_but_not_go_back_unseen(choose):
    choose("old")
    model("bump", "new")
    choose("new")
    assert model("check") == (0, "same", [])

    choose("old")
    assert model("check") == (1, "changed", ["greet"])


def test_a_stamp_may_spell_out_the_alias_in_the_settings(choose):
    choose("sonnet")
    model("bump", "claude-sonnet-5-6")

    assert model("check") == (0, "same", [])


def test_each_host_has_its_own_stamp(choose, home):
    (home / ".codex").mkdir()

    assert "--host" in skillgauge("model", "bump", "x").stderr
    skillgauge("model", "bump", "x", "--host", "codex", "--note", "why")

    stamps = [(host.name, host.model, host.note) for host in Gauge().check_model().hosts]
    assert stamps == [("claude-code", None, None), ("codex", "x", "why")]


def test_settings_that_cannot_be_read_are_neither_a_change_nor_a_pass(choose, home):
    choose("old")
    model("check")
    write_files(home / ".claude", {"settings.json": "{"})

    assert model("check") == (3, "unknown", [])
