"""Nobody writes the mocks: `check` drafts them, and a model plays the service for the rest."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest
import yaml

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.drafter import is_reading, reading
from support.judges import is_judging, judge_by
from support.mocked import last_trace
from support.sandboxing import connect, needs
from support.skills import contains, write_skill
from support.stores import connect as connect_to_store
from support.transcripts import Session, stored_episodes

LOOK, LABEL = "Read the issue in the tracker.", "Label it with gh."
GET, SET = "mcp__tracker__get", "mcp__tracker__set"
NEEDS = [
    {"kind": "mcp-server", "name": "tracker", "essential": True, "quote": LOOK},
    {"kind": "service", "name": "gh", "essential": True, "quote": LABEL},
]
INSTRUCTIONS = [{"id": "look", "quote": LOOK}, {"id": "label", "quote": LABEL}]
TASKS = [
    {"prompt": f"Triage issue {n}", "mocks": {"mcp": {"tracker": {"get": [{"result": "Slow"}]}}}}
    for n in (1, 2, 3)
]
SHARED = {"mcp": {"tracker": {"get": {"description": "Reads an issue."}}}}


def is_playing(prompt):
    return prompt.startswith("You play an outside service")


class World:
    def __init__(self, serve):
        self.server = serve(self._answer)
        self.steps = {}
        self.service = lambda: json.dumps({"output": f"answer {len(self.played)}", "code": 0})
        self.draft = reading(INSTRUCTIONS, TASKS, needs=NEEDS, mocks=SHARED)

    @property
    def played(self):
        return [each.prompt for each in self.server.requests if is_playing(each.prompt)]

    def _answer(self, asked):
        if is_reading(asked.prompt):
            return self.draft
        if is_playing(asked.prompt):
            return self.service()
        if is_judging(asked.prompt):
            return judge_by(
                asked.prompt, lambda text, work: ("gh" in text) <= ("edit" in work.text)
            )
        steps = self.steps.get(asked.model, ()) if asked.tools else ()
        done = len(asked.tool_results)
        return Reply(tool_calls=[steps[done]]) if done < len(steps) else "done"


@pytest.fixture
def world(serve):
    return World(serve)


def run(skill, *flags, model="old"):
    words = ("run", skill, f"--model=anthropic:{model}", "--user-model=anthropic:player", "--yes")
    return skillgauge(*words, "--format=json", *flags).json


@pytest.fixture
def by_hand(tmp_path, world):
    mocks = {"mcp": {"tracker": {"get": [{"input": {"id": 1}, "result": "Known"}]}}}
    case = {"id": "one", "prompt": "Work.", "assertions": [contains("done")], "mocks": mocks}
    world.steps["old"] = world.steps["new"] = [ToolCall(GET, {"id": n}) for n in (1, 2, 2, 2)]
    return write_skill(tmp_path, cases=[case])


def test_a_played_answer_is_paid_for_once_and_replayed_on_every_arm(world, by_hand):
    first = run(by_hand, "--repeats=2", "--jobs=1")
    second = run(by_hand, "--repeats=1", model="new")

    outputs = [(each.answered_by, each.output) for each in last_trace().mocked]
    assert outputs == [("mock", "Known"), ("model", "answer 1"), *[("model", "answer 2")] * 2]
    assert (first["questions"], second["questions"], len(world.played)) == (2, 0, 2)
    assert "Known" in world.played[0]
    assert "answer 1" in world.played[1]


def test_played_answers_count_in_the_budget_and_a_stop_is_not_the_skill_s_fault(world, by_hand):
    report = run(by_hand, "--repeats=1", "--max-calls=2")
    assert (len(world.played), report["outcome"]) == (1, "unmeasured")
    assert report["assets"][0]["failed"] == 0


@pytest.mark.parametrize("answer", ["Sure!", '{"code": 0}', '{"output": "x", "code": 7}'])
def test_a_bad_answer_of_the_service_s_model_is_an_error_and_no_failure(world, by_hand, answer):
    world.service = lambda: answer
    [asset] = run(by_hand, "--repeats=1")["assets"]
    assert (asset["passed"], asset["failed"], bool(asset["errors"])) == (0, 0, True)


def test_a_trial_reads_what_it_wrote_itself_and_never_what_another_wrote(world, tmp_path):
    start = [
        {"input": {"id": 1}, "result": "Open", "until_changed": True},
        {"input": {"id": 2}, "result": "Fixed by hand"},
    ]
    mocks = {"mcp": {"tracker": {"get": start, "set": []}}}
    case = {"id": "one", "prompt": "Work.", "assertions": [contains("done")], "mocks": mocks}
    skill = write_skill(tmp_path, cases=[case])

    def service():
        state = re.findall(r'"state": "(\w+)"', world.played[-1])
        is_write = "__set" in world.played[-1].rpartition("<call-")[2]
        return json.dumps({"output": state[-1] if state else "Untouched", "changes": is_write})

    def reads(model, *writes):
        look = [ToolCall(GET, {"id": n}) for n in (1, 2, 3)]
        world.steps[model] = [*(ToolCall(SET, {"state": each}) for each in writes), *look]
        run(skill, "--repeats=1", model=model)
        return [each.output for each in last_trace().mocked[-3:]]

    world.service = service
    assert reads("old", "Closed") == ["Closed", "Fixed by hand", "Closed"]
    assert reads("new", "Stalled") == ["Stalled", "Fixed by hand", "Stalled"]
    assert reads("idle") == ["Open", "Fixed by hand", "Untouched"]
    paid = len(world.played)
    assert (reads("same", "Closed")[0], len(world.played)) == ("Closed", paid)


@needs()
@pytest.mark.parametrize(
    "step",
    [
        {"command": "curl -sS --max-time 0.5 http://a.test/"},
        {"command": "gh pr diff", "timeout": 500},
    ],
)
def test_a_caller_that_gives_up_on_a_slow_model_is_not_the_skill_s_fault(
    world, home, tmp_path, monkeypatch, step
):
    connect("anthropic", world.server.url, home, monkeypatch)
    mocks = {"commands": {"gh": []}, "http": [{"url": "http://a.test/other"}]}
    case = {"id": "one", "prompt": "Work.", "assertions": [contains("merged")], "mocks": mocks}
    skill = write_skill(tmp_path, cases=[{**case, "setup": ["git init -qb slugs"]}])
    world.steps["old"] = [ToolCall("Bash", step)]
    world.service = lambda: Reply(text='{"output": "late"}', delay=1.5)

    report = run(skill, "--repeats=1", "--sandbox")

    assert report["assets"][0]["failed"] == 0
    assert "was slow" in json.dumps(report)
    assert [each.output for each in last_trace().mocked] == ["late"]
    assert "git init -qb slugs" in world.played[0]


@pytest.fixture
def triage(world, home, monkeypatch):
    connect("anthropic", world.server.url, home, monkeypatch, sandbox="bubblewrap")
    load = ToolCall("Skill", {"skill": "triage"})
    label = ToolCall("Bash", {"command": "gh issue edit --add-label slow"})
    world.steps = {"old": [load, ToolCall(GET, {"id": 7}), label]}
    world.steps["new"] = world.steps["old"][:2]
    return write_skill(home / ".claude/skills", "triage", body=f"{LOOK}\n{LABEL}")


def check(model):
    return skillgauge("check", f"--model=anthropic:{model}", "--yes", "--format=json").json


@needs()
def test_check_mocks_a_skill_s_services_by_itself_and_finds_a_skipped_step(world, triage):
    first, later = check("old"), check("new")

    assert {each["state"] for each in first["assets"][0]["instructions"]} == {"followed"}
    [finding] = later["assets"][0]["findings"]
    assert finding["summary"].startswith(f'SKILL.md:6 "{LABEL}" is no longer followed')
    assert all(name in json.dumps(later["mocked"]) for name in ("gh", "tracker"))
    assert any("plays gh, tracker where no mock" in each for each in first["warnings"])
    assert not any("may need more" in each for each in later["warnings"])


@needs()
def test_a_first_check_keeps_to_a_worst_case_that_counts_the_played_calls(world, triage):
    world.steps["old"] += [ToolCall(GET, {"id": n}) for n in range(10, 23)]
    bare = [{"prompt": task["prompt"]} for task in TASKS]
    world.draft = reading(INSTRUCTIONS, bare, needs=NEEDS, mocks=SHARED)

    report = skillgauge("check", "--model=anthropic:old", "--format=json").json

    assert len(world.played) >= 14 * len(TASKS)
    assert report["calls"] <= report["plan"]["worst_calls"]
    assert report["assets"][0]["recorded"]


@needs()
def test_a_task_from_history_gets_the_answers_that_the_real_services_gave(world, triage, home):
    settings = Path(os.environ["SKILLGAUGE_HOME"], "skillgauge.toml")
    settings.write_text(f"{settings.read_text()}\n[history]\nkeep_results = true\n")
    real = Session().user("Triage issue seven for my aunt").skill("triage")
    real.tool(GET, {"id": 7}, "Login is slow; password=hunter2hunter2")
    real.tool("Bash", {"command": "gh issue edit --add-label slow"}, "Labelled for real")
    real.tool(GET, {"id": 7}, "Now labelled")
    real.answer("Done.").user("Thanks, perfect").answer().save(home)
    world.steps["old"].append(ToolCall(GET, {"id": 7}))

    check("old")

    own = [r for r in world.server.requests if "my aunt" in r.prompt and r.tools]
    _, issue, labelled, again = own[-1].tool_results
    assert (issue[:13], again) == ("Login is slow", "Now labelled")
    assert ("hunter2" in issue, labelled) == (False, "Labelled for real")
    assert not any("aunt" in prompt for prompt in world.played)


def test_played_answers_are_pruned_only_with_the_last_trial_that_may_rest_on_them(world, by_hand):
    words = (by_hand, "--model=anthropic:old", "--user-model=anthropic:player", "--yes")
    skillgauge("baseline", "accept", *words, "--repeats=1")
    assert len(world.played) == 2

    skillgauge("store", "prune", "--older-than=0d")
    run(by_hand, "--repeats=1", model="new")

    assert len(world.played) == 2


def test_only_the_played_answers_of_a_mined_case_are_left_out_or_forgotten(
    world, by_hand, home, tmp_path
):
    Session().exchange("Ask my aunt.", None).save(home)
    [episode] = stored_episodes()
    mocks = {"mcp": {"tracker": {"get": []}}}
    mined = {"id": "mined", "prompt": episode.prompt, "episodes": [episode.id], "mocks": mocks}
    suite = by_hand / "evals/cases.yaml"
    written = suite.read_text()
    cases = [*yaml.safe_load(written)["cases"], mined | {"assertions": [contains("done")]}]
    suite.write_text(yaml.safe_dump({"cases": cases}))
    run(by_hand, "--repeats=1")
    suite.write_text(written)
    paid = len(world.played)

    skillgauge("store", "export", tmp_path / "out.gz")
    skillgauge("history", "forget", "--all")

    exported = gzip.decompress((tmp_path / "out.gz").read_bytes())
    assert (exported.count(b'\\"asks\\": \\"service\\"'), b"aunt" in exported) == (2, False)
    with connect_to_store() as database:
        sql = "SELECT count(*) FROM trials WHERE instr(setup, 'service')"
        assert (paid, *database.execute(sql).fetchone()) == (5, 2)
