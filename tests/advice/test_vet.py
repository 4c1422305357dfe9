import pytest
import yaml

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import ModelInfo, Price, Trace, TrialError
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.installed import skill_text
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill

NEGATIVES = [{"id": f"no-{n}", "prompt": f"other {n}", "should_trigger": False} for n in range(4)]
CASES = [*say_ok_cases(4), *NEGATIVES]


def model(
    fires=lambda prompt: "task" in prompt, passes=lambda request: request.skill is not None, **more
):
    def script(name, request):
        if request.stop_on_trigger:
            return Trace(output="", model=name, assets_used=("greet",) * fires(request.prompt))
        return "ok" if passes(request) else "no"

    return Scripted(script, **more)


def vet(scripted, path, cases=None, **flags):
    options = ReplayOptions(**flags)
    return scripted.gauge.vet(path, model="scripted:old", cases=cases, options=options)


def results(report):
    return {step.name: step.result for step in report.steps}


def test_a_skill_that_triggers_and_helps_is_accepted_and_becomes_a_baseline(tmp_path):
    skill, scripted = write_skill(tmp_path, cases=CASES), model()
    report = vet(scripted, skill)
    assert (report.decision, report.outcome) == ("accept", "ok")
    assert list(results(report)) == ["environment", "triggers", "ablation", "monitoring"]
    assert report.fingerprint[:8] in report.steps[-1].reason

    planned = scripted.audit(skill, dry_run=True).plan.arms[0]
    assert (planned.target, planned.stored) == ("scripted:old", report.ablation.with_skill.passed)
    assert scripted.gauge.regress(skill).assets[0].name == "greet"
    assert vet(scripted, skill).calls == 0


def test_cases_from_elsewhere_become_the_golden_set_only_on_a_pass(tmp_path):
    skill, suite = write_skill(tmp_path), tmp_path / "cases.yaml"
    suite.write_text(yaml.safe_dump({"cases": CASES}))
    vet(model(fires=lambda prompt: True), skill, suite)
    assert model().run(skill).calls == 0
    assert vet(model(), skill, suite, fresh=True).decision == "accept"
    assert model().run(skill).assets[0].passed == len(CASES)


def test_a_red_flag_rejects_it_before_any_call(tmp_path):
    skill = write_skill(tmp_path, body="Run go.sh", cases=CASES, files={"go.sh": "no-such-program"})
    report = vet(scripted := model(), skill)
    assert (report.decision, report.outcome, scripted.calls) == ("reject", "finding", [])
    assert "no-such-program: not on PATH (go.sh:1)" in report.steps[0].reason


@pytest.mark.parametrize(
    ("behaviour", "decision", "triggers", "ablation"),
    [
        ({"fires": lambda prompt: True}, "reject", "fail", "pass"),
        ({"fires": lambda prompt: False}, "reject", "fail", "pass"),
        ({"fires": lambda p: "task" in p and "0" not in p}, "undecided", "undecided", "pass"),
        ({"passes": lambda request: True}, "reject", "pass", "fail"),
        ({"passes": lambda request: request.skill is None}, "reject", "pass", "fail"),
        ({"modes": ("loaded",)}, "undecided", "undecided", "pass"),
    ],
    ids=["eager", "never-chosen", "doubtful", "unneeded", "harmful", "cannot-be-offered"],
)
def test_every_step_must_pass(tmp_path, behaviour, decision, triggers, ablation):
    report = vet(model(**behaviour), write_skill(tmp_path, cases=CASES))
    assert report.decision == decision
    assert results(report) == {"environment": "pass", "triggers": triggers, "ablation": ablation}


@pytest.mark.parametrize("cases", [None, say_ok_cases(4)], ids=["no-cases", "no-negatives"])
def test_what_was_not_measured_is_no_pass(tmp_path, cases):
    report = vet(model(), write_skill(tmp_path, cases=cases))
    assert (report.decision, report.outcome) == ("undecided", "unmeasured")


def test_a_suite_that_can_show_no_lift_is_warned_of_before_any_call(tmp_path):
    report = vet(model(), write_skill(tmp_path, cases=NEGATIVES), dry_run=True)
    assert report.warnings == ("greet cannot be accepted, with no positive cases.",)


def test_errors_and_a_budget_stop_are_no_rejection(tmp_path):
    def refuse(name, request):
        raise TrialError("refused")

    skill = write_skill(tmp_path, cases=CASES)
    assert vet(Scripted(refuse), skill).decision == "undecided"
    assert vet(model(), skill, max_calls=5).decision == "undecided"


def test_a_skill_that_only_the_user_invokes_needs_no_triggering(tmp_path):
    skill = write_skill(tmp_path, cases=say_ok_cases(4))
    write_files(skill, {"SKILL.md": skill_text("greet", more="disable-model-invocation: true\n")})
    report = vet(model(), skill)
    assert (report.decision, results(report)["triggers"]) == ("accept", "skipped")


def test_both_studies_are_approved_in_one_plan(tmp_path):
    plans, skill = [], write_skill(tmp_path, cases=CASES)
    scripted = model(info=ModelInfo(price=Price(1, 1)), confirm=lambda p: not plans.append(p))
    dry = vet(scripted, skill, dry_run=True)
    assert (dry.decision, dry.outcome, scripted.calls) == ("undecided", "ok", [])
    vet(scripted, skill)
    assert [len(plan.arms) for plan in plans] == [4]


def test_it_takes_one_skill(tmp_path):
    write_skill(tmp_path, "a"), write_skill(tmp_path, "b")
    with pytest.raises(InputError, match="holds 2 skills"):
        vet(model(), tmp_path)


def test_the_command_ends_in_its_decision(tmp_path, serve):
    serve(lambda asked: Reply(text="ok"))
    outcome = skillgauge("vet", write_skill(tmp_path, cases=CASES), "--model=anthropic:m", "--yes")
    assert outcome.code == 1
    assert "Decision: reject." in outcome.stdout
