import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import ModelInfo, Price, ToolCall, Trace, TrialError, Usage
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.mined import adopted, haiku_skill
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_skill
from support.transcripts import Session

PRICED = ModelInfo(price=Price(input=10, output=0))


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, cases=say_ok_cases(4))


def needs_it_for_half(model, request):
    output = "ok" if request.skill or request.prompt < "task 2" else "no"
    return Trace(output=output, model=model, usage=Usage(3000 if request.skill else 1000, 50))


def ablate(scripted, path, model="new", stakes=None, **flags):
    options = ReplayOptions(yes=True, **flags)
    return scripted.gauge.ablate(path, model=f"scripted:{model}", options=options, **stakes or {})


def test_the_lift_comes_with_its_interval_and_its_price(skill):
    report = ablate(Scripted(needs_it_for_half, info=PRICED), skill)
    (asset,) = report.assets
    assert (asset.verdict, asset.lift_pp, report.outcome) == ("helps", 50, "ok")
    assert 0 < asset.interval_pp[0] < 50 < asset.interval_pp[1]
    assert (asset.tokens.with_skill, asset.tokens.extra) == (3050, 2000)
    assert asset.cost_usd.extra == pytest.approx(0.02)
    assert asset.seconds.with_skill > 0


@pytest.mark.parametrize(
    ("stakes", "monthly"),
    [
        ({}, (0.5 * 1 - 0.02) * 30),
        ({"frequency": 10, "value": 4}, (0.5 * 4 - 0.02) * 10),
        ({"value": 0}, -0.02 * 30),
        ({"marginal_cost": 2}, (0.5 - 2) * 30),
    ],
)
def test_each_input_of_the_net_benefit_can_be_set(skill, stakes, monthly):
    (asset,) = ablate(Scripted(needs_it_for_half, info=PRICED), skill, stakes=stakes).assets
    assert asset.net_benefit.monthly_usd == pytest.approx(monthly)
    assert asset.net_benefit.given == tuple(stakes)


def test_new_inputs_cost_no_new_calls(skill):
    scripted = Scripted(needs_it_for_half, info=PRICED)
    first, again = ablate(scripted, skill), ablate(scripted, skill, stakes={"value": 9})
    assert (again.calls, again.assets[0].interval_pp) == (0, first.assets[0].interval_pp)


@pytest.mark.parametrize("number", [-1, float("nan"), float("inf")])
def test_a_senseless_input_is_refused(skill, number):
    with pytest.raises(InputError, match="--marginal-cost"):
        ablate(Scripted(needs_it_for_half), skill, stakes={"marginal_cost": number})


def test_unknown_tokens_and_prices_give_no_net_benefit(skill):
    (asset,) = ablate(Scripted(lambda _, r: "ok" * bool(r.skill), info=ModelInfo()), skill).assets
    assert asset.lift_pp == 100
    assert asset.tokens is asset.cost_usd is asset.net_benefit.monthly_usd is None


def test_a_new_model_that_needs_no_skill_is_told_with_what_it_once_gave(skill):
    scripted = Scripted(lambda m, r: "ok" if m == "new" else needs_it_for_half(m, r))
    ablate(scripted, skill, "old")
    report = ablate(scripted, skill)
    (asset,) = report.assets
    assert (asset.verdict, asset.lift_pp, report.outcome) == ("unneeded", 0, "ok")
    assert "scripted:new no longer needs this skill" in asset.reason
    assert "On old it gave a lift of 50 points" in asset.reason


def test_a_skill_that_harms_is_a_finding_with_a_negative_lift(skill):
    report = ablate(Scripted(lambda _, request: "no" if request.skill else "ok"), skill)
    (asset,) = report.assets
    assert (asset.verdict, asset.lift_pp, report.outcome) == ("harmful", -100, "finding")
    assert "is harmed by this skill" in asset.reason


def test_failing_either_way_is_not_called_unneeded(skill):
    assert ablate(Scripted(lambda *_: "no"), skill).assets[0].verdict == "failing"


def test_too_few_trials_are_flagged_and_prove_nothing(skill):
    report = ablate(Scripted(lambda *_: "ok"), skill, repeats=1)
    assert report.assets[0].verdict == "unclear"
    assert "can never be called harmful or unneeded" in report.warnings[0]


