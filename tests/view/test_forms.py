"""The grading queue, the drafts and the banner, with no script."""

import os
import re
import signal
import subprocess
import sys
from collections import Counter

import pytest

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import Case, File
from skillgauge.replay.options import TrialEnded
from support.cli import heed_signals, skillgauge
from support.drafted import World
from support.instructed import Followers, write_instructed
from support.judges import judging
from support.mined import TOPICS, adopted, haiku_skill
from support.scripted import Scripted
from support.skills import REPOSITORY, say_ok_cases, write_skill
from support.visiting import Tab


@pytest.fixture
def tab():
    with Gauge().view(port=0) as url:
        yield Tab(url)


def waiting(tab):
    return int(re.search(r"(\d+) grades? waits?\.", tab.text)[1])


def rulings():
    with Gauge().stored() as stored:
        own = stored.context.store.rulings
        return [own.get(trial, check) for trial, checks in own.all().items() for check in checks]


@pytest.fixture
def broken(tmp_path):
    """A skill with a lost instruction, whose name comes after those of four sound ones."""
    world = Followers()
    sound = [write_instructed(tmp_path, f"a-{n}", tasks=1) for n in range(4)]
    world.check("old", *sound)
    world.skips["new"] = {"wait"}
    world.check("new", skill := write_instructed(tmp_path, "z"), baseline="old")
    return skill


def test_one_queue_counts_every_skill_and_one_grade_takes_like_trials(broken, tab):
    text = tab.open("/grades")
    assert "z, case task-1" in text
    assert "It could change the verdict" in text
    assert "Wait for the user to review the spec" in text
    before, like = waiting(tab), int(re.search(r"Grade all (\d+) alike", text)[1])
    left = []
    Gauge().review(only="grades", decide=lambda card, more: left.append(more) or "quit")
    assert left == [before]

    tab.send("/grade", grade="met", all="on", note="It did wait.\r\nSee step 2.")

    assert waiting(tab) == before - like < before - 2
    assert {(each.met, each.overrules, each.note) for each in rulings()} == {
        (True, True, "It did wait.\nSee step 2.")
    }
    assert "degraded" not in skillgauge("regress", broken).stdout

    assert "z, case task-1" in tab.send("/undo")
    assert (waiting(tab), rulings()) == (before, [])
    assert "degraded" in skillgauge("regress", broken).stdout

    seen = Counter()
    while "No grade of a judge waits" not in tab.text:
        seen[re.search(r"(\S+), case", tab.text)[1]] += 1
        tab.send("/grade", grade="met", all="on")
    assert (len(seen), len(rulings())) == (5, before)


def test_the_queue_follows_the_terminal_and_undo_keeps_a_newer_grade(broken, tab, tmp_path):
    first = re.search(r"trial \d+", tab.open("/grades"))[0]
    before = waiting(tab)
    assert first not in tab.send("/grade", grade="skip")
    assert waiting(tab) == before
    tab.send("/grade", grade="met")
    skillgauge("review", "--only=graded", stdin="n\n")
    skillgauge("review", "--only=grades", stdin="n the judge misread it\nq\n")

    assert "has changed since" in tab.send("/undo")
    assert (waiting(tab), [each.note for each in rulings()]) == (
        before - 1,
        ["the judge misread it"],
    )

    skillgauge("store", "export", tmp_path / "all.gz")
    Gauge(home=tmp_path / "other").import_store(tmp_path / "all.gz")
    with Gauge(home=tmp_path / "other").stored() as stored:
        [(trial, [check])] = (own := stored.context.store.rulings).all().items()
        assert own.get(trial, check).note == "the judge misread it"


def test_a_grade_on_which_judges_split_comes_before_the_rest(tmp_path, tab):
    def answer(model, request):
        is_met = model == "a" or "Task 2" not in request.prompt
        return judging(request.prompt, "Done", met=is_met) if model in "abc" else "Done."

    cases = [{"id": f"c{n}", "prompt": f"Task {n}", "rubric": ["Is brief."]} for n in range(9)]
    cases[2]["files"] = {"a.txt": "A file."}
    judges = ["scripted:a", "scripted:b", "scripted:c"]
    Scripted(answer).run(write_skill(tmp_path, cases=cases), judges=judges, repeats=1, yes=True)

    assert re.search("case c2, .* The judges split", tab.open("/grades"))
    tab.send("/grade", grade="met")
    assert [list(each.votes.values()) for each in rulings()] == [[True, False, False]]


@pytest.fixture
def drafted(tmp_path):
    World("01").check(skill := write_skill(tmp_path, body="Say ok."))
    return skill


def stored_drafts():
    with Gauge().stored() as stored:
        store = stored.context.store
        cases = {name: store.cases.of_asset(name) for name in store.cases.assets()}
        return cases, [store.instructions.read(s) for s in store.instructions.saved("greet")]


def test_every_decision_on_cases_and_instructions_can_be_undone_in_turn(drafted, tab):
    before, actions = stored_drafts(), ["no", "flip", "yes"]
    assert re.search(r"\d cases and 2 instructions wait", tab.open("/drafts"))
    made = 0
    while tab.editor:
        action = "no" if "Instruction ok-0" in tab.text else actions[made % 3]
        is_instruction = "Instruction ok-1" in tab.text
        text = tab.editor.replace("splendid", "superb")
        tab.send("/draft", action="yes" if is_instruction else action, text=text)
        made += 1

    [[dropped, edited]] = stored_drafts()[1]
    assert (dropped.state, edited.state) == ("dropped", "approved")
    assert edited.instruction.criterion == "It says superb for 1"
    assert "superb" in tab.send("/undo")
    for _ in range(made - 1):
        tab.send("/undo")
    assert (stored_drafts(), "Undo" in tab.text) == (before, False)


