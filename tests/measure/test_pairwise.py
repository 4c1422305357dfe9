import random

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import TrialError
from skillgauge.stats.preference import MOST_PAIRS, state_of
from skillgauge.stats.verdicts import Rule
from support.judges import is_comparing, judge_by, prefer_by
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

JUDGE = "scripted:judge"


def answers(model, request):
    if model == "judge" and is_comparing(request.prompt):
        return prefer_by(request.prompt, lambda work: "vivid" in work.answer)
    if model == "judge":
        return judge_by(request.prompt, lambda *_: True)
    return "ok, vivid" if model != "new" or "Be vivid" in request.skill.body else "ok, plain"


def audit(world, skill, model="new", *, pairwise=True, **flags):
    options = ReplayOptions(**{"judges": JUDGE, "yes": True} | flags)
    targets = {"baseline": "scripted:old", "model": f"scripted:{model}"}
    return world.gauge.audit(skill, **targets, pairwise=pairwise, options=options)


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, cases=say_ok_cases(3))


@pytest.fixture
def world():
    return Scripted(answers)


def test_a_preference_is_a_finding_in_every_command_and_a_rerun_is_free(world, skill):
    assert audit(world, skill, pairwise=False).assets[0].verdict == "stable"
    plan = audit(world, skill, dry_run=True).plan
    world.calls.clear()

    report = audit(world, skill)

    [asset] = report.assets
    [finding] = asset.findings
    assert (report.outcome, finding.kind, finding.cause) == ("finding", "preference", "model")
    assert (asset.pairwise.baseline, asset.pairwise.candidate) == (9, 0)
    assert "in 9 of 9 pairs" in asset.reason
    assert finding.reason == "The worse one is dull."
    assert len(world.calls) <= plan.likely_calls
    assert not any("scripted" in each.prompt for each in world.calls_to("judge"))
    world.calls.clear()
    assert audit(world, skill, dry_run=True).plan.likely_calls == 0
    assert audit(world, skill, pairwise=False).assets[0].findings == (finding,)
    assert world.gauge.regress(skill).assets[0].findings == (finding,)
    assert not world.calls


@pytest.mark.parametrize("closing", ["fixed", "accepted", "deleted"])
def test_it_closes_in_the_three_ways(closing, world, skill, tmp_path):
    audit(world, skill)
    write_skill(tmp_path, body="A useless edit.")
    assert audit(world, skill, pairwise=False).assets[0].verdict == "degraded"
    if closing == "fixed":
        write_skill(tmp_path, body="Be vivid.")
    elif closing == "accepted":
        world.gauge.accept_baseline(skill, model="scripted:new")
    else:
        write_skill(tmp_path, cases=[case | {"id": f"x{case['id']}"} for case in say_ok_cases(3)])

    report = audit(world, skill, pairwise=closing == "accepted")

    assert report.outcome == "ok"
    assert [each.closed for each in world.gauge.regress(skill).assets[0].closed_findings] == [
        closing
    ]


def test_a_judge_that_likes_the_first_place_prefers_neither(world, skill):
    world.script = lambda m, r: '{"better": "A"}' if is_comparing(r.prompt) else answers(m, r)
    [asset] = audit(world, skill).assets
    assert (asset.verdict, asset.pairwise.baseline, asset.pairwise.neither) == ("stable", 0, 9)


def test_a_comparison_that_cannot_finish_is_no_pass(world, skill):
    assert audit(world, skill, pairwise=False).outcome == "ok"
    world.calls.clear()
    assert audit(world, skill, max_calls=7).assets[0].verdict == "inconclusive"
    assert len(world.calls) == 7

    def down(model, request):
        if model == "judge":
            raise TrialError("HTTP 400")
        return answers(model, request)

    world.script = down
    assert "HTTP 400" in audit(world, skill, "other").assets[0].reason
    with pytest.raises(InputError, match="--judge"):
        audit(world, skill, judges=())


def test_a_case_can_ask_for_it_and_check_compares_with_its_baseline(world, tmp_path):
    cases = [case | {"pairwise": "It is vivid."} for case in say_ok_cases(3)]
    skill, options = write_skill(tmp_path, cases=cases), ReplayOptions(judges=JUDGE, yes=True)
    world.gauge.check(skill, model="scripted:old", options=options)

    [asset] = world.gauge.check(skill, model="scripted:new", options=options).assets

    assert [each.kind for each in asset.findings] == ["preference"]
    assert any("It is vivid." in each.prompt for each in world.calls_to("judge"))


def share_proven(wins, losses):
    """Of comparisons that stop as a study does, for one skill with five cases."""
    chance, proven, rule = random.Random(0), 0, Rule(family=2)
    for _ in range(600):
        pairs = []
        while len(pairs) < MOST_PAIRS and state_of(pairs, rule) in ("open", "suspect"):
            pairs += chance.choices((1, -1, 0), (wins, losses, 1 - wins - losses), k=5)
        proven += state_of(pairs, rule) == "proven"
    return proven / 600


def test_equal_arms_keep_the_bound_and_a_clear_preference_is_found():
    assert max(share_proven(0.5, 0.5), share_proven(0.25, 0.25)) <= 0.05 / 2
    assert share_proven(0.7, 0.1) >= 0.9
