"""`check --failed`, `--case` and `--against`."""

import shlex
import shutil

import pytest
from attrs import evolve

from skillgauge import InputError, ReplayOptions
from support.drafted import World
from support.instructed import Followers, edit, text_of, write_instructed
from support.repositories import commit
from support.skills import contains, write_skill


def failed(world, **flags):
    options = ReplayOptions(yes=True, **flags)
    return world.gauge.check(failed=True, sandbox_if_any=False, options=options)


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


@pytest.mark.parametrize("checks", [{}, {"assertions": [contains("ok")]}], ids=["tasks", "suite"])
def test_a_repair_for_a_new_model_is_confirmed_on_that_model_within_the_plan(home, checks):
    skill, world = write_instructed(home / ".claude/skills", tasks=3, **checks), Followers()
    world.check("old")
    world.skips["new"] = {"choice"}
    assert {each.kind for each in world.check("new").assets[0].findings} == {"choice"}
    world.skips["new"] = set()
    edit(skill / "SKILL.md", "description: ", "description: Always! ")
    world.calls.clear()

    fixed = failed(world)

    assert (fixed.outcome, fixed.assets[0].label) == ("ok", "fixed")
    trials = {(model, request.mode) for model, request in world.calls if request.skill}
    assert trials == {("new", "offered")}
    assert fixed.plan.likely_calls / 2 <= world.skill_calls() <= fixed.plan.likely_calls


def test_failed_tests_the_model_on_which_an_audit_found_something(home):
    skill, world = write_instructed(home / ".claude/skills"), Followers()
    world.check("old")
    world.skips["new"] = {"wait"}
    world.gauge.audit(skill, baseline="scripted:old", model="scripted:new", options=world.options())
    world.skips["new"] = set()
    edit(skill / "SKILL.md", "letter", "letter!")
    assert text_of(failed(world)).startswith("1 fixed on scripted:new")


def test_failed_runs_a_failing_skill_again_after_an_edit(home):
    skill, world = write_instructed(home / ".claude/skills", tasks=2), Followers()
    world.skips["old"] = {"greet", "wait"}
    assert world.check("old").assets[0].verdict == "failing"
    edit(skill / "SKILL.md", "letter", "letter!")
    assert failed(world).outcome == "finding"


def test_a_near_miss_alone_is_run_whether_or_not_it_can_be_compared(home):
    skill, world = write_instructed(home / ".claude/skills"), Followers()
    first = world.check("old", case_ids=("miss-0",))
    world.check("old")
    edit(skill / "SKILL.md", "letter", "letter!")
    edited = world.check("old", case_ids=("miss-0",))

    for report in (first, edited):
        assert (report.outcome, report.assets[0].candidate.rate) == ("ok", 1)
    assert "is the baseline" not in text_of(first)


def test_failed_says_why_it_runs_nothing(home):
    skill, world = write_instructed(home / ".claude/skills"), Followers()
    world.check("old")
    world.skips["new"] = {"wait"}
    world.check("new")
    edit(skill / "SKILL.md", "letter", "letter!")

    with pytest.raises(InputError, match=r"No open finding is about task-0\..*: task-1\."):
        failed(world, case_ids=("task-0",))
    assert "Not tested again: greet: stopped at" in text_of(failed(world, max_calls=0))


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


@pytest.mark.parametrize("name", ["greet", "hello"])
def test_what_a_gate_drafts_serves_the_commands_after_it(tmp_path, name):
    skill = write_skill(repository := tmp_path / "repository", body="Say ok.\nA.\nB.\nC.")
    commit(repository)
    edit(skill / "SKILL.md", "Say ok.", "Say nothing.")
    edit(skill / "SKILL.md", "name: greet", f"name: {name}")
    skill.rename(repository / name)
    world = World()

    found = [each.id for each in gate(world, repository).assets[0].findings]

    assert found
    assert [each.id for each in gate(world, repository).assets[0].findings] == found
    assert world.gauge.diagnose(repository / name).outcome == "finding"


def test_a_gate_keeps_the_tests_that_the_branch_deletes(tmp_path):
    skill = write_instructed(repository := tmp_path / "repository")
    commit(repository)
    shutil.rmtree(skill / "evals")
    edit(skill / "SKILL.md", "Sign each letter", "")

    report = gate(Literal(), repository)

    assert [each.instruction for each in report.assets[0].findings] == ["sign"]
    assert {each.change for each in report.suite_changes} == {"removed"}
    assert "Next: undo the changes to its tests, then run skillgauge diagnose" in text_of(report)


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


def test_a_gate_in_ci_suggests_a_command_that_works_in_another_clone(tmp_path, monkeypatch):
    skill = write_instructed(tmp_path / "checkout/skills")
    commit(tmp_path / "checkout")
    edit(skill / "SKILL.md", "Sign each letter", "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CI", "true")
    [asset] = gate(Literal(), "checkout/skills").assets

    commit(own := (tmp_path / "checkout").rename(tmp_path / "own"))
    monkeypatch.chdir(own)
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "another-store"))
    _, command, path, *flags = shlex.split(asset.next_command)
    given = {flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    [again] = getattr(Literal().gauge, command)(path, sandbox_if_any=False, **given).assets

    assert [each.instruction for each in again.findings] == ["sign"]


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

    commit(repository)
    write_instructed(repository, "new", setup="true")
    edit(skills[0] / "SKILL.md", "letter!", "letter")
    assert gate(Followers(), repository).outcome == "unmeasured"
