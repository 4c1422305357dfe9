"""What one audit sees: broken cases, and what else a change of model breaks."""

import asyncio
import json
from pathlib import Path

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import ModelInfo, Price, Score, Trace, TrialError, Usage, hookimpl
from support.cli import skillgauge
from support.repositories import commit
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill


def failing(old=(), new=()):
    def script(model, request):
        number = int(request.prompt.removeprefix("task "))
        return "no" if number in (old if model == "old" else new) else "ok"

    return script


def ids(cases):
    return [int(case.id.removeprefix("case-")) for case in cases]


@pytest.mark.parametrize("repeats", [None, 6])
@pytest.mark.parametrize(
    ("cases", "old", "new", "broken"),
    [
        (10, [], [4], [4]),
        (20, [], [0, 1, 2], [0, 1, 2]),
        (10, [7, 8, 9], [0, 1, 2], [0, 1, 2]),
        (6, [1, 2, 3, 4, 5], range(6), [0]),
    ],
)
def test_a_case_that_broke_is_named_whatever_the_mean_does(
    cases, old, new, broken, repeats, tmp_path
):
    skill = write_skill(tmp_path, cases=say_ok_cases(cases))

    report = Scripted(failing(old, new)).audit(skill, repeats=repeats)

    [asset] = report.assets
    assert (report.outcome, asset.verdict, ids(asset.broken_cases)) == (
        "finding",
        "degraded",
        broken,
    )
    assert asset.candidate.rate == pytest.approx(1 - len(new) / cases)
    assert asset.drop_pp == pytest.approx(100 * (len(new) - len(old)) / cases, abs=0.01)
    _heading, _targets, first, *_ = report.blocks()
    assert first.text.startswith(f'Broken: greet: "contains ok" fails in case case-{broken[0]} ')


def test_too_few_repeats_name_a_suspect_and_are_not_stable(tmp_path):
    skill = write_skill(tmp_path, cases=say_ok_cases(20))
    [asset] = Scripted(failing(new=[4])).audit(skill, repeats=3).assets
    assert (asset.verdict, ids(asset.suspect_cases), asset.broken_cases) == ("watch", [4], ())


def test_a_perfect_skill_costs_one_trial_of_each_case_on_each_new_arm(tmp_path):
    scripted, skill = Scripted(failing()), write_skill(tmp_path, cases=say_ok_cases(10))
    first = scripted.audit(skill)
    second = scripted.gauge.audit(skill, baseline="scripted:new", model="scripted:newer")
    assert [(each.calls, each.assets[0].verdict) for each in (first, second)] == [
        (20, "stable"),
        (10, "stable"),
    ]


def test_the_other_studies_see_one_case_too(tmp_path):
    def script(model, request):
        works = request.prompt != "task 4" or (model == "old" and request.skill)
        chosen = ("greet",) if works and request.skill else ()
        return Trace(output="ok" if works else "no", model=model, assets_used=chosen)

    gauge, skill = Scripted(script).gauge, write_skill(tmp_path, cases=say_ok_cases(10))
    configs = [{"name": name, "model": f"scripted:{name}"} for name in ("old", "new")]
    sweep = {"baseline": configs[0], "candidates": configs[1:], "seeds": "auto", "threshold": 0.2}
    write_files(Path(), {"sweep.yaml": json.dumps(sweep)})

    [chosen] = gauge.triggers(skill, baseline="scripted:old", model="scripted:new").assets
    swept = gauge.sweep(skill, configs="sweep.yaml")

    assert ids(chosen.broken_cases) == ids(swept.rollup[1].broken_cases) == [4]
    assert (swept.outcome, swept.rollup[1].avg_scores) == ("finding", {"assertions": 0.9})
    assert gauge.ablate(skill, model="scripted:old").assets[0].verdict == "helps"


@pytest.mark.parametrize("culprit", ["model", "edit"])
def test_one_broken_case_is_attributed(culprit, tmp_path):
    def script(model, request):
        is_hit = model == "new" if culprit == "model" else "edited" in request.skill.body
        return "no" if is_hit and request.prompt == "task 4" else "ok"

    skill = write_skill(tmp_path, cases=say_ok_cases(10))
    commit(tmp_path)
    write_skill(tmp_path, body="edited")

    gauge = Scripted(script).gauge
    report = gauge.audit(skill, baseline="scripted:old", model="scripted:new", against="HEAD")

    assert (report.assets[0].cause, report.assets[0].attribution.cases) == (culprit, ("case-4",))
    assert report.calls < 100


@pytest.mark.parametrize("repeats", [None, 5])
@pytest.mark.parametrize("cases", [3, 10])
@pytest.mark.parametrize("kind", ["timeout", "rejected"])
def test_a_case_that_errs_on_one_arm_only_is_never_stable(kind, cases, repeats, tmp_path):
    def script(model, request):
        if (model, request.prompt) == ("new", "task 1"):
            raise TrialError("it went wrong", kind)
        return "ok"

    skill = write_skill(tmp_path, cases=say_ok_cases(cases))

    [asset] = Scripted(script).audit(skill, repeats=repeats).assets

    assert (asset.verdict, asset.erring_cases) == ("inconclusive", ("case-1",))
    assert "case-1" in asset.reason


