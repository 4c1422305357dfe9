"""Repairing a description, what a library's skills take from each other, and a saved output."""

import pytest

from skillgauge import ReplayOptions
from skillgauge.kernel import ModelInfo, Price, Trace
from support import workshop
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import contains, write_files, write_skill


def prompts(word, number, **more):
    return [{"id": f"{word}-{n}", "prompt": f"{word} {n}", **more} for n in range(number)]


NEAR_MISSES = prompts("film", 4, should_trigger=False)


class Chooser(Scripted):
    """It takes the skill with the longest description that holds the prompt's first word."""

    def __init__(self, description="", **runner):
        super().__init__(self._reply, **runner)
        self._description = description

    def evolve(self, skill, **flags):
        targets = {"model": "scripted:agent", "generator": "scripted:generator"}
        return self.gauge.evolve(skill, **targets, apply=True, options=ReplayOptions(**flags))

    def _reply(self, model, request):
        if model == "generator":
            return workshop.revision("Other instructions.", self._description)
        if request.mode == "loaded":
            return "ok"
        word = request.prompt.split()[0]
        fitting = [each for each in (request.skill, *request.rivals) if word in each.description]
        fitting.sort(key=lambda each: -len(each.description))
        return Trace(output="ok", model=model, assets_used=tuple(e.name for e in fitting[:1]))


def vague(root, negatives=NEAR_MISSES, **checks):
    cases = prompts("invoice", 6, **checks) + negatives
    return write_skill(root, "billing", description="Misc helper.", cases=cases)


@pytest.fixture
def neighbour(home):
    write_skill(home / ".claude/skills", "tax", description="For tax.", cases=prompts("tax", 3))
    write_skill(home / ".claude/skills", "bare")


@pytest.mark.parametrize("mode", ["loaded", "offered"])
@pytest.mark.parametrize("checks", [{}, {"assertions": [contains("ok")]}])
def test_a_skill_that_is_never_chosen_gets_a_description_alone(tmp_path, neighbour, mode, checks):
    skill, world = vague(tmp_path, **checks), Chooser("For an invoice.")

    report = world.evolve(skill, mode=mode)

    assert (report.status, report.part, report.proof.lift_pp) == ("proven", "description", 100)
    assert [(e.name, e.verdict) for e in report.proof.side_effects] == [
        ("its near misses", "stable"),
        ("tax", "stable"),
    ]
    assert "Harm to these skills was not measured: bare." in report.warnings
    text = (skill / "SKILL.md").read_text()
    assert ("For an invoice." in text, text.endswith("---\nSay ok.\n")) == (True, True)
    [asked] = world.calls_to("generator")
    assert not any(case.replace("-", " ") in asked.prompt for case in report.held_out_cases)


@pytest.mark.parametrize(("greedy", "harmed"), [("tax", "tax"), ("film", "its near misses")])
def test_one_that_takes_other_prompts_is_rejected(tmp_path, neighbour, greedy, harmed):
    skill = vague(tmp_path, NEAR_MISSES[:1])

    report = Chooser(f"For an invoice or a {greedy}.").evolve(skill)

    assert (report.status, report.applied) == ("rejected", False)
    assert f"harm on {harmed}" in report.reason


def test_without_negative_cases_it_is_unproven(tmp_path):
    report = Chooser("For an invoice.").evolve(vague(tmp_path, []))

    assert (report.status, "negative cases" in report.reason) == ("unproven", True)


@pytest.mark.parametrize("budget", [3, 16, 40, 55])
def test_a_budget_stop_resumes(tmp_path, neighbour, budget):
    skill, world = vague(tmp_path), Chooser("For an invoice.")

    assert world.evolve(skill, max_calls=budget).status == "inconclusive"
    assert world.evolve(skill).status == "proven"


def test_a_library_shows_who_takes_whose_prompts_and_what_its_listing_costs(home, neighbour):
    write_skill(home / ".claude/skills", "money", description="For tax, and all the rest.")
    world = Chooser(info=ModelInfo(price=Price(3, 15)))

    report = world.gauge.triggers(model="scripted:agent", among_installed=True)

    assert [(c.skill, c.taken_by, c.times, c.trials) for c in report.confusions] == [
        ("tax", "money", 9, 9)
    ]
    assert report.listing.by_skill == {"money": 9, "bare": 7, "tax": 4}
    assert report.listing.cost_usd == pytest.approx(20 * 3e-6)


def test_a_saved_output_is_diagnosed_with_no_model(tmp_path):
    skill = workshop.broken_skill(tmp_path)
    write_files(tmp_path, {"bad.txt": "\ufeffA summary.\r\n"})
    saved = ("diagnose", skill, "--response")

    bad = skillgauge(*saved, tmp_path / "bad.txt", "--case=secret-id-1")
    good = skillgauge(*saved, "-", "--prompt", "task 2.", stdin="Verdict: fine")
    unnamed = skillgauge(*saved, tmp_path / "bad.txt")

    assert (bad.code, good.code, unnamed.code) == (1, 0, 2)
    assert "FAILED CHECKS" in bad.stdout
    assert "--case ID" in unnamed.stderr


def test_for_a_prompt_that_is_no_case_the_verifier_writes_checks_and_explains(tmp_path):
    world = Scripted(lambda model, request: workshop.verify(request.prompt))

    report = world.gauge.diagnose(
        write_skill(tmp_path), response="Summary of task done:", prompt="Go.", verifier="scripted:v"
    )

    [case] = report.assets[0].cases
    assert [check.check for check in case.diagnostic.failed_checks] == [
        "contains verdict: the answer does not contain that text"
    ]
    assert f"Verifier: {workshop.RULE}" in case.diagnostic.remediation


@pytest.mark.parametrize("refusal", ["policy", None])
def test_choices_that_cannot_be_graded_do_not_clear_a_description(tmp_path, refusal):
    world = Chooser()
    world.script = lambda model, request: Trace(output="", model=model, refusal=refusal)

    report = world.evolve(vague(tmp_path))

    assert (report.status, report.outcome) == ("inconclusive", "unmeasured")
