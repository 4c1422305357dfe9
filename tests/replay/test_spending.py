import pytest

from skillgauge import InputError, Notice, ReplayOptions, TrialEnded
from skillgauge.kernel import ModelInfo, Price, Trace, TrialError, Usage
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

PRICED = ModelInfo(price=Price(input=10, output=10))
UNPRICED = ModelInfo()


def a_dime(model, request):
    return Trace(output="ok", model=model, usage=Usage(9000, 1000))


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, cases=say_ok_cases(4))


def test_a_budget_stop_is_inconclusive_and_a_larger_budget_resumes(skill):
    scripted = Scripted(lambda model, request: "no" if model == "new" else "ok")
    stopped = scripted.audit(skill, max_calls=10, jobs=8)
    assert (stopped.calls, stopped.assets[0].verdict) == (10, "inconclusive")
    resumed = scripted.audit(skill)
    assert (resumed.calls, resumed.assets[0].verdict) == (30, "degraded")


def test_a_budget_buys_whole_verdicts_for_the_first_skills(tmp_path):
    for name in "abcdef":
        write_skill(tmp_path, name, cases=say_ok_cases(10))
    report = Scripted(lambda model, request: "ok").audit(tmp_path, max_calls=65, jobs=1)
    assert [asset.verdict for asset in report.assets] == ["stable"] * 3 + ["inconclusive"] * 3


def test_max_cost_stops_before_it_is_passed(skill):
    report = Scripted(a_dime, info=PRICED).run(skill, repeats=5, max_cost=0.55, jobs=8)
    assert (report.calls, report.outcome) == (5, "unmeasured")
    assert report.cost_usd == pytest.approx(0.5)


def test_errors_are_not_free_and_use_up_max_cost(skill):
    def cheat(model, request):
        raise TrialError("it read the suite", "contaminated")

    report = Scripted(cheat, info=PRICED).run(skill, repeats=25, max_cost=0.1)
    assert report.calls == report.uncosted_calls == 9
    assert "cost unknown" in list(report.blocks())[-1].text


def test_an_unknown_price_is_no_cost_of_zero_and_refuses_max_cost(skill):
    scripted = Scripted(a_dime, info=UNPRICED)
    with pytest.raises(InputError, match=r"price of scripted:new is unknown"):
        scripted.run(skill, max_cost=1)
    assert not scripted.calls
    assert scripted.run(skill).cost_usd is None


def test_a_dry_run_calls_nothing_and_prices_the_plan_from_stored_trials(skill):
    scripted = Scripted(a_dime, info=PRICED)
    scripted.run(skill)
    scripted.calls.clear()
    plan = scripted.run(skill, repeats=3, dry_run=True).plan
    assert not scripted.calls
    assert (plan.likely_calls, plan.likely_cost_usd) == (8, pytest.approx(0.8))


def test_a_plan_that_can_reach_no_verdict_is_flagged_before_the_first_call(tmp_path):
    scripted = Scripted(lambda model, request: "ok")
    scripted.audit(write_skill(tmp_path, cases=say_ok_cases(1)), repeats=2)
    kinds = [type(event) for event in scripted.events]
    assert kinds.index(Notice) < kinds.index(TrialEnded)
    assert "too few cases" in scripted.events[kinds.index(Notice)].message


@pytest.mark.parametrize(
    "flags", [{"repeats": 0}, {"jobs": -1}, {"max_cost": float("nan")}, {"timeout": 0}]
)
def test_senseless_options_are_refused(flags):
    with pytest.raises(InputError, match="must be at least"):
        ReplayOptions(**flags)


def test_the_tokens_of_a_failed_attempt_count_against_max_cost(skill):
    def waste(model, request):
        raise TrialError("too many requests", usage=Usage(9000, 1000))

    report = Scripted(waste, info=PRICED).run(skill, repeats=25, max_cost=0.25, jobs=1)
    assert (report.calls, report.uncosted_calls) == (2, 0)
    assert report.cost_usd == pytest.approx(0.2)
