import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillgauge import Gauge, InputError
from support.cli import skillgauge
from support.mined import TOPICS, adopted, cards, haiku_skill, mined
from support.scripted import Scripted
from support.transcripts import Session

ASK = "Write a haiku about autumn rain"


@pytest.fixture
def skill(tmp_path):
    return haiku_skill(tmp_path)


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_an_adopted_answer_becomes_the_reference_of_a_draft_that_stays_in_the_store(home, skill):
    chat = adopted(home, ASK, "Rain on red leaves.")
    row, texts = mined(skill)[ASK]
    assert (row.source, row.should_trigger, row.rubric) == ("adopted", True, 1)
    assert texts["reference answer"] == "Rain on red leaves."
    assert chat.rows[0]["uuid"] in row.episodes[0]
    assert [case.draft for case in Gauge().list_cases(skill).cases] == [True]
    assert files_in(skill) == ["SKILL.md"]


def test_an_answer_that_nothing_followed_is_no_reference(home, skill):
    Session().exchange(ASK).save(home)
    row, texts = mined(skill)[ASK]
    assert (row.source, row.rubric) == ("fired", 0)
    assert "reference answer" not in texts


@pytest.mark.parametrize(
    "correction",
    [
        "No, that is too long. Keep it to three lines.",
        "不对，只要三行",
        "Está errado, use só três linhas.",
        "違います。三行にしてください。",
    ],
)
def test_a_correction_becomes_the_criterion_and_no_case_of_its_own(home, skill, correction):
    Session().exchange(ASK).exchange(correction).save(home)
    [(row, texts)] = mined(skill).values()
    assert (row.source, row.should_trigger) == ("corrected", True)
    assert correction in texts["checks"]
    assert "reference answer" not in texts


def test_an_interruption_and_a_rejection_are_corrections(home, skill):
    stopped = Session().user(ASK).skill("haiku").user("[Request interrupted by user]")
    stopped.exchange("Leave out the title", None).save(home)
    refused = Session().user("Save a haiku on green tea").skill("haiku")
    said = "Error: the user said:\nShow it to me first"
    refused.tool("Write", {}, is_error=True, toolDenialKind="user-rejected", toolUseResult=said)
    refused.save(home)
    drafts = mined(skill)
    assert "Leave out the title" in drafts[ASK][1]["checks"]
    assert "Show it to me first" in drafts["Save a haiku on green tea"][1]["checks"]


@pytest.mark.parametrize("pushback", ["No, try again.", "不对", "やり直してください"])
def test_pushback_that_says_nothing_gives_a_judge_nothing(home, skill, pushback):
    Session().exchange(ASK).exchange(pushback, None).save(home)
    row, _ = mined(skill)[ASK]
    assert (row.source, row.rubric) == ("corrected", 0)


def test_a_prompt_that_needed_the_command_should_trigger(home, skill):
    Session().typed("haiku", "snow on pines").answer().save(home)
    Session().exchange("A short poem on the sea", None).typed("haiku", "").answer().save(home)
    Session().exchange("Fix the login bug", None).typed("haiku", "").answer().save(home)
    drafts = mined(skill)
    assert set(drafts) == {"snow on pines", "A short poem on the sea"}
    assert {(row.source, row.should_trigger) for row, _ in drafts.values()} == {("typed", True)}
    assert len(drafts["A short poem on the sea"][0].episodes) == 2


@pytest.mark.parametrize(
    ("fired", "near", "far"),
    [
        (ASK, "Explain the history of haiku", "Sort a list in Python"),
        ("写一首关于秋雨的俳句", "解释一下关于俳句的历史", "用快速排序整理列表"),
    ],
)
def test_a_similar_prompt_that_did_not_fire_is_a_negative_case(home, skill, fired, near, far):
    adopted(home, fired)
    adopted(home, near, skill=None)
    adopted(home, far, skill=None)
    drafts = mined(skill)
    assert {prompt: row.should_trigger for prompt, (row, _) in drafts.items()} == {
        fired: True,
        near: False,
    }


