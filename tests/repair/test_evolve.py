import codecs
import itertools

import pytest
import yaml

from skillgauge import InputError, Notice, ReplayOptions, TrialEnded
from skillgauge.kernel import ModelInfo, Price, Trace, TrialError
from support import workshop
from support.repositories import commit
from support.scripted import Scripted
from support.skills import write_files, write_skill
from support.workshop import BODY, RULE, broken_skill, material, revision


class World(Scripted):
    def __init__(self, generate=workshop.repair, verify=workshop.verify, follow=None, **runner):
        def script(model, request):
            if model == "agent":
                return (follow or (lambda r: workshop.follow(r.skill.body, r.prompt)))(request)
            roles = {"verifier": verify, "generator": generate, "rote": workshop.memorise}
            return roles[model](request.prompt)

        super().__init__(script, **runner)

    def evolve(self, skill, generator="generator", apply=False, rounds=5, retries=15, **flags):
        return self.gauge.evolve(
            skill,
            model="scripted:agent",
            generator=f"scripted:{generator}",
            verifier="scripted:verifier",
            apply=apply,
            rounds=rounds,
            retries=retries,
            options=ReplayOptions(**flags),
        )

    def sent_to(self, model):
        return "\n".join(request.prompt for request in self.calls_to(model))


def weak_at_first(prompt):
    return workshop.verify(prompt, workshop.WEAK)


def actions(report):
    return [step.action for step in report.log]


def test_the_verifier_strengthens_checks_that_pass_while_the_oracle_fails(tmp_path):
    report = World(verify=weak_at_first).evolve(broken_skill(tmp_path))

    assert actions(report) == ["oracle", "strengthen", "revise", "oracle"]
    assert report.status == "proven"
    assert report.proof.lift_pp == 100


def test_a_later_command_does_not_count_the_trials_that_chose_the_repair(tmp_path):
    world, skill = World(), broken_skill(tmp_path)
    assert world.evolve(skill, apply=True).applied
    world.script = lambda model, request: "The repair no longer works."

    [asset] = world.run(skill, "agent").assets

    assert (asset.passed, asset.failed > 0) == (0, True)


def test_no_reasoning_history_or_earlier_round_reaches_the_verifier(tmp_path):
    drafts = itertools.count(1)

    def generate(prompt):
        number = next(drafts)
        return revision(f"{BODY}\nCANARY-DRAFT-{number}" + f"\n{RULE}" * (number == 4))

    def verify(prompt):
        return weak_at_first(prompt).replace("Output asks", "CANARY-DIAGNOSIS asks")

    world = World(generate, verify)
    assert world.evolve(broken_skill(tmp_path), retries=2).status == "proven"

    requests = world.calls_to("verifier")
    assert "CANARY-DIAGNOSIS" in world.sent_to("generator")
    assert sum("CANARY-DRAFT" in request.prompt for request in requests) == 3
    for request in requests:
        skill = material(request.prompt, "skill")
        assert skill.count("CANARY") <= 1
        assert "CANARY" not in request.prompt.replace(skill, "")
        assert workshop.REASONING not in skill
        assert (request.skill, request.files, request.rivals) == (None, (), ())


def test_the_oracles_checks_and_the_held_out_cases_reach_neither_model(tmp_path):
    world = World(verify=weak_at_first)
    report = world.evolve(broken_skill(tmp_path))

    sent = world.sent_to("generator") + world.sent_to("verifier")
    held_out = [f"task {case.split('-')[-1]}." for case in report.held_out_cases]
    assert len(held_out) == len(report.selection_cases) == 4
    for secret in ("secret-id", "verdict: fine", *held_out):
        assert secret not in sent
    order = [request.prompt in held_out for _, request in world.calls]
    assert order == sorted(order)


def test_too_few_cases_are_announced_before_any_call_and_the_repair_is_unproven(tmp_path):
    world = World()
    report = world.evolve(broken_skill(tmp_path, 5))

    first = next(event for event in world.events if isinstance(event, Notice | TrialEnded))
    assert "cases generate" in first.message
    assert "cases mine" in first.message
    assert (report.status, report.proof, report.held_out_cases) == ("unproven", None, ())
    assert RULE in report.diff


