import gc

import pytest

from skillgauge import InputError, ReplayOptions
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill


@pytest.fixture
def skill(tmp_path):
    cases = say_ok_cases(3)
    cases[0] |= {"episodes": ["one"], "rubric": ["It is polite."]}
    return write_skill(tmp_path, cases=cases)


def says_ok(**settings):
    return Scripted(lambda model, request: "ok", **settings)


@pytest.mark.parametrize("command", ["run", "audit", "triggers", "ablate"])
@pytest.mark.parametrize("flags", [{}, {"max_calls": 50}])
def test_no_study_sends_history_unasked_and_a_budget_is_no_consent(skill, command, flags):
    scripted = says_ok()
    targets = {"model": "scripted:new"} | (
        {"baseline": "scripted:old"} if command == "audit" else {}
    )
    with pytest.raises(InputError, match=r"your history to .*scripted:new.* Add --yes"):
        getattr(scripted.gauge, command)(skill, options=ReplayOptions(**flags), **targets)
    assert not scripted.calls


def test_the_question_names_the_judge_too_and_no_means_no(skill):
    asked = []
    scripted = says_ok(confirm=asked.append)
    with pytest.raises(InputError, match="Cancelled"):
        scripted.audit(skill, judges="scripted:judge")
    assert not scripted.calls
    [plan] = asked
    assert set(plan.history_to) == {"scripted:old", "scripted:new", "scripted:judge"}
    assert "scripted:judge" in str(plan)


def test_a_confirmation_lets_it_go(skill):
    assert says_ok(confirm=lambda plan: True).run(skill).calls == 3


def test_with_yes_the_target_is_still_named_before_the_first_call(skill):
    scripted = says_ok()
    assert scripted.run(skill, yes=True).calls == 3
    assert "your history to scripted:new" in str(scripted.events[0])


def test_a_dry_run_names_the_target_and_needs_no_consent(skill):
    assert says_ok().run(skill, dry_run=True).plan.history_to == ("scripted:new",)


def test_reading_stored_trials_needs_no_consent_but_judging_them_does(skill):
    scripted = says_ok()
    scripted.run(skill, yes=True)
    assert scripted.run(skill).calls == 0
    with pytest.raises(InputError, match=r"your history to scripted:judge\."):
        scripted.run(skill, judges="scripted:judge")


def test_a_command_that_goes_on_without_an_approved_plan_is_stopped(skill, recwarn):
    scripted = says_ok()
    options = ReplayOptions(judges="scripted:judge", dry_run=True)
    with pytest.raises(InputError, match="which the plan did not say"):
        scripted.gauge.grade(skill, case="case-0", response="ok", options=options)
    gc.collect()
    assert not scripted.calls
    assert not [each for each in recwarn if "never awaited" in str(each.message)]


def test_a_small_check_needs_no_consent_after_it_has_asked_which_model_is_served(tmp_path, serve):
    serve(lambda request: "ok")
    skill = write_skill(tmp_path, cases=say_ok_cases(3))

    for model in ("claude-sonnet-4-6", "claude-sonnet-5-6"):
        done = skillgauge("check", skill, f"--model=anthropic:{model}", "--no-sandbox")
        assert done.code == 0, done.stderr
