"""The rules by which a signal of real use becomes a lead."""

from random import Random

import pytest

from skillgauge.findings.leads import comparisons, find_leads
from skillgauge.history.series import Sample, Series, Setup
from skillgauge.store.lead_records import Settlement, SetupChange
from support.simulated_use import Behaviour, around, history, up_to

OLD, NEW = Setup("old", "v1", "1.0"), Setup("new", "v1", "1.0")


def step(*stretches):
    """Each stretch is a setup, and a + or a - for each conversation on it."""
    rows = [(setup, mark) for setup, marks in stretches for mark in marks]
    samples = [Sample(n, setup, float(m == "-"), f"e{n}") for n, (setup, m) in enumerate(rows)]
    return Series("instruction", "tests", "fault", samples)


def leads(series, *settlements):
    return find_leads("host", [series], 40, settlements)


def test_a_lead_has_its_change_its_counts_and_the_episodes_that_show_it():
    [lead] = leads(step((OLD, "+" * 19 + "-"), (NEW, "-" * 18 + "+-")))
    assert lead.changes == (SetupChange("model", "old", "new"),)
    assert (lead.before.affected, lead.before.conversations) == (1, 20)
    assert (lead.now.affected, lead.now.conversations) == (19, 20)
    assert (lead.episodes[:2], lead.earlier_episodes[0]) == (("e39", "e37"), "e18")


@pytest.mark.parametrize(
    ("signal", "loss"),
    [
        ("instruction", Behaviour(step=0)),
        ("tokens", Behaviour(tokens=5)),
        ("stopped_early", Behaviour(calls=0.15)),
        ("stopped_early", Behaviour(nudged=1)),
        ("tool_errors", Behaviour(errors=0.8)),
        ("choice", Behaviour(missed=1)),
        ("corrections", Behaviour(corrected=1)),
    ],
)
def test_each_loss_gives_its_own_signal_and_a_gain_gives_none(signal, loss):
    days = list(around("model", loss, each=40, host_days=3))
    [lead] = find_leads("host", history(Random(1), days), 40)
    assert lead.signal == signal
    assert SetupChange("model", "old", "new") in lead.changes
    gain = [(setup, how) for (setup, _), (_, how) in zip(days, reversed(days), strict=True)]
    assert find_leads("host", history(Random(1), gain), 40) == []


def test_daily_looks_at_an_unchanged_history_show_nothing():
    random, days = Random(2), list(around("model", Behaviour(), host_days=3))
    for _ in range(8):
        every = history(random, days)
        assert not any(find_leads("host", up_to(every, n), 40) for n in range(61))


def test_only_the_change_at_which_the_signal_moved_is_named():
    updated, edited = NEW._replace(host="1.1"), Setup("new", "v2", "1.1")
    series = step((OLD, "+" * 15), (NEW, "+" * 15), (updated, "-" * 15), (edited, "-" * 15))
    assert leads(series)[0].changes == (SetupChange("host", "1.0", "1.1"),)


def test_changes_that_the_data_cannot_tell_apart_are_all_named():
    updates = [(NEW._replace(host=f"1.{n}"), "-" * 2) for n in range(2, 12)]
    series = step((OLD, "+" * 20), (NEW._replace(host="1.1"), "-"), *updates)
    series.samples[20] = series.samples[20]._replace(value=0.0)
    series.samples.insert(20, Sample(19.5, NEW._replace(host="1.1"), 1.0, "between"))
    assert set(leads(series)[0].changes) == {
        SetupChange("model", "old", "new"),
        SetupChange("host", "1.0", "1.2"),
    }


def test_models_that_are_used_in_turn_are_compared_whatever_the_host_did_meanwhile():
    turns = [
        (setup._replace(host=f"1.{day // 3}"), mark)
        for day in range(20)
        for setup, mark in ((OLD, "+"), (NEW, "-"))
    ]
    assert leads(step(*turns))[0].changes == (SetupChange("model", "old", "new"),)


def test_a_drop_with_no_change_or_few_conversations_is_no_lead():
    assert leads(step((OLD, "+" * 30 + "-" * 30))) == []
    few = step((OLD, "+" * 5), (NEW, "-" * 3))
    assert leads(few) == []
    [compared] = comparisons("host", few.samples)
    assert (compared.before, compared.after) == (5, 3)


def test_a_text_that_is_new_at_each_use_is_no_edit():
    marks = "+" * 30 + "-" * 30
    assert leads(step(*((OLD._replace(edit=f"v{n}"), m) for n, m in enumerate(marks)))) == []


def test_a_lead_ends_with_a_recovery_or_a_return_and_a_later_drop_is_a_new_one():
    broke = ((OLD, "+" * 30), (NEW, "-" * 30))
    mended, broke_again = NEW._replace(edit="v2"), NEW._replace(edit="v3")
    assert leads(step(*broke, (mended, "+")))
    assert not leads(step(*broke, (mended, "+" * 5)))
    assert not leads(step(*broke, (OLD, "+" * 3)))
    [lead] = leads(step(*broke, (mended, "+" * 30), (broke_again, "-" * 20)))
    assert lead.changes == (SetupChange("edit", "v2", "v3"),)


@pytest.mark.parametrize(("outcome", "returns"), [("cleared", True), ("accepted", False)])
def test_a_settled_lead_is_not_raised_again_from_the_same_episodes(outcome, returns):
    def after(more):
        return step((OLD, "+" * 30), (NEW, "-" * (30 + more)))

    settled = Settlement(lead=leads(after(0))[0], outcome=outcome, at=60)
    assert leads(after(0), settled) == leads(after(3), settled) == []
    assert [each.now.conversations for each in leads(after(20), settled)] == [20] * returns
