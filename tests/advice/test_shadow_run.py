import pytest

from skillgauge import Gauge, InputError, ReplayOptions
from skillgauge.kernel import ToolCall, Trace, TrialError
from support.cli import skillgauge
from support.mined import cards, excerpts, haiku_skill
from support.scripted import Scripted
from support.transcripts import Session

PROMPTS = ("A poem on autumn rain", "A poem on green tea", "Sort a list in Python")


def poet(model, request):
    fires = "poem" in request.prompt
    return Trace(
        output="Old pond.",
        model=model,
        assets_used=("haiku",) * fires,
        tools_offered=("Read",),
        tool_calls=(ToolCall("Read"), ToolCall("Write", {"file_path": "poem.txt"})),
    )


@pytest.fixture
def skill(home, tmp_path):
    for age, prompt in enumerate(PROMPTS, 1):
        chat = Session(offered=(), days_ago=age).exchange(prompt, None, "Plain answer.")
        chat.exchange("Now do it again", None).save(home)
    Session(days_ago=9).exchange(PROMPTS[0], None).typed("commit", "the new parser").save(home)
    return haiku_skill(tmp_path)


def shadow(scripted, skill, limit=20, **flags):
    options = ReplayOptions(**{"yes": True, **flags})
    return scripted.gauge.shadow_run(skill, model="scripted:new", limit=limit, options=options)


def test_it_records_whether_the_skill_would_have_fired_and_what_it_would_have_said(skill):
    scripted = Scripted(poet)
    report = shadow(scripted, skill)
    [asset] = report.assets
    assert (report.outcome, report.calls, asset.fired, asset.quiet) == ("ok", 3, 2, 1)
    assert (asset.adoption.rate, asset.adoption.unreviewed) == (None, 3)
    assert {(r.mode, r.allowed_tools) for _, r in scripted.calls} == {("offered", ())}
    first, _, quiet = map(excerpts, cards(only="shadows"))
    assert first["the answer that you got"] == "Plain answer."
    assert first["what it would have said"] == "Old pond."
    assert first["what it tried to do (not done)"] == 'Write {"file_path": "poem.txt"}'
    assert quiet == {"prompt": PROMPTS[2]}


def test_nothing_is_sent_without_consent_and_no_tool_can_be_granted(skill):
    scripted = Scripted(poet)
    with pytest.raises(InputError, match="your history to scripted:new"):
        shadow(scripted, skill, yes=False)
    with pytest.raises(InputError, match="only simulates writes"):
        shadow(scripted, skill, allowed_tools="Write")
    assert shadow(scripted, skill, yes=False, dry_run=True).plan.likely_calls == 3
    assert (scripted.calls, cards(only="shadows")) == ([], [])


def test_the_limit_takes_the_most_recent_prompts(skill):
    shadow(scripted := Scripted(poet), skill, limit=1)
    assert [request.prompt.partition("\n")[0] for _, request in scripted.calls] == [PROMPTS[0]]


def test_review_gives_the_adoption_rate_which_silence_does_not_raise(skill):
    shadow(scripted := Scripted(poet), skill)
    done = skillgauge("review", "--only", "shadows", stdin="y\nn\ny\n")
    assert (done.code, "50% (1/2; " in done.stdout) == (0, True)
    again = shadow(scripted, skill, yes=False)
    adoption = again.assets[0].adoption
    assert (again.calls, adoption.rate, adoption.rightly_quiet) == (0, 0.5, 1)
    assert (again.outcome, cards(only="shadows")) == ("ok", [])


def test_an_edited_skill_does_not_inherit_the_adoption_rate(skill, tmp_path):
    shadow(scripted := Scripted(poet), skill)
    cards(only="shadows", answer="yes")
    edited = haiku_skill(tmp_path, body="Count the syllables.")
    assert shadow(scripted, edited).assets[0].adoption.rate is None
    assert len(cards(only="shadows")) == 3


def test_review_follows_a_skill_back_to_an_earlier_version(skill, tmp_path):
    first = shadow(scripted := Scripted(poet), skill).assets[0].fingerprint
    shadow(scripted, haiku_skill(tmp_path / "edited", body="Count the syllables."))
    report = Gauge().review(skill, decide=lambda card, left: "yes")
    assert [(each.fingerprint, each.adoption.rate) for each in report.shadowed] == [(first, 1)]


def test_an_error_is_not_silence_and_the_next_run_retries_it(skill):
    def fails(model, request):
        raise TrialError("bad request", "rejected")

    report = shadow(scripted := Scripted(fails), skill)
    assert (report.outcome, report.assets[0].errors, report.assets[0].quiet) == ("unmeasured", 3, 0)
    assert cards(only="shadows") == []
    scripted.script = poet
    assert shadow(scripted, skill).assets[0].fired == 2


def test_a_runner_that_cannot_see_the_choice_gives_no_verdict(skill):
    [asset] = shadow(Scripted(lambda model, request: "text"), skill).assets
    assert (asset.fired, asset.quiet, asset.errors) == (0, 0, 3)


def test_a_budget_stop_says_how_many_were_not_tried(skill):
    report = shadow(Scripted(poet), skill, max_calls=1)
    assert (report.assets[0].fired, report.assets[0].not_tried) == (1, 2)
    assert "2 prompts not tried" in report.warnings[-1]


def test_forgetting_the_episodes_deletes_their_shadow_trials(skill):
    shadow(Scripted(poet), skill)
    assert Gauge().forget(everything=True).trials == 3
    assert cards(only="shadows") == []


def test_with_no_history_it_could_not_measure(tmp_path):
    done = skillgauge("shadow", "run", haiku_skill(tmp_path), "--model", "anthropic:claude-x")
    assert (done.code, "no prompt" in done.stdout) == (3, True)
