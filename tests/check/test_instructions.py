"""Instructions as checks and findings, through `check` and the commands that show a standing."""

import asyncio

import pytest
from attrs import evolve
from jsonschema import Draft202012Validator

from skillgauge import InputError
from skillgauge.kernel import Assertion, Instruction, Trace
from skillgauge.replay.grading import stored_grading
from skillgauge.store.instructions import DraftedInstruction
from support.instructed import (
    RULES,
    Followers,
    edit,
    states,
    text_of,
    write_instructed,
    write_instructions,
)
from support.skills import contains, write_files

WAIT = 'SKILL.md:6 "Wait for the user to review the spec"'
FOLLOWED = dict.fromkeys(RULES, "followed")


@pytest.fixture
def skill(tmp_path):
    return write_instructed(tmp_path / "skills")


@pytest.fixture
def world(skill):
    """The skill is recorded on `old`. `new` does not wait."""
    world = Followers()
    world.skips["new"] = {"wait"}
    world.check("old", skill)
    world.calls.clear()
    return world


def into_the_store(world, skill, version, **changes):
    """Makes the file's instructions drafted ones, as if a model had read them."""
    (skill / "evals/instructions.yaml").unlink(missing_ok=True)
    drafted = [
        evolve(DraftedInstruction(Instruction(id=id, quote=q, criterion=q)), **changes.get(id, {}))
        for id, q in RULES.items()
    ]
    with world.gauge.stored() as stored:
        stored.context.store.instructions.save("greet", version, drafted)


def test_a_first_check_runs_each_task_once_and_a_miss_once_more(skill):
    world = Followers()
    world.skips["old"] = {"wait"}
    plan = world.check("old", skill, dry_run=True).plan
    report = world.check("old", skill)
    [asset] = report.assets
    assert world.skill_calls() == 2 * (5 + 1) + 2
    assert abs(plan.likely_calls / world.skill_calls() - 1) <= 0.3
    assert plan.worst_calls <= 45
    assert {request.mode for request in world.calls_to("old")} == {"offered"}
    assert (asset.verdict, report.outcome, asset.chosen.passed) == ("unverified", "ok", 5)
    assert states(asset) == FOLLOWED | {"wait": "not_followed"}
    assert f"Not followed: greet: {WAIT} (0/2).\n  It did not." in text_of(report)
    again = world.check("old", skill)
    assert (again.plan.likely_calls, world.skill_calls()) == (0, 14)


def test_a_model_that_is_as_good_costs_one_trial_of_each_task(world, skill):
    report = world.check("same", skill)
    assert (report.assets[0].verdict, world.skill_calls()) == ("stable", 2 * 5 + 2)
    assert "stable, 3 of 3 instructions tested | 100% followed | 100% followed" in text_of(report)
    row = report.to_dict()["assets"][0]["instructions"][1]
    place = {"id": "wait", "quote": RULES["wait"], "file": "SKILL.md", "line": 6}
    assert row.items() >= (place | {"state": "followed"}).items()


def test_a_lost_instruction_is_named_by_its_line_in_every_report(world, skill):
    report = world.check("new", skill)
    [asset] = report.assets
    [finding] = asset.findings
    assert (finding.kind, finding.instruction, finding.cause) == ("instruction", "wait", "model")
    assert (asset.verdict, states(asset)) == ("degraded", FOLLOWED | {"wait": "broken"})
    assert [(each.case, each.check) for each in asset.broken_checks] == [("task-1", RULES["wait"])]
    # Only the suspect's task got more trials.
    assert {key[2] for key, number in world.taken.items() if number > 1} == {"task 1"}
    line = f"{WAIT} is no longer followed ({finding.now}, was {finding.before})"
    assert (finding.now.passed, finding.before.passed) == (0, finding.before.trials)
    for each in (report, world.gauge.regress([skill])):
        assert f"Broken: greet: {line}" in text_of(each)
        assert "\n  It did not." in text_of(each)
        [item] = each.items()
        assert line in item.detail
        assert "3 of 3 instructions tested" in item.message
    assert "greet: degraded, 3 of 3 instructions tested" in text_of(world.gauge.regress([skill]))
    wait = asset.instructions[1]
    with world.gauge.stored() as stored:
        trace = stored.context.store.trials.trace
        assert (trace(wait.followed_in).model, trace(wait.not_followed_in).model) == ("old", "new")


@pytest.mark.parametrize(("lost", "verdict"), [("wait", "watch"), ("greet", "degraded")])
def test_a_retired_baseline_still_names_it(world, skill, lost, verdict):
    world.retired, world.skips["new"] = {"old"}, {lost}
    report = world.check("new", skill)
    assert report.assets[0].verdict == verdict
    assert f'"{RULES[lost]}"' in text_of(report).splitlines()[1]
    assert f'"{RULES[lost]}"' in world.gauge.regress([skill]).assets[0].reason


