"""`check --failed`, `--case` and `--against`."""

import shutil

import pytest
from attrs import evolve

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


def test_the_plan_for_one_case_foresees_the_proof_of_its_failure(home):
    write_instructed(home / ".claude/skills")
    world = Followers()
    world.check("old")
    world.skips["new"] = {"greet"}
    world.check("new")
    world.calls.clear()
    report = world.check("new", case_ids=("task-1",))
    assert 0 < len(world.calls) / 2 <= report.plan.likely_calls <= 2 * len(world.calls)
    assert not report.assets[0].is_reused


def test_a_finding_on_a_near_miss_is_run_again_and_can_be_fixed(home):
    class Eager(Followers):
        def _reply(self, model, request):
            trace = super()._reply(model, request)
            is_eager = model == "new" and request.skill and "!" not in request.skill.description
            if is_eager and request.prompt == "miss 0":
                return evolve(trace, assets_used=(request.skill.name,))
            return trace

    skill, world = write_instructed(home / ".claude/skills"), Eager()
    world.check("old")
    assert world.check("new").outcome == "finding"
    assert world.check("new", case_ids=("miss-0",)).outcome == "finding"
    edit(skill / "SKILL.md", "description: ", "description: Rarely! ")
    fixed = failed(world)
    assert (fixed.outcome, fixed.assets[0].label) == ("ok", "fixed")


def test_a_finding_whose_case_was_deleted_is_not_passed_off_as_fixed(home):
    skill, world = write_instructed(home / ".claude/skills"), Followers()
    world.check("old")
    world.skips["new"] = {"wait"}
    world.check("new")
    edit(skill / "evals/cases.yaml", "task-1", "other")
    edit(skill / "evals/cases.yaml", "task 1", "task 0 again")
    assert "Deleted, not fixed: greet: SKILL.md:6" in text_of(failed(world))


def test_evolve_says_so_when_it_has_only_the_description_to_test(home):
    skill, world = write_instructed(home / ".claude/skills"), Followers()
    world.check("old")
    report = world.gauge.evolve(skill, model="scripted:old", options=world.options(dry_run=True))
    assert "no instruction to repair" in report.warnings[0]


class Literal(Followers):
    def trial(self, model, request, number):
        followed, tokens = super().trial(model, request, number)
        return {words: words in request.skill.body for words in followed}, tokens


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

    report = gate(Literal(), repository)

    assert [each.instruction for each in report.assets[0].findings] == ["sign"]
    assert {each.change for each in report.suite_changes} == {"removed"}


def test_a_gate_follows_a_renamed_skill_and_names_a_removed_one(tmp_path, monkeypatch):
    skill = write_instructed(repository := tmp_path / "repository")
    gone = write_skill(repository, "gone")
    commit(repository)
    shutil.rmtree(gone)
    edit(skill / "SKILL.md", "Sign each letter", "")
    edit(skill / "SKILL.md", "name: greet", "name: hello")
    skill.rename(repository / "hello")
    monkeypatch.chdir(tmp_path)

    report = gate(Literal(), "repository")

    [asset] = report.assets
    assert [each.instruction for each in asset.findings] == ["sign"]
    assert asset.next_command == "skillgauge diagnose repository/hello"
    assert "Removed since HEAD, and so not measured: gone." in text_of(report)
    assert not gate(Literal(), "repository/hello").suite_changes


def test_a_gate_does_not_pass_one_edit_on_the_strength_of_another(tmp_path):
    repository = tmp_path / "repository"
    skills = write_instructed(repository), write_instructed(repository, "shell", setup="true")
    commit(repository)
    for skill in skills:
        edit(skill / "SKILL.md", "letter", "letter!")

    report = gate(Followers(), repository)

    assert report.outcome == "unmeasured"
    assert "Edited, but not measured: shell." in text_of(report)
    assert "| 100% followed | 100% followed |" in text_of(report)
