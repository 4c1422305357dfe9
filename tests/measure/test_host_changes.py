"""A host that is upgraded between two arms, or swaps the model, is not the skill's fault."""

import pytest

from skillgauge import ReplayOptions
from skillgauge.kernel import ModelInfo, Price, Trace, UnknownModelError
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill


def host(version, script):
    return Scripted(script, info=ModelInfo(price=Price(0, 0), host_version=version))


@pytest.fixture
def skill(tmp_path):
    """With a passing baseline, stored under version 1 of the host."""
    folder = write_skill(tmp_path, cases=say_ok_cases(4))
    host("1.0", lambda *_: "ok").run(folder, "old", repeats=5)
    return folder


def half_broken(model, request):
    return "ok" if request.prompt < "task 2" else "no"


def test_a_baseline_from_an_older_host_still_clears_a_skill_and_the_upgrade_is_reported(skill):
    scripted = host("2.0", lambda *_: "ok")
    report = scripted.audit(skill)
    assert (report.assets[0].verdict, scripted.calls_to("old")) == ("stable", [])
    assert report.warnings == ("greet: scripted went from 1.0 to 2.0 between the arms.",)


@pytest.mark.parametrize("repeats", [None, 5])
def test_a_drop_that_the_upgrade_caused_is_the_hosts(skill, repeats):
    scripted = host("2.0", half_broken)
    report = scripted.audit(skill, repeats=repeats)
    (asset,) = report.assets
    assert (asset.verdict, asset.cause, asset.baseline.host_versions) == (
        "degraded",
        "host",
        ("2.0",),
    )
    assert "passed 100% (20/20) then and 50%" in report.warnings[0]
    assert report.calls <= report.plan.worst_calls
    again = scripted.audit(skill, repeats=repeats)
    assert (again.calls, again.assets[0].findings) == (0, asset.findings)


def test_a_drop_that_holds_on_one_host_version_is_the_models(skill):
    (asset,) = host("2.0", lambda model, _: "ok" * (model == "old")).audit(skill).assets
    assert (asset.verdict, asset.cause) == ("degraded", "model")
    assert asset.baseline.host_versions == asset.candidate.host_versions


def test_a_drop_that_cannot_be_told_from_the_upgrade_is_inconclusive(skill):
    def retired(model, request):
        if model == "old":
            raise UnknownModelError("gone")
        return "no"

    (asset,) = host("2.0", retired).audit(skill).assets
    assert (asset.verdict, asset.drop_pp) == ("inconclusive", None)
    assert "went from 1.0 to 2.0" in asset.reason


def test_a_fallback_model_gives_no_lift_and_no_recall(skill):
    def fall_back(model, request):
        return Trace(output="no", model="spare", assets_used=(), fell_back=True)

    gauge, options = Scripted(fall_back).gauge, ReplayOptions()
    lift = gauge.ablate(skill, model="scripted:new", options=options)
    choice = gauge.triggers(skill, model="scripted:new", options=options)
    assert lift.outcome == choice.outcome == "unmeasured"
    assert lift.assets[0].lift_pp is choice.assets[0].recall is None
    assert "spare answered in place of" in lift.assets[0].reason
    assert "spare answered in place of" in choice.assets[0].note
