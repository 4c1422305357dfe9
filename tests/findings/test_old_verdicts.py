"""A store in which an earlier release left verdicts, and no facts."""

import json

import pytest

from support.skills import say_ok_cases, write_skill
from support.standing import Models
from support.stores import connect

CASES = say_ok_cases(4)


@pytest.fixture
def skill(home):
    return write_skill(home / ".claude/skills", cases=CASES)


@pytest.fixture
def models():
    made = Models()
    made.fails = lambda model, request: (
        (model, request.prompt) == ("new", "task 0") and "Really" not in request.skill.body
    )
    return made


def as_format_2():
    """Leave only the studies' conclusions, as the step to format 3 finds them."""
    with connect() as database, database:
        database.execute("DELETE FROM facts")
        database.execute("DELETE FROM sightings")
        database.execute("UPDATE studies SET lacks_fact = 1")
        released = ("In the test of whether it is chosen", "When it is only offered")
        database.execute("UPDATE studies SET result = replace(result, ?, ?)", released)


def test_a_broken_case_is_a_finding_that_the_next_audit_names_for_free(models, skill):
    models.audit("old", "new")
    as_format_2()
    [carried] = models.standing(skill).findings
    assert (carried.case, carried.check, carried.cause) == ("case-0", None, "model")

    report = models.audit("old", "new")
    [named] = report.assets[0].findings
    assert (named.id, named.since, named.check) == (carried.id, carried.since, "contains ok")
    assert report.calls == 0


def test_a_carried_finding_can_be_fixed(models, skill):
    models.audit("old", "new")
    as_format_2()
    write_skill(skill.parent, body="Really say ok.", cases=CASES)
    assert [each.closed for each in models.check("new").assets[0].closed_findings] == ["fixed"]


@pytest.mark.parametrize(("body", "closed"), [("Really say ok.", "fixed"), ("Say ok..", None)])
def test_only_an_edit_that_won_the_drop_back_had_closed_it(body, closed, models, skill):
    models.audit("old", "new")
    write_skill(skill.parent, body=body, cases=CASES)
    models.retired.add("old")
    models.gauge.audit(skill, model="scripted:new", attribute=True)
    as_format_2()
    standing = models.standing(skill)
    assert [each.closed for each in (*standing.findings, *standing.closed)] == [closed]


def test_an_acceptance_still_holds_and_is_the_reference(models, skill):
    models.audit("old", "new")
    models.accept("new")
    as_format_2()
    standing = models.standing(skill)
    assert ([each.closed for each in standing.closed], standing.findings) == (["accepted"], ())
    assert standing.reference.target == "scripted:new"
    assert models.audit("old", "new").outcome == "ok"


def test_a_finding_on_choice_outlasts_the_audit_that_used_to_hide_it(skill):
    models = Models()
    models.chooses = lambda model, request: model == "old"
    models.check("old"), models.check("new"), models.audit("old", "new")
    as_format_2()
    assert {each.kind for each in models.standing(skill).findings} == {"choice"}
    report = models.check("new")
    assert (report.assets[0].verdict, report.calls) == ("degraded", 0)


def test_a_damaged_conclusion_takes_nothing_from_the_others(models, skill):
    models.run("old"), models.audit("old", "new")
    as_format_2()
    with connect() as database, database:
        database.execute("UPDATE studies SET result = ? WHERE kind = 'run'", [json.dumps([1])])
    assert models.standing(skill).verdict == "degraded"
