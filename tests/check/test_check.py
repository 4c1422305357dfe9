import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from skillgauge import InputError
from skillgauge.kernel import ModelInfo, Price, ToolCall, UnknownModelError
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.drafted import World, judge
from support.host_setup import point_at
from support.mined import adopted
from support.sandboxing import needs
from support.skills import say_ok_cases, write_files, write_skill
from support.workshop import check, material


@pytest.fixture
def skill(home):
    return write_skill(home / ".claude/skills")


def kept(world, skill):
    return [case.id for case in world.gauge.list_cases(skill).cases]


@pytest.mark.parametrize("judged", [False, True])
def test_from_no_cases_to_a_finding_that_every_command_shares(judged, skill):
    world = World(judged=judged)

    first = world.check()
    assert (first.outcome, first.assets[0].recorded, first.baseline) == ("ok", True, None)
    assert first.calls + first.questions == len(world.calls) <= 80
    assert os.listdir(skill) == ["SKILL.md"]

    same = world.check(model="same")
    assert (same.assets[0].verdict, same.baseline) == ("stable", "scripted:old")
    assert same.calls + same.questions <= 30

    world.broken["new"] = [1]
    worse = world.check(model="new")
    [asset] = worse.assets
    assert (worse.baseline, asset.verdict, asset.cause) == ("scripted:old", "degraded", "model")
    assert ([c.id for c in asset.broken_cases], asset.model_written_cases) == (["good-task-1"], 3)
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


@pytest.mark.parametrize("judged", [False, True])
def test_bad_drafts_are_dropped_each_with_its_reason(judged, skill):
    world = World(("vacuous", "impossible", "coin", "good", "easy", "good"), judged=judged)

    [asset] = world.check().assets

    reasons = [each.reason for each in asset.dropped_drafts]
    assert ["answer passes it" in reasons[0], "0 of 1" in reasons[1], "only" in reasons[2]] == [
        1
    ] * 3
    assert kept(world, skill)[:3] == ["good-task-3", "easy-task-4", "good-task-5"]
    assert (asset.pass_without_skill, asset.perhaps_unneeded) == (("easy-task-4",), False)


def test_a_skill_whose_cases_all_pass_without_it_is_perhaps_unneeded(skill):
    [asset] = World(("easy",) * 3).check().assets
    assert asset.perhaps_unneeded
    assert asset.next_command.startswith("skillgauge ablate")


def test_the_trials_that_selected_a_case_are_not_its_baseline(skill):
    world = World()
    [asset] = world.check().assets
    own = [r for r in world.calls_to("old") if r.prompt == "good task 0" and r.mode == "loaded"]
    assert len([r for r in own if r.skill]) == 4 + asset.repeats
    assert asset.baseline.passed == 3 * asset.repeats
    assert [cell.passed for cell in world.gauge.regress().assets[0].cells] == [3 * asset.repeats]


def test_drafting_in_vain_is_said_and_not_paid_for_twice(skill):
    world = World(("impossible",) * 6)
    first, second = world.check(), world.check(model="new")
    assert (first.outcome, second.calls + second.questions) == ("unmeasured", 0)
    assert second.assets[0].reason.startswith("no draft was kept")


def test_the_baseline_outlives_its_model_and_its_judge(skill):
    world = World(judged=True)
    world.check()
    alive, world.broken["new"] = world.script, [2]

    def retired(model, request):
        if model == "old":
            raise UnknownModelError("It is gone.")
        return alive(model, request)

    world.script = retired
    [asset] = world.check(model="new").assets
    assert [case.id for case in asset.broken_cases] == ["good-task-2"]


def test_a_skill_that_is_no_longer_chosen_is_degraded(skill):
    world = World()
    world.check()
    world.broken["new"] = ["choice"]
    [asset] = world.check(model="new").assets
    assert (asset.verdict, asset.diagnosis.cause) == ("degraded", "not_triggered")


def test_an_edit_is_compared_with_the_last_version_and_blamed(skill):
    world = World()
    world.check()
    write_skill(skill.parent, body="Say nothing.")
    [asset] = world.check().assets
    assert (asset.verdict, asset.cause) == ("degraded", "edit")


