import os
import pty
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from skillgauge import Gauge, InputError
from skillgauge.kernel.episodes import Episode, ShadowVerdict
from skillgauge.store import Store
from support.cli import PROGRAM, skillgauge
from support.mined import TOPICS, adopted, cards, haiku_skill, mined
from support.skills import write_skill

ASKS = [f"Write a haiku about {topic}" for topic in TOPICS[:3]]


@pytest.fixture
def skill(home, tmp_path):
    for age, prompt in enumerate(ASKS, 1):
        adopted(home, prompt, days_ago=age)
    skill = haiku_skill(tmp_path)
    Gauge().mine_cases(skill)
    return skill


def states(skill):
    cases = Gauge().list_cases(skill).cases
    return {
        case.prompt: "draft" if case.draft else "positive" if case.should_trigger else "negative"
        for case in cases
    }


def test_a_key_approves_dismisses_or_flips_a_draft(skill):
    done = skillgauge("review", "--only", "drafts", "--format", "json", stdin="y\nn\nF\n")
    assert done.json["reviewed"] == [{"kind": "drafts", "accepted": 2, "rejected": 1, "waiting": 0}]
    assert states(skill) == {ASKS[0]: "positive", ASKS[2]: "negative"}


def test_undo_takes_back_the_last_decision_and_an_unknown_key_decides_nothing(skill):
    skillgauge("review", stdin="n\nu\nx\n\ny\ns\nq\n")
    assert list(states(skill).values()) == ["positive", "draft", "draft"]


def test_with_no_keys_it_says_what_waits_and_shows_no_history(skill):
    done = skillgauge("review", "--format", "json", stdin="")
    assert [each["waiting"] for each in done.json["reviewed"]] == [3, 0, 3, 0]
    assert "autumn" not in done.stdout + done.stderr


def test_decisions_outlive_a_crash(skill):
    def decide(card, left):
        return "yes" if left == 3 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        Gauge().review(decide=decide, only="drafts")
    assert states(skill)[ASKS[0]] == "positive"


def test_a_decision_that_the_card_does_not_offer_is_refused(skill):
    with pytest.raises(InputError, match="'flip' is no choice"):
        cards(only="episodes", answer="flip")


def test_a_grade_overrules_the_heuristic_and_its_note_becomes_the_criterion(skill):
    skillgauge("review", "--only", "episodes", stdin="n It names no season\ny\n")
    row, texts = mined(skill)[ASKS[0]]
    assert row.source == "corrected"
    assert "It names no season" in texts["checks"]
    assert len(cards(only="episodes")) == 1


def test_a_path_narrows_it_to_that_skill_and_brings_the_drafts_in_its_files(skill, tmp_path):
    other = write_skill(tmp_path, cases=[{"id": "hello", "prompt": "Say hello", "draft": True}])
    assert [card.id for card in cards(other, answer="yes")] == ["hello"]
    assert states(other) == {"Say hello": "positive"}
    assert set(states(skill).values()) == {"draft"}


def test_a_draft_forgotten_during_the_review_does_not_come_back(skill):
    def decide(card, left):
        Gauge().forget(everything=True)
        return "yes"

    Gauge().review(decide=decide)
    assert states(skill) == {}


def test_history_cannot_drive_the_terminal_and_can_be_seen_in_full(home):
    adopted(home, "Write a haiku \x1b[2J[bold]", "line\n" * 30 + "the end")
    short = skillgauge("review", stdin="s\n").stderr
    full = skillgauge("review", stdin="v\ns\n").stderr
    assert ("the end" in short, "the end" in full) == (False, True)
    assert "\x1b" not in full
    assert r"\x1b[2J[bold]" in short


def hold_down(key):
    keyboard, terminal = pty.openpty()
    command = [*PROGRAM, "review", "--only", "drafts"]
    with subprocess.Popen(command, stdin=terminal, stderr=subprocess.DEVNULL) as process:
        # A key that comes before the terminal is raw is discarded, so it is held down.
        for _ in range(1200):
            os.write(keyboard, key)
            try:
                process.wait(0.1)
                break
            except subprocess.TimeoutExpired:
                pass
        process.kill()
    os.close(keyboard)
    os.close(terminal)


def test_in_a_terminal_a_key_needs_no_enter(skill):
    hold_down(b"y")
    assert set(states(skill).values()) == {"positive"}


def test_an_invalid_edit_is_offered_again_with_its_text(skill, tmp_path, monkeypatch):
    editor = tmp_path / "editor.sh"
    editor.write_text(
        'if grep -q UNFINISHED "$1"; then sed -i /UNFINISHED/d "$1"\n'
        'else sed -i s/haiku/verse/ "$1"; echo "[UNFINISHED" >> "$1"; fi\n'
    )
    monkeypatch.setenv("EDITOR", f"sh {editor}")
    hold_down(b"e")
    assert states(skill) == {ask.replace("haiku", "verse"): "positive" for ask in ASKS}


def production_record(*verdicts):
    episode = Episode(
        id="e1", host="scout", conversation="1", started_at=0, prompt="Hi", environment="production"
    )
    with closing(Store(Path(os.environ["SKILLGAUGE_HOME"]))) as store, store.episodes.transaction():
        store.episodes.put(episode)
        for at, fields in enumerate(verdicts):
            store.shadows.add(ShadowVerdict(episode="e1", subject="gate", decided_at=at, **fields))


def test_the_badge_shows_the_latest_shadow_verdict_and_decides_nothing():
    details = {"details": {"bands": {"high": 0.25, "low": 0.75}}}
    latest = {"probability": 0.45, "uncertain": True, "reason": "off topic", "extra": details}
    production_record({"eligible": True}, {"eligible": False, **latest})
    done = skillgauge("review", "--environment", "production", "--format", "json", stdin="s\n")
    badge = "advisory] not eligible; p = 0.45; uncertain; off topic; bands: high 0.25, low 0.75"
    assert badge in done.stderr
    assert done.json["reviewed"][0]["waiting"] == 1
    assert cards() == []


def test_a_shadow_error_is_shown_and_not_an_older_verdict():
    production_record({"eligible": True}, {"error": "timed out"})
    shown = skillgauge("review", "--environment", "production", stdin="s\n").stderr
    assert ("no verdict: timed out" in shown, "eligible" in shown) == (True, False)


def test_an_episode_without_a_shadow_verdict_has_no_badge():
    production_record()
    done = skillgauge("review", "--environment", "production", "--format", "json", stdin="y\n")
    assert ("shadow" in done.stderr, done.json["reviewed"][0]["accepted"]) == (False, 1)
