"""What `check` drafts from a skill, and what becomes of it after an edit and a review."""

import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import ModelInfo, Price, ToolCall
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.drafter import is_reading, reading
from support.instructed import RULES, Followers, edit, states, text_of
from support.judges import is_judging, judge_by
from support.mined import adopted, cards, excerpts
from support.sandboxing import needs
from support.skills import say_ok_cases, write_skill
from support.transcripts import Session

INSTRUCTIONS = [{"id": id, "quote": quote, "criterion": quote} for id, quote in RULES.items()]
TASKS = [f"task {number}" for number in range(5)]
FOLLOWED = dict.fromkeys(RULES, "followed")


class World(Followers):
    """Its drafter gives the `answers` in turn, and then the last one again."""

    def __init__(self, *answers, **more):
        super().__init__(**more)
        self.answers = list(answers) or [reading(INSTRUCTIONS, TASKS, ["miss 0", "miss 1"])]
        self.asked = []

    def _reply(self, model, request):
        if request.prompt == "Say ok." and model not in self.retired:
            return "ok"
        if not is_reading(request.prompt):
            return super()._reply(model, request)
        self.asked.append(request.prompt)
        return self.answers.pop(0) if self.answers[1:] else self.answers[0]

    def run(self, *paths, model="old", **more):
        own = {key: more.pop(key) for key in ("save_cases", "more_tasks") if key in more}
        options = self.options(**more)
        return self.gauge.check(
            paths, model=f"scripted:{model}", sandbox_if_any=False, options=options, **own
        )


@pytest.fixture
def skill(home):
    return write_skill(home / ".claude/skills", body="\n\n".join(RULES.values()))


def case_ids(world, skill):
    return [case.id for case in world.gauge.list_cases(skill).cases]


def test_one_call_gives_instructions_and_tasks_and_a_lost_one_is_named(skill):
    world = World()
    dry = world.run(dry_run=True)
    first = world.run()

    assert (len(world.asked), first.assets[0].recorded) == (1, True)
    assert states(first.assets[0]) == FOLLOWED
    assert len(world.calls) <= 20
    assert (dry.plan.likely_calls, dry.plan.worst_calls <= 45) == (
        pytest.approx(len(world.calls), rel=0.3),
        True,
    )
    assert os.listdir(skill) == ["SKILL.md"]

    world.skips["new"] = {"wait"}
    worse = world.run(model="new")
    assert 'SKILL.md:7 "Wait for the user to review the spec" is no longer' in text_of(worse)
    assert len(world.asked) == 1


def test_the_files_that_the_skill_names_are_read_but_not_its_suite_or_private_files(home):
    files = {"forms/memo.md": "Intro.\n**Sign** each\nletter.", "evals/notes.md": "CANARY"}
    files |= {"unnamed.md": "CANARY", ".env": "CANARY"}
    write_skill(home / ".claude/skills", body="See `forms/`, evals/notes.md, .env.", files=files)
    world = World()

    [asset] = world.run().assets

    assert "CANARY" not in world.asked[0]
    assert [(i.id, i.file, i.line) for i in asset.instructions] == [("sign", "forms/memo.md", 2)]
    assert [(each.id, each.reason[:29]) for each in asset.dropped_drafts] == [
        ("greet", "its quote is not in the skill"),
        ("wait", "its quote is not in the skill"),
    ]


