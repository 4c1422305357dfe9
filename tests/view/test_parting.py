import pytest

from skillgauge.kernel import Message, ToolCall
from skillgauge.view.parting import aligned


def work(*calls, words="One moment.", answer="Done.", fails=None):
    messages = [Message("user", "Do it.")]
    for call in calls:
        messages.append(Message("assistant", words, (ToolCall("Bash", {"command": call}),)))
        messages.append(Message("tool", "output", tool="Bash", failed=call == fails))
    return [*messages, Message("assistant", answer)]


@pytest.mark.parametrize(
    ("good", "bad", "blamed", "texts"),
    [
        (work("a", "b"), work("a", "c", words="Wait."), None, ["command: b", "command: c"]),
        (work("cat /x1/f", "b"), work("cat /x2/f", "c"), None, ["command: b", "command: c"]),
        (work("a", "b"), work("a", "b", fails="b"), None, ["output", "output"]),
        (work("a"), work("a", words="Wait.", answer="No."), None, ["Done.", "No."]),
        (work("a", "test", words=""), work("a", words=""), 3, ["command: test", None]),
        (work("a", "b"), work("z", "rm"), 3, ["command: b", "command: rm"]),
    ],
    ids=["words", "workspaces", "error", "answer", "skipped step", "named by the judge"],
)
def test_two_trials_part_where_they_first_act_differently(good, bad, blamed, texts):
    rows, parting = aligned([good, bad], blamed)

    assert [step and step.text for step in rows[parting].steps] == texts


def test_equal_trials_never_part():
    assert aligned([work("a"), work("a")]).parting is None
