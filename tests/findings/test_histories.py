"""Histories on which the product once broke the rules. Each step is checked against the model."""

from collections import defaultdict
from itertools import cycle

import pytest

from findings.machine import User
from findings.world import LINE, TOLD
from skillgauge import ReplayOptions
from support.scripted import Scripted
from support.skills import contains, write_skill


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path, asks_all=False)
    user.check()
    return user


def found(user):
    return {(each.check or each.kind): each for each in user.gauge.status().assets[0].findings}


@pytest.mark.parametrize("step", [User.edit, User.release_model])
def test_another_change_does_not_hide_what_a_host_update_broke(user, step):
    user.update_host({"alpha"})
    step(user)
    user.check()
    assert list(found(user)) == ["contains alpha"]


def test_a_reference_outlives_both_its_model_and_its_host(user):
    user.release_model({"alpha"}, behind_alias=True)
    user.retire_model(0)
    user.update_host()
    user.check()
    assert list(found(user)) == ["contains alpha"]


def test_an_edit_is_measured_when_an_alias_is_first_used(user):
    user.switch_model(1)
    user.edit("alpha")
    user.check()
    assert (user.world.setting, found(user)["contains alpha"].cause) == ("latest", "edit")


def test_a_host_update_is_measured_when_an_alias_is_first_used(user):
    user.switch_model(1)
    user.update_host({"alpha"})
    user.check()
    assert found(user)["contains alpha"].cause == "host"


def test_a_loss_of_choice_is_not_taken_for_a_reworded_check(user):
    user.edit("alpha")
    user.check()
    earlier = found(user)["contains alpha"].id
    user.edit("alpha")
    user.reword_check("alpha")
    user.edit("shy")
    user.check()
    assert earlier not in [each.id for each in user.gauge.status().assets[0].findings]


def test_a_skill_keeps_its_findings_if_it_is_reverted_and_then_renamed(user):
    user.edit("eager")
    user.check()
    user.mend()
    user.run()
    user.revert()
    user.check()
    user.rename("hail")
    assert found(user)


def test_a_break_since_the_reference_does_not_hide_one_since_the_last_check(tmp_path):
    user = User(tmp_path, asks_all=False)
    for faults in (["alpha"], ["alpha"], ["alpha", "beta"]):
        for fault in faults:
            user.edit(fault)
        user.check()
    assert found(user).keys() == {"contains alpha", "contains beta"}


def test_deleting_a_broken_check_leaves_no_finding_about_the_same_trials(home):
    def write(*words):
        checks = [contains("ok") | {"weight": 20}, *map(contains, words)]
        cases = [{"id": "one", "prompt": "Task.", "assertions": checks}]
        return write_skill(home / ".claude/skills", cases=cases)

    gauge = Scripted(lambda model, request: "ok, sir" if model == "old" else "ok").gauge
    targets = {"baseline": "scripted:old", "model": "scripted:new"}
    [asset] = gauge.audit(write("sir"), **targets, options=ReplayOptions(repeats=12)).assets
    assert [each.kind for each in asset.findings] == ["check"]

    write()

    assert gauge.status().assets[0].findings == ()


def test_a_drop_in_the_rate_is_blamed_on_what_cost_the_most(home):
    turns = defaultdict(lambda: cycle(["no", "ok", "ok"]))

    def answer(model, request):
        word = next(turns[request.prompt, request.skill.body]) if model == "new" else "ok"
        return f"{word}, {request.skill.body}"

    checks = [contains("ok") | {"weight": 20}, contains("sir")]
    cases = [{"id": f"c{n}", "prompt": f"Task {n}.", "assertions": checks} for n in range(6)]
    gauge = Scripted(answer, modes=["loaded"]).gauge
    for model, body in (("old", "Say sir."), ("new", "Be brief.")):
        skill = write_skill(home, body=body, cases=cases)
        report = gauge.check(skill, model=f"scripted:{model}", options=ReplayOptions(yes=True))

    assert [each.cause for each in report.assets[0].findings if each.kind == "rate"] == ["model"]


def test_a_return_to_a_version_that_was_only_screened_needs_a_check_to_fix_it(user):
    user.edit()
    user.check()
    user.edit("alpha")
    user.check()
    assert list(found(user)) == ["contains alpha"]

    user.revert()
    assert list(found(user)) == ["contains alpha"]

    user.check()
    assert found(user) == {}


def test_undoing_an_edit_fixes_its_finding_after_a_host_update_too(tmp_path):
    user = User(tmp_path, asks_all=False)
    user.accept()
    user.update_host()
    user.edit("shy")
    user.check()
    user.check()
    assert found(user)

    user.revert()

    assert found(user) == {}


def test_an_edit_that_was_undone_while_its_case_was_deleted_stays_fixed(user):
    user.edit("gamma")
    user.check()
    user.delete_or_restore_case("second")
    user.revert()
    user.accept()
    user.edit()
    user.delete_or_restore_case("second")
    assert not found(user)


def test_an_instructions_finding_outlasts_its_line_and_closes_with_the_instruction(user):
    user.release_model({TOLD})
    user.check()
    [first] = found(user).values()
    for line in (f"{LINE}.", "", LINE):
        user.set_line(line)
        user.check()
        assert [each.id for each in found(user).values()] == [first.id]
    user.drop_or_restore_instruction()
    assert not found(user)


def test_a_finding_counts_under_an_alias_that_only_another_skill_was_checked_on(tmp_path):
    user = User(tmp_path, asks_all=True)
    user.switch_model(1)
    user.check()
    user.edit(fault="alpha")
    user.check()
    user.add_twin()
    user.switch_model(0)
    user.check(skill=1)

    assert "degraded" in {each.verdict for each in user.gauge.status().assets}


@pytest.mark.parametrize("revealed_by", ["run", "twin"])
def test_a_verdict_does_not_outlast_a_move_of_its_alias(tmp_path, revealed_by):
    user = User(tmp_path, asks_all=True)
    user.switch_model(1)
    user.check()
    user.check(fresh=True)
    path = str(user.world.path(user.world.skills[0]))
    user.release_model(behind_alias=True)

    if revealed_by == "twin":
        user.add_twin()
    user.run()

    [row] = (each for each in user.gauge.status().assets if each.path == path)
    assert (row.verdict, row.target != "scripted:m0") == ("unverified", True)


def test_undoing_an_edit_that_came_with_a_new_model_fixes_its_finding(user):
    user.release_model()
    user.edit("alpha")
    user.check()
    assert found(user)["contains alpha"].cause == "edit"

    user.revert()

    assert not found(user)


def test_a_finding_that_an_old_version_brings_back_keeps_its_id_when_its_check_is_reworded(user):
    user.edit("beta")
    user.check()
    [first] = found(user).values()
    user.revert()
    user.check()
    user.reword_check("beta")
    user.revert()

    user.check()

    assert [(each.id, each.since) for each in found(user).values()] == [(first.id, first.since)]


def test_accepting_a_version_that_passed_does_not_hide_the_next_break(user):
    user.edit()
    user.check()
    user.edit("beta")
    user.check()
    user.revert()
    user.accept()

    user.edit("beta")
    user.check()

    assert list(found(user)) == ["contains beta"]


def test_if_changed_asks_again_what_an_alias_means_that_was_not_used_last(user):
    user.switch_model(1)
    user.check(fresh=True)
    user.switch_model(0)
    user.check()
    user.release_model({"alpha"}, behind_alias=True)

    user.check(if_changed=True)

    assert list(found(user)) == ["contains alpha"]
