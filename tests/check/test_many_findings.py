"""One fault of a model that shows in many instructions, or in many skills."""

import html

import pytest

from support.instructed import Followers, edit, text_of, write_instructed

STEPS = {f"step-{n}": f"Take step {n} of the work" for n in range(12)}


class Stopping(Followers):
    def trial(self, model, request, number):
        last = {"half": 2, "nearly": 10}.get(model, len(STEPS))
        followed = {words: n < last for n, words in enumerate(STEPS.values())}
        return followed, 4000 if model == "wordy" else 1000


@pytest.fixture
def skill(home):
    return write_instructed(home / ".claude/skills", rules=STEPS)


def test_they_are_told_as_one_loss_that_names_every_line(skill, tmp_path):
    report = (world := Stopping()).check("half", skill, baseline="old")
    world.gauge.export_view(tmp_path / "site")
    page = html.unescape((tmp_path / "site/index.html").read_text())

    assert len(report.assets[0].findings) == 10
    assert (text_of(report).count("Broken:"), page.count("<article")) == (1, 1)
    assert "10 open findings" in page
    for told in text_of(report), page:
        assert "9 more instructions broke with it" in told
        assert all(f'SKILL.md:{n + 5} "Take step {n} of the work"' in told for n in range(2, 12))


def test_a_few_are_each_told_with_their_reason_and_an_edit_calls_for_a_check(skill):
    told = text_of((world := Stopping()).check("nearly", skill, baseline="old"))
    assert (told.count("Broken:"), told.count("\n  It did not.")) == (2, 2)

    assert "12 of 12 instructions tested on scripted:nearly" in text_of(world.gauge.status())

    edit(skill / "SKILL.md", STEPS["step-11"], f"{STEPS['step-11']}\nNever stop early.")
    status = world.gauge.status()
    assert (status.outcome, status.next_command) == ("finding", "skillgauge check")


def test_diagnose_and_evolve_tell_of_a_rise_that_most_skills_share(tmp_path):
    first, *_ = [write_instructed(tmp_path, name, {"step-0": STEPS["step-0"]}) for name in "abcde"]
    (world := Stopping()).check("wordy", tmp_path, baseline="old")

    report = world.gauge.diagnose(first)
    assert (report.outcome, "uses more tokens" in text_of(report)) == ("finding", True)
    warnings = world.gauge.evolve(first, options=world.options(dry_run=True)).warnings
    assert any("Most skills rose alike" in each for each in warnings)
