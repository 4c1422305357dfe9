"""Cases in which the user speaks again."""

import pytest

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.host_rigs import in_turn
from support.sandboxing import RUNNERS, connect, needs, target
from support.skills import contains, write_skill

pytestmark = [pytest.mark.real_host, needs()]

OPTIONS = [{"label": colour, "description": colour} for colour in ("Red", "Green")]
QUESTION = {"question": "Which?", "header": "Colour", "multiSelect": False, "options": OPTIONS}
ASK = ToolCall("AskUserQuestion", {"questions": [QUESTION]})


def run(runner, folder, *flags, **case):
    skill = write_skill(folder, cases=[{"id": "talk", "prompt": "Paint it.", **case}])
    outcome = skillgauge("run", skill, "--model", target(runner), "--repeats", 1, *flags)
    [trial] = skillgauge("show", skill, "talk", "--format=json").json["trials"]
    assert outcome.code == 0, (outcome, trial)
    return [(each["role"], each["text"]) for each in trial["messages"] if each["text"]]


@pytest.mark.every_host
@pytest.mark.parametrize("flags", [(), ("--sandbox",)])
@pytest.mark.parametrize("runner", RUNNERS)
def test_each_turn_is_sent_after_the_last_answer(runner, flags, serve, home, tmp_path, monkeypatch):
    def script(request):
        if request.mentions("MATT"):
            return "In BLUE, and not shiny." if request.mentions("Which colour?") else "Lost."
        return "Which finish?" if request.mentions("BLUE") else "Which colour?"

    server = serve(script)
    connect(runner, server.url, home, monkeypatch)

    said = run(runner, tmp_path, *flags, turns=["BLUE", "MATT"], assertions=[contains("In BLUE")])

    assert said == [
        *(("user", "Paint it."), ("assistant", "Which colour?")),
        *(("user", "BLUE"), ("assistant", "Which finish?")),
        *(("user", "MATT"), ("assistant", "In BLUE, and not shiny.")),
    ]
    turns = [1 + each.mentions("BLUE") + each.mentions("MATT") for each in server.requests]
    # CodeBuddy sometimes crashes, and the study then starts the trial once more.
    before_a_crash = ([], [1], [1, 2], [1, 2, 3]) if runner == "workbuddy" else ([],)
    assert turns in [[*lost, 1, 2, 3] for lost in before_a_crash]
    assert not list(home.rglob("*.jsonl"))


@pytest.mark.parametrize("runner", ["anthropic", "claude-code", "workbuddy"])
def test_a_question_tool_gets_the_next_turn_and_then_no_answer(
    runner, serve, home, tmp_path, monkeypatch
):
    server = serve(in_turn(ASK, ASK, "Painted."))
    connect(runner, server.url, home, monkeypatch)

    said = run(runner, tmp_path, turns=["BLUE"], assertions=[contains("Painted")])

    first, second = server.requests[-1].tool_results
    assert "BLUE" in first
    assert "gave no answer" in second
    assert said.count(("user", "BLUE")) == 1


def test_a_case_with_turns_opens_no_other_permission(serve, home, tmp_path, monkeypatch):
    (private := home / "private.txt").write_text("PRIVATE")
    server = serve(in_turn(ToolCall("Read", {"file_path": str(private)}), "Painted."))
    connect("claude-code", server.url, home, monkeypatch)

    run("claude-code", tmp_path, turns=["Go on."], assertions=[contains("Painted")])

    assert not server.requests[-1].mentions("PRIVATE")


@pytest.mark.parametrize(("replies", "turns"), [(["BLUE", "<done>"], 1), (["More."] * 9, 3)])
def test_a_model_plays_the_user_from_a_brief_up_to_a_limit(replies, turns, serve, tmp_path):
    replies = iter(replies)
    server = serve(lambda request: Reply(next(replies) if request.model == "user" else "Painted?"))
    user = {"brief": "You like THE-SEA.", "max_turns": 3}

    said = run(
        *("anthropic", tmp_path, "--user-model", "anthropic:user"),
        user=user,
        assertions=[contains("Painted")],
    )

    assert sum(role == "user" for role, _ in said) == 1 + turns
    assert {each.model for each in server.requests if each.mentions("THE-SEA")} == {"user"}
