"""The gate judges an edit by the base branch's tests, and a large suite by its nearest cases."""

import json
import shutil

import pytest

from skillgauge import Gauge, InputError
from skillgauge.kernel import Trace
from support.repositories import commit, git
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_files, write_skill

WEAK = [{"id": f"case-{n}", "prompt": f"task {n}", "assertions": [contains("o")]} for n in range(4)]


def obeys(model, request):
    return "no" if "Refuse" in request.skill.body else "ok"


def gate(repository, script=obeys, **more):
    scripted = Scripted(script)
    report = scripted.gauge.audit(repository, model="scripted:m", against="HEAD", **more)
    return report, scripted


def changes(report):
    return {(each.kind, each.change) for each in report.suite_changes}


@pytest.fixture
def repository(tmp_path):
    write_skill(tmp_path / "repository/skills", cases=say_ok_cases(4))
    commit(tmp_path / "repository")
    return tmp_path / "repository"


@pytest.mark.parametrize("change", ["removed", "edited"])
def test_a_damaged_skill_fails_whatever_the_branch_does_to_its_cases(repository, change):
    skill = write_skill(repository / "skills", body="Refuse.", cases=WEAK)
    if change == "removed":
        shutil.rmtree(skill / "evals")
    report, _ = gate(repository)
    assert (report.outcome, report.assets[0].verdict) == ("finding", "degraded")
    assert changes(report) == {("case", change)}
    page = Gauge().render(report, "markdown")
    assert page.index("Broken") < page.index("Changes to the tests")


def test_a_branch_that_only_weakens_the_cases_is_reported_and_costs_nothing(repository):
    write_skill(repository / "skills", cases=WEAK[:3])
    report, scripted = gate(repository)
    assert (report.outcome, scripted.calls) == ("ok", [])
    assert changes(report) == {("case", "edited"), ("case", "removed")}


def test_a_suite_outside_the_skill_s_folder_is_the_base_branch_s_too(tmp_path):
    repository = tmp_path / "repository"
    write_skill(repository / "skills")
    write_files(repository, {"tests/greet/cases.yaml": json.dumps({"cases": say_ok_cases(4)})})
    commit(repository)
    shutil.rmtree(repository / "tests")
    write_skill(repository / "skills", body="Refuse.")
    assert gate(repository)[0].assets[0].verdict == "degraded"


def test_a_skill_that_is_moved_and_damaged_fails(repository):
    shutil.rmtree(repository / "skills")
    write_skill(repository / "elsewhere", body="Refuse.")
    assert gate(repository)[0].assets[0].verdict == "degraded"


def test_an_instruction_is_graded_though_its_line_and_its_entry_are_deleted(tmp_path):
    repository = tmp_path / "repository"
    signs = {"id": "sign", "quote": "Sign with a star.", "assertions": [contains("*")]}
    skill = write_skill(repository, body="Say ok.\nSign with a star.", cases=say_ok_cases(4))
    write_files(skill, {"evals/instructions.yaml": json.dumps({"instructions": [signs]})})
    commit(repository)
    git(repository, "rm", "greet/evals/instructions.yaml")
    write_skill(repository, body="Say ok.")

    report, _ = gate(repository, lambda _, asked: "ok *" if "star" in asked.skill.body else "ok")

    [finding] = report.assets[0].findings
    assert finding.summary.startswith('SKILL.md:6 "Sign with a star." is no longer followed')
    assert changes(report) == {("instruction", "removed")}


def test_a_branch_that_mends_a_broken_suite_is_judged_by_its_own(repository):
    write_files(repository, {"skills/greet/evals/cases.yaml": "cases: [1"})
    commit(repository)
    write_skill(repository / "skills", body="Refuse.", cases=say_ok_cases(4))
    report, _ = gate(repository)
    assert report.assets[0].verdict == "degraded"
    assert any("own. skills/greet/evals/cases.yaml" in each for each in report.warnings)


def test_an_edit_cannot_pass_on_its_own_tests_if_the_base_branch_s_are_broken(repository):
    write_files(repository, {"skills/greet/evals/instructions.yaml": "instructions: [1"})
    commit(repository)
    (repository / "skills/greet/evals/instructions.yaml").unlink()
    assert gate(repository)[0].outcome == "ok"  # The repair alone can be merged.

    write_skill(repository / "skills", body="Say ok!", cases=WEAK)
    report, _ = gate(repository)

    assert report.outcome == "unmeasured"
    assert "repair the tests first" in report.assets[0].reason


@pytest.mark.parametrize("file", ["cases.yaml", "instructions.yaml"])
def test_a_branch_that_breaks_a_file_of_tests_is_refused(repository, file):
    write_skill(repository / "skills", "other", cases=say_ok_cases(4))
    commit(repository)
    write_files(repository, {f"skills/greet/evals/{file}": "[1"})
    with pytest.raises(InputError, match=f"greet/evals/{file}:"):
        gate(repository)


@pytest.mark.parametrize("description", [None, "Use it for other tasks."])
def test_an_edit_that_no_case_grades_fails_beside_one_that_passes(repository, home, description):
    prose = [{"id": f"p-{n}", "prompt": f"task {n}", "rubric": ["Kind."]} for n in range(4)]
    write_skill(repository / "skills", "prose", cases=prose)
    commit(repository)
    write_skill(repository / "skills", body="Say ok!")
    write_skill(repository / "skills", "prose", body="Refuse.", description=description)

    def script(model, request):
        return Trace(output="ok", model=model, assets_used=(request.skill.name,))

    report, _ = gate(repository, script)

    assert report.outcome == "unmeasured"
    assert {each.name: each.outcome for each in report.items()} == {
        "greet": "ok",
        "prose": "unmeasured",
    }
    assert "Edited, but not measured: prose." in Gauge().render(report)
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/skills").symlink_to(repository / "skills")
    for later in (Gauge().status(), Gauge().regress(repository)):
        verdicts = {each.name: each.verdict for each in later.assets}
        assert verdicts == {"greet": "stable", "prose": "unverified"}


def test_a_branch_may_remove_the_last_skill(repository):
    shutil.rmtree(repository / "skills")
    report, _ = gate(repository / "skills")
    assert (report.outcome, changes(report)) == ("ok", {("skill", "removed")})
    with pytest.raises(InputError, match="does not exist"):
        gate(repository / "skils")


def test_a_large_suite_gets_a_quick_pass_on_the_cases_nearest_to_the_edit(tmp_path):
    repository, body = tmp_path / "repository", "# Greetings\nSay ok.\n# Invoices\nRound {}."
    invoices = [
        {"id": f"bill-{n}", "prompt": f"Total invoice {n}", "assertions": [contains("ok")]}
        for n in range(2)
    ]
    write_skill(repository, body=body.format("up"), cases=[*say_ok_cases(60), *invoices])
    commit(repository)
    write_skill(repository, body=body.format("down"))

    def script(model, request):
        return "no" if "down" in request.skill.body and "invoice" in request.prompt else "ok"

    report, scripted = gate(repository, script)
    [asset] = report.assets
    assert {each.case for each in asset.findings} == {"bill-0", "bill-1"}
    assert (len(asset.left_out), len({request.prompt for _, request in scripted.calls})) == (50, 12)
    assert "50 cases left out" in Gauge().render(report)
    assert gate(repository, script, all_cases=True)[0].assets[0].cases == 62
