import json
from pathlib import Path

import pytest

from skillgauge import Gauge, InputError
from support.cli import skillgauge
from support.measured import audit, filled_checklist, scripted_gauge
from support.skills import say_ok_cases, write_files, write_skill

CASES = say_ok_cases(4)
PASS, FAIL = [True] * 3, [False] * 3


def record(file, *flags):
    return skillgauge("baseline", "record", file, *flags, "--format=json")


def matrix(*paths, **options):
    (asset,) = Gauge().regress(paths, **options).assets
    return [(cell.target, cell.passed, cell.failed, cell.verdict) for cell in asset.cells]


def results(*rows, **header):
    usual = {"skill": "greet", "case_id": "a", "model": "m", "fingerprint": "0123456789abcdef"}
    return json.dumps({**header, "results": [usual | row for row in rows]})


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, cases=CASES)


def test_a_checklist_lists_what_to_send_and_expect_and_is_never_overwritten(home):
    negative = {"id": "no", "prompt": "other", "should_trigger": False}
    draft = {**CASES[1], "draft": True}
    write_skill(home / ".claude/skills", cases=[CASES[0], draft, negative])

    first = skillgauge("baseline", "checklist", "--model", "m")
    second = skillgauge("baseline", "checklist", "--model", "other")

    (row,) = json.loads(Path("checklist.json").read_text())["results"]
    assert (row["prompt"], row["expect"], row["runs"]) == ("task 0", ["contains ok"], [None] * 3)
    assert (first.code, second.code, row["model"]) == (0, 2, "m")
    assert record("checklist.json").code == 3


def test_recorded_verdicts_feed_regress_and_are_labelled(skill):
    record(filled_checklist(skill, "old", PASS))
    record(filled_checklist(skill, "new", FAIL))

    assert matrix(skill) == [("recorded:old", 12, 0, None), ("recorded:new", 0, 12, "degraded")]
    assert matrix(baseline="recorded:new")[1][3] == "improved"
    shown = skillgauge("regress")
    assert (shown.code, "written down" in shown.stdout) == (1, True)


def test_one_replay_of_each_case_proves_no_drop(skill):
    record(filled_checklist(skill, "old", [True, None, None]))
    record(filled_checklist(skill, "new", ["Fail", None, None]))

    assert matrix()[1] == ("recorded:new", 0, 4, "watch")


def test_recording_again_corrects_that_model_only_unless_all_is_replaced(skill, tmp_path):
    other = write_skill(tmp_path, "other", cases=CASES)
    record(filled_checklist([skill, other], "old", PASS))
    record(filled_checklist(skill, "new", FAIL))

    record(filled_checklist(skill, "new", PASS))
    assert matrix(skill) == [("recorded:old", 12, 0, None), ("recorded:new", 12, 0, "stable")]

    record(filled_checklist(skill, "new", PASS), "--replace")
    assert matrix(skill) == [("recorded:new", 12, 0, None)]
    assert matrix(other) == [("recorded:old", 12, 0, None)]


def test_recorded_verdicts_are_never_compared_with_trials(skill):
    audit(skill)
    record(filled_checklist(skill, "new", FAIL))

    assert [cell[3] for cell in matrix()] == [None, "stable", None]


def test_a_rewritten_case_is_not_compared_with_its_old_self(skill, tmp_path):
    record(filled_checklist(skill, "old", PASS))
    write_skill(tmp_path, cases=[{**case, "prompt": "harder"} for case in CASES])
    record(filled_checklist(skill, "new", FAIL))

    assert matrix()[1][3] == "unverified"