@pytest.mark.parametrize(
    ("tokens", "limit", "outcome", "rises"),
    [(150, None, "ok", 2), (150, 30, "finding", 2), (150, 500, "ok", 2), (100, 0, "ok", 0)],
)
def test_a_rise_in_cost_is_told_and_can_be_a_finding(tokens, limit, outcome, rises, tmp_path):
    def script(model, request):
        return Trace(output="ok", model=model, usage=Usage(0, tokens if model == "new" else 100))

    gauge = Scripted(script, info=ModelInfo(price=Price(1, 1))).gauge
    report = gauge.audit(
        write_skill(tmp_path, cases=say_ok_cases(10)),
        baseline="scripted:old",
        model="scripted:new",
        max_cost_rise=limit,
        options=ReplayOptions(yes=True),
    )

    [asset] = report.assets
    assert (asset.verdict, report.outcome, report.calls) == ("stable", outcome, 20)
    assert [rise.percent for rise in asset.rises] == [50] * rises


def test_a_limit_on_cost_needs_a_price(tmp_path):
    gauge = Scripted(failing(), info=ModelInfo()).gauge
    with pytest.raises(InputError, match="needs the price"):
        gauge.audit(tmp_path, baseline="scripted:a", model="scripted:b", max_cost_rise=10)


@pytest.mark.parametrize(("edit", "verdict"), [("Misc helper.", "degraded"), ("Greets.", "stable")])
def test_the_gate_measures_an_edit_to_the_description(edit, verdict, tmp_path):
    def script(model, request):
        chosen = () if "Misc" in request.skill.description else (request.skill.name,)
        return Trace(output="ok", model=model, assets_used=chosen)

    skill = write_skill(tmp_path, cases=say_ok_cases(5))
    commit(tmp_path)
    text = f"---\nname: renamed\ndescription: {edit}\n---\nSay ok.\n"
    write_files(skill, {"SKILL.md": text})

    [asset] = Scripted(script).gauge.audit(skill, model="scripted:m", against="HEAD").assets

    assert (asset.verdict, asset.triggering.verdict) == (verdict, verdict)
    assert asset.triggering.baseline.rate == 1
    assert verdict == "stable" or asset.diagnosis.cause == "not_triggered"


def test_the_headline_counts_skills_that_were_not_edited(tmp_path):
    for name in ("a", "b", "c"):
        write_skill(tmp_path, name, cases=say_ok_cases(5))
    commit(tmp_path)
    write_skill(tmp_path, "a", body="Edited.")
    report = Scripted(failing()).gauge.audit(tmp_path, model="scripted:m", against="HEAD")
    assert next(report.blocks()).text == "1 stable, 2 not edited"


class Similarity:
    name = "similarity"

    def applies(self, case):
        return True

    async def grade(self, case, trace, context):
        return [Score("similarity", float(trace.output), pass_mark=0.9)]

    @hookimpl
    def skillgauge_graders(self):
        return [self]


def test_a_grader_can_set_its_pass_mark(tmp_path):
    scripted = Scripted(lambda model, _: "0.98" if model == "old" else "0", plugins=[Similarity()])
    skill = write_skill(tmp_path, cases=[{"id": name, "prompt": name} for name in "abc"])
    [asset] = scripted.audit(skill).assets
    assert (asset.verdict, asset.drop_pp) == ("degraded", 100)


@pytest.mark.parametrize("kind", ["long", "fast", "sampled", "stalled"])
def test_a_server_that_seems_to_cache_is_named(kind, tmp_path):
    seen = []

    async def script(model, request):
        if kind == "fast" and (model, request.prompt) not in seen:
            await asyncio.sleep(0.3)
        if kind == "stalled" and not seen:
            await asyncio.sleep(0.3)
        seen.append((model, request.prompt))
        return {"long": "ok " * 99, "sampled": f"ok {len(seen)} " * 99}.get(kind, "ok")

    skill = write_skill(tmp_path, cases=say_ok_cases(2))

    report = Scripted(script).audit(skill, repeats=5, jobs=1)

    assert ("may cache" in " ".join(report.warnings)) == (kind in ("long", "fast"))


def test_the_json_and_the_exit_code_of_a_broken_case(serve, tmp_path):
    serve(lambda request: failing(new=[4])(request.model, request))
    skill = write_skill(tmp_path, cases=say_ok_cases(10))
    targets = ("--baseline=anthropic:old", "--model=anthropic:new", "--yes")

    outcome = skillgauge("audit", skill, *targets, "--format=json")

    assert outcome.code == 1
    assert [case["id"] for case in outcome.json["assets"][0]["broken_cases"]] == ["case-4"]
