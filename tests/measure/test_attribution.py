import re

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import Trace, UnknownModelError
from support.cli import skillgauge
from support.repositories import commit
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

EDIT = "Say ok, edited."


@pytest.fixture
def skill(tmp_path):
    """Committed, and not yet edited."""
    folder = write_skill(tmp_path, cases=say_ok_cases(10))
    commit(tmp_path)
    return folder


def edit(skill, body=EDIT):
    write_skill(skill.parent, skill.name, body=body)


def failing(model_only=0, edit_only=0, both=0):
    """Fails so many of the cases with each change."""

    def script(model, request):
        lost = (0, model_only, edit_only, both)[(model == "new") + 2 * (EDIT in request.skill.body)]
        return "no" if int(request.prompt[-1]) < lost else "ok"

    return script


def audit(scripted, path, baseline="scripted:old", flags=None, **arguments):
    options = ReplayOptions(**flags or {})
    return scripted.gauge.audit(
        path, baseline=baseline, model="scripted:new", options=options, **arguments
    )


@pytest.mark.parametrize(
    ("lost", "cause", "effects"),
    [
        ((3, 0, 3), "model", (30, 0, 0)),
        ((0, 3, 3), "edit", (0, 30, 0)),
        ((2, 2, 4), "both", (20, 20, 0)),
        ((0, 0, 6), "both", (30, 30, 60)),
        ((4, 0, 0), None, (20, -20, -40)),
        ((0, 0, 0), None, (0, 0, 0)),
    ],
)
def test_the_drop_is_split_between_the_model_and_the_edit(skill, lost, cause, effects):
    edit(skill)
    scripted = Scripted(failing(*lost))
    report = audit(scripted, skill, against="HEAD")
    (asset,) = report.assets
    found = (asset.attribution.model, asset.attribution.edit, asset.attribution.interaction)
    assert (asset.verdict, asset.cause) == ("degraded" if cause else "stable", cause)
    assert tuple(effect.drop_pp for effect in found) == effects
    assert all(e.interval_pp[0] < e.drop_pp < e.interval_pp[1] for e in found)
    assert report.calls <= report.plan.worst_calls
    again = audit(scripted, skill, against="HEAD")
    assert (again.calls, again.plan.worst_calls, again.assets) == (0, 0, report.assets)


def test_the_old_version_comes_from_the_store_with_its_trials(skill):
    scripted = Scripted(failing(0, 5, 5))
    old = scripted.audit(skill, repeats=3).assets[0].fingerprint
    edit(skill)
    scripted.calls.clear()
    (asset,) = audit(scripted, skill, attribute=True, flags={"repeats": 3}).assets
    assert (asset.cause, asset.old_fingerprint) == ("edit", old)
    assert {request.skill.body.strip() for _, request in scripted.calls} == {EDIT}


def test_of_several_stored_versions_the_one_studied_last_is_the_old_one(skill):
    scripted = Scripted(failing())
    for body in ("first", "second", "first"):
        edit(skill, body)
        last = scripted.audit(skill).assets[0].fingerprint
    edit(skill)
    assert audit(scripted, skill, attribute=True).assets[0].old_fingerprint == last


@pytest.mark.parametrize(("lost", "cause"), [((5, 0, 5), "model"), ((0, 5, 5), "edit")])
def test_a_drift_from_a_retired_model_is_settled_without_an_interaction(skill, lost, cause):
    script = failing(*lost)
    scripted = Scripted(script)
    scripted.run(skill, "old", repeats=4)
    edit(skill)

    def retired(model, request):
        if model == "old":
            raise UnknownModelError("gone")
        return script(model, request)

    scripted.script = retired
    assert "--attribute" in scripted.audit(skill).assets[0].reason
    (asset,) = audit(scripted, skill, attribute=True).assets
    assert (asset.verdict, asset.cause, asset.attribution.interaction) == ("degraded", cause, None)


def test_with_no_older_version_it_is_a_plain_audit_and_says_so(skill):
    report = audit(Scripted(failing(5)), skill, attribute=True)
    assert (report.assets[0].cause, report.assets[0].attribution) == ("model", None)
    assert "no older version" in report.warnings[0]


def test_two_names_for_one_model_are_not_split_into_effects(skill):
    edit(skill)
    scripted = Scripted(lambda *_: Trace(output="ok", model="same"))
    (asset,) = audit(scripted, skill, against="HEAD").assets
    assert (asset.verdict, asset.attribution) == ("inconclusive", None)


def test_a_budget_stop_names_no_cause(skill):
    edit(skill)
    report = audit(Scripted(failing(0, 9, 9)), skill, against="HEAD", flags={"max_calls": 50})
    assert (report.assets[0].verdict, report.assets[0].cause) == ("inconclusive", None)


def test_the_gate_replays_only_edited_skills_and_blames_the_edit(tmp_path, skill):
    write_skill(tmp_path, "untouched", cases=say_ok_cases(3))
    commit(tmp_path)
    write_skill(tmp_path, "added", cases=say_ok_cases(3))
    edit(skill)
    scripted = Scripted(failing(both=5))
    report = audit(scripted, tmp_path, None, against="main")
    found = {asset.name: (asset.verdict, asset.cause, asset.unedited) for asset in report.assets}
    assert found == {
        "greet": ("degraded", "edit", False),
        "untouched": ("unverified", None, True),
        "added": ("unverified", None, True),
    }
    assert {(model, request.skill.name) for model, request in scripted.calls} == {("new", "greet")}


def test_the_gate_passes_a_change_that_touches_no_behaviour(skill):
    (skill / "README.md").write_text("news")
    (skill / "SKILL.md").write_bytes((skill / "SKILL.md").read_bytes().replace(b"\n", b"\r\n"))
    report = audit(Scripted(failing()), skill, None, against="HEAD")
    assert (report.outcome, report.calls) == ("ok", 0)


def test_the_gate_does_not_pass_an_edit_that_it_cannot_measure(tmp_path):
    folder = write_skill(tmp_path)
    commit(tmp_path)
    edit(folder)
    assert audit(Scripted(failing()), folder, None, against="HEAD").outcome == "unmeasured"


def test_a_gate_with_no_stored_version_is_unmeasured(skill):
    report = audit(Scripted(failing()), skill, None, attribute=True)
    assert report.outcome == "unmeasured"
    assert "--against" in report.assets[0].reason


def test_an_audit_needs_something_to_compare_with(skill):
    with pytest.raises(InputError, match=r"--baseline.*--against"):
        audit(Scripted(failing()), skill, None)


def test_through_the_real_sdk_the_gate_exits_1_and_the_page_shows_the_effects(skill, serve):
    serve(lambda request: "no" if request.mentions(EDIT) else "ok")
    edit(skill)
    command = ("audit", skill, "--model=anthropic:new", "--against=HEAD", "--yes")
    gate = skillgauge(*command, "--format=json")
    (asset,) = gate.json["assets"]
    assert (gate.code, asset["verdict"], asset["cause"]) == (1, "degraded", "edit")
    page = " ".join(skillgauge(*command, "--baseline=anthropic:old").stdout.split())
    assert "greet: degraded by the edit" in page
    assert re.search(r"old 100% \S+ 100% \S+ new 0% \S+ 0% ", page)
    assert "the model 0 pp" in page
    assert "the edit 100 pp" in page