def test_three_baseline_passes_give_fails_now(world, skill):
    world.gauge.deepen_baseline([skill], model="scripted:old", options=world.options(repeats=3))
    world.retired = {"old"}
    targets = {"baseline": "scripted:old", "model": "scripted:new"}
    [asset] = world.gauge.audit([skill], among=100, options=world.options(), **targets).assets
    assert (asset.verdict, states(asset)["wait"]) == ("failing", "broken")
    assert [(each.kind, each.instruction) for each in asset.findings] == [("fails_now", "wait")]


@pytest.mark.parametrize("retired", [set(), {"old"}])
def test_four_times_the_tokens_are_a_finding(world, skill, retired):
    world.retired, world.skips["new"] = retired, {"brevity"}
    [finding] = world.check("new", skill).assets[0].findings
    assert finding.summary.startswith("A task takes 4.0 times the tokens")


def test_a_trial_that_does_not_choose_the_skill_counts_only_towards_choice(world, skill):
    world.skips["new"] = {"choice"}
    [asset] = world.check("new", skill).assets
    assert [each.kind for each in asset.findings] == ["choice"]
    assert set(states(asset).values()) == {"untested"}
    assert not world.calls_to("judge")


def test_a_skill_that_is_never_chosen_is_not_called_failing(skill):
    world = Followers()
    world.skips["old"] = {"choice"}
    [asset] = world.check("old", skill).assets
    assert (asset.verdict, asset.recorded) == ("unverified", False)
    assert "--mode loaded" in asset.reason
    assert states(world.check("old", skill, mode="loaded").assets[0]) == FOLLOWED


def test_stable_says_in_its_headline_that_under_half_was_tested(tmp_path):
    more = {f"rare-{n}": f"Mind the rare case {n}" for n in range(4)}
    skill, world = write_instructed(tmp_path, rules=RULES | more), Followers()
    report = world.check("new", skill, baseline="old")
    assert text_of(report).splitlines()[0].endswith("(greet has only 3 of 7 instructions tested)")


def test_a_full_stop_fixes_nothing_and_a_mended_line_does(world, skill):
    [found] = world.check("new", skill).assets[0].findings
    for file in ("SKILL.md", "evals/instructions.yaml"):
        edit(skill / file, "the spec", "the spec.")
    [still] = world.check("new", skill).assets[0].findings
    assert (still.id, still.since) == (found.id, found.since)
    for file in ("SKILL.md", "evals/instructions.yaml"):
        edit(skill / file, "Wait for", "STOP, and wait for")
    world.skips["new"] = ()
    [asset] = world.check("new", skill).assets
    assert [(each.id, each.closed) for each in asset.closed_findings] == [(found.id, "fixed")]
    assert asset.closed_findings[0].summary.endswith('review the spec." is followed again')


def test_a_weaker_wording_keeps_the_earlier_criterion_until_it_is_accepted(world, skill):
    world.check("new", skill)
    edit(skill / "evals/instructions.yaml", "id: wait", f"criterion: {RULES['greet']}\n  id: wait")
    [finding] = world.check("new", skill).assets[0].findings
    assert "still graded by what it asked before" in finding.note
    world.gauge.accept_baseline([skill], model="scripted:new", options=world.options())
    [asset] = world.check("new", skill).assets
    assert (asset.findings, states(asset)) == ((), FOLLOWED)


def test_deleting_the_line_keeps_the_finding_and_deleting_the_instruction_says_so(world, skill):
    [found] = world.check("new", skill).assets[0].findings
    edit(skill / "SKILL.md", RULES["wait"], "")
    report = world.check("new", skill)
    assert [each.id for each in report.assets[0].findings] == [found.id]
    assert states(report.assets[0])["wait"] == "stale"
    assert "Its words are gone from the skill" in text_of(report)
    write_instructions(skill, [{"id": id, "quote": RULES[id]} for id in ("greet", "sign")])
    report = world.check("new", skill)
    assert report.outcome == "ok"
    assert "Deleted: greet: The finding was: " in text_of(report)
    assert "Its instruction is gone." in text_of(report)


def test_drafted_ones_go_with_a_rename_and_an_export_and_accept_takes_a_rewording(
    world, skill, tmp_path, monkeypatch
):
    version = world.check("old", skill).assets[0].fingerprint
    reworded = Instruction(id="wait", quote="", criterion=RULES["greet"])
    into_the_store(world, skill, version, wait={"reworded": reworded}, sign={"state": "dropped"})
    [found] = world.check("new", skill).assets[0].findings
    world.gauge.prune_store()
    world.gauge.export_store(tmp_path / "export.gz")
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "other store"))
    world = Followers()
    world.skips["new"] = {"wait"}
    world.gauge.import_store(tmp_path / "export.gz")
    edit(skill / "SKILL.md", "greet", "hello")
    # `check` would have the edit read, and these models draft nothing.
    judged = {"yes": True, "judges": ("scripted:judge",)}
    [asset] = world.audit(skill, **judged).assets
    assert [each.id for each in asset.findings] == [found.id]
    assert states(asset) == {"greet": "followed", "wait": "broken"}
    world.gauge.accept_baseline([skill], model="scripted:new", options=world.options())
    assert states(world.audit(skill, **judged).assets[0])["wait"] == "followed"