def test_a_prompt_that_shares_only_one_days_subject_is_not_similar(home, skill):
    for topic in TOPICS:
        adopted(home, f"Write a haiku about {topic}")
    for prompt in ("Explain the history of haiku", "Is rain likely in Oslo in autumn?"):
        adopted(home, prompt, skill=None)
    negatives = [prompt for prompt, (row, _) in mined(skill).items() if not row.should_trigger]
    assert negatives == ["Explain the history of haiku"]


@pytest.mark.parametrize(
    ("prompt", "session"),
    [
        ("Write a haiku about snow on the far hills", {"days_ago": 9}),
        ("A haiku poem, winter theme", {"days_ago": 9}),
        ("Three short haiku lines for grandma", {"days_ago": 9, "model": "new"}),
        ("Three short haiku lines for grandma", {"days_ago": 2}),
    ],
    ids=["the usual words", "the description's", "a model that never chose it", "nor since then"],
)
def test_a_prompt_that_the_model_may_have_missed_is_no_negative_case(home, skill, prompt, session):
    for topic in TOPICS:
        adopted(home, f"Write a haiku about {topic}", days_ago=9)
    adopted(home, "Explain the history of haiku", skill=None, days_ago=9)
    adopted(home, prompt, skill=None, **session)
    negatives = [each for each, (row, _) in mined(skill).items() if not row.should_trigger]
    assert negatives == ["Explain the history of haiku"]


@given(st.text(), st.text())
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_whatever_was_said_a_mined_suite_is_sound(home, skill, heading, prompt):
    Gauge().forget(everything=True)
    for topic in TOPICS[:3]:
        adopted(home, f"A haiku on {topic} {prompt}", f"## A({heading}\nB {heading}: {topic}")
    assert Gauge().mine_cases(skill).assets[0].drafts
    assert Gauge().approve_cases(skill).drafts_left == 0


def test_silence_that_proves_nothing_is_no_negative_case(home, skill):
    adopted(home, "Write a haiku about snow", skill=None, offered=("other",))
    Session().exchange("Write a haiku about mud", None).exchange("That's wrong", None).save(home)
    Session().exchange(ASK).exchange("Write a haiku about fog", None).save(home)
    adopted(home, ASK + "!", skill=None)
    assert list(mined(skill)) == [ASK]


@pytest.mark.parametrize(
    "prompt",
    [
        "ok go ahead",
        "Now one about snow",
        "Make it rhyme better",
        "Write a haiku like the previous poem",
        "Turn [Image #1] into a haiku",
        "再写一首关于雪的",
        "Agora sobre neve fria",
        "それを英語にして",
    ],
)
def test_a_prompt_that_leans_on_its_conversation_is_dropped(home, skill, prompt):
    Session().exchange("Sort a list in Python", None).exchange(prompt).save(home)
    [asset] = Gauge().mine_cases(skill).assets
    assert (asset.drafts, asset.needed_conversation) == ((), 1)


@pytest.mark.parametrize(
    "prompt",
    [ASK, "Turn this into a haiku: the same old bus is late again", "秋の雨の俳句を書いてください"],
)
def test_a_later_prompt_that_stands_alone_is_kept(home, skill, prompt):
    Session().exchange("Sort a list in Python", None).exchange(prompt).save(home)
    assert list(mined(skill)) == [prompt]


def test_duplicates_and_prompts_that_the_suite_has_are_dropped(home, tmp_path):
    skill = haiku_skill(tmp_path, cases=[{"id": "tea", "prompt": "A haiku on green tea"}])
    adopted(home, ASK)
    Session().exchange("please write a HAIKU about autumn rain!").save(home)
    adopted(home, "A haiku on green tea.")
    [asset] = Gauge().mine_cases(skill).assets
    assert ([draft.source for draft in asset.drafts], asset.duplicates) == (["adopted"], 2)


def test_the_form_that_adopted_answers_share_is_checked_without_a_judge(home, skill):
    for topic in TOPICS[:3]:
        adopted(home, f"Write a haiku about {topic}", f"```\n{topic}\n```\n**Season:** any")
    checks = mined(skill)[ASK][1]["checks"].splitlines()
    assert checks[:2] == ["output_format code_block", r"matches_regex ^\W*Season\W*[:：]"]
    Gauge().approve_cases(skill)
    answers = {"old": "```\nleaves\n```\nSeason: fall", "new": "Here are some leaves."}
    report = Scripted(lambda model, request: answers[model]).audit(skill, yes=True)
    assert report.assets[0].verdict == "degraded"


