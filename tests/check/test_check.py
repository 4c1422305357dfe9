import json
import os
import subprocess
import sys

import pytest

from skillgauge import InputError
from skillgauge.kernel import Assertion, Case, ModelInfo, Price, ToolCall, UnknownModelError
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.drafted import World, drafts, judge
from support.drafter import is_reading
from support.host_setup import point_at
from support.judges import is_judging
from support.skills import say_ok_cases, write_files, write_skill


@pytest.fixture
def skill(home):
    return write_skill(home / ".claude/skills")


def kept(world, skill):
    return [case.id for case in world.gauge.list_cases(skill).cases]


def test_from_no_cases_to_a_finding_that_every_command_shares(skill):
    world = World()

    first = world.check()
    assert (first.outcome, first.assets[0].recorded, first.baseline) == ("ok", True, None)
    assert first.calls + first.questions == len(world.calls) <= 20
    assert os.listdir(skill) == ["SKILL.md"]

    same = world.check(model="same")
    assert (same.assets[0].verdict, same.baseline) == ("stable", "scripted:old")
    assert same.calls + same.questions <= 20

    world.broken["new"] = [1]
    worse = world.check(model="new")
    [asset] = worse.assets
    assert (worse.baseline, asset.verdict, asset.cause) == ("scripted:old", "degraded", "model")
    assert ([c.case for c in asset.broken_checks], asset.model_written_cases) == (["task-1"], 5)
    assert asset.next_command.startswith("skillgauge diagnose")

    again = world.check(model="new")
    assert (again.assets[0].verdict, again.calls + again.questions) == ("degraded", 0)
    assert world.gauge.status().assets[0].verdict == "degraded"
    assert world.gauge.diagnose(skill).outcome == "finding"


def test_a_model_that_was_found_worse_is_no_baseline(skill):
    world = World()
    world.broken = {"new": [1], "newer": [1]}
    verdicts = [world.check(model=model).assets[0].verdict for model in ("old", "new", "newer")]
    assert verdicts[1:] == ["degraded", "degraded"]


def test_the_baseline_outlives_its_model_and_its_judge(skill):
    world = World()
    world.check()
    alive, world.broken["new"] = world.script, [2]

    def retired(model, request):
        if model == "old":
            raise UnknownModelError("It is gone.")
        return alive(model, request)

    world.script = retired
    [asset] = world.check(model="new").assets
    assert (asset.verdict, asset.candidate.check_rate) == ("watch", pytest.approx(0.8))


def test_a_skill_that_is_no_longer_chosen_is_degraded(skill):
    world = World()
    world.check()
    world.broken["new"] = ["choice"]
    [asset] = world.check(model="new").assets
    assert (asset.verdict, asset.findings[0].kind) == ("degraded", "choice")


def test_an_edit_is_compared_with_the_last_version_and_blamed(skill):
    world = World()
    world.check()
    write_skill(skill.parent, body="Say nothing.")
    [asset] = world.check().assets
    assert (asset.verdict, asset.cause) == ("degraded", "edit")


def test_cases_that_a_release_drafted_keep_working_and_cost_no_reading(skill):
    world = World()
    mark = {"tried": {"on": "scripted:old", "passes_without_skill": False}}
    check = (Assertion("contains", "splendid"),)
    old = [Case(id=f"old-{n}", prompt=f"task {n}", assertions=check, extra=mark) for n in range(3)]
    with world.gauge.stored() as stored:
        stored.context.store.cases.merge("greet", old)
    world.broken["new"] = [1]

    first, worse = world.check(), world.check(model="new")

    assert (first.questions, first.assets[0].model_written_cases) == (0, 3)
    assert [each.case for each in worse.assets[0].broken_checks] == ["old-1"]


def test_a_skill_with_cases_gets_no_drafts_and_a_named_baseline_is_compared_at_once(tmp_path):
    world, skill = World(), write_skill(tmp_path, cases=say_ok_cases(4))
    world.broken["new"] = [0, 1, 2, 3]
    report = world.check(skill, "new", baseline="scripted:old")
    assert (report.assets[0].verdict, report.assets[0].model_written_cases) == ("degraded", 0)
    assert report.questions == 0


def test_a_budget_buys_whole_verdicts_and_the_rest_resumes(tmp_path):
    skills = [write_skill(tmp_path, name) for name in "abc"]
    world = World()

    first = world.check(skills, max_calls=20)
    assert [asset.recorded for asset in first.assets] == [True, False, False]
    assert first.outcome == "unmeasured"
    assert len(world.calls) <= 20

    world.check(skills, max_calls=7)
    assert all(asset.recorded for asset in world.check(skills).assets)
    whole = len(world.calls)
    os.environ["SKILLGAUGE_HOME"] += "-other"
    (fresh := World()).check(skills)
    assert whole == len(fresh.calls)


