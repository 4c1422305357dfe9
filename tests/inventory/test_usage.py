"""The net-value card, and what history adds to `status`, `model check` and `audit`."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.kernel import InputError, ModelInfo, Price, Trace, Usage
from skillgauge.kernel.episodes import Grade
from skillgauge.store import Store
from skillgauge.testing import ScriptedRunner
from skillgauge_adapters import hosts, manifests, suites
from skillgauge_graders import assertions
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill
from support.transcripts import Session, stored_episodes


@pytest.fixture
def skills(home):
    for name in ("haiku", "idle"):
        write_skill(home / ".claude/skills", name, cases=say_ok_cases(3))
    return home / ".claude/skills"


def card(name="haiku"):
    return next(each for each in Gauge().usage().assets if each.name == name)


def advice(name):
    return next(each for each in Gauge().status().assets if each.name == name)


def test_with_no_transcripts_use_is_unknown_and_not_zero(skills):
    outcome = skillgauge("usage", "--format", "json")

    assert outcome.code == 0
    assert [asset["invocations"] for asset in outcome.json["assets"]] == [None, None]
    assert outcome.json["totals"]["input_tokens"] is None
    assert "unknown, not zero" in skillgauge("usage").stdout
    assert advice("idle").invocations is None


def test_the_card_counts_calls_success_adoption_tokens_and_the_listing(home, skills):
    session = Session(["haiku", "idle"]).exchange("One").exchange("Thanks, another")
    session.exchange("No, that's wrong").user("And now").skill("haiku")
    session.user("[Request interrupted by user]").save(home)
    Session(["haiku", "idle"]).typed("haiku", "rain").answer().save(home)

    haiku = card()

    assert (haiku.invocations, haiku.typed, haiku.corrections) == (5, 1, 2)
    assert (str(haiku.success), str(haiku.adoption)) == ("80% (4/5)", "50% (2/4)")
    assert haiku.mean_tokens == (3 * 300 + 2 * 150) / 5
    assert (haiku.offered_in, haiku.standing_tokens) == (2, 2 * haiku.listing_tokens)
    assert (card("idle").invocations, card("idle").adoption) == (0, None)


def test_a_subagent_spends_for_the_episode_that_started_it(home, skills):
    session = Session().exchange("One")
    subagent = Session()
    subagent.id, subagent.clock = session.id, session.clock - 4
    subagent.user("Task", isSidechain=True).answer()
    folder = session.exchange("Two", None).save(home).with_suffix("")
    write_files(folder, {"subagents/agent-1.jsonl": subagent.content()})

    assert (card().mean_tokens, Gauge().usage().totals.episodes) == (450, 2)


@pytest.mark.parametrize(
    ("said", "pushes_back"),
    [
        *[
            (text, True)
            for text in (
                "No, use tabs.", "That’s not what I asked for", "it still doesn't work",
                "Please try again", "Não é isso, refaça", "esta errado", "不对，重新写", "还是不行",
                "違います。やり直してください", "そうじゃなくて",
            )
        ],
        *[
            (text, False)
            for text in (
                "Thanks! Now one on snow", "No problem, go on", "Note the date",
                "What is wrong here?", "No arquivo README, adicione um exemplo", "不错，再写一首",
                "对不对？", "違いを説明して", "Explain:\n```\nthat is wrong\n```",
            )
        ],
    ],
)  # fmt: skip
def test_pushback_is_recognised_in_four_languages(home, said, pushes_back):
    Session().exchange("A haiku").exchange(said, None).save(home)

    assert card().corrections == pushes_back


def test_a_persons_grade_outranks_the_heuristic(home):
    Session().exchange("A haiku").exchange("Thanks", None).save(home)
    grade = Grade(episode=stored_episodes()[0].id, graded_at=0, accepted=False)
    with closing(Store(Path(os.environ["SKILLGAUGE_HOME"]))) as store:
        store.grades.add(grade)

    assert card().corrections == 1


@pytest.mark.parametrize(("episodes", "warns"), [(2, False), (6, True)])
def test_adoption_that_falls_with_the_model_is_an_early_warning(home, skills, episodes, warns):
    for model, days_ago, reply in (("old-1", 9, "Thanks"), ("new-2", 1, "Wrong, redo it")):
        for _ in range(episodes):
            session = Session(model=model, days_ago=days_ago)
            session.exchange("A haiku").exchange(reply, None).save(home)

    by_model = [(each.model, each.adoption.rate) for each in card().adoption_by_model]

    assert by_model == [("old-1", 1), ("new-2", 0)]
    assert ("adoption fell" in advice("haiku").reason) == warns


@pytest.mark.parametrize(
    ("conversations", "days_apart", "advised"),
    [(2, 20, "evaluate"), (20, 0.001, "evaluate"), (10, 2, "retire")],
)
def test_a_skill_that_is_offered_and_never_used_is_one_to_retire(
    home, skills, conversations, days_apart, advised
):
    for number in range(conversations):
        Session(["haiku", "idle"], days_ago=1 + number * days_apart).exchange("A haiku").save(home)

    assert (advice("idle").recommendation, advice("haiku").recommendation) == (advised, "evaluate")
    assert "never used" in skillgauge("status").stdout


def ablate(skill, *, helps):
    def script(model, request):
        good = (request.skill is not None) == helps
        tokens = Usage(2000 if request.skill else 1000)
        return Trace(output="ok" if good else "no", model=model, usage=tokens)

    scripted = Scripted(script, info=ModelInfo(price=Price(10, 10)))
    scripted.gauge.ablate(skill, model="scripted:m", value=2, options=ReplayOptions(repeats=3))


def test_net_benefit_is_the_lift_over_real_use_less_what_the_skill_costs(home, skills):
    Session().exchange("One").exchange("Two").save(home)
    assert card().net_benefit is None
    ablate(skills / "haiku", helps=True)

    listing_usd = card().standing_tokens * 10 / 1e6
    assert card().net_benefit.usd == pytest.approx(2 * (2 - 0.01) - listing_usd)
    assert "$3.98" in skillgauge("usage").stdout

    write_skill(skills, "haiku", body="Edited since.")
    assert card().net_benefit is None


@pytest.mark.parametrize(("first_used", "suggestion"), [(80, None), (100, "rewrite")])
def test_ninety_days_net_negative_suggests_a_rewrite(home, skills, first_used, suggestion):
    for days_ago in (first_used, 5):
        Session(days_ago=days_ago).exchange("A haiku").save(home)
    ablate(skills / "haiku", helps=False)

    assert card().suggestion == suggestion
    assert ("90 days" in advice("haiku").reason) == bool(suggestion)


def test_model_check_sees_an_alias_move_and_not_a_return_to_a_known_model(home, skills):
    write_files(home, {".claude/settings.json": '{"model": "opus"}'})

    def check_after(model, days_ago):
        Session(model=model, days_ago=days_ago).exchange("A haiku").save(home)
        return Gauge().check_model().hosts[0]

    assert check_after("claude-opus-5-5", 4).state == "stamped"
    moved = check_after("claude-opus-5-6", 3)
    assert (moved.state, moved.served) == ("changed", "claude-opus-5-6")
    assert "--baseline claude-code:claude-opus-5-5" in moved.next_command
    Gauge().bump_model()
    assert check_after("claude-opus-5-5", 2).state == "same"


def test_audit_takes_the_most_used_first_from_the_previous_to_the_current_model(home, skills):
    Session(model="old-1", days_ago=9).exchange("Go", "idle").save(home)
    Session(model="new-2").exchange("Go", "idle").exchange("Go").save(home)
    asked = []

    def script(model, request):
        asked.append(request.skill.name)
        return "ok"

    runner = ScriptedRunner(script, name="claude-code")
    kernel = Kernel([runner, assertions, hosts, manifests, suites], load_entry_points=False)

    report = Gauge(kernel).audit(options=ReplayOptions(repeats=1, jobs=1))

    assert (report.baseline, report.model) == ("claude-code:old-1", "claude-code:new-2")
    assert (asked[0], asked[-1]) == ("idle", "haiku")


def test_audit_asks_for_models_that_nothing_tells(skills):
    with pytest.raises(InputError, match="--baseline RUNNER:MODEL"):
        Gauge().audit()
