import itertools

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import Trace, TrialError
from support.cli import skillgauge
from support.measured import audit, scripted_gauge
from support.skills import contains, say_ok_cases, write_skill

CASES = say_ok_cases(4)


def regress(*paths, **options):
    def refuse(model, request):
        raise AssertionError("regress must call no model")

    return scripted_gauge(refuse).regress(paths, **options)


def cells(asset):
    return [(cell.target, cell.rate, cell.verdict) for cell in asset.cells]


def test_it_repeats_an_audits_verdicts_and_numbers_with_no_call(tmp_path):
    write_skill(tmp_path, "fragile", body="FAILS-ON-new", cases=CASES)
    write_skill(tmp_path, "sturdy", cases=CASES)
    audited = audit(tmp_path).assets

    report = regress()

    assert [asset.verdict for asset in report.assets] == ["degraded", "stable"]
    for before, (old, new) in zip(audited, (a.cells for a in report.assets), strict=True):
        assert (old.verdict, old.passed) == (None, before.baseline.passed)
        assert (new.drop_pp, new.interval_pp) == (before.drop_pp, before.interval_pp)
    assert skillgauge("regress").code == 1


def test_an_edit_is_drift_and_never_the_models_fault(tmp_path):
    folder = write_skill(tmp_path, cases=CASES)
    scripted_gauge().run(folder, model="scripted:old", options=ReplayOptions(repeats=5))
    write_skill(tmp_path, body="FAILS-ON-new", cases=CASES)
    assert regress(folder).assets[0].verdict == "unverified"

    scripted_gauge().run(folder, model="scripted:new", options=ReplayOptions(repeats=5))

    assert cells(regress().assets[0]) == [("scripted:old", 1, None), ("scripted:new", 0, "drift")]
    shown = skillgauge("regress")
    assert (shown.code, "FINGERPRINT-DRIFT" in shown.stdout) == (0, True)


def test_old_and_new_rows_coexist_and_the_current_one_decides(tmp_path):
    audit(write_skill(tmp_path, body="FAILS-ON-new", cases=CASES))
    audit(write_skill(tmp_path, cases=CASES))

    (asset,) = regress().assets

    assert [cell.verdict for cell in asset.cells] == [None, "degraded", None, "stable"]
    assert asset.verdict == "stable"


def test_without_a_path_the_installed_copy_is_the_current_one(home):
    audit(write_skill(home / ".claude/skills", cases=CASES))
    write_skill(home / ".claude/skills", body="Edited.", cases=CASES)

    assert regress().assets[0].reason == "it was edited after its last check"


def test_changed_checks_regrade_every_row(tmp_path):
    audit(write_skill(tmp_path, body="FAILS-ON-new", cases=CASES))
    lenient = [{**case, "assertions": [contains("o")]} for case in CASES]

    (asset,) = regress(write_skill(tmp_path, body="FAILS-ON-new", cases=lenient)).assets

    assert [cell.rate for cell in asset.cells] == [1, 1]


def test_another_baseline_can_be_chosen_by_its_alias(tmp_path):
    folder = write_skill(tmp_path, cases=CASES)
    gauge = scripted_gauge(
        lambda model, _: Trace(output="ok" if model == "old" else "no", model=f"{model}-1")
    )
    gauge.audit(folder, baseline="scripted:old", model="scripted:new")

    (asset,) = regress(baseline="scripted:new").assets

    assert cells(asset) == [("scripted:new-1", 0, None), ("scripted:old-1", 1, "improved")]
    with pytest.raises(InputError, match="No trial of scripted:other"):
        regress(baseline="scripted:other")


def test_the_threshold_can_be_changed_afterwards(tmp_path):
    calls = itertools.count()
    gauge = scripted_gauge(lambda m, r: "no" if m == "new" and next(calls) % 3 == 0 else "ok")
    folder = write_skill(tmp_path, cases=CASES)
    options = ReplayOptions(repeats=8)
    gauge.audit(folder, baseline="scripted:old", model="scripted:new", options=options)

    assert regress().assets[0].verdict == "degraded"
    (asset,) = regress(threshold=40).assets
    assert (asset.cells[1].verdict, asset.verdict) == ("stable", "degraded")  # It is still open.


def test_two_runs_are_judged_only_when_a_baseline_is_named(tmp_path):
    folder = write_skill(tmp_path, body="FAILS-ON-new", cases=CASES)
    for model in ("old", "new"):
        scripted_gauge().run(folder, model=f"scripted:{model}", options=ReplayOptions(repeats=5))

    shown = skillgauge("regress")

    assert (shown.code, "It passes less on scripted:new" in shown.stdout) == (0, True)
    assert regress(baseline="scripted:old").assets[0].verdict == "degraded"


def test_the_survivors_of_an_outage_prove_nothing(tmp_path):
    calls = itertools.count()

    def script(model, request):
        if model == "new" and next(calls) % 2:
            raise TrialError("down")
        return "ok" if model == "old" else "no"

    folder, options = write_skill(tmp_path, cases=say_ok_cases(9)), ReplayOptions(repeats=8)
    scripted_gauge(script).audit(
        folder, baseline="scripted:old", model="scripted:new", options=options
    )

    (asset,) = regress().assets

    assert (asset.verdict, asset.cells[1].drop_pp) == ("inconclusive", None)


def test_trials_in_different_modes_are_not_compared(tmp_path):
    folder = write_skill(tmp_path, body="FAILS-ON-new", cases=CASES)
    for model, mode in (("old", "loaded"), ("new", "offered")):
        options = ReplayOptions(repeats=5, mode=mode)
        scripted_gauge().run(folder, model=f"scripted:{model}", options=options)

    assert regress().assets[0].verdict == "unverified"


def test_an_empty_store_is_not_a_clean_result():
    assert skillgauge("regress").code == 3


def test_a_degraded_skill_is_not_hidden_by_another_of_its_name(home):
    fragile = write_skill(home / ".claude/skills", body="FAILS-ON-new", cases=CASES)
    other_cases = [{**case, "prompt": case["prompt"] + "!"} for case in CASES]
    sturdy = write_skill(home / ".codex/skills", cases=other_cases)

    report = audit([fragile, sturdy])

    (warning,) = report.warnings
    assert [item.name for item in report.items()] == [f"greet ({fragile})", f"greet ({sturdy})"]
    assert str(fragile) in warning
    assert str(sturdy) in warning
    assert sorted(asset.verdict for asset in regress().assets) == ["degraded", "stable"]


def test_an_audit_that_is_cut_short_does_not_undo_a_verdict(tmp_path):
    folder = write_skill(tmp_path, body="FAILS-ON-new", cases=CASES)
    audit(folder)

    cut = audit(folder, options=ReplayOptions(fresh=True, max_calls=2))

    assert (cut.assets[0].verdict, regress().assets[0].verdict) == ("degraded", "degraded")