@pytest.mark.parametrize(("by_model", "state"), [(True, "followed"), (False, "broken")])
def test_the_judge_confirms_a_drafted_assertion(world, skill, by_model, state):
    entry = {"id": "greet", "quote": RULES["greet"], "assertions": [contains("ok")]}
    write_instructions(skill, [entry | {"by_model": by_model}])
    answer = world.script

    def reworded(model, request):
        trace = answer(model, request)
        return evolve(trace, output=trace.output.replace("ok", "fine")) if model == "new" else trace

    world.script = reworded
    assert states(world.check("new", skill).assets[0]) == {"greet": state}
    # Only a failure is put to the judge, and only if a model wrote the assertion.
    assert len(world.calls_to("judge")) == (5 if by_model else 0)


def test_a_suite_is_graded_on_instructions_too(tmp_path):
    skill, world = write_instructed(tmp_path, assertions=[contains("ok")]), Followers()
    world.skips["new"] = {"sign"}
    ran = world.run(skill, judges=("scripted:judge",))
    failure = ran.assets[0].cases[2].failure
    assert failure.failed_checks == ('SKILL.md:7 "Sign each letter": It did not.',)
    [asset] = world.audit(skill, yes=True, judges=("scripted:judge",)).assets
    assert [(f.kind, f.cases) for f in asset.findings] == [("instruction", ("task-2", "task-3"))]
    unjudged = world.run(skill)
    assert unjudged.outcome == "ok"
    assert "greet: 3 instructions cannot be graded without --judge." in unjudged.warnings


def test_an_instruction_that_needs_what_trials_lack_is_not_blamed(world, skill):
    check = {"type": "command", "target": "pytest"}
    entries = [{"id": id, "quote": quote} for id, quote in RULES.items()]
    write_instructions(skill, [*entries[:2], entries[2] | {"assertions": [check]}])
    report = world.check("same", skill)
    assert states(report.assets[0])["sign"] == "untested"
    assert any('"Sign each letter" is not tested: it has the check' in w for w in report.warnings)


def test_one_call_grades_any_trace(world):
    ok = Instruction(id="ok", quote="", file="SKILL.md", assertions=(Assertion("contains", "ok"),))
    every = [ok, evolve(ok, id="judged", when="Always."), evolve(ok, id="stale", file=None)]
    with world.gauge.stored() as stored:
        grading = stored_grading(stored.context, "greet", judges=())
        found = asyncio.run(grading.follows(every, Trace(output="no", model="m"), prompt="Hi."))
    assert {id: each.passed for id, each in found.items()} == {"ok": False, "judged": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("instructions: [", ":2: "),
        ("- id: a", ":1: the file must have an `instructions:` list"),
        ("instructions:\n- id: a", ":2: `quote` is missing"),
        ("instructions:\n- {id: a b, quote: x}", ":2: `id` must be"),
        ("instructions:\n- {id: a, quote: x}\n- {id: a, quote: y}", ":3: another instruction"),
        ("instructions:\n- {id: a, quote: x, asertions: []}", "(is it `assertions`?)"),
        ("instructions:\n- {id: a, quote: x, assertions: [{type: no}]}", "unknown assertion type"),
        ("instructions:\n- {id: a, quote: x, assertions: [{type: contains, target: A, B}]}", "`B`"),
    ],
)
def test_a_malformed_file_is_named(skill, text, message):
    write_files(skill, {"evals/instructions.yaml": text})
    with pytest.raises(InputError, match=r"instructions\.yaml:") as raised:
        Followers().check("old", skill)
    assert message in str(raised.value)
    [linted] = Followers().gauge.lint_cases(skill).assets
    assert (linted.findings[0].severity, bool(linted.findings[0].line)) == ("error", True)


def test_a_malformed_file_stops_no_other_skill_and_closes_no_finding(world, skill):
    world.check("new", skill)
    other, third = (write_instructed(skill.parent, name) for name in ("other", "third"))
    for each in (skill, third):
        write_files(each, {"evals/instructions.yaml": "nothing"})
    report = world.check("new", skill, other, third)
    assert [each.verdict for each in report.assets] == ["degraded", "unverified", "inconclusive"]
    assert any("instructions.yaml:1" in each for each in report.warnings)


def test_lint_names_a_stale_instruction_and_takes_the_file_for_no_suite(skill):
    write_instructions(skill, [{"id": "gone", "quote": "Ask a question, and wait."}])
    [linted] = Followers().gauge.lint_cases(skill).assets
    assert {each.code for each in linted.findings} == {"stale-instruction", "no-checks"}


def test_the_schema_takes_a_sound_file_and_refuses_a_misspelling():
    schema = Draft202012Validator(Followers().gauge.cases_schema(instructions=True).schema)
    entry = {"id": "tests", "quote": "Run the tests.", "assertions": [contains("ok")]}
    assert schema.is_valid({"instructions": [entry]})
    assert not schema.is_valid({"instructions": [entry | {"wen": "Always."}]})