def test_an_assertion_is_kept_only_if_the_quote_fixes_it(tmp_path):
    quote = 'Ask "Ready?", run `lint --all`, save out/NAME.md and sign "Yours, Acme".'
    fixed = [
        {"type": "contains", "target": "Yours, Acme"},
        {"type": "calls_tool", "target": "Bash", "runs": "lint --all"},
        {"type": "file_exists", "target": "out/*.md"},
    ]
    others = [
        {"type": "contains", "target": "?"},
        {"type": "contains", "target": "Best wishes"},
        {"type": "file_exists", "target": "*"},
        {"type": "calls_tool", "target": "Bash"},
        {"type": "not_contains", "target": "Acme"},
        {"type": "command", "target": "lint --all"},
    ]
    entries = [{"quote": quote, "criterion": str(a), "assertions": [a]} for a in fixed + others]
    skill = write_skill(tmp_path, body=quote)

    World(reading(entries, TASKS[:1])).run(skill, save_cases=True)

    saved = yaml.safe_load((skill / "evals/instructions.yaml").read_text())["instructions"]
    assert [each.get("assertions") for each in saved] == [[a] for a in fixed] + [None] * 6


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("Sure!", "does not end with a whole JSON object"),
        (json.dumps({"tasks": []}), "no list of instructions"),
        (reading([{"quote": "Bow."}], TASKS), "its quote is not in the skill"),
        (reading(INSTRUCTIONS, [{"prompt": "a", "files": {"../up": ""}}]), "leaves the workspace"),
    ],
)
def test_a_bad_answer_is_asked_for_once_more_and_stops_no_other_skill(skill, answer, fault):
    write_skill(skill.parent, "other", body="\n".join(RULES.values()))
    world = World(answer, answer, reading(INSTRUCTIONS, TASKS))

    report = world.run(skill)
    assert (report.outcome, report.assets[0].verdict) == ("unmeasured", "inconclusive")
    assert fault in report.assets[0].reason
    assert not case_ids(world, skill)

    world.answers.insert(0, answer)
    assert [asset.recorded for asset in world.run().assets] == [True, True]


def test_a_skill_too_long_to_read_costs_nothing_and_stops_no_other(skill):
    write_skill(skill.parent, "long", body="Be brief. " * 3000)
    world = World(info=ModelInfo(price=Price(0, 0), context_tokens=16_000))

    good, long = sorted(world.run().assets, key=lambda asset: asset.name)

    assert (good.recorded, long.verdict, len(world.asked)) == (True, "inconclusive", 1)
    assert "too long for scripted:old to read. Move parts of SKILL.md" in long.reason


def test_a_vague_skill_is_not_paid_for_again_until_it_changes(skill):
    world = World(reading(), reading(INSTRUCTIONS, TASKS))
    first, second = world.run(), world.run(model="new")
    assert (first.outcome, len(world.asked)) == ("unmeasured", 1)
    assert first.assets[0].reason == second.assets[0].reason
    assert first.assets[0].reason.startswith("no instruction was found in it")

    edit(skill / "SKILL.md", "Sign each", "Be kind.\n\nSign each")
    assert world.run(model="new").assets[0].recorded


def need(kind, name, is_essential=True):
    return {"kind": kind, "name": name, "quote": RULES["sign"], "essential": is_essential}


@pytest.mark.parametrize(
    ("kind", "name", "way_out"),
    [
        (
            "mcp-server",
            "wiki",
            "it needs the mcp-server wiki. Trials cannot reach it",
        ),
        ("service", "forge", "give the case `mocks`"),
        ("shell", "shell", "it needs a shell."),
        ("os", "plan9", f"But this is {sys.platform}"),
    ],
)
def test_a_skill_whose_trials_would_lack_a_need_is_skipped(skill, kind, name, way_out):
    info = ModelInfo(price=Price(0, 0), tools=("Read",), supports=("sandbox", "turns"))
    world = World(reading(INSTRUCTIONS, TASKS, needs=[need(kind, name)]), info=info)
    world.skips["old"] = set(RULES)

    for report in (world.run(), world.run()):
        assert (report.assets[0].verdict, report.assets[0].findings) == ("unverified", ())
        assert way_out in report.assets[0].reason
    assert len(world.calls) == 1


def test_fit_uses_the_needs_and_a_waiver_or_an_edit_lifts_one(skill):
    tasks = [*TASKS[:4], {"prompt": "task 4", "needs": ["web-api api.example.com"]}]
    read = [need("mcp-server", "wiki"), need("program", "no-such-dot", False)]
    world = World(reading(INSTRUCTIONS, tasks, needs=read), reading())
    assert world.gauge.fit(skill).assets[0].environment.verdict == "ready"
    world.run()

    found = world.gauge.fit(skill).assets[0].environment
    assert found.verdict != "ready"
    assert {(n.name, n.line, n.optional) for n in found.needs} == {
        ("wiki", 9, False),
        ("no-such-dot", 9, True),
    }

    world.gauge.fit(skill, waive=["wiki"])
    assert world.run().assets[0].cases == 4
    world.gauge.fit(skill, unwaive=["wiki"])
    assert not world.run().assets[0].cases

    edit(skill / "SKILL.md", RULES["sign"], "Be kind")
    assert world.run().assets[0].cases == 4
    assert not world.gauge.fit(skill).assets[0].environment.needs


