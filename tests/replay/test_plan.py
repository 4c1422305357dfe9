"""The plan, and the limit that a run keeps."""

import asyncio

import pytest

from skillgauge import InputError
from skillgauge.kernel import ModelInfo, Price, Table, Trace, Usage
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

PRICED = ModelInfo(price=Price(input=10, output=10))


def a_dime(model, request):
    return Trace(output="ok", model=model, usage=Usage(9000, 1000))


def skills(folder, number):
    return [write_skill(folder, f"skill-{n:02}", cases=say_ok_cases(10)) for n in range(number)]


def rows(plan):
    return next(block for block in plan.blocks() if isinstance(block, Table)).rows


def test_the_plan_of_many_skills_is_a_row_for_each_target(tmp_path):
    scripted, paths = Scripted(a_dime, info=PRICED), skills(tmp_path, 40)
    plan = scripted.audit(paths, dry_run=True).plan
    assert [row[:3] for row in rows(plan)] == [
        ("40 skills", "scripted:old", "400"),
        ("40 skills", "scripted:new", "400"),
    ]
    assert (len(plan.arms), plan.worst_calls) == (80, 2 * plan.likely_calls + 100)
    assert plan.worst_cost_usd == pytest.approx(2 * plan.likely_cost_usd, rel=0.1)
    assert len(rows(scripted.audit(paths, dry_run=True, full_plan=True).plan)) == 80


def test_tokens_and_time_are_those_of_the_stored_trials(tmp_path):
    scripted, paths = Scripted(a_dime, info=PRICED), skills(tmp_path, 1)
    guessed = scripted.run(paths, dry_run=True, jobs=2).plan
    assert (guessed.likely_seconds, guessed.likely_tokens < 20_000) == (50, True)
    scripted.run(paths)
    plan = scripted.run(paths, repeats=3, dry_run=True).plan
    assert (plan.likely_tokens, plan.likely_seconds < 50) == (200_000, True)
    assert str(plan) == "Likely 20 calls ($2.00, 200,000 tokens, 1 minute), at worst 20 ($2.00)."


def test_stored_trials_that_differ_raise_the_plan_and_steady_failures_do_not(tmp_path):
    def likely(name, passes):
        def script(model, request):
            seen = sum(each.prompt == request.prompt for each in scripted.calls_to(model))
            return "ok" if passes(int(request.prompt[5:]), seen) else "no"

        scripted, skill = Scripted(script), write_skill(tmp_path, name, cases=say_ok_cases(10))
        scripted.run(skill, "old", repeats=4)
        return scripted.audit(skill, dry_run=True).plan.likely_calls

    assert 10 <= likely("sound", lambda case, seen: True) <= 13
    assert 10 <= likely("half-dead", lambda case, seen: case % 2) <= 14
    assert likely("flaky", lambda case, seen: seen % 2) >= 25


@pytest.mark.parametrize("info", [PRICED, ModelInfo()])
def test_a_large_spend_needs_a_yes_or_a_budget(tmp_path, info):
    scripted, paths = Scripted(a_dime, info=info), skills(tmp_path, 5)
    with pytest.raises(InputError, match="over 200 paid calls"):
        scripted.audit(paths)
    assert not scripted.calls
    assert scripted.audit(paths, max_calls=10).plan.worst_calls == len(scripted.calls) == 10
    assert scripted.audit(paths, yes=True).outcome == "ok"


def test_no_means_no(tmp_path):
    scripted = Scripted(a_dime, info=PRICED, confirm=lambda plan: False)
    with pytest.raises(InputError, match="Cancelled"):
        scripted.audit(skills(tmp_path, 5))
    assert not scripted.calls


def half_die(model, request):
    return "no" if model == "new" and int(request.prompt[5:]) % 2 else "ok"