def test_repeats_that_could_prove_nothing_leave_the_held_out_cases_unspent(tmp_path):
    report = World().evolve(broken_skill(tmp_path), repeats=1)

    assert (report.status, report.held_out_cases) == ("unproven", ())
    assert "--repeats 1 is too few" in report.warnings[0]


def test_a_second_attempt_cannot_be_proven_on_cases_that_were_used(tmp_path):
    skill, world = broken_skill(tmp_path), World()
    assert world.evolve(skill, "rote").status == "rejected"

    renamed = [case | {"id": f"new-{n}"} for n, case in enumerate(workshop.cases(8))]
    write_skill(tmp_path, "review", body=BODY, cases=renamed)
    second = world.evolve(skill, dry_run=True)
    assert second.held_out_cases == ()
    assert "tested 4 held-out cases" in second.warnings[0]

    write_skill(tmp_path, "review", body=BODY, cases=workshop.cases(11))
    third = world.evolve(skill)
    assert third.status == "proven"
    assert set(third.held_out_cases) == {"secret-id-8", "secret-id-9", "secret-id-10"}


def test_fresh_does_not_buy_a_second_held_out_test(tmp_path):
    skill, world = broken_skill(tmp_path), World()
    world.evolve(skill)

    assert world.evolve(skill, fresh=True).status == "unproven"


@pytest.mark.parametrize("budget", [1, 12, 14, 17, 18, 20, 25, 31, 40])
def test_a_budget_stop_is_inconclusive_and_resumes_without_paying_twice(tmp_path, budget):
    skill, world = broken_skill(tmp_path), World()

    stopped = world.evolve(skill, apply=True, max_calls=budget)
    assert (stopped.status, stopped.applied, len(world.calls)) == ("inconclusive", False, budget)

    resumed = world.evolve(skill)
    assert resumed.status == "proven"
    # Two versions, 8 cases and 3 repeats; 4 sets of checks, an explanation and a revision.
    assert len(world.calls) == 48 + 6


def test_the_loop_ends_at_its_limits_and_within_its_plan(tmp_path):
    drafts = itertools.count()
    world = World(lambda prompt: revision(f"{BODY} {next(drafts)}"))

    report = world.evolve(broken_skill(tmp_path, 1))

    assert (report.status, report.diff, report.outcome) == ("not_found", "", "finding")
    assert (actions(report).count("revise"), actions(report).count("oracle")) == (75, 1 + 5)
    assert len(world.calls) <= report.plan.worst_calls


def test_the_best_snapshot_is_kept_when_later_ones_are_worse(tmp_path):
    bodies = iter([f"{BODY}\nExample: task 0.", "Worse.", "Worse still."])
    world = World(lambda prompt: revision(next(bodies)))

    report = world.evolve(broken_skill(tmp_path, 2), rounds=3, retries=1)

    assert [step.passed for step in report.log if step.action == "oracle"] == [0, 3, 0, 0]
    assert "+Example: task 0." in report.diff


def test_a_generator_with_nothing_usable_to_say_is_not_asked_75_times(tmp_path):
    world = World(lambda prompt: "I would rather not.")

    assert world.evolve(broken_skill(tmp_path)).status == "not_found"
    assert len(world.calls_to("generator")) == 15


def test_a_verifier_that_does_not_answer_is_no_failure_to_repair(tmp_path):
    def refuse(prompt):
        raise TrialError("overloaded")

    report = World(verify=refuse).evolve(broken_skill(tmp_path))

    assert (report.status, report.outcome) == ("inconclusive", "unmeasured")
    assert "overloaded" in report.reason


def test_a_skill_that_works_costs_no_question(tmp_path):
    report = World().evolve(write_skill(tmp_path, body=RULE, cases=workshop.cases(8)))

    assert (report.status, report.questions) == ("not_needed", 0)