def test_drafted_and_approved_instructions_follow_an_edit_of_the_skill(drafted, tab):
    file, gone = drafted / "SKILL.md", "no longer in the skill"
    whole = file.read_text("utf-8")
    tab.open("/drafts")
    while "Instruction ok-" not in tab.text:
        tab.send("/draft", action="no")
    file.write_text(cut := whole.replace("Say ok.", "Be calm."), "utf-8")
    assert gone in tab.open("/drafts")
    file.write_text(whole, "utf-8")
    assert gone not in tab.open("/drafts")

    while tab.editor:
        tab.send("/draft", action="yes")
    file.write_text(cut, "utf-8")
    assert "2 instructions wait" in tab.open("/drafts")


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ("  asertions: [{type: contains, target: a}]", "write `assertions`"),
        ("  checks: [{type: contains, target: a}]", "Line 6: `checks` is no known key"),
        ("  assertions: [{type: contains, target: a, loud: 1}]", "`loud` is no known key"),
        ("rubric: [Is kind.]", "`rubric` is no known key"),
        ("  rubric: [", "Line "),
    ],
)
def test_a_refused_edit_is_given_back_and_changes_nothing(tab, added, message):
    with Gauge().stored() as stored:
        stored.context.store.cases.merge("greet", [Case(id="a", prompt="Hi", draft=True)])
    before = stored_drafts()
    tab.open("/drafts")

    assert message in tab.send("/draft", action="yes", text=(text := f"{tab.editor}{added}\n"))
    assert (tab.editor, stored_drafts()) == (text, before)


def test_an_edit_survives_a_new_id_and_a_decision_in_the_terminal(tab):
    binary = Case(id="b", prompt="See it", draft=True, files=(File("a.png", b"\xff"),))
    with Gauge().stored() as stored:
        stored.context.store.cases.merge("greet", [Case(id="a", prompt="Hi", draft=True), binary])
    tab.open("/drafts")
    text = tab.editor.replace("id: a", "id: mine")
    assert "keep `id: a`" in tab.send("/draft", action="yes", text=text)

    skillgauge("review", stdin="n\nq\n")

    page = tab.send("/draft", action="yes")
    assert ("no longer waits" in page, "id: mine" in page) == (True, True)
    assert "Dropped b of greet" in tab.send("/draft", action="no")
    tab.send("/undo")
    assert "Approved b of greet" in tab.send("/draft", action="yes")


def test_a_read_only_store_keeps_its_draft_and_gives_the_edit_back(tab, monkeypatch):
    with Gauge().stored() as stored:
        stored.context.store.cases.merge("greet", [Case(id="a", prompt="Hi", draft=True)])
    tab.open("/drafts")
    before, access = stored_drafts(), os.access  # Root may write anywhere.
    monkeypatch.setattr(
        os, "access", lambda path, mode, **_: mode != os.W_OK and access(path, mode)
    )

    page = tab.send("/draft", action="yes", text=tab.editor.replace("Hi", "Hello"))

    assert ("read-only" in page, "Hello" in page, stored_drafts()) == (True, True, before)


def test_undo_brings_back_nothing_that_was_forgotten(home, tmp_path, tab):
    adopted(home, f"Write a haiku about {TOPICS[0]}")
    Gauge().mine_cases(haiku_skill(tmp_path))
    tab.open("/drafts")
    tab.send("/draft", action="no")
    assert skillgauge("history", "forget", "--all").code == 0

    assert "has changed since" in tab.send("/undo")
    assert stored_drafts()[0] == {}


STALLING = """
import sys, time
from support.scripted import Scripted
def answer(model, request):
    if len(world.calls) == 3:
        print(flush=True)
        time.sleep(0.5)
    return "ok"
(world := Scripted(answer)).audit(sys.argv[1], jobs=1)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_leaves_a_trace_until_its_work_is_done(
    tmp_path, tab, monkeypatch, ending
):
    skill = write_skill(tmp_path, cases=say_ok_cases(5))
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "tests"))
    command = [sys.executable, "-c", STALLING, skill]
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=heed_signals) as process:
        process.stdout.readline()
        process.send_signal(ending)

    assert re.search(r"Interrupted .*, at greet, after \d+ of about \d+ calls", tab.open("/"))

    Scripted(lambda model, request: "ok").audit(skill)

    assert re.search(r"Finished [^.]* calls.*greet stable", tab.open("/drafts"))
    assert "Interrupted" not in tab.text
    assert "Finished" not in tab.send("/dismiss")
    assert "No draft waits" in tab.text


def test_a_command_that_fails_is_not_called_finished(tmp_path, tab):
    def fail(event):
        if isinstance(event, TrialEnded):
            raise ZeroDivisionError

    kernel = Scripted(lambda model, request: "ok").gauge.kernel
    skill = write_skill(tmp_path, cases=say_ok_cases(2))
    with pytest.raises(ZeroDivisionError):
        Gauge(kernel, on_event=fail).run(skill, model="scripted:a", options=ReplayOptions())

    assert "Ended in an error" in tab.open("/")

    Scripted(lambda model, request: "ok").run(skill, repeats=2)

    assert re.search(r"Finished .*greet unverified 100% \(4/4\) passed", tab.open("/drafts"))