def test_one_answer_or_answers_that_differ_give_no_assertion(home, skill):
    adopted(home, ASK, "## Poem\n1. rain")
    assert mined(skill)[ASK][0].assertions == 0
    adopted(home, "Write a haiku about tea", "Note: tea")
    adopted(home, "Write a haiku about cats", "Title: cats")
    assert {row.assertions for row, _ in mined(skill).values()} == {0}


def test_an_answer_that_came_from_the_users_files_is_not_asked_of_a_replay(home, skill):
    chat = Session().user("Make a haiku from notes.txt").skill("haiku")
    chat.tool("Read", {"file_path": "notes.txt"}).answer().exchange("thanks", None).save(home)
    [(row, _)] = mined(skill).values()
    assert (row.source, row.rubric, row.assertions) == ("adopted", 0, 0)


def test_a_plugins_skill_is_mined_under_its_own_name(home, skill):
    adopted(home, ASK, skill="poetry:haiku", offered=("poetry:haiku",))
    assert list(mined(skill)) == [ASK]


def test_mining_again_updates_drafts_and_leaves_what_was_decided(home, skill):
    chat = Session().exchange(ASK)
    chat.save(home)
    first = mined(skill)[ASK][0]
    chat.exchange("thanks", None).save(home)
    second = mined(skill)[ASK][0]
    assert (second.id, second.source, second.new) == (first.id, "adopted", False)
    Gauge().approve_cases(skill)
    adopted(home, "Write a haiku about tea")
    assert list(mined(skill)) == ["Write a haiku about tea"]
    cards(only="drafts", answer="no")
    assert mined(skill) == {}
    assert [(c.prompt, c.draft) for c in Gauge().list_cases(skill).cases] == [(ASK, False)]


def test_the_limit_keeps_the_newest(home, skill):
    for age, topic in enumerate(TOPICS, 1):
        adopted(home, f"Write a haiku about {topic}", days_ago=age)
    assert list(mined(skill, limit=1)) == [ASK]
    with pytest.raises(InputError, match="--limit must be at least 1"):
        mined(skill, limit=0)


def test_without_a_path_it_mines_what_is_installed_and_reports_no_text(home):
    haiku_skill(home / ".claude/skills")
    adopted(home, ASK)
    done = skillgauge("cases", "mine", "--format", "json")
    assert (done.code, len(done.json["assets"][0]["drafts"])) == (0, 1)
    assert "autumn" not in done.stdout
    assert "heuristic" in skillgauge("cases", "mine").stdout


def test_no_history_is_not_a_clean_result(skill):
    done = skillgauge("cases", "mine", skill)
    assert (done.code, "no history" in done.stdout) == (3, True)


def test_export_writes_approved_cases_once_and_they_still_need_consent(home, skill):
    adopted(home, ASK, "雨 on leaves:\n  # not a comment")
    mined(skill)
    assert (Gauge().export_cases(skill).drafts_left, files_in(skill)) == (1, ["SKILL.md"])
    [approved] = Gauge().approve_cases(skill).approved
    for _ in range(2):
        assert skillgauge("cases", "export", skill).code == 0
    assert files_in(skill) == ["SKILL.md", "mined.cases.yaml"]

    file = skill / "evals/mined.cases.yaml"
    assert [(c.prompt, c.draft) for c in Gauge().list_cases(file).cases] == [(ASK, False)]
    assert len(Gauge().list_cases(skill).cases) == 1
    flags = ("--case", approved.id, "--response", "-", "--judge", "anthropic:claude-sonnet-4-6")
    refused = skillgauge("grade", file, *flags, stdin="rain")
    assert refused.code == 2
    assert "your history to anthropic:claude-sonnet-4-6" in refused.stderr


def test_a_forgotten_episode_leaves_no_draft_even_a_dismissed_one(home, skill):
    adopted(home, ASK)
    mined(skill)
    cards(only="drafts", answer="no")
    assert Gauge().forget(everything=True).cases == 1
    assert mined(skill) == {}