@needs()
def test_in_the_sandbox_a_broken_setup_and_a_missing_package_cost_no_trial(skill, serve):
    good = {"prompt": "good", "files": {"in.txt": "a"}, "setup": ["cp in.txt ready.txt"]}
    tasks = [
        good | {"needs": ["python-package json", "program sh"], "turns": ["Go on.", "Go on."]},
        {"prompt": "broken", "setup": ["cp none.txt ready.txt", "true"]},
        {"prompt": "lacking", "needs": ["python-package no_such_module"]},
    ]

    def script(asked):
        if is_reading(asked.prompt):
            return reading(INSTRUCTIONS[:1], tasks)
        if is_judging(asked.prompt):
            return judge_by(asked.prompt, lambda text, work: work.text.count("Go on.") == 2)
        choice = Reply(tool_calls=[ToolCall("Skill", {"skill": "greet"})])
        return "Hi." if asked.tool_results else choice

    serve(script)
    report = skillgauge("check", "--model=anthropic:m", "--yes", "--format=json").json

    [asset] = report["assets"]
    assert (asset["cases"], asset["instructions"][0]["state"]) == (1, "followed")
    assert "its setup fails: cp: " in asset["dropped_drafts"][0]["reason"]
    assert any("no_such_module. But" in each for each in report["warnings"])


def test_only_an_edits_text_is_read_again_and_ids_stay(skill):
    added = {"id": "greet", "quote": "Date each letter", "criterion": "It is dated."}
    reworded = {"id": "wait", "quote": "Pause until the spec is read", "criterion": "It pauses."}
    alike = {"id": "other", "quote": "Sign each long letter", "criterion": "Long ones are signed."}
    world = World()
    world.run()
    world.answers = [reading([added, reworded, alike])]

    edit(skill / "SKILL.md", "by name", "**by**\nname.")
    world.run()
    assert len(world.asked) == 1

    edit(skill / "SKILL.md", RULES["wait"], reworded["quote"])
    edit(skill / "SKILL.md", RULES["sign"], "- Sign each long letter\n- Date each letter")
    [asset] = world.run().assets

    assert ["Greet the user" in world.asked[1], RULES["wait"] in world.asked[1]] == [False, True]
    assert states(asset) == FOLLOWED | {"greet-2": "untested"}
    assert [each.quote for each in asset.instructions[1:3]] == [reworded["quote"], alike["quote"]]
    world.run()
    assert len(world.asked) == 2

    [card] = [each for each in cards(only="instructions") if each.id == "wait"]
    shown = excerpts(card)
    assert (shown["checks"], shown["checks, if you accept"]) == (
        f"judge: {RULES['wait']}",
        "judge: It pauses.",
    )


def test_an_instruction_that_was_cut_is_stale_at_no_cost(skill):
    world = World()
    world.run()
    edit(skill / "SKILL.md", RULES["sign"], "")
    assert states(world.run().assets[0]) == FOLLOWED | {"sign": "stale"}
    assert len(world.asked) == 1


def test_more_tasks_are_bought_for_the_untested_instructions_only(skill):
    world = World(reading(INSTRUCTIONS, TASKS[:2]), reading(tasks=TASKS[1:3]))
    assert states(world.run().assets[0])["sign"] == "untested"

    assert states(world.run(more_tasks=True).assets[0]) == FOLLOWED
    assert ['"id": "sign"' in world.asked[1], '"id": "wait"' in world.asked[1]] == [True, False]
    assert case_ids(world, skill) == ["task-0", "task-1", "task-2"]

    world.run(more_tasks=True)
    assert len(world.asked) == 2