def test_a_drafts_verdicts_need_allow_draft(tmp_path):
    skill = write_skill(tmp_path, cases=[{**CASES[0], "draft": True}])
    file = filled_checklist(skill, "m", PASS, allow_draft=True)

    assert "--allow-draft" in record(file).json["warnings"][0]
    assert Gauge().regress().assets == ()
    assert record(file, "--allow-draft").json["recorded"][0]["passed"] == 3


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"case_id": "b", "runs": ["maybe"]}, "write true or false"),
        ({"case_id": "b", "runs": True}, "must be a list"),
        ({"case_id": "b", "k": 3, "k_passed": 4}, "`k_passed` <= `k`"),
        ({"fingerprint": None, "passed": True}, "`fingerprint` is missing"),
        ({"passed": False}, "other verdicts above"),
    ],
)
def test_a_bad_result_is_named_and_nothing_is_stored(row, message):
    Path("r.json").write_text(results({"passed": True}, row))

    result = record("r.json")

    assert (result.code, "r.json: result 2" in result.stderr) == (2, True)
    assert message in result.stderr
    assert Gauge().regress().assets == ()


@pytest.fixture
def auditor(tmp_path):
    golden = [
        {"id": name, "polarity": "positive", "input": f"do {name}", "expected": "ok", "judge": "j"}
        for name in "abc"
    ]
    unfinished = {"id": "d", "input": "do d", "expected": "TODO", "judge": "TODO: fill in"}
    rows = [
        {"case_id": "a", "model": "v2", "passed": False, "k": 3, "k_passed": 0},
        {"case_id": "b", "model": "v2", "passed": False, "runs": FAIL},
        {"case_id": "c", "model": "v2", "passed": "false", "k": 3},
        {"case_id": "d", "model": "v2", "passed": True},
        *({"case_id": name, "model": "v1", "passed": True, "runs": PASS} for name in "abc"),
    ]
    files = {
        "golden/file-name.json": json.dumps({"skill": "greet", "cases": [*golden, unfinished]}),
        "golden/_template.json": "not even JSON",
        "baseline-results.json": results(*rows, baseline_model="v1"),
    }
    return write_files(tmp_path / "auditor", files)


def test_a_skill_auditors_folder_is_imported_once_however_often(auditor):
    for _ in range(2):
        result = skillgauge("baseline", "import", auditor, "--format=json")

    assert result.json["suites"] == [{"name": "greet", "cases": 4, "drafts": 1}]
    assert matrix() == [("recorded:v1", 9, 0, None), ("recorded:v2", 0, 7, "degraded")]


def test_an_imported_golden_set_becomes_the_skills_suite(auditor, tmp_path):
    Gauge().import_baseline(auditor)
    skill = write_skill(tmp_path)

    rows = json.loads(filled_checklist(skill, "m", PASS).read_text())["results"]

    assert [(row["prompt"], row["expect"]) for row in rows] == [(f"do {n}", ["j"]) for n in "abc"]
    # The other tool's hash cannot tell whether this copy was edited.
    assert Gauge().regress(skill).assets[0].verdict == "unverified"


def test_a_broken_case_of_recorded_verdicts_is_named_by_its_id():
    for model, runs in (("old", [True] * 12), ("new", [False] * 12)):
        steady = ({"case_id": name, "model": model, "runs": [True] * 12} for name in "bcdef")
        changed = {"case_id": "a one", "model": model, "runs": runs, "checks": "0123"}
        Path("r.json").write_text(results(changed, *steady))
        record("r.json")

    assert Gauge().regress().assets[0].cells[1].broken_cases == ("a one",)


@pytest.mark.parametrize("file", ["cases.yaml", "instructions.yaml"])
@pytest.mark.parametrize("is_named", [False, True])
def test_nothing_is_accepted_while_a_file_of_tests_cannot_be_read(home, file, is_named):
    skills = home / ".claude/skills"
    for name in ("a", "b"):
        write_skill(skills, name, body="FAILS-ON-new", cases=CASES)
    audit(skills)
    write_files(skills / "b/evals", {file: "["})

    with pytest.raises(InputError, match=f"b/evals/{file}"):
        scripted_gauge().accept_baseline([skills] * is_named, model="scripted:new")

    (skills / "b/evals" / file).unlink()
    write_skill(skills, "b", body="FAILS-ON-new", cases=CASES)
    assert [each.verdict for each in Gauge().status().assets] == ["degraded", "degraded"]
