import json

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import ToolCall, Trace, TrialError
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import write_files, write_skill


def trigger_skill(root, positives=("want 1", "want 2"), negatives=("other 1", "other 2"), **more):
    queries = [{"query": q, "should_trigger": q in positives} for q in (*positives, *negatives)]
    return write_skill(root, files={"evals/trigger.json": json.dumps(queries)}, **more)


def choosing(choose):
    return Scripted(
        lambda model, request: Trace(output="", model=model, assets_used=choose(model, request))
    )


def rightly(model, request):
    return ("greet",) if "want" in request.prompt else ()


def triggers(scripted, path, *, baseline=None, among_installed=False, **flags):
    return scripted.gauge.triggers(
        path,
        model="scripted:new",
        baseline=baseline,
        among_installed=among_installed,
        options=ReplayOptions(**flags),
    )


def test_precision_and_recall_come_with_counts_and_intervals(tmp_path):
    skill = trigger_skill(tmp_path, positives=("want 1", "want 2", "want 3", "missed"))
    fires_on = ("want 1", "want 2", "want 3", "other 1", "other 2")
    report = triggers(choosing(lambda _, r: ("greet",) * (r.prompt in fires_on)), skill)
    (asset,) = report.assets
    assert (asset.recall, asset.precision) == (0.75, 0.6)
    assert (asset.recall_basis.hits, asset.recall_basis.trials) == (9, 12)
    assert asset.recall_basis.interval == pytest.approx((0.468, 0.911), abs=0.001)
    assert (report.calls, report.outcome) == (18, "finding")


def test_a_trial_is_only_offered_the_skill_and_may_stop_once_it_is_chosen(tmp_path):
    scripted = choosing(rightly)
    assert triggers(scripted, trigger_skill(tmp_path)).outcome == "ok"
    assert {(r.mode, r.stop_on_trigger) for _, r in scripted.calls} == {("offered", True)}


def test_one_slip_in_three_trials_lowers_recall_but_is_no_finding(tmp_path):
    slips = iter([True])
    scripted = choosing(lambda m, r: () if next(slips, False) else rightly(m, r))
    report = triggers(scripted, trigger_skill(tmp_path))
    assert (report.assets[0].recall, report.outcome) == (5 / 6, "ok")


def test_a_crash_is_neither_a_miss_nor_a_rightly_ignored_prompt(tmp_path):
    def crash_on_some(model, request):
        if request.prompt != "want 1":
            raise TrialError("exit 1", "crash")
        return ("greet",)

    report = triggers(choosing(crash_on_some), trigger_skill(tmp_path))
    (asset,) = report.assets
    assert (asset.recall, asset.precision, asset.errors) == (1, None, 9)
    assert (asset.inconclusive, report.outcome) == (True, "unmeasured")


@pytest.mark.parametrize(
    ("cases", "choose", "recall", "note"),
    [
        ({"negatives": ()}, rightly, 1, "no negative cases"),
        ({"positives": ()}, rightly, None, "no positive cases"),
        ({}, lambda *_: (), 0, "it never triggered"),
        ({}, lambda *_: None, None, "no positive case could be graded"),
    ],
)
def test_precision_that_cannot_be_known_is_null(tmp_path, cases, choose, recall, note):
    (asset,) = triggers(choosing(choose), trigger_skill(tmp_path, **cases)).assets
    assert (asset.precision, asset.recall, asset.note) == (None, recall, note)


def test_a_skill_without_cases_is_unmeasured(tmp_path):
    report = triggers(choosing(rightly), write_skill(tmp_path))
    assert (report.outcome, report.calls, report.assets[0].recall) == ("unmeasured", 0, None)


def test_a_runner_that_cannot_offer_is_refused_before_any_call(tmp_path):
    with pytest.raises(InputError, match="offered mode"):
        triggers(Scripted(lambda *_: "ok", modes=("loaded",)), trigger_skill(tmp_path))


