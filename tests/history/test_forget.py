"""What is forgotten leaves the store's files, and does not come back."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.kernel import Case
from skillgauge.kernel.episodes import PROVENANCE, Grade, ShadowVerdict
from skillgauge.store import Store
from skillgauge.store.grades import Grades, Shadows
from support.cli import skillgauge
from support.judges import judging
from support.scripted import Scripted
from support.skills import write_skill
from support.transcripts import Session, stored_episodes


def store():
    return closing(Store(Path(os.environ["SKILLGAUGE_HOME"])))


def store_bytes():
    files = Path(os.environ["SKILLGAUGE_HOME"]).glob("skillgauge.db*")
    return b"".join(file.read_bytes() for file in files)


def prompts():
    return [episode.prompt for episode in stored_episodes()]


def test_cases_trials_judgments_and_grades_go_with_their_episode_and_no_others(home):
    skill = write_skill(home / ".claude/skills", "haiku")
    Session(days_ago=2).exchange("On my DIAGNOSIS", output="A DIAGNOSIS " * 999).save(home)
    Session().exchange("On the WEATHER").save(home)
    private, public = stored_episodes()
    with store() as opened:
        Grades(opened.database).add(
            Grade(episode=private.id, graded_at=0, payload={"note": "DIAGNOSIS"})
        )
        verdict = ShadowVerdict(episode=private.id, subject="x", decided_at=0, output="DIAGNOSIS")
        Shadows(opened.database).add(verdict)
        cases = [
            Case(id=e.prompt[-7:], prompt=e.prompt, rubric=("Kind",), extra={PROVENANCE: [e.id]})
            for e in (private, public)
        ]
        opened.cases.merge("haiku", cases)
    # The model and the judge both repeat what they are shown.
    scripted = Scripted(
        lambda _, request: (
            judging(request.prompt, "") if "Peru" in request.prompt else request.prompt
        )
    )
    scripted.run(skill, judges=("scripted:judge",), yes=True)
    made = sum("DIAGNOSIS" in request.prompt for _, request in scripted.calls)
    assert scripted.calls_to("judge")

    report = Gauge().forget(private.id)

    assert (report.episodes, report.cases, report.trials) == (1, 1, made)
    assert b"DIAGNOSIS" not in store_bytes()
    scripted.calls.clear()
    scripted.run(skill, judges=("scripted:judge",), yes=True)
    assert not scripted.calls_to("new")
    with store() as opened:
        assert [case.id for case in opened.cases.of_asset("haiku")] == ["WEATHER"]


def test_a_case_that_quotes_a_forgotten_correction_goes_too(home):
    Session().exchange("A haiku").exchange("No, about my DIAGNOSIS").save(home)
    first, second = stored_episodes()
    case = Case(
        id="a", prompt=first.prompt, rubric=(second.prompt,), extra={PROVENANCE: [first.id]}
    )
    with store() as opened:
        opened.cases.merge("haiku", [case])

    Gauge().forget(second.id)

    assert b"DIAGNOSIS" not in store_bytes()
    assert prompts() == ["A haiku"]


def test_never_used_is_not_claimed_outright_once_uses_may_have_been_forgotten(home):
    write_skill(home / ".claude/skills", "haiku")
    Session().exchange("A haiku").save(home)
    Session().exchange("The time", None).save(home)

    skillgauge("history", "forget", "--asset", "haiku")

    (card,) = Gauge().usage().assets
    assert card.reason.endswith("never used, unless in episodes that you had forgotten")


def test_it_is_not_read_again_from_its_own_file_or_a_copy(home):
    session = Session().exchange("Private")
    session.save(home)

    assert skillgauge("history", "forget", "--all", "--format", "json").json["episodes"] == 1
    session.exchange("Later").save(home)
    session.save(home, "copy")

    assert prompts() == ["Later"]


@pytest.mark.parametrize(
    ("flags", "left"),
    [
        (["--asset", "limerick"], ["Old"]),
        (["--conversation", "old"], ["New"]),
        (["--before", "2001-01-01"], ["New"]),
        (["--since", "2001-01-01T00:00+09:00", "--host", "claude-code"], ["Old"]),
        (["--host", "codex"], ["Old", "New"]),
        (["--all", "--dry-run"], ["Old", "New"]),
    ],
)
def test_only_what_meets_every_condition_goes(home, flags, left):
    old = Session()
    old.id, old.clock = "old", 900_000_000
    old.exchange("Old").save(home)
    Session().exchange("New", "poems:limerick").save(home)

    assert skillgauge("history", "forget", *flags).code == 0
    assert prompts() == left


@pytest.mark.parametrize("flags", [[], ["--all", "--host", "x"], ["nope"], ["--since", "1/2/26"]])
def test_an_unclear_request_deletes_nothing(home, flags):
    Session().exchange("Kept").save(home)

    assert skillgauge("history", "forget", *flags).code == 2
    assert prompts() == ["Kept"]
