import re

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import Message, Trace, TrialError
from skillgauge.replay.options import Notice
from support import workshop
from support.drafter import is_reading, reading
from support.instructed import edit, text_of
from support.judges import is_judging, judge_by
from support.scripted import Scripted
from support.skills import contains, write_skill

SIGN, TITLE = "Sign off with a name.", "Start with a title."
REMINDER = "Before you finish, look for the name."
YES = ReplayOptions(yes=True)


class World(Scripted):
    """The new model signs only when it is reminded. `revise` turns a body into its revision."""

    def __init__(self, revise=lambda body: f"{body}\n{REMINDER}", fault="name"):
        super().__init__(self._script)
        self.revise, self._fault = revise, fault

    def _script(self, model, request):
        prompt = request.prompt
        if is_judging(prompt):
            return judge_by(prompt, lambda text, work: text.split()[-1] in work.answer)
        if is_reading(prompt):
            return self._drafts(prompt)
        if prompt.startswith("Revise"):
            return workshop.revision(self.revise(workshop.material(prompt, "instructions")))
        body = request.skill.body if request.skill else ""
        is_lost = model == "new" and REMINDER not in body
        words = [
            "Title" * ("No title" not in body),
            "Name" * (not is_lost or self._fault != "name"),
        ]
        text = " ".join(["Dear all.", *words]) + " And so on." * (
            9 * is_lost * (self._fault == "length")
        )
        is_chosen = "What is" not in prompt
        if model == "new" and self._fault == "choice":
            is_chosen &= "review" in request.skill.description
        used = ("memo",) * is_chosen if request.mode == "offered" else None
        messages = (Message("user", prompt), Message("assistant", text))
        return Trace(output=text, model=model, assets_used=used, messages=messages)

    def _drafts(self, prompt):
        known = len(re.findall(r"Write memo \d+", prompt))
        own = {"assertions": [workshop.check("Name")]} if '"assertions"' in prompt and known else {}
        return reading(
            [
                {"id": "sign", "quote": SIGN, "criterion": "It has a Name"},
                {"id": "title", "quote": TITLE, "criterion": "It has a Title"},
            ],
            [{"prompt": f"Write memo {known + n}", **own} for n in range(5)],
            ["What is a memo?", "What is a name?"],
        )

    def checked(self, root, **skill):
        folder = write_skill(root, "memo", body=f"{TITLE}\n{SIGN}", **skill)
        first = ReplayOptions(yes=True, judges="scripted:judge")
        self.gauge.check(folder, model="scripted:old", generator="scripted:writer", options=first)
        self.report = self.gauge.check(folder, model="scripted:new", options=YES)
        self.calls.clear()
        self.events.clear()
        return folder


def test_a_finding_goes_to_a_proven_diff_with_no_flag_and_is_then_fixed(tmp_path):
    skill = (world := World()).checked(tmp_path)

    [diagnosed] = world.gauge.diagnose(skill).assets
    [failed] = diagnosed.cases[0].diagnostic.failed_checks
    assert failed.check == f'SKILL.md:6 "{SIGN}": It did not.'
    assert (failed.step, failed.category) == ("Dear all. Title", None)
    assert not diagnosed.cases[0].diagnostic.remediation
    assert diagnosed.findings == world.report.assets[0].findings
    assert not world.calls

    plan = world.gauge.evolve(skill, options=ReplayOptions(dry_run=True)).plan
    report = world.gauge.evolve(skill, options=YES)

    assert (report.status, len(report.held_out_cases)) == ("proven", 5)
    assert f"+{REMINDER}" in report.diff
    [followed] = report.proof.instructions
    assert (followed.original_followed, followed.revised_followed) == (0, followed.revised_trials)
    assert len(world.calls) <= plan.likely_calls
    said = "--model scripted:new --generator scripted:writer --judge scripted:judge"
    assert any(isinstance(each, Notice) and said in each.message for each in world.events)
    [revising] = (each.prompt for each in world.calls_to("writer") if not is_reading(each.prompt))
    assert f'FAILED SKILL.md:6 "{SIGN}": It did not.' in revising
    assert not re.search("memo [5-9]", revising)

    world.calls.clear()
    again = world.gauge.evolve(skill, apply=True, options=YES)
    assert (again.applied, again.held_out_cases, world.calls) == (True, report.held_out_cases, [])
    [asset] = world.gauge.check(skill, model="scripted:new", options=YES).assets
    assert ([each.closed for each in asset.closed_findings], asset.cases) == (["fixed"], 5)


