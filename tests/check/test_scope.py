"""`check --failed`, `--case` and `--against`."""

import shutil

import pytest

from skillgauge import InputError, ReplayOptions
from support.drafted import World
from support.instructed import Followers, edit, text_of, write_instructed
from support.repositories import commit
from support.skills import write_skill


def failed(world):
    return world.gauge.check(failed=True, sandbox_if_any=False, options=ReplayOptions(yes=True))


def test_from_a_finding_to_a_confirmed_fix_is_an_edit_and_one_command(home):
    skill = write_instructed(home / ".claude/skills")
    write_instructed(home / ".claude/skills", "sound", {"greet": "Greet the user by name"})
    world = Followers()
    world.check("old")
    world.skips["new"] = {"wait"}
    world.check("new")
    world.calls.clear()

    edit(skill / "SKILL.md", "Sign each letter", "Sign each letter!")
    still = failed(world)
    world.skips["new"] = set()
    edit(skill / "SKILL.md", "review the spec", "review the spec, always")
    fixed = failed(world)

    assert (still.outcome, [each.name for each in still.assets]) == ("finding", ["greet"])
    assert "is no longer followed" in text_of(still)
    assert (fixed.outcome, fixed.assets[0].closed_findings[0].closed) == ("ok", "fixed")
    assert {request.prompt for _, request in world.calls if request.skill} == {"task 1"}
    assert text_of(fixed).startswith("1 fixed on scripted:new")
    assert fixed.assets[0].verdict == world.gauge.status().assets[0].verdict == "unverified"
    world.calls.clear()
    assert text_of(failed(world)).startswith("Not checked: 2 skills with no open finding")
    assert not world.calls


def test_a_check_of_one_case_does_not_vouch_for_the_others(home):
    write_instructed(home / ".claude/skills")
    world = Followers()
    assert not world.check("old").is_partial
    world.skips["new"] = {"wait"}
    report = world.check("new", case_ids=("task-0",))
    assert (report.outcome, report.is_partial) == ("ok", True)
    assert world.gauge.status().assets[0].verdict != "stable"
    assert world.check("new", case_ids=("task-1",)).outcome == "finding"


def test_a_check_of_one_case_does_not_narrow_a_finding_to_it(home):
    write_instructed(home / ".claude/skills")
    world = Followers()
    world.check("old")
    world.skips["new"] = {"greet"}
    [whole] = world.check("new").assets[0].findings

    [after] = world.check("new", case_ids=("task-1",), fresh=True).assets[0].findings

    assert (after.id, after.cases) == (whole.id, whole.cases)
    assert len(whole.cases) == 5


def gate(world, repository, **more):
    options = ReplayOptions(yes=True)
    return world.gauge.check(
        repository,
        model="scripted:m",
        against="HEAD",
        sandbox_if_any=False,
        options=options,
        **more,
    )


def test_a_gate_drafts_from_the_base_branch_and_only_for_what_was_edited(tmp_path):
    for name in ("greet", "untouched"):
        write_skill(repository := tmp_path / "repository", name)
    commit(repository)
    world = World()
    assert (gate(world, repository).outcome, world.calls) == ("ok", [])

    write_skill(repository, body="Say nothing.")
    report = gate(world, repository)

    [asset] = report.assets
    assert (asset.verdict, asset.cause) == ("degraded", "edit")
    assert text_of(report).splitlines()[1].startswith('Broken: greet: SKILL.md:5 "Say ok."')
    assert "1 skill unchanged since HEAD" in text_of(report)
    write_skill(repository, body="Say ok. Be brief.")
    assert gate(world, repository).assets[0].verdict == "stable"
    with pytest.raises(InputError, match="--failed"):
        gate(world, repository, failed=True)


def test_a_gate_keeps_the_tests_that_the_branch_deletes(tmp_path):
    skill = write_instructed(repository := tmp_path / "repository")
    commit(repository)
    shutil.rmtree(skill / "evals")
    edit(skill / "SKILL.md", "Sign each letter", "")

    class Literal(Followers):
        def trial(self, model, request, number):
            followed, tokens = super().trial(model, request, number)
            return {words: words in request.skill.body for words in followed}, tokens

    report = gate(Literal(), repository)

    assert [each.instruction for each in report.assets[0].findings] == ["sign"]
    assert {each.change for each in report.suite_changes} == {"removed"}