def test_review_approves_edits_and_drops_instructions(skill):
    world = World()
    world.run()

    def decide(card, left):
        if card.id == "sign":
            return "edit", card.text.replace(f"criterion: {RULES['sign']}", "criterion: Never.")
        return {"greet": "yes", "wait": "no"}[card.id]

    [done] = world.gauge.review(decide=decide, only="instructions").reviewed

    assert (done.accepted, done.rejected, cards(only="instructions")) == (2, 1, [])
    assert states(world.run().assets[0]) == {"greet": "followed", "sign": "untested"}
    edit(skill / "SKILL.md", RULES["wait"], f"Now: {RULES['wait']}")
    assert "wait" not in states(world.run().assets[0])


def test_a_suite_gets_instructions_from_generate_and_they_count_once_approved(tmp_path):
    cases = [case | {"prompt": f"task {n}"} for n, case in enumerate(say_ok_cases(3))]
    skill, world = write_skill(tmp_path, body="\n".join(RULES.values()), cases=cases), World()
    assert (world.run(skill).assets[0].instructions, world.asked) == ((), [])

    world.gauge.generate_cases(skill, model="scripted:old", options=ReplayOptions(yes=True))
    assert set(states(world.run(skill).assets[0]).values()) == {"untested"}
    cards(skill, answer="yes", only="instructions")
    assert states(world.run(skill).assets[0]) == FOLLOWED


@pytest.mark.parametrize(
    ("case", "is_read"),
    [
        ({}, True),
        ({"fixtures": ["gone.txt"], "rubric": ["Good."]}, True),
        ({"setup": "true", "rubric": ["Good."]}, False),
    ],
    ids=["it has no check", "it can never run", "it only lacks a sandbox"],
)
def test_a_skill_is_read_if_no_flag_would_give_its_cases_a_verdict(tmp_path, case, is_read):
    cases = [{"id": "own", "prompt": "task 9", **case}]
    skill, world = write_skill(tmp_path, body="\n".join(RULES.values()), cases=cases), World()
    assert (world.run(skill).assets[0].recorded, len(world.asked)) == (is_read, is_read)


def test_drafts_are_saved_on_request_and_serve_another_store_unread(skill):
    world = World()
    world.run()
    for _ in range(2):
        assert world.run(save_cases=True).calls == 0
    assert sorted(os.listdir(skill / "evals")) == ["checked.cases.yaml", "instructions.yaml"]
    assert "is ignored" not in text_of(world.gauge.lint_cases(skill))

    os.environ["SKILLGAUGE_HOME"] += "-other"
    assert (states((other := World()).run().assets[0]), other.asked) == (FOLLOWED, [])


def test_a_saved_task_that_the_user_deletes_is_gone_and_none_waits_for_review(skill):
    (world := World()).run(save_cases=True)
    saved = skill / "evals/checked.cases.yaml"
    _, *kept = yaml.safe_load(saved.read_text())["cases"]
    saved.write_text(yaml.safe_dump({"cases": kept}))

    assert case_ids(world, skill) == [case["id"] for case in kept]
    assert (world.run().assets[0].cases, len(world.asked)) == (4, 1)
    assert not any(each.waiting for each in world.gauge.review(decide=lambda *_: "quit").reviewed)


def test_a_review_with_no_terminal_lists_the_drafts_but_nothing_from_history(skill, home):
    adopted(home, "task 1 for my dear old aunt", skill="greet")
    World().run()
    shown = skillgauge("review", stdin="").stdout
    assert ("task 0" in shown, RULES["wait"] in shown, "aunt" in shown) == (True, True, False)


def test_a_misspelt_mock_closes_no_finding(skill):
    world = World()
    world.run(save_cases=True)
    world.skips["new"] = {"greet"}
    [finding] = world.run(model="new").assets[0].findings
    with (skill / "evals/checked.cases.yaml").open("a") as file:
        file.write("mocks: {commands: {gh: [{stdot: Done}]}}\n")

    report = world.run(model="new")

    assert "`stdot` is no key" in report.warnings[0]
    assert ([each.id for each in report.assets[0].findings], report.outcome) == (
        [finding.id],
        "finding",
    )
    assert "Deleted" not in text_of(report)


