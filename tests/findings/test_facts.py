"""Facts with people's grades, with drafted cases, and with the user's history."""

import gzip
import shutil
from pathlib import Path

import pytest

from skillgauge.settings import default_home
from support.drafted import World
from support.drafter import is_reading
from support.mined import adopted
from support.skills import say_ok_cases, write_skill
from support.standing import Models


def standing(skill):
    return Models().standing(skill)


@pytest.fixture
def skills(home):
    return home / ".claude/skills"


def grade_all(world, found, met):
    with world.gauge.stored() as stored:
        for trial in found.trials:
            stored.context.store.rulings.set(trial, f"instruction:{found.instruction}", met, {})


def test_peoples_grades_withdraw_a_finding_until_they_are_taken_back(skills):
    skill, world = write_skill(skills), World()
    world.broken["new"] = [1]
    world.check()
    first = world.check(model="new").assets[0]
    [found], before = first.findings, standing(skill)

    grade_all(world, found, True)
    assert (standing(skill).findings, standing(skill).closed) == ((), ())
    assert world.check(model="new").assets[0].verdict == standing(skill).verdict == "stable"

    grade_all(world, found, None)
    assert standing(skill).findings == before.findings
    again = world.check(model="new").assets[0]
    assert (again.drop_pp, again.interval_pp) == (first.drop_pp, first.interval_pp)
    assert again.p_value == first.p_value


def test_a_namesake_gets_drafts_of_its_own(skills, home):
    first, world = write_skill(skills), World()
    world.check()
    twin = write_skill(home / ".codex/skills", body="Say ok. Then bow.", description="For bowing.")
    assert not world.gauge.list_cases(twin).cases

    assert world.check([twin]).assets[0].recorded
    own, other = ({c.id for c in world.gauge.list_cases(each).cases} for each in (first, twin))
    assert (len(own), len(other), own & other) == (7, 7, set())


def test_drafts_follow_a_rename(skills):
    skill, world = write_skill(skills), World()
    world.broken["new"] = [1]
    world.check()
    [found] = world.check(model="new").assets[0].findings
    shutil.rmtree(skill)
    renamed = write_skill(skills, "welcome")

    assert [each.id for each in standing(renamed).findings] == [found.id]
    report = world.check(model="new")
    assert [each.id for each in report.assets[0].findings] == [found.id]
    assert sum(is_reading(request.prompt) for _, request in world.calls) == 1
    assert [each.id for each in standing(renamed).findings] == [found.id]


def test_forget_and_export_strike_the_mined_case_and_keep_the_other_findings(
    skills, home, monkeypatch
):
    skill, world = write_skill(skills), World("0123y")
    adopted(home, "Please greet my dear old aunt warmly", "splendid, ok", skill="greet")
    world.broken["new"] = [0, "y"]  # By the last letter of the prompt.
    world.check()
    findings = world.check(model="new").assets[0].findings
    found = {each.cases[0]: each.id for each in findings}
    [mined] = [case for case in found if case.startswith("mined-")]
    del found[mined]
    assert found

    world.gauge.export_store("shared.gz")
    assert mined.encode() not in gzip.decompress(Path("shared.gz").read_bytes())
    world.gauge.forget(asset="greet")
    assert {each.cases[0]: each.id for each in standing(skill).findings} == found
    assert mined.encode() not in (default_home() / "skillgauge.db").read_bytes()

    monkeypatch.setenv("SKILLGAUGE_HOME", str(home / "another"))
    Models().gauge.import_store("shared.gz")
    assert {each.cases[0]: each.id for each in standing(skill).findings} == found


def test_a_repeated_command_adds_no_fact(skills):
    write_skill(skills, cases=say_ok_cases(3))
    models = Models()
    models.check("old")
    for _ in range(3):
        models.check("new")
    with models.gauge.stored() as stored:
        assert len(stored.context.store.facts.named(["greet"])) == 2
