import os
from pathlib import Path

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import ModelInfo, Price, Trace, UnknownModelError
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_skill


def always_ok(model, request):
    return "ok"


def new_fails(model, request):
    return "no" if model == "new" else "ok"


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, cases=say_ok_cases(4))


def test_a_finished_audit_reruns_without_calls_and_says_the_same(skill):
    scripted = Scripted(new_fails)
    first, again = scripted.audit(skill), scripted.audit(skill)
    assert (first.calls, again.calls) == (40, 0)
    assert again.assets == first.assets


def test_more_repeats_pay_only_for_the_missing_trials(skill):
    scripted = Scripted(always_ok)
    scripted.run(skill, repeats=2)
    report = scripted.run(skill, repeats=3)
    assert (report.calls, report.assets[0].passed) == (4, 12)


def test_a_changed_check_regrades_stored_traces_without_a_replay(skill, tmp_path):
    scripted = Scripted(always_ok)
    scripted.run(skill)
    stricter = [case | {"assertions": [contains("okay")]} for case in say_ok_cases(4)]
    report = scripted.run(write_skill(tmp_path, cases=stricter))
    assert (report.calls, report.assets[0].failed) == (0, 4)


@pytest.mark.parametrize(
    ("change", "flags", "calls"),
    [
        ({"body": "Say ok, twice."}, {}, 4),
        ({"files": {"scripts/helper.py": "print()"}}, {}, 4),
        ({"files": {"README.md": "About."}}, {}, 0),
        ({"cases": [*say_ok_cases(3), say_ok_cases(4)[3] | {"prompt": "other"}]}, {}, 1),
        ({"cases": [*say_ok_cases(3), say_ok_cases(4)[3] | {"files": {"a.txt": "a"}}]}, {}, 1),
        ({}, {"mode": "offered"}, 4),
        ({}, {"allowed_tools": ["Bash"]}, 4),
        ({}, {"fresh": True}, 4),
    ],
)
def test_only_what_the_model_would_see_differently_is_replayed(
    skill, tmp_path, change, flags, calls
):
    scripted = Scripted(always_ok)
    scripted.run(skill)
    write_skill(tmp_path, **change)
    assert scripted.run(skill, **flags).calls == calls


def test_cases_with_one_prompt_do_not_share_a_trial(tmp_path):
    twins = [case | {"prompt": "the same"} for case in say_ok_cases(2)]
    scripted = Scripted(always_ok)
    skill = write_skill(tmp_path, cases=twins)
    assert [scripted.run(skill).calls, scripted.run(skill).calls] == [2, 0]


def test_fresh_counts_only_the_new_trials(skill):
    scripted = Scripted(always_ok)
    scripted.audit(skill)
    scripted.script = new_fails
    asset = scripted.audit(skill, fresh=True).assets[0]
    assert (asset.verdict, asset.candidate.passed) == ("degraded", 0)


def test_an_alias_costs_one_call_to_confirm(skill):
    scripted = Scripted(lambda model, request: Trace(output="ok", model="new-2026"))
    scripted.run(skill)
    report = scripted.run(skill)
    assert (report.calls, report.assets[0].served) == (1, "new-2026")


def test_an_alias_that_moved_reuses_nothing(skill):
    scripted = Scripted(lambda model, request: Trace(output="ok", model="new-2026"))
    scripted.run(skill)
    scripted.script = lambda model, request: Trace(output="no", model="new-2027")
    asset = scripted.run(skill).assets[0]
    assert (asset.passed, asset.failed) == (0, 4)


def test_old_trials_serve_a_baseline_but_not_a_candidate(skill):
    scripted = Scripted(always_ok)
    scripted.audit(skill, repeats=3)
    Path("skillgauge.toml").write_text("max_age_days = 0")
    scripted.calls.clear()
    scripted.audit(skill, repeats=3)
    assert (len(scripted.calls_to("old")), len(scripted.calls_to("new"))) == (0, 12)


def test_a_candidate_reuses_nothing_from_another_host_version(skill):
    def on_host(version):
        return Scripted(always_ok, info=ModelInfo(price=Price(0, 0), host_version=version))

    assert [on_host(version).run(skill).calls for version in ("1", "1", "2")] == [4, 0, 4]


def old_has_retired(model, request):
    if model == "old":
        raise UnknownModelError("no such model")
    return "no"


def test_a_retired_baseline_still_gives_a_verdict_from_its_stored_trials(skill):
    scripted = Scripted(always_ok)
    scripted.run(skill, "old", repeats=3)
    scripted.script = old_has_retired
    report = scripted.audit(skill, repeats=5)
    assert (report.assets[0].verdict, report.assets[0].baseline.passed) == ("degraded", 12)
    assert any("no longer served" in warning for warning in report.warnings)


def test_an_edit_since_a_retired_baseline_is_drift_and_not_the_models_fault(skill, tmp_path):
    scripted = Scripted(always_ok)
    scripted.run(skill, "old", repeats=3)
    write_skill(tmp_path, body="Edited.")
    scripted.script = old_has_retired
    asset = scripted.audit(skill).assets[0]
    assert (asset.verdict, asset.drop_pp) == ("drift", None)


def test_a_baseline_that_was_never_served_is_a_mistake_and_not_a_retirement(skill):
    with pytest.raises(UnknownModelError):
        Scripted(old_has_retired).audit(skill)


def test_two_names_for_one_model_are_not_called_stable(skill):
    scripted = Scripted(lambda model, request: Trace(output="ok", model="same"))
    assert scripted.audit(skill).assets[0].verdict == "inconclusive"


def test_one_model_is_compared_with_its_own_past_only_on_request(skill):
    scripted = Scripted(always_ok)
    scripted.run(skill, repeats=3)
    scripted.script = new_fails
    same = {"baseline": "scripted:new", "model": "scripted:new"}
    with pytest.raises(InputError, match="--fresh"):
        scripted.gauge.audit(skill, **same)
    report = scripted.gauge.audit(skill, **same, options=ReplayOptions(fresh=True))
    assert report.assets[0].verdict == "degraded"


def test_a_trial_sees_a_snapshot_without_the_suite(skill):
    seen = []
    Scripted(lambda model, request: seen.append(os.listdir(request.skill.folder)) or "").run(skill)
    assert seen == [["SKILL.md"]] * 4