def test_a_reworded_line_is_not_called_lost_for_good(skill):
    world = World()
    world.run()
    world.skips["new"] = {"greet"}
    world.run(model="new")
    edit(skill / "SKILL.md", RULES["greet"], "Always say hello first")
    assert "`skillgauge check` finds the new line" in text_of(world.gauge.status())


def test_a_skill_is_found_by_the_name_in_status_and_an_unreadable_one_is_named(skill):
    skill.rename(skill.with_name("hello"))
    (latin := skill.with_name("latin")).mkdir()
    (latin / "SKILL.md").write_bytes(b"---\nname: latin\ndescription: Caf\xe9\n---\n")
    world = World()

    assert any(each.startswith("latin is left out") for each in world.run().warnings)
    assert "hello" in {each.name for each in world.gauge.status().assets}
    assert world.gauge.diagnose("hello").assets[0].trials
    with pytest.raises(InputError, match="helo does not exist"):
        world.gauge.evolve("helo")
    assert case_ids(world, "hello") == case_ids(world, "greet")


def test_written_instructions_get_tasks_and_no_others_beside_them(skill):
    (skill / "evals").mkdir()
    (skill / "evals/instructions.yaml").write_text(json.dumps({"instructions": INSTRUCTIONS[:1]}))
    world = World()
    assert states(world.run().assets[0]) == {"greet": "followed"}
    assert "# instructions" not in world.asked[0]


def test_history_comes_first_with_consent_and_never_reaches_a_draft_or_a_file(skill, home):
    adopted(home, "task 1 for my dear old aunt", skill="greet")
    Session().typed("greet", "task 2 for an uncle").answer().save(home)

    world = World()
    assert "without --yes" in world.run(yes=False).warnings[0]
    assert not any("aunt" in request.prompt for _, request in world.calls)

    os.environ["SKILLGAUGE_HOME"] += "-other"
    report = (world := World()).run(save_cases=True)
    assert ("scripted:old" in report.plan.history_to, report.assets[0].cases) == (True, 5)
    sent = {request.prompt for request in world.calls_to("old") if request.skill}
    assert sent == {"task 1 for my dear old aunt", *TASKS[:4], "miss 0", "miss 1"}
    assert "aunt" not in world.asked[0] + (skill / "evals/checked.cases.yaml").read_text()
    world.gauge.forget(asset="greet")
    assert b"aunt" not in Path(os.environ["SKILLGAUGE_HOME"], "skillgauge.db").read_bytes()


def used(home, model, days_ago):
    Session(model=model, days_ago=days_ago).exchange("Hello there", None).save(home)


@pytest.mark.parametrize(
    ("history", "retired", "baseline"),
    [
        ([("m-1", 9), ("m-2", 1)], (), "scripted:m-1"),
        ([("m-0", 20), ("m-1", 9)], (), "scripted:m-1"),
        ([("m-1", 9), ("m-2", 1)], ["m-1"], None),
        ([("m-1", 30), ("m-2", 20), ("m-1", 1)], (), None),
        ([("m-1", 200), ("m-2", 190)], (), None),
        ([("other-1", 9)], (), None),
    ],
    ids=["replaced", "about to be", "retired", "used beside it", "long ago", "another vendor's"],
)
def test_a_first_check_is_compared_with_the_model_used_before(
    skill, home, history, retired, baseline
):
    for each in history:
        used(home, *each)
    world = World()
    world.skips["m-2"], world.retired = {"wait"}, set(retired)

    report = world.run(model="m-2")

    assert report.baseline == baseline
    assert states(report.assets[0])["wait"] == ("broken" if baseline else "not_followed")


def test_a_baseline_that_is_named_is_compared_with_even_after_a_first_check(skill):
    world = World()
    world.skips["new"] = {"wait"}
    assert world.check("new", skill).assets[0].recorded
    assert states(world.check("new", skill, baseline="old").assets[0])["wait"] == "broken"
    assert len(world.asked) == 1