def test_the_rival_that_took_a_prompt_is_named_and_an_installed_copy_is_no_rival(tmp_path, home):
    for name in ("thief", "bystander", "greet"):
        write_skill(home / ".claude/skills", name, body="installed")

    def steal(model, request):
        if request.rivals and request.prompt == "want 2":
            return ("thief", "bystander")
        return ("bystander", "greet") if request.rivals else rightly(model, request)

    skill, scripted = trigger_skill(tmp_path), choosing(steal)
    (alone,) = triggers(scripted, skill).assets
    (among,) = triggers(scripted, skill, among_installed=True).assets
    assert (alone.recall, alone.rivals) == (1, ())
    assert (among.recall, sorted(among.rivals)) == (0.5, ["bystander", "thief"])
    assert [case.taken_by for case in among.cases] == [{}, {"thief": 3}, {}, {}]


def test_asking_for_rivals_when_none_is_installed_says_so(tmp_path):
    report = triggers(choosing(rightly), trigger_skill(tmp_path), among_installed=True)
    assert "No other installed skill" in report.warnings[0]


@pytest.mark.parametrize(
    ("new_chooses", "verdict", "outcome"), [(False, "degraded", "finding"), (True, "stable", "ok")]
)
def test_a_baseline_gives_a_verdict_on_lost_triggering(tmp_path, new_chooses, verdict, outcome):
    scripted = choosing(lambda m, r: rightly(m, r) if m == "old" or new_chooses else ())
    skill = trigger_skill(tmp_path)
    report = triggers(scripted, skill, baseline="scripted:old")
    (asset,) = report.assets
    assert (asset.verdict, asset.drop_pp) == (verdict, 0 if new_chooses else 100)
    assert report.outcome == outcome
    assert asset.near_misses.verdict == "stable"
    again = triggers(scripted, skill, baseline="scripted:old")
    assert (again.calls, again.assets) == (0, report.assets)


def test_the_extra_rounds_of_a_verdict_do_not_flatter_precision(tmp_path):
    scripted = choosing(lambda *_: ("greet",))
    (asset,) = triggers(scripted, trigger_skill(tmp_path), baseline="scripted:old").assets
    assert asset.recall_basis.trials > 6
    assert asset.precision == 0.5


def test_a_dry_run_plans_the_calls_that_a_real_one_makes(tmp_path):
    scripted, skill = choosing(rightly), trigger_skill(tmp_path)
    dry = triggers(scripted, skill, dry_run=True)
    assert (scripted.calls, dry.outcome) == ([], "ok")
    assert dry.plan.worst_calls == triggers(scripted, skill).calls == 12


def test_through_the_real_sdk_the_body_is_never_sent_and_the_page_names_the_rival(
    tmp_path, home, serve
):
    write_skill(home / ".claude/skills", "thief")
    skill = trigger_skill(tmp_path, body="CANARY")
    leaked = []

    def script(request):
        leaked.append(request.mentions("CANARY"))
        if request.tool_results or "want" not in request.prompt:
            return "done"
        name = "greet" if "1" in request.prompt else "thief"
        return Reply(tool_calls=[ToolCall("Skill", {"skill": name})])

    serve(script)
    command = ("triggers", skill, "--model=anthropic:m", "--among-installed")
    page, data = skillgauge(*command), skillgauge(*command, "--format=json").json
    assert leaked
    assert not any(leaked)
    assert page.code == 1
    assert "taken by thief (3)" in page.stdout
    assert "50% (3/6; 19 to 81%)" in page.stdout
    contract = {key: data["assets"][0][key] for key in ("name", "precision", "recall", "errors")}
    assert contract == {"name": "greet", "precision": 1, "recall": 0.5, "errors": 0}


def test_a_case_that_cannot_be_staged_is_left_out_and_named(tmp_path):
    cases = [{"id": "a", "prompt": "want"}, {"id": "b", "prompt": "x", "fixtures": ["absent.txt"]}]
    skill = write_files(write_skill(tmp_path), {"evals/cases.yaml": json.dumps({"cases": cases})})
    report = triggers(choosing(rightly), skill)
    assert [case.id for case in report.assets[0].cases] == ["a"]
    assert "'b' is skipped" in report.warnings[0]
