"""Leads from real use in a skill's standing, where they cost no call."""

import json

import pytest

from skillgauge.history.choices import Requests
from skillgauge.kernel import Use
from skillgauge.store.summaries import Summary
from support.cli import skillgauge
from support.instructed import edit, text_of
from support.real_use import AFTER, BEFORE, BODY, User, converse, install, with_a_loss
from support.transcripts import Session

MODEL = ("model", "old", "new")


def test_a_lost_instruction_gives_watch_with_its_change_and_episodes_in_every_report(home):
    folder = with_a_loss(home, "greet")
    status = skillgauge("status", "--format", "json")
    history = skillgauge("check", "--from-history", folder, "--format", "json")
    for done in (status, history):
        [asset] = done.json["assets"]
        [lead] = asset["real_use"]
        assert (done.code, asset["verdict"], asset["findings"]) == (0, "watch", [])
        assert (lead["signal"], lead["instruction"]) == ("instruction", "greet")
        assert lead["change"] == {"kind": "model", "from": "old", "to": "new"}
    assert (history.json["calls"], history.json["questions"]) == (0, 0)
    assert "--yes gives your consent" in history.json["warnings"][0]
    assert "Skipped: Greet" in skillgauge("show", lead["episodes"][0]).stdout
    assert "Did: Greet" in skillgauge("show", lead["earlier_episodes"][0]).stdout

    said = 'SKILL.md:5 "Greet the user by name" is followed in 0/12 conversations (was 12/12)'
    user = User()
    assert said in text_of(user.gauge.status())
    hook = user.gauge.check(
        model="scripted:new", if_changed=True, options=user.options(dry_run=True, yes=False)
    )
    assert said in json.loads(user.gauge.render(hook, "notice"))["systemMessage"]
    assert user.calls == []


@pytest.mark.parametrize(
    ("before", "after", "signals"),
    [
        ({}, {}, set()),
        ({}, {"calls": 6}, {"tokens"}),
        ({"calls": 4}, {}, {"stopped_early"}),
        ({"calls": 1}, {}, set()),
        ({"calls": 2}, {"calls": 2, "skips": ["errors"]}, {"tool_errors"}),
        ({}, {"then": "go on"}, {"stopped_early"}),
        ({}, {"skips": ["choice"], "then": "You left out the greeting."}, {"choice"}),
        # What the user had to ask for was not followed.
        ({}, {"skips": ["greet"], "then": "You forgot my name."}, {"instruction", "corrections"}),
        ({}, {"skips": ["greet"], "then": "Thanks!"}, {"instruction"}),
    ],
)
def test_each_signal(home, before, after, signals):
    install(home)
    converse(home, "old", BEFORE, **before)
    converse(home, "new", AFTER, **after)
    assert set(User().leads()) == {(signal, *MODEL) for signal in signals}


def test_every_change_that_the_conversations_cannot_tell_apart_is_named(home):
    install(home)
    converse(home, "old", BEFORE, version="2.1.1", body=f"{BODY}\nBe brief.")
    converse(home, "new", AFTER, skips=["greet"], version="2.1.2")
    row = User().row()
    assert {each.change["kind"] for each in row.real_use} == {"model", "host", "edit"}
    assert "cannot tell which" in row.reason


def test_too_little_to_tell_until_more_conversations_come_and_again_once_they_are_forgotten(home):
    user, note = User(), "too little to tell: 12 conversations before and 2 after the change"
    install(home)
    assert user.row().real_use_note == "no conversation has used it"
    converse(home, "old", BEFORE)
    converse(home, "new", AFTER[:2], skips=["greet"])
    assert (user.row().verdict, user.row().real_use_note[: len(note)]) == ("unverified", note)
    converse(home, "new", AFTER[2:], skips=["greet"])
    [lead] = user.row().real_use
    user.gauge.forget(lead.episodes[:10])
    assert user.row().real_use_note.startswith(note)


def test_a_lead_follows_the_instruction_file_and_outlasts_pruned_steps(home):
    user, file = User(), with_a_loss(home, "sign") / "evals/instructions.yaml"
    assert user.leads() == []
    edit(file, "Did: Greet the user by name", "Did: Sign")
    assert user.leads() == [("instruction", *MODEL)]
    assert skillgauge("store", "prune", "--older-than", 1).code == 0
    assert user.leads() == [("instruction", *MODEL)]


def test_a_namesake_in_another_project_shares_no_conversation(home, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    folder, _ = install(ours), install(theirs)
    converse(home, "new", BEFORE, cwd=str(theirs / "src"), body="Another skill.")
    converse(home, "new", AFTER, cwd=str(ours), calls=6)
    [asset] = User().from_history(folder).assets
    assert (asset.real_use, asset.real_use_note) == ((), "nothing changed in its 12 conversations")


def test_from_history_refuses_the_flags_of_trials():
    done = skillgauge("check", "--from-history", "--failed")
    assert (done.code, "Leave out --failed" in done.stderr) == (2, True)


def test_a_user_who_moves_on_to_other_work_raises_no_lead_of_choice(home):
    install(home)
    converse(home, "old", BEFORE)
    for day in AFTER:
        session = Session(("greet",), model="new", days_ago=day)
        session.exchange(f"Find the customer with order number{day}", skill=None).save(home)
    assert User().leads() == []


def test_an_edit_of_a_description_that_keeps_its_length_is_a_change(home):
    install(home)
    converse(home, "old", BEFORE)
    earlier = set(home.rglob("*.jsonl"))
    converse(home, "old", AFTER, skips=["choice"])
    for file in set(home.rglob("*.jsonl")) - earlier:
        edit(file, "Use for greet tasks", "Use for other tasks")
    [(signal, kind, old, new)] = User().leads()
    assert (signal, kind, "reworded" in old, "reworded" in new) == ("choice", "edit", False, True)


def test_episodes_that_record_only_the_length_of_a_description_show_no_edit():
    def turn(number, **more):
        name = str(number)
        return Summary(name, "host", name, number, offered={"a": 9}, uses=(Use("a"),), **more)

    turns = [turn(0), turn(1), turn(2, description_versions={"a": "0123456789ab"})]
    samples = Requests(turns, dict.fromkeys("012", "Greet the customer")).series(["a"]).samples
    assert [each.setup.edit for each in samples] == ["a description of 9 tokens"] * 3