def test_the_run_keeps_its_limit_and_the_same_command_goes_on(tmp_path):
    scripted = Scripted(half_die, info=PRICED, confirm=lambda plan: not plan.calls_made)
    report = scripted.audit(paths := skills(tmp_path, 5), jobs=1)
    assert report.plan.worst_calls == report.calls == len(scripted.calls)
    verdicts = [asset.verdict for asset in report.assets]
    assert (verdicts[0], verdicts[-1]) == ("degraded", "inconclusive")
    assert f"limit of {report.calls} paid calls" in report.assets[-1].reason
    assert {asset.verdict for asset in scripted.audit(paths).assets} == {"degraded"}


def test_a_stop_names_what_is_still_suspect(tmp_path):
    [asset] = Scripted(half_die).audit(skills(tmp_path, 1), max_calls=22).assets
    assert asset.verdict == "inconclusive"
    assert asset.reason.endswith("still suspect: case-1, case-3, case-5, case-7, case-9")


def test_a_stop_takes_nothing_from_a_proof(tmp_path):
    def one_dies_and_one_wavers(model, request):
        asked = sum(each.prompt == request.prompt for each in scripted.calls_to("new"))
        is_lost = request.prompt[5:] == "0" or (request.prompt[5:] == "1" and asked % 3)
        return "no" if model == "new" and is_lost else "ok"

    scripted = Scripted(one_dies_and_one_wavers)
    report = scripted.audit(skills(tmp_path, 1), max_calls=44, jobs=1)
    [asset] = report.assets
    assert (asset.verdict, [each.case for each in asset.findings]) == ("degraded", ["case-0"])
    assert any("--max-calls 44; still suspect: case-1" in each for each in report.warnings)


def test_with_nobody_to_ask_a_small_plan_starts_and_stops_at_200_calls(tmp_path):
    def flaky_then_dead(model, request):
        return "ok" if model == "old" and len(scripted.calls_to("old")) % 5 else "no"

    scripted = Scripted(flaky_then_dead, info=PRICED)
    report = scripted.audit(write_skill(tmp_path, cases=say_ok_cases(16)))
    assert (report.calls, report.assets[0].verdict) == (200, "degraded")


def test_at_its_limit_it_asks_again_while_no_call_is_under_way(tmp_path):
    asked, under_way = [], []

    async def script(model, request):
        under_way.append(request)
        await asyncio.sleep(0.001)
        under_way.pop()
        return half_die(model, request)

    def confirm(plan):
        asked.append((plan.calls_made, plan.worst_calls, len(under_way)))
        return True

    report = Scripted(script, info=PRICED, confirm=confirm).audit(skills(tmp_path, 5))
    limit = report.plan.worst_calls
    assert asked == [(0, limit, 0), (limit, 2 * limit, 0)]
    assert {asset.verdict for asset in report.assets} == {"degraded"}


def test_a_yes_agrees_to_the_limit_that_was_shown_and_no_more(tmp_path):
    asked, paths = [], skills(tmp_path, 5)
    scripted = Scripted(half_die, info=PRICED, confirm=asked.append)
    shown = scripted.audit(paths, dry_run=True).plan
    assert scripted.audit(paths, dry_run=True, yes=True).plan == shown

    report = scripted.audit(paths, yes=True)

    assert (report.plan.worst_calls, len(scripted.calls)) == (shown.worst_calls,) * 2
    assert (report.outcome, asked) == ("finding", [])
    assert {asset.verdict for asset in scripted.audit(paths, yes=True).assets} == {"degraded"}


def test_the_plan_names_no_number_of_calls_that_is_not_its_limit(tmp_path):
    paths = skills(tmp_path, 5)
    by_cost = Scripted(a_dime, info=PRICED).audit(paths, dry_run=True, max_cost=2).plan
    assert str(by_cost).endswith("), at worst $2.00.")
    free = Scripted(a_dime).audit(paths, dry_run=True).plan
    assert str(free).endswith("). Free calls have no limit.")
    assert "at worst" not in str(free)


def test_a_budget_is_never_stopped_by_the_plan(tmp_path):
    report = Scripted(half_die, info=PRICED).audit(skills(tmp_path, 5), max_calls=1000)
    assert 2 * report.plan.likely_calls + 100 < report.calls <= report.plan.worst_calls
    assert {asset.verdict for asset in report.assets} == {"degraded"}