@pytest.mark.parametrize(
    ("revise", "note"),
    [
        (lambda body: f"{TITLE}\n{REMINDER}", "drops or rewords SKILL.md:6"),
        (lambda body: f"{TITLE}\nSign off with a name if you like.", "SKILL.md:6"),
        (lambda body: f"{body}\nThe name is optional.", ""),
        (lambda body: f"{body}\n{REMINDER} No title.", f'It broke SKILL.md:5 "{TITLE}"'),
    ],
)
def test_no_repair_passes_by_dropping_or_weakening_or_breaking_an_instruction(
    revise, note, tmp_path
):
    skill = (world := World(revise)).checked(tmp_path)
    report = world.gauge.evolve(skill, rounds=2, apply=True, options=YES)
    assert (report.status, report.applied) == ("not_found", False)
    assert note in report.log[1].note


def test_a_second_proof_gets_tasks_of_its_own(tmp_path):
    skill = (world := World()).checked(tmp_path)
    first = world.gauge.evolve(skill, options=YES)
    world.calls.clear()
    second = world.gauge.evolve(skill, rounds=4, options=YES)
    assert (first.status, second.status) == ("proven", "proven")
    assert {each.prompt for each in world.calls_to("new")} == {
        f"Write memo {n}" for n in range(10, 15)
    }


def test_a_broken_check_of_a_small_suite_is_repaired(tmp_path):
    cases = [{"id": "a", "prompt": "Write memo 0", "assertions": [contains("Name")]}]
    skill = (world := World()).checked(tmp_path, cases=cases)
    report = world.gauge.evolve(skill, options=YES)
    assert (report.status, report.selection_cases) == ("proven", ("a",))


def test_a_wordy_answer_is_repaired(tmp_path):
    skill = (world := World(fault="length")).checked(tmp_path)
    assert [each.kind for each in world.report.assets[0].findings] == ["tokens"]
    assert world.gauge.diagnose(skill).outcome == "finding"
    report = world.gauge.evolve(skill, options=YES)
    assert report.status == "proven"
    assert "characters of an answer | 119 | 20 |" in text_of(report)


def test_neither_another_model_nor_an_outage_nor_an_edit_hides_a_finding(tmp_path):
    skill = (world := World()).checked(tmp_path)
    found = [each.id for each in world.report.assets[0].findings]

    def diagnosed():
        [asset] = (report := world.gauge.diagnose(skill)).assets
        assert ([each.id for each in asset.findings], report.outcome) == (found, "finding")
        return text_of(report)

    def script(model, request, usual=world.script):
        if model == "misspelt":
            raise TrialError("HTTP 400")
        return usual(model, request)

    world.script = script
    world.gauge.run(skill, model="scripted:old", options=YES)
    assert "Next: skillgauge evolve" in diagnosed()
    assert world.gauge.check(skill, model="scripted:misspelt", options=YES).outcome == "unmeasured"
    assert "Next: skillgauge evolve" in diagnosed()
    assert world.gauge.evolve(skill, options=ReplayOptions(dry_run=True)).model == "scripted:new"
    edit(skill / "SKILL.md", SIGN, f"{SIGN} {REMINDER}")
    assert "Next: skillgauge check" in diagnosed()


def test_a_skill_that_is_no_longer_chosen_gets_a_new_description(tmp_path):
    skill = (world := World(fault="choice")).checked(tmp_path)
    assert text_of(world.gauge.diagnose(skill)).count("DIAGNOSTIC") == 1
    report = world.gauge.evolve(skill, options=YES)
    assert (report.status, report.part, report.drafts_held_out) == ("proven", "description", True)


def test_every_study_takes_what_the_last_check_chose(tmp_path):
    skill = (world := World()).checked(tmp_path)
    dry = ReplayOptions(dry_run=True)
    for study in world.gauge.run, world.gauge.ablate, world.gauge.deepen_baseline:
        targets = {arm.target for arm in study(skill, options=dry).plan.arms}
        assert targets == {"scripted:new", "scripted:judge"}
    assert {arm.target for arm in world.gauge.triggers(skill, options=dry).plan.arms} == {
        "scripted:new"
    }
    assert world.gauge.audit(skill, baseline="scripted:old", options=dry).model == "scripted:new"
    named = world.gauge.run(skill, model="scripted:other", inherit=False, options=dry)
    assert "scripted:judge" not in {arm.target for arm in named.plan.arms}
    with pytest.raises(InputError, match="--model"):
        world.gauge.run(write_skill(tmp_path, "unchecked", cases=workshop.cases(1)))


def test_show_does_not_call_a_trial_passed_that_stopped_at_the_choice(tmp_path):
    skill = (world := World()).checked(tmp_path)
    world.gauge.triggers(skill, options=YES)
    shown = world.gauge.show(skill, "write-memo-0", model="scripted:new")
    assert {each.result.text for each in shown.trials} == {"failed", "right choice"}