def test_a_skill_with_cases_gets_no_drafts_and_a_named_baseline_is_compared_at_once(tmp_path):
    world, skill = World(), write_skill(tmp_path, cases=say_ok_cases(4))
    world.broken["new"] = [0, 1, 2, 3]
    report = world.check(skill, "new", baseline="scripted:old")
    assert (report.assets[0].verdict, report.assets[0].model_written_cases) == ("degraded", 0)
    assert report.questions == 0


def test_a_budget_buys_whole_verdicts_and_the_rest_resumes(tmp_path):
    skills = [write_skill(tmp_path, name) for name in "abc"]
    world = World()

    first = world.check(skills, max_calls=60)
    assert [asset.recorded for asset in first.assets] == [True, False, False]
    assert first.outcome == "unmeasured"
    assert len(world.calls) <= 60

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


def test_cases_are_saved_only_on_request_and_review_finds_them(skill):
    world = World()
    world.check()
    actions = iter(["no", "yes"])
    world.gauge.review(decide=lambda card, left: next(actions, "quit"))
    assert kept(world, skill)[:2] == ["good-task-1", "good-task-2"]
    assert world.gauge.review(decide=lambda *_: "quit").reviewed[0].waiting == 3

    other = write_skill(skill.parent, "other")
    world.check("other", save_cases=True)
    assert "good task 0" in (other / "evals/checked.cases.yaml").read_text()
    assert world.check("other").calls == 0


def model_server(asked):
    if asked.prompt.startswith("Propose"):
        return json.dumps({"prompts": [f"task {n}" for n in range(3)], "near_misses": []})
    if asked.prompt.startswith("Write checks"):
        return json.dumps({"assertions": [check("splendid")]})
    if asked.prompt.startswith("Grade"):
        return judge(asked.prompt)
    if "Skill" in asked.tools:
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


@needs()
def test_a_draft_with_files_setup_and_commands_is_tried_in_the_sandbox(skill, serve):
    def script(asked):
        if asked.prompt.startswith("Propose"):
            task = {"files": {"in.txt": "abc"}, "setup": ["cp in.txt ready.txt"]}
            tasks = [task | {"prompt": name} for name in ("idle", "real")]
            return json.dumps({"prompts": tasks, "near_misses": []})
        if asked.prompt.startswith("Write checks"):
            name = "ready" if material(asked.prompt, "task_prompts").startswith("idle") else "out"
            checks = [check(f"grep abc {name}.txt", "command", "outcome")]
            return json.dumps({"assertions": [*checks, check("pdf_tool", "calls_tool", "tool")]})
        if asked.mentions("Say ok.") and not asked.tool_results:
            return Reply(tool_calls=[ToolCall("Bash", {"command": "cp ready.txt out.txt"})])
        return f"done {id(asked)}"

    serve(script)
    [asset] = skillgauge("check", "--model=anthropic:m", "--yes", "--format=json").json["assets"]

    assert (asset["recorded"], asset["cases"], asset["pass_without_skill"]) == (True, 1, [])
    reasons = [(each["id"], each["reason"]) for each in asset["dropped_drafts"]]
    assert ("idle", "an evasive answer passes it") in reasons
    assert "trials have no such tool" in reasons[0][1]


def test_history_comes_first_and_only_with_consent(skill, home):
    adopted(home, "Please greet my dear old aunt warmly", "splendid, ok", skill="greet")

    def run(**flags):
        world = World()
        inner = world.script
        world.script = lambda model, r: (
            judge(r.prompt.replace("\n1. The answer serves", "\n1. It says splendid"))
            if r.prompt.startswith("Grade")
            else inner(model, r)
        )
        report = world.check(**flags)
        return report, any("aunt" in request.prompt for _, request in world.calls), world

    report, was_sent, _ = run(yes=False)
    assert not was_sent
    assert "without --yes" in report.warnings[0]

    os.environ["SKILLGAUGE_HOME"] += "-other"
    report, was_sent, world = run()
    assert (was_sent, report.plan.history_to) == (True, ("scripted:old",))
    assert kept(world, skill)[0].startswith("mined-")
    world.gauge.forget(asset="greet")
    assert b"aunt" not in Path(os.environ["SKILLGAUGE_HOME"], "skillgauge.db").read_bytes()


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