def test_one_consent_covers_every_stage_and_a_dry_run_calls_nothing(tmp_path):
    asked = []
    world = World(confirm=lambda plan: not asked.append(plan), info=ModelInfo(price=Price(1, 1)))
    skills = [write_skill(tmp_path, name) for name in "abc"]

    dry = world.check(skills, dry_run=True, yes=False).to_dict()
    assert ([a["name"] for a in dry["assets"]], world.calls) == (["a", "b", "c"], [])

    world.check(skills, "new", baseline="scripted:old", yes=False)
    assert len(asked) == 1
    assert len(world.calls) <= asked[0].worst_calls
    assert asked[0].likely_calls == pytest.approx(len(world.calls), rel=1.5)


def test_review_finds_the_drafted_cases(skill):
    world = World()
    world.check()
    actions = iter(["no", "yes"])
    world.gauge.review(decide=lambda card, left: next(actions, "quit"))
    assert kept(world, skill)[:2] == ["task-1", "task-2"]
    assert world.gauge.review(decide=lambda *_: "quit").reviewed[0].waiting == 5


def model_server(asked):
    if is_reading(asked.prompt):
        return drafts()
    if is_judging(asked.prompt):
        return judge(asked.prompt)
    if "Skill" in asked.tools and asked.prompt.startswith("task") and not asked.tool_results:
        return Reply(tool_calls=[ToolCall("Skill", {"skill": "greet"})])
    return f"splendid {id(asked)}" if asked.mentions("Say ok.") and "4-6" in asked.model else "no"


def set_model(home, model):
    write_files(home, {".claude/settings.json": json.dumps({"model": model})})


def test_with_a_key_it_needs_no_flag_and_is_silent_until_something_changes(skill, serve, home):
    server = serve(model_server)
    set_model(home, "claude-sonnet-4-6")
    assert skillgauge().stdout.endswith("Next: skillgauge check\n")

    first = skillgauge("check", "--no-sandbox")
    assert first.code == 0
    assert "Checking on anthropic:claude-sonnet-4-6" in first.stderr
    assert "Nothing to compare with yet for 1 skill" in first.stdout

    calls = len(server.requests)
    assert skillgauge("check", "--if-changed") == (0, "", "")
    assert skillgauge("check", "--if-changed", "--dry-run", "--format=notice").stdout == ""
    set_model(home, "claude-sonnet-5-6")
    notice = skillgauge("check", "--if-changed", "--dry-run", "--format=notice").json
    assert "1 skill was not checked on anthropic:claude-sonnet-5-6" in notice["systemMessage"]
    assert len(server.requests) == calls

    later = skillgauge("check", "greet", "--if-changed", "--no-sandbox", "--yes")
    assert later.code == 1
    assert all(each in later.stdout for each in ("degraded by the model", "model-written", "Next:"))


def test_an_alias_that_has_moved_is_compared_with_what_it_was(skill, serve):
    def script(served):
        def reply(asked):
            model = served if asked.model == "latest" else asked.model
            asked.body["model"] = model
            return model_server(asked)

        return reply

    server = serve(script("m-4-6"))
    arguments = ("check", "--model=anthropic:latest", "--no-sandbox", "--yes", "--format=json")
    skillgauge(*arguments)
    assert skillgauge(*arguments).json["assets"][0]["recorded"]
    server.script = script("m-5")
    report = skillgauge(*arguments).json
    assert (report["baseline"], report["assets"][0]["verdict"]) == ("anthropic:m-4-6", "degraded")


def test_with_no_host_and_no_key_it_says_what_to_do(skill):
    with pytest.raises(InputError, match="Set ANTHROPIC_API_KEY"):
        World().gauge.check()


def test_the_hook_is_added_on_request_and_taken_out_again(skill, home):
    path = home / ".claude/settings.json"
    before = {"model": "m", "hooks": {"SessionStart": [{"hooks": []}]}}
    path.write_text(json.dumps(before))
    skillgauge("install")
    assert json.loads(path.read_text()) == before

    for _ in range(2):
        assert skillgauge("install", "--hook").code == 0
    assert path.read_text().count("check --if-changed --dry-run") == 1

    skillgauge("install", "--remove")
    assert json.loads(path.read_text()) == before
    path.write_text("{ // mine")
    assert (skillgauge("install", "--hook").code, path.read_text()) == (1, "{ // mine")


@pytest.mark.real_host
def test_claude_code_runs_the_hook_which_spends_nothing(skill, home, serve):
    server = serve(lambda _: "hi")
    environ = point_at("claude-code", server.url, home)
    environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
    skillgauge("install", "--hook")
    command = ["claude", "-p", "hello", "--output-format=stream-json", "--verbose"]
    done = subprocess.run(command, env=environ, capture_output=True, text=True, timeout=120)
    assert "2 skills were never checked" in done.stdout
    assert len(server.requests) == 1


@pytest.mark.parametrize("words", ["cases list", "cases lint", "fingerprint", "fit", "regress"])
def test_an_installed_skill_can_be_named(words, home):
    skill = write_skill(home / ".claude/skills", cases=say_ok_cases(3))
    by_name, by_path = (skillgauge(*words.split(), each) for each in ("greet", skill))
    assert by_name == by_path
    assert by_name.code != 2