def test_a_clear_lift_with_too_few_repeats_says_what_is_missing(skill):
    (asset,) = ablate(Scripted(lambda _, r: "ok" * bool(r.skill)), skill, repeats=2).assets
    assert asset.verdict == "unclear"
    assert "seems to help, but a verdict takes at least 3 repeats" in asset.reason


def test_a_skill_that_is_never_chosen_is_not_called_unneeded(skill):
    def ignore_it(model, request):
        return Trace(output="ok" * (request.prompt < "task 2"), model=model, assets_used=())

    (asset,) = ablate(Scripted(ignore_it), skill, mode="offered").assets
    assert (asset.verdict, asset.chosen) == ("unclear", 0)
    assert "chosen in only 0 of" in asset.reason


def test_a_without_arm_that_reaches_the_skill_gives_no_lift(skill):
    scripted = Scripted(lambda model, _: Trace(output="ok", model=model, assets_used=("greet",)))
    report = ablate(scripted, skill)
    (asset,) = report.assets
    assert (asset.verdict, asset.lift_pp, asset.net_benefit) == ("inconclusive", None, None)
    assert asset.contaminated == asset.without_skill.errors > 0
    assert (asset.without_skill.passed, report.outcome) == (0, "unmeasured")


def test_a_contaminated_case_is_left_out_of_the_lift_and_named(tmp_path):
    def peek_once(model, request):
        if request.withheld and request.prompt == "task 0":
            raise TrialError("it read the suite", "contaminated")
        return "ok" if request.skill else "no"

    report = ablate(Scripted(peek_once), write_skill(tmp_path, cases=say_ok_cases(10)))
    assert (report.assets[0].lift_pp, report.assets[0].contaminated) == (100, 3)
    assert any("leaves out case-0" in warning for warning in report.warnings)


def test_a_check_that_the_skill_was_used_gives_no_lift(tmp_path):
    used = {"type": "calls_tool", "target": "Skill"}
    cases = [{**case, "assertions": [contains("ok"), used]} for case in say_ok_cases(4)]

    def script(model, request):
        calls = (ToolCall("Skill"),) * bool(request.skill)
        return Trace(output="ok", model=model, tool_calls=calls, tools_offered=("Skill",))

    assert ablate(Scripted(script), write_skill(tmp_path, cases=cases)).assets[0].lift_pp == 0


def test_a_skill_without_cases_is_unmeasured(tmp_path):
    report = ablate(Scripted(needs_it_for_half), write_skill(tmp_path))
    assert (report.assets[0].lift_pp, report.outcome) == (None, "unmeasured")


def test_through_the_real_sdk_the_page_shows_every_input_and_where_it_is_from(skill, serve):
    serve(lambda r: Reply("ok", usage=Usage(900, 20)) if r.mentions("Say ok.") else "no")
    command = ("ablate", skill, "--model=anthropic:unpriced", "--frequency=8", "--yes")
    page = " ".join(skillgauge(*command).stdout.split())
    assert "tokens 920 120 800" in page
    assert "tasks a month 8 given" in page
    assert "value of a success $1.00 assumed; --value" in page
    assert "net benefit a month unknown" in page
    priced = skillgauge(*command, "--marginal-cost=0.25", "--format=json")
    assert (priced.code, priced.json["assets"][0]["lift_pp"]) == (0, 100)
    assert priced.json["assets"][0]["net_benefit"]["monthly_usd"] == 6


def test_it_shows_how_often_people_corrected_the_skill(home):
    skill = haiku_skill(home / ".claude/skills", cases=say_ok_cases(3))
    world = Scripted(lambda model, request: "ok" if request.skill else "no")
    assert world.gauge.ablate(skill, model="scripted:m").assets[0].corrections is None
    adopted(home, "Write a haiku about rain")
    Session().exchange("Another haiku", "haiku", "An ode.").exchange("No, wrong", None).save(home)

    report = world.gauge.ablate(skill, model="scripted:m")

    assert "people corrected 1 of its 2 answers" in str(list(report.blocks()))