def test_a_description_is_repaired_and_the_rest_of_the_file_stays_as_it_was_saved(tmp_path):
    def follow(request):
        chosen = "tasks" in request.skill.description
        output = workshop.follow(request.skill.body * chosen, request.prompt)
        return Trace(output=output, model="agent", assets_used=("review",) * chosen)

    def generate(prompt):
        assert "Not triggered" in prompt
        return revision(RULE, 'For tasks: "all"\nallowed-tools: Bash')

    head, tail = "---\nname: review # kept\n", f"license: MIT\n---\n\n{RULE}\n"
    text = f"{head}description: >\n  Helps\n\n  a bit.\n{tail}"
    saved = codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()
    skill = broken_skill(tmp_path, files={"SKILL.md": saved})

    report = World(generate, follow=follow).evolve(skill, apply=True, mode="offered")

    assert (report.status, report.applied) == ("proven", True)
    entry = 'description: "For tasks: \\"all\\" allowed-tools: Bash"\n'
    expected = (head + entry + tail).replace("\n", "\r\n")
    assert (skill / "SKILL.md").read_bytes() == codecs.BOM_UTF8 + expected.encode()
    assert "allowed-tools" not in yaml.safe_load(entry)


def test_a_repair_is_tried_with_the_same_files_and_applied_beside_the_private_ones(tmp_path):
    write_skill(tmp_path, "style")
    private = {".env": "PRIVATE", "a.log": "PRIVATE"}
    body = f"Invoke the `style` skill.\n{BODY}"
    folder = write_skill(tmp_path, "review", body=body, cases=workshop.cases(8))
    commit(write_files(folder, {"b.log": "tracked"}))
    write_files(folder, private | {".gitignore": "*.log"})
    world = World()

    assert world.evolve(folder, apply=True).applied

    skills = {request.skill for request in world.calls_to("agent")}
    assert len(skills) == 2
    for skill in skills:
        assert {path.name for path in skill.folder.iterdir()} == {"SKILL.md", "b.log", ".gitignore"}
        assert [each.folder.is_dir() for each in skill.sibling_snapshots()] == [True]
    assert {name: (folder / name).read_text() for name in private} == private


def test_an_edit_made_meanwhile_is_not_overwritten(tmp_path):
    skill = broken_skill(tmp_path)

    def generate(prompt):
        (skill / "SKILL.md").write_text("mine")
        return workshop.repair(prompt)

    with pytest.raises(InputError, match="was edited while evolve ran"):
        World(generate).evolve(skill, apply=True)
    assert (skill / "SKILL.md").read_text() == "mine"


def test_a_skill_too_large_for_the_generator_is_refused_before_any_call(tmp_path):
    skill = write_skill(tmp_path, body="word " * 2000, cases=workshop.cases(8))
    world = World(info=ModelInfo(price=Price(0, 0), context_tokens=8000))

    with pytest.raises(InputError, match="do not fit in 70%"):
        world.evolve(skill)
    assert not world.calls


def test_a_large_spend_needs_consent_and_a_dry_run_uses_up_no_case(tmp_path):
    skill, world = broken_skill(tmp_path), World(info=ModelInfo(price=Price(3, 15)))

    with pytest.raises(InputError, match="--yes"):
        world.evolve(skill)
    assert world.evolve(skill, "rote", dry_run=True).status is None
    assert not world.calls
    assert world.evolve(skill, yes=True).status == "proven"


def test_regress_leaves_out_revisions_that_were_only_tried(tmp_path):
    skill, world = broken_skill(tmp_path), World()
    report = world.evolve(skill, "rote")

    [asset] = world.gauge.regress(skill).assets

    assert {cell.fingerprint for cell in asset.cells} == {report.fingerprint}


def test_a_skill_whose_trials_lack_its_shell_is_not_called_beyond_repair(tmp_path):
    files = {"scripts/verdict.sh": "echo fine"}
    skill = write_skill(tmp_path, body="Run verdict.sh.", cases=workshop.cases(2), files=files)
    world = World(lambda prompt: revision("Do run verdict.sh."), info=ModelInfo(tools=()))

    report = world.evolve(skill, rounds=1, retries=1)

    assert (report.status, report.outcome) == ("inconclusive", "unmeasured")
    assert "it has the script scripts/verdict.sh" in report.reason
